// Package merge is the database's half of an import. In one transaction, rows
// are staged in temporary tables, checked against each other and the database,
// and added.
//
// Staging and Plan write only to temporary tables, so they are all of a dry
// run. Apply is correct only if writers have been excluded since before Plan.
// Every statement starts from the staged rows and reaches stored ones by index,
// so a small import costs little however large the database is.
//
// For each kind K, staged_K holds every row of the files, with a cause once it
// is refused, and new_K those to add. known_users and known_blogs turn the
// files' ids, here called keys, into numbers.
package merge

import (
	"context"
	"fmt"
	"strings"

	"github.com/lib/pq"

	"github.com/tributary-feed/tributary/internal/postgres"
)

// Kind is what a file holds.
type Kind string

// The kinds, each named as its file is.
const (
	Users   Kind = "users"
	Follows Kind = "follows"
	Blogs   Kind = "blogs"
	Likes   Kind = "likes"
	Mutes   Kind = "mutes"
	Blocks  Kind = "blocks"
)

// Kinds lists every kind.
var Kinds = []Kind{Users, Follows, Blogs, Likes, Mutes, Blocks}

// Merge is one import's work in its transaction.
type Merge struct{ tx postgres.Tx }

const settings = `
	SET LOCAL work_mem = '64MB'; SET LOCAL jit = off; SET LOCAL statement_timeout = 0;
	-- Without this, a killed import holds off writers until its statement ends. Not every server has it.
	DO $$ BEGIN SET LOCAL client_connection_check_interval = '1s';
	EXCEPTION WHEN undefined_object OR invalid_parameter_value THEN NULL; END $$`

// Begin creates the staging tables.
func Begin(ctx context.Context, tx postgres.Tx) (Merge, error) {
	m, statements := Merge{tx}, []string{settings}
	for _, kind := range Kinds {
		statements = append(statements, createStaged(kind))
	}
	return m, m.run(ctx, statements...)
}

// Plan refuses the rows that clash with others or refer to nothing, and works out which are new.
func (m Merge) Plan(ctx context.Context) error {
	for _, statements := range [][]string{findStored(), planUsers(), planBlogs(), planLinks()} {
		if err := m.run(ctx, statements...); err != nil {
			return fmt.Errorf("check the rows: %w", err)
		}
	}
	return nil
}

// Count returns how many rows of a kind the plan adds, and how many it refuses.
func (m Merge) Count(ctx context.Context, kind Kind) (added, refused int, err error) {
	query := kind.sql(`SELECT (SELECT count(*) FROM new_{kind}), count(cause) FROM staged_{kind}`)
	err = m.tx.QueryRowContext(ctx, query).Scan(&added, &refused)
	return added, refused, err
}

// EachRefusal visits the refused rows of a kind, in the order of the files.
func (m Merge) EachRefusal(ctx context.Context, kind Kind, visit func(Place, Refusal)) error {
	query := kind.sql(`
		SELECT place, coalesce(at_fault, ''), cause, coalesce(rival, 0) FROM staged_{kind} WHERE cause IS NOT NULL ORDER BY place`)
	var (
		place Place
		r     Refusal
	)
	dest := []any{postgres.Into(&place), &r.Column, &r.Cause, postgres.Into(&r.Rival)}
	return postgres.Each(ctx, m.tx, query, nil, dest, func() { visit(place, r) })
}

func (m Merge) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := m.tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// sql fills in a statement's {kind}, and any further pairs of placeholder and text.
func (k Kind) sql(template string, pairs ...string) string {
	return strings.NewReplacer(append(pairs, "{kind}", string(k))...).Replace(template)
}

// temporary stores a query's rows. Autovacuum never sees such a table, and
// without its statistics the planner would scan stored tables for a few rows.
func temporary(name, statistics, query string) string {
	return fmt.Sprintf(`CREATE TEMP TABLE %[1]s ON COMMIT DROP AS %[3]s; ANALYZE %[1]s (%[2]s)`, name, statistics, query)
}

// blame is the SET list that refuses a staged row for the value in one of its columns.
func blame(column, value, cause string) string {
	return fmt.Sprintf(`at_fault = '%s', cause = to_json(%s) || ' ' || %s`, column, value, pq.QuoteLiteral(cause))
}
