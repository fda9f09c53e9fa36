package merge

import (
	"context"
	"fmt"
	"strings"

	"github.com/tributary-feed/tributary/internal/postgres"
)

// Apply adds the planned rows. Counts are worked out first, so that a new user
// or blog is written once, and a stored one only if it gains something.
func (m Merge) Apply(ctx context.Context) error {
	statements := []string{splitRequests}
	statements = append(statements, applyUsers()...)
	statements = append(statements, applyBlogs()...)
	for _, r := range append([]postgres.Relation{postgres.Likers.Reversed()}, postgres.Relations...) {
		statements = append(statements, r.SQL(`
			INSERT INTO {table} ({from}, {to}, created_at) SELECT source, target, coalesce(created_at, now()) FROM new_{table}`))
	}
	// The clock comes last, as it does in every writer's order of locks.
	if err := m.run(ctx, append(statements, advanceClock)...); err != nil {
		return fmt.Errorf("add the rows: %w", err)
	}
	return m.tx.RaiseGeneration(ctx)
}

// Analyze tells the planner of the new rows. Call it after the commit, when writers no longer wait.
func Analyze(ctx context.Context, db *postgres.DB) error {
	_, err := db.ExecContext(ctx, `ANALYZE users, blogs, likes, follows, follow_requests, mutes, blocks`)
	return err
}

const splitRequests = `
	CREATE TEMP TABLE new_follow_requests ON COMMIT DROP AS SELECT * FROM new_follows WHERE pending;
	DELETE FROM new_follows WHERE pending`

const advanceClock = `
	UPDATE clock SET blog_id = greatest(blog_id, (SELECT max(id) FROM new_blogs)),
		published_at = greatest(published_at, (SELECT max(published_at) FROM new_blogs))`

// gain is a query for (user, how much) to add to one counter of users.
type gain struct{ counter, query string }

func gains() []gain {
	all := []gain{{"blog_count", `SELECT k.id, count(*) FROM new_blogs JOIN known_users k ON k.key = author GROUP BY 1`}}
	var feedChanged []string
	for _, r := range postgres.Relations {
		all = append(all, gain{r.FromCount, r.SQL(`SELECT source, count(*) FROM new_{table} GROUP BY 1`)})
		if r.ToCount != "" {
			all = append(all, gain{r.ToCount, r.SQL(`SELECT target, count(*) FROM new_{table} GROUP BY 1`)})
		}
		if r.ShapesFeed {
			feedChanged = append(feedChanged, r.SQL(`SELECT DISTINCT source FROM new_{table}`))
		}
	}
	return append(all, gain{"feed_version", `SELECT source, 1 FROM (` + strings.Join(feedChanged, " UNION ") + `) readers`})
}

func applyUsers() []string {
	// each spells a template for every counter.
	each := func(template, separator string) string {
		var parts []string
		for _, g := range gains() {
			parts = append(parts, strings.NewReplacer("{counter}", g.counter, "{query}", g.query).Replace(template))
		}
		return strings.Join(parts, separator)
	}
	return []string{
		temporary("user_gains", "id", `
			SELECT id, `+each(`coalesce(sum(n) FILTER (WHERE counter = '{counter}'), 0)::bigint AS {counter}`, ", ")+`
			FROM (`+each(`SELECT '{counter}' AS counter, * FROM ({query}) g (id, n)`, " UNION ALL ")+`) gains GROUP BY id`),
		`UPDATE users u SET ` + each(`{counter} = u.{counter} + g.{counter}`, ", ") + ` FROM user_gains g WHERE g.id = u.id`,
		`INSERT INTO users (id, external_id, handle, handle_key, name, bio, avatar_url, data, is_private, password_hash, created_at,
			signed_out_at, ` + each(`{counter}`, ", ") + `)
		SELECT n.id, s.key, coalesce(handle, handle_key), handle_key, coalesce(name, handle, handle_key), bio, avatar_url, data,
			s.is_private, password_hash, coalesce(created_at, floor(extract(epoch FROM now()) * 1000)),
			coalesce(t.deleted_at, 0), ` + each(`coalesce({counter}, 0)`, ", ") + `
		FROM new_users n JOIN staged_users s USING (place) LEFT JOIN user_gains g ON g.id = n.id
		-- JWTs from before a deletion must not open the account that takes its id.
		LEFT JOIN tombstones t ON t.external_id_hash = sha256(convert_to(s.key, 'UTF8'))`,
		// With no new users the number is null, and setval does nothing.
		`SELECT setval(` + userSequence + `, max(id)) FROM new_users`,
	}
}

func applyBlogs() []string {
	return []string{
		temporary("blog_gains", "id", `SELECT target AS id, count(*) AS likes FROM new_likes GROUP BY 1`),
		`UPDATE blogs b SET like_count = like_count + likes FROM blog_gains g WHERE g.id = b.id`,
		// Only a blog that is being erased with its author can hold a new blog's key.
		`UPDATE blogs b SET external_id = NULL FROM new_blogs n WHERE b.external_id = n.key`,
		`INSERT INTO blogs (id, author_id, external_id, title, content, image_urls, data, published_at, edited_at, like_count)
		SELECT n.id, k.id, s.key, title, content, image_urls, data, s.published_at, edited_at, coalesce(likes, 0)
		FROM new_blogs n JOIN staged_blogs s USING (place) JOIN known_users k ON k.key = n.author LEFT JOIN blog_gains g ON g.id = n.id`,
	}
}
