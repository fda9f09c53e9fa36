package graph_test

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/audit"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/server"
)

// future is a time in 2096.
const future = 4_000_000_000_000

// stopClock gives the next blogs the time future+millis, as the clock never goes back.
func stopClock(t *testing.T, d *servertest.Deployment, millis int64) {
	t.Helper()
	exec(t, d, `UPDATE clock SET published_at = $1`, future+millis)
}

func exec(t *testing.T, d *servertest.Deployment, statement string, args ...any) {
	t.Helper()
	_, err := d.DB.ExecContext(t.Context(), statement, args...)
	require.NoError(t, err)
}

// seed adds rows in bulk. It then brings the counts into line, which leaves every node cold.
func seed(t *testing.T, d *servertest.Deployment, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		exec(t, d, statement)
	}
	require.NoError(t, audit.Auditor{DB: d.DB}.Repair(t.Context()))
}

// crowd is a statement that adds n users, all named "crowd".
func crowd(n int) string {
	return fmt.Sprintf(`
		INSERT INTO users (handle, handle_key, name, created_at)
		SELECT 'crowd' || n, 'crowd' || n, 'crowd', 0 FROM generate_series(1, %d) n`, n)
}

// backlog is a statement that adds n blogs, newer than any so far.
func backlog(author caller, n int) string {
	return fmt.Sprintf(`
		INSERT INTO blogs (id, author_id, content, published_at)
		SELECT blog_id + n, %d, 'a blog', published_at + n FROM clock, generate_series(1, %d) n`, model.ParseUserID(author.ID), n)
}

func redisOf(t *testing.T, d *servertest.Deployment) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(d.Stores.RedisURL)
	require.NoError(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client
}

func flushRedis(t *testing.T, d *servertest.Deployment) {
	t.Helper()
	require.NoError(t, redisOf(t, d).FlushAll(t.Context()).Err())
}

// assertAuditPasses checks the counts, and the inboxes of one size, against the rows.
func assertAuditPasses(t *testing.T, d *servertest.Deployment, inboxSize int) {
	t.Helper()
	redis, err := inbox.Open(d.Stores.Redis(server.Inboxes{InboxSize: inboxSize}), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer func() { assert.NoError(t, redis.Close()) }()
	var differences []audit.Difference
	retry(t, func() (err error) {
		redis.Probe(t.Context())
		differences, err = audit.Auditor{DB: d.DB, Redis: redis}.Check(t.Context())
		return err
	})
	assert.Empty(t, differences)
}

// retry repeats an attempt until it succeeds. It is for what a busy machine may
// spoil now and then: a node that finds Redis slow rightly does without it.
func retry(t *testing.T, attempt func() error) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for err := attempt(); err != nil; err = attempt() {
		require.True(t, time.Now().Before(deadline), "every attempt failed, the last with: %v", err)
	}
}

// requireServedBy requires that one source can serve all that read asks of home feeds.
func requireServedBy(t *testing.T, node *servertest.Node, source feed.Source, read func()) {
	t.Helper()
	retry(t, func() error {
		reads := map[feed.Source]int{}
		for _, s := range []feed.Source{feed.FromInbox, feed.FromBuild, feed.FromPull} {
			reads[s] = -node.Reads(t, s)
		}
		read()
		for s := range reads {
			reads[s] += node.Reads(t, s)
		}
		for s, count := range reads {
			if (count > 0) != (s == source) {
				return fmt.Errorf("wanted only reads from %s, not %v", source, reads)
			}
		}
		return nil
	})
}
