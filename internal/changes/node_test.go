package changes_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// database is migrated, and written to by hand.
type database struct {
	*postgres.DB
	t   *testing.T
	url string
}

func open(t *testing.T, url string) database {
	t.Helper()
	db, err := postgres.OpenBulk(url)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	_, err = db.Migrate(t.Context())
	require.NoError(t, err)
	return database{db, t, url}
}

func (d database) exec(query string, args ...any) {
	d.t.Helper()
	_, err := d.ExecContext(d.t.Context(), query, args...)
	require.NoError(d.t, err)
}

func (d database) number(query string) (n int) {
	d.t.Helper()
	require.NoError(d.t, d.QueryRowContext(d.t.Context(), query).Scan(&n))
	return n
}

// change commits a change to a user.
func (d database) change(user model.UserID) {
	d.t.Helper()
	require.NoError(d.t, changes.NewLog(d.DB, func() {}).Write(d.t.Context(), func(tx *changes.Tx) error {
		tx.Record(changes.Change{Kind: changes.UserChanged, User: user})
		return nil
	}))
}

// begin records a change to a user, and leaves the commit to the caller.
func (d database) begin(user model.UserID) (commit func()) {
	d.t.Helper()
	tx, err := d.BeginTx(d.t.Context(), nil)
	require.NoError(d.t, err)
	_, err = tx.ExecContext(d.t.Context(), `INSERT INTO changes (kind, user_id, blog_id, value) VALUES ($1, $2, 0, 0)`, changes.UserChanged, user)
	require.NoError(d.t, err)
	return func() { require.NoError(d.t, tx.Commit()) }
}

// reset stands for a call of Reset among the users whose changes a node heard.
const reset model.UserID = -1

// node is a tail that polls only when the test says so.
type node struct {
	*changes.Tail
	t               *testing.T
	caches, streams listener
}

func (d database) node() *node {
	d.t.Helper()
	polls, err := postgres.Open(d.url, postgres.Options{MaxConns: 1})
	require.NoError(d.t, err)
	d.t.Cleanup(func() { assert.NoError(d.t, polls.Close()) })
	n := &node{Tail: changes.NewTail(polls), t: d.t}
	n.Listen(&n.caches, &n.streams)
	require.Equal(d.t, []model.UserID{reset}, n.news())
	return n
}

// news polls, and returns what the caches have heard since the last call.
func (n *node) news() []model.UserID {
	n.t.Helper()
	// The first poll after a restart of PostgreSQL may find its connection dead.
	storetest.Eventually(n.t, func(t *assert.CollectT) {
		_, err := n.Sync(n.t.Context())
		require.NoError(t, err)
	})
	n.caches.mu.Lock()
	defer n.caches.mu.Unlock()
	heard := n.caches.heard
	n.caches.heard = nil
	return heard
}

type listener struct {
	mu    sync.Mutex
	heard []model.UserID
	// onApply, if set, runs inside the poll.
	onApply func()
}

func (l *listener) Apply(polled []changes.Change) {
	l.mu.Lock()
	for _, c := range polled {
		l.heard = append(l.heard, c.User)
	}
	l.mu.Unlock()
	if l.onApply != nil {
		l.onApply()
	}
}

func (l *listener) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard = append(l.heard, reset)
}
