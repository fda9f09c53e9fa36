package postgres_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func serving(t *testing.T, url string, conns int) *postgres.DB {
	t.Helper()
	db, err := postgres.Open(url, postgres.Options{MaxConns: conns})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func TestADeadlockIsRetried(t *testing.T) {
	t.Parallel()
	db := serving(t, storetest.Database(t), 4)
	var (
		attempts atomic.Int64
		holding  sync.WaitGroup
		writes   errgroup.Group
	)
	holding.Add(2)
	for _, locks := range [][2]int{{1, 2}, {2, 1}} {
		meet := sync.OnceFunc(func() {
			holding.Done()
			holding.Wait()
		})
		writes.Go(func() error {
			return db.Write(t.Context(), func(tx postgres.Tx) error {
				attempts.Add(1)
				for _, lock := range locks {
					_, err := tx.ExecContext(t.Context(), `SELECT pg_advisory_xact_lock($1)`, lock)
					if meet(); err != nil {
						return err
					}
				}
				return nil
			})
		})
	}
	require.NoError(t, writes.Wait())
	assert.Greater(t, attempts.Load(), int64(2))
}

func TestACallerWhoGivesUpDoesNotCostTheConnection(t *testing.T) {
	t.Parallel()
	ctx, giveUp := context.WithCancel(t.Context())
	const slow = `SELECT pg_sleep(0.1)`
	db, err := postgres.Open(storetest.Database(t), postgres.Options{MaxConns: 1, Trace: func(query string) {
		if query == slow {
			giveUp()
		}
	}})
	require.NoError(t, err)
	defer db.Close()
	backend := func() (pid int) {
		require.NoError(t, db.QueryRowContext(t.Context(), `SELECT pg_backend_pid()`).Scan(&pid))
		return pid
	}

	before := backend()
	_, _ = db.ExecContext(ctx, slow)
	assert.Equal(t, before, backend())
}

func TestNodesThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	url := storetest.Database(t)
	var nodes errgroup.Group
	for range 3 {
		db, err := postgres.OpenBulk(url)
		require.NoError(t, err)
		nodes.Go(func() error {
			defer db.Close()
			_, err := db.Migrate(t.Context())
			return err
		})
	}
	require.NoError(t, nodes.Wait())
	clocks, err := postgres.Column[int](t.Context(), serving(t, url, 1), `SELECT id FROM clock`)
	require.NoError(t, err)
	assert.Equal(t, []int{1}, clocks)
}

func TestAnOutageIsToldFromARefusal(t *testing.T) {
	t.Parallel()
	db := serving(t, storetest.Database(t), 1)
	for statement, outage := range map[string]bool{
		`SELECT 1 / 0`: false,
		`SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(5)`:    true,
		`SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(5)`: true,
	} {
		_, err := db.ExecContext(t.Context(), statement)
		require.Error(t, err)
		assert.Equal(t, outage, postgres.IsOutage(err), "%s: %v", statement, err)
	}
}

func TestDeleteInBatchesGoesOnToTheEnd(t *testing.T) {
	t.Parallel()
	db := serving(t, storetest.Database(t), 1)
	_, err := db.ExecContext(t.Context(), `CREATE TABLE numbers AS SELECT generate_series(1, 10002) AS id`)
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), `ALTER TABLE numbers ADD PRIMARY KEY (id)`)
	require.NoError(t, err)

	require.NoError(t, db.DeleteInBatches(t.Context(), "numbers", "id > 1"))
	left, err := postgres.Column[int](t.Context(), db, `SELECT id FROM numbers`)
	require.NoError(t, err)
	assert.Equal(t, []int{1}, left)
}
