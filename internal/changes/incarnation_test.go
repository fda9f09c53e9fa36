package changes_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func TestARestartBeginsAnIncarnation(t *testing.T) {
	t.Parallel()
	server := storetest.Postgres(t)
	db := open(t, server.URL())
	node := db.node()
	before := node.Head().Era
	db.change(1)

	server.Stop()
	server.Start()

	assert.Equal(t, []model.UserID{reset}, node.news())
	assert.NotEqual(t, before, node.Head().Era)
	assert.Equal(t, 1, open(t, server.URL()).number(`SELECT count(*) FROM changes`), "requests do not wait for old changes to be deleted")
}

func TestNothingIsServedUntilARestoreHasLoadedEveryTable(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Database(t))
	node := db.node()
	before := node.Head().Era

	// A parallel restore may finish the clock while it is still loading blogs.
	db.exec(`ALTER TABLE blogs DROP CONSTRAINT blogs_pkey; ALTER TABLE clock DROP CONSTRAINT clock_pkey, ADD PRIMARY KEY (id)`)
	_, err := node.Sync(t.Context())
	assert.Equal(t, fault.Unavailable, fault.CodeOf(err))

	db.exec(`ALTER TABLE blogs ADD PRIMARY KEY (id)`)
	assert.Equal(t, []model.UserID{reset}, node.news())
	assert.NotEqual(t, before, node.Head().Era)
}

func TestTransactionIdsFromAnotherClusterAreDisowned(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Database(t))
	db.exec(`
		INSERT INTO changes (xid, kind, user_id, blog_id, value) VALUES (4000000001, 1, 1, 0, 0);
		UPDATE clock SET incarnation = 'elsewhere', pruned_below = 4000000000`)
	node := db.node()

	db.change(2)
	assert.Equal(t, []model.UserID{2}, node.news())
}

// When a backend is killed, PostgreSQL recovers without restarting, so the incarnation stays.
func TestAChangeIsHeardThoughACrashReusedItsTransactionId(t *testing.T) {
	t.Parallel()
	server := storetest.Postgres(t, "wal_writer_delay=10s", "autovacuum=off")
	db := open(t, server.URL())
	node := db.node()
	const rollbacks = 5
	rollBack := func() {
		for range rollbacks {
			db.exec(`BEGIN; SELECT pg_current_xact_id(); ROLLBACK`)
		}
	}
	rollBack()
	require.Empty(t, node.news())

	const oldestProcess = `SELECT min(backend_start) FROM pg_stat_activity`
	var before time.Time
	require.NoError(t, db.QueryRowContext(t.Context(), oldestProcess).Scan(&before))
	require.NoError(t, syscall.Kill(db.number(`SELECT pg_backend_pid()`), syscall.SIGKILL))
	storetest.Eventually(t, func(c *assert.CollectT) {
		var after time.Time
		require.NoError(c, db.QueryRowContext(t.Context(), oldestProcess).Scan(&after))
		require.Greater(c, after, before)
	})
	db = open(t, server.URL())
	db.change(1)
	rollBack()

	assert.Equal(t, []model.UserID{1}, node.news())
}
