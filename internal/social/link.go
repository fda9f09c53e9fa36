package social

import (
	"context"
	"slices"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// Pairs is rows of a relation, as two columns. The caller has locked their users.
type Pairs struct{ From, To []model.UserID }

// PairsFrom returns the rows that lead from one user to each of several.
func PairsFrom(from model.UserID, to []model.UserID) Pairs {
	return Pairs{slices.Repeat([]model.UserID{from}, len(to)), to}
}

// Reversed returns the rows that lead the other way.
func (p Pairs) Reversed() Pairs { return Pairs{p.To, p.From} }

// Accept turns requests into follows.
func Accept(ctx context.Context, tx *changes.Tx, requests Pairs) error {
	if err := Unlink(ctx, tx, postgres.Requests, requests); err != nil {
		return err
	}
	return link(ctx, tx, postgres.Follows, requests)
}

// Unlink deletes those of the rows that exist.
func Unlink(ctx context.Context, tx *changes.Tx, relation postgres.Relation, rows Pairs) error {
	const statement = `
		DELETE FROM {table} USING unnest($1::bigint[], $2::bigint[]) p(a, b) WHERE {from} = p.a AND {to} = p.b
		RETURNING {from}, {to}, -1 AS step`
	return changeRows(ctx, tx, relation, statement, rows)
}

// link inserts those of the rows that do not exist.
func link(ctx context.Context, tx *changes.Tx, relation postgres.Relation, rows Pairs) error {
	const statement = `
		INSERT INTO {table} ({from}, {to}) SELECT * FROM unnest($1::bigint[], $2::bigint[]) ON CONFLICT DO NOTHING
		RETURNING {from}, {to}, 1 AS step`
	return changeRows(ctx, tx, relation, statement, rows)
}

// changeRows runs a statement, moves the counts at both ends of the rows that it
// really changed, and records what that means for each user.
func changeRows(ctx context.Context, tx *changes.Tx, relation postgres.Relation, statement string, rows Pairs) error {
	counts, atFrom, atTo := `{from_count} = {from_count} + d.outgoing`, changes.CircleChanged, changes.UserChanged
	if relation.ToCount != "" {
		counts += `, {to_count} = {to_count} + d.incoming`
	}
	if relation.ShapesFeed {
		counts, atFrom = counts+`, feed_version = feed_version + abs(d.outgoing)`, changes.FeedChanged
	}
	if relation == postgres.Blocks {
		atTo = changes.CircleChanged
	}
	query := relation.SQL(`
		WITH changed AS (` + statement + `)
		UPDATE users SET ` + counts + `
		FROM (
			SELECT id, sum(outgoing) AS outgoing, sum(incoming) AS incoming
			FROM changed, LATERAL (VALUES ({from}, step, 0), ({to}, 0, step)) ends(id, outgoing, incoming) GROUP BY id
		) d WHERE users.id = d.id
		RETURNING users.id, d.outgoing <> 0`)
	var (
		user   model.UserID
		isFrom bool
	)
	args := []any{postgres.Array(rows.From), postgres.Array(rows.To)}
	return postgres.Each(ctx, tx, query, args, []any{postgres.Into(&user), &isFrom}, func() {
		if isFrom {
			tx.Record(changes.Change{Kind: atFrom, User: user})
		} else {
			tx.Record(changes.Change{Kind: atTo, User: user})
		}
	})
}
