package transfer_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/audit"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/storetest"
	"github.com/tributary-feed/tributary/internal/transfer"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const passwordHash = "$argon2id$v=19$m=19456,t=2,p=1$c29tZXNhbHRzb21lc2FsdA$RdescudvJCsgt3ub+b+dWRWJTmaaJObGRdescudvJCs"

// tester is what testing.T and rapid.T share.
type tester interface {
	require.TestingT
	Helper()
	Context() context.Context
}

// files maps names to contents.
type files map[string]string

func (f files) write(t *testing.T) (folder string) {
	t.Helper()
	folder = t.TempDir()
	for name, content := range f {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return folder
}

type database struct{ *postgres.DB }

func newDatabase(t *testing.T) database {
	t.Helper()
	db, err := postgres.OpenBulk(storetest.Database(t))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	_, err = db.Migrate(t.Context())
	require.NoError(t, err)
	return database{db}
}

type outcome struct {
	transfer.Summary
	// bad is the bad rows, without their folder.
	bad []string
	err error
}

// try imports files, and checks that every stored count is right afterwards.
func (db database) try(t *testing.T, f files, options transfer.Options) outcome {
	t.Helper()
	folder := f.write(t)
	var o outcome
	options.OnBadRow = func(row transfer.BadRow) {
		o.bad = append(o.bad, strings.ReplaceAll(row.String(), folder+string(filepath.Separator), ""))
	}
	o.Summary, o.err = transfer.Import(t.Context(), db.DB, []string{folder}, options)
	db.assertConsistent(t)
	return o
}

// load imports files that have no bad rows.
func (db database) load(t *testing.T, f files) transfer.Summary {
	t.Helper()
	o := db.try(t, f, transfer.Options{})
	require.Empty(t, o.bad)
	require.NoError(t, o.err)
	return o.Summary
}

func (db database) assertConsistent(t tester) {
	t.Helper()
	differences, err := audit.Auditor{DB: db.DB}.Check(t.Context())
	require.NoError(t, err)
	assert.Empty(t, differences)
}

func (db database) exec(t tester, statement string, args ...any) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), statement, args...)
	require.NoError(t, err)
}

// rows returns each row of a query as a JSON array, without its brackets.
func (db database) rows(t tester, columns, from string) []string {
	t.Helper()
	rows, err := postgres.Column[string](t.Context(), db, `SELECT json_build_array(`+columns+`)::text FROM `+from)
	require.NoError(t, err)
	for i, row := range rows {
		rows[i] = row[1 : len(row)-1]
	}
	return rows
}

// pairs lists a relation by handles.
func (db database) pairs(t tester, r postgres.Relation) []string {
	t.Helper()
	return db.rows(t, "a.handle, b.handle", r.SQL(`{table} JOIN users a ON a.id = {from} JOIN users b ON b.id = {to} ORDER BY a.id, b.id`))
}

// dump is everything that an import may touch.
func (db database) dump(t tester) (rows []string) {
	t.Helper()
	for _, table := range []string{"users", "blogs", "likes", "follows", "follow_requests", "mutes", "blocks", "clock", "changes"} {
		rows = append(rows, db.rows(t, "t", table+" t ORDER BY t::text")...)
	}
	return append(rows, db.rows(t, "last_value, is_called", "users_id_seq")...)
}

func tally(kind string, added, unchanged, refused int) transfer.Tally {
	return transfer.Tally{Kind: kind, Added: added, Unchanged: unchanged, Refused: refused}
}

// assertBad compares bad rows with the starts of their messages.
func assertBad(t *testing.T, got []string, want ...string) {
	t.Helper()
	starts := make([]string, len(got))
	for i, row := range got {
		starts[i] = row
		if i < len(want) && strings.HasPrefix(row, want[i]) {
			starts[i] = want[i]
		}
	}
	assert.Equal(t, want, starts)
}
