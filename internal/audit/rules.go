package audit

import "github.com/tributary-feed/tributary/internal/postgres"

// rule describes the rows t of a table that are wrong. Mending updates them if
// there is a set clause, and otherwise deletes them.
type rule struct{ broken, table, where, set string }

// rules are in the order of mending: counts come after the rows that they count.
func rules() []rule {
	const noUser = `NOT EXISTS (SELECT FROM users WHERE id = t.`
	const blocked = `EXISTS (SELECT FROM blocks WHERE user_id = t.follower_id AND blocked_id = t.followee_id)
		OR EXISTS (SELECT FROM blocks WHERE user_id = t.followee_id AND blocked_id = t.follower_id)`
	all := []rule{
		{broken: "blogs without an author", table: "blogs", where: noUser + `author_id)`},
		{broken: "sessions without a user", table: "sessions", where: noUser + `user_id)`},
		{broken: "likes without a user", table: "likes", where: noUser + `user_id)`},
		{broken: "likes without a blog", table: "likes", where: `NOT EXISTS (SELECT FROM blogs WHERE id = t.blog_id)
			AND NOT EXISTS (SELECT FROM chores WHERE kind = 'drop_likes' AND subject_id = t.blog_id)`},
		{broken: "follows across a block", table: "follows", where: blocked},
		{broken: "follow requests across a block", table: "follow_requests", where: blocked},
		{broken: "follow requests from followers", table: "follow_requests", where: `EXISTS (
			SELECT FROM follows WHERE follower_id = t.follower_id AND followee_id = t.followee_id)`},
		{
			broken: "clocks behind the newest blog", table: "clock",
			where: `EXISTS (SELECT FROM blogs WHERE id > t.blog_id OR published_at > t.published_at)`,
			set: `blog_id = greatest(blog_id, (SELECT max(id) FROM blogs)),
				published_at = greatest(published_at, (SELECT max(published_at) FROM blogs))`,
		},
	}
	for _, r := range postgres.Relations {
		all = append(all, rule{
			broken: r.Table + " that do not join two users", table: r.Table,
			where: r.SQL(`{from} = {to} OR ` + noUser + `{from}) OR ` + noUser + `{to})`),
		}, count("users", r))
		if r.ToCount != "" {
			all = append(all, count("users", r.Reversed()))
		}
	}
	return append(all,
		count("users", postgres.Relation{Table: "blogs", From: "author_id", FromCount: "blog_count"}),
		count("blogs", postgres.Relation{Table: "likes", From: "blog_id", FromCount: "like_count"}))
}

// count is the rule that a table's counter equals its rows in a relation.
func count(table string, r postgres.Relation) rule {
	actual := r.SQL(`(SELECT count(*) FROM {table} WHERE {from} = t.id)`)
	// Grouped, because on skewed data the planner would scan the relation once for each row.
	wrong := r.SQL(`id IN (
		SELECT id FROM ` + table + ` LEFT JOIN (SELECT {from} AS id, count(*) FROM {table} GROUP BY 1) actual USING (id)
		WHERE {from_count} <> coalesce(actual.count, 0))`)
	return rule{broken: table + " with a wrong " + r.FromCount, table: table, where: wrong, set: r.FromCount + ` = ` + actual}
}
