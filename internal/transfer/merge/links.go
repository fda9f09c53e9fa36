package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// link describes a kind whose rows lead from a user to a user or a blog.
type link struct {
	kind Kind
	// sourceColumn and targetColumn are the files' names for the two ends.
	sourceColumn, targetColumn string
	targets                    Kind
	// homes are the tables that may hold a pair. It is in one at most, and they share a limit.
	homes []postgres.Relation
}

var (
	follows = link{Follows, "follower_id", "followee_id", Users, []postgres.Relation{postgres.Follows, postgres.Requests}}
	likes   = link{Likes, "user_id", "blog_id", Blogs, []postgres.Relation{postgres.Likers.Reversed()}}
	mutes   = link{Mutes, "user_id", "target_id", Users, []postgres.Relation{postgres.Mutes}}
	blocks  = link{Blocks, "user_id", "target_id", Users, []postgres.Relation{postgres.Blocks}}
)

// planLinks settles blocks before follows: between two rows of the files the
// block wins, as it does in the API. Against a stored row the file's row loses.
func planLinks() []string {
	const (
		followed = "is in a follow with this user in the database, and an import removes nothing; blockUser ends the follow"
		blocked  = "is in a block with this user, so neither may follow the other"
	)
	newBlocks := postgres.Relation{Table: "new_blocks", From: "source", To: "target"}
	return slices.Concat(
		likes.findNew(),
		mutes.findNew(), []string{mutes.refuseOverLimit()},
		blocks.findNew(), []string{blocks.refuseBetween(follows.homes, followed), blocks.refuseOverLimit()},
		follows.findNew(), []string{
			follows.refuseBetween([]postgres.Relation{postgres.Blocks, newBlocks}, blocked),
			follows.refuseOverLimit(),
			// A public user has no requests to answer.
			`UPDATE new_follows n SET pending = false FROM known_users k WHERE n.pending AND k.id = n.target AND NOT k.is_private`,
		},
	)
}

// findNew leaves the new pairs in the order of their primary key, the cheapest in which to insert them.
func (l link) findNew() []string {
	var unstored strings.Builder
	for _, home := range l.homes {
		unstored.WriteString(home.SQL(` AND NOT EXISTS (SELECT FROM {table} WHERE {from} = a.id AND {to} = b.id)`))
	}
	return []string{
		refuseUnknown(l.kind, "source", l.sourceColumn, Users),
		refuseUnknown(l.kind, "target", l.targetColumn, l.targets),
		temporary(l.kind.sql("new_{kind}"), "place, source, target, pending", l.kind.sql(`
			SELECT DISTINCT ON (a.id, b.id) a.id AS source, b.id AS target, place, created_at, pending
			FROM staged_{kind} s JOIN known_users a ON a.key = s.source JOIN known_{targets} b ON b.key = s.target
			WHERE cause IS NULL {unstored} ORDER BY a.id, b.id, place`,
			"{targets}", string(l.targets), "{unstored}", unstored.String())),
	}
}

// refuseBetween refuses the new pairs that one of the relations joins, in either direction.
// An empty table has no statistics, so it is ruled out before the planner sorts every pair to join it.
func (l link) refuseBetween(relations []postgres.Relation, cause string) string {
	var clashes []string
	for _, relation := range relations {
		for _, r := range []postgres.Relation{relation, relation.Reversed()} {
			clashes = append(clashes, r.SQL(`
				SELECT n.place FROM new_{kind} n JOIN {table} r ON r.{from} = n.source AND r.{to} = n.target
				WHERE EXISTS (SELECT FROM {table})`))
		}
	}
	return l.withdraw(strings.Join(clashes, " UNION ALL "), blame(l.targetColumn, "s.target", cause))
}

// refuseOverLimit refuses the last of a user's rows that would pass model.MaxRelations.
func (l link) refuseOverLimit() string {
	var counts []string
	for _, home := range l.homes {
		counts = append(counts, "u."+home.FromCount)
	}
	excess := fmt.Sprintf(`
		WITH crowded AS MATERIALIZED (
			SELECT source, room FROM (SELECT source, count(*) AS added FROM new_{kind} GROUP BY source) n
			LEFT JOIN users u ON u.id = source, LATERAL (SELECT %d - coalesce(%s, 0) AS room) r WHERE added > room
		)
		SELECT place FROM (
			SELECT place, room, row_number() OVER (PARTITION BY source ORDER BY place) AS n
			FROM crowded JOIN new_{kind} USING (source)
		) ranked WHERE n > room`, model.MaxRelations, strings.Join(counts, " + "))
	return l.withdraw(excess, blame(l.sourceColumn, "s.source", fmt.Sprintf("would pass the limit of %d %s", model.MaxRelations, l.kind)))
}

// withdraw takes the places that a query selects out of the plan, and refuses their rows and any copies.
// Usually there are none, and EXISTS spares the join.
func (l link) withdraw(places, refusal string) string {
	return l.kind.sql(`
		WITH withdrawn AS (DELETE FROM new_{kind} WHERE place IN (` + places + `) RETURNING place)
		UPDATE staged_{kind} s SET ` + refusal + `
		FROM withdrawn JOIN staged_{kind} first USING (place)
		WHERE s.source = first.source AND s.target = first.target AND s.cause IS NULL AND EXISTS (SELECT FROM withdrawn)`)
}
