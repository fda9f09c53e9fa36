package transfer_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/transfer"
)

var community = files{
	"users.csv":   fourUsers,
	"follows.csv": "follower_id,followee_id\na,b\n",
	"blogs.csv":   "id,author_id,published_at,content\n1,b,2022-01-01,hello\n",
	"likes.csv":   "user_id,blog_id\na,1\n",
}

func (db database) awaitBlocked(t *testing.T) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		waiting, err := postgres.Column[int](t.Context(), db,
			`SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)
		assert.NoError(c, err)
		assert.NotEmpty(c, waiting)
	}, time.Minute, 5*time.Millisecond)
}

func TestADryRunChangesNothingAndTakesNoLock(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	before := db.dump(t)
	var dry outcome
	require.NoError(t, db.Write(t.Context(), func(postgres.Tx) error {
		dry = db.try(t, community, transfer.Options{DryRun: true})
		return dry.err
	}))
	assert.Equal(t, before, db.dump(t))
	assert.Equal(t, db.load(t, community), dry.Summary)
}

func TestAnImportIsCheckedAgainstWritesThatOverlapIt(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	folder := community.write(t)
	var (
		running errgroup.Group
		summary transfer.Summary
	)
	require.NoError(t, db.Write(t.Context(), func(tx postgres.Tx) error {
		running.Go(func() (err error) {
			summary, err = transfer.Import(t.Context(), db.DB, []string{folder}, lenient)
			return err
		})
		db.awaitBlocked(t)
		_, err := tx.ExecContext(t.Context(), `INSERT INTO users (handle, handle_key, name, created_at) VALUES ('C', 'c', '', 0)`)
		return err
	}))
	require.NoError(t, running.Wait())
	assert.Equal(t, tally("users", 3, 0, 1), summary.Tallies[0])
	db.assertConsistent(t)
}

func TestReadsGoOnWhileAnImportMergesAndAKillUndoesIt(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	folder := community.write(t)
	var running errgroup.Group
	// Holding the clock stops the import at its last step, with every row written.
	require.NoError(t, db.Transact(t.Context(), func(tx postgres.Tx) error {
		_, err := tx.ExecContext(t.Context(), `SELECT FROM clock FOR UPDATE`)
		require.NoError(t, err)
		running.Go(func() error {
			_, err := transfer.Import(t.Context(), db.DB, []string{folder}, transfer.Options{})
			return err
		})
		db.awaitBlocked(t)
		assert.Empty(t, db.rows(t, "1", "users, blogs, follows, likes, clock"))
		db.exec(t, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)
		assert.Error(t, running.Wait())
		return nil
	}))
	assert.Equal(t, 7, db.load(t, community).Total().Added)
}

func TestCancellingAtAnyStepChangesNothing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	var users strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&users, "%d,user%[1]d\n", i)
	}
	folder, before := files{"users.csv": "id,handle\n" + users.String()}.write(t), db.dump(t)
	for _, step := range []string{"reading", "checking", "adding"} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := transfer.Import(ctx, db.DB, []string{folder}, transfer.Options{OnProgress: func(p transfer.Progress) {
			if p.Step == step && p.Done >= p.Total/2 {
				cancel()
			}
		}})
		cancel()
		require.ErrorIs(t, err, context.Canceled, step)
		assert.ErrorContains(t, err, "nothing was imported", step)
		assert.Equal(t, before, db.dump(t), step)
	}
}
