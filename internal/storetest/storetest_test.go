package storetest_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/storetest"
)

// patience is how long a frozen server must stay silent.
const patience = 200 * time.Millisecond

func TestMain(m *testing.M) { storetest.Main(m) }

func TestEachDatabaseIsEmpty(t *testing.T) {
	t.Parallel()
	for range 2 {
		db := openDatabase(t, storetest.Database(t))
		_, err := db.ExecContext(t.Context(), `CREATE TABLE notes (body text)`)
		require.NoError(t, err)
	}
}

func TestPostgresKeepsCommitsThroughStopAndKill(t *testing.T) {
	t.Parallel()
	server := storetest.Postgres(t)
	assert.FileExists(t, filepath.Join(server.BinDir(), "pg_dump"))
	_, err := openDatabase(t, server.URL()).ExecContext(t.Context(), `CREATE TABLE notes (body text)`)
	require.NoError(t, err)

	for _, end := range []func(){server.Kill, server.Stop} {
		db := openDatabase(t, server.URL())
		end()
		require.Error(t, db.PingContext(t.Context()))
		server.Start()
		_, err := db.ExecContext(t.Context(), `SELECT FROM notes`)
		require.NoError(t, err)
	}
}

func TestFreezeHoldsOpenPostgresConnections(t *testing.T) {
	t.Parallel()
	server := storetest.Postgres(t)
	db := openDatabase(t, server.URL())
	require.NoError(t, db.PingContext(t.Context()))

	server.Freeze()
	answer := make(chan error, 1)
	go func() { answer <- db.PingContext(t.Context()) }()
	select {
	case err := <-answer:
		require.FailNow(t, "a frozen server answered", "error: %v", err)
	case <-time.After(patience):
	}
	server.Thaw()
	require.NoError(t, <-answer)

	server.Freeze() // Cleanup must cope with this.
}

func TestRedisRollsBackToItsLastSave(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t)
	client := openRedis(t, server.URL())
	require.NoError(t, client.Set(t.Context(), "key", "saved", 0).Err())
	require.NoError(t, client.Save(t.Context()).Err())
	require.NoError(t, client.Set(t.Context(), "key", "lost", 0).Err())

	server.Stop()
	server.Start()
	assert.Equal(t, "saved", client.Get(t.Context(), "key").Val())
}

func TestFreezeHoldsRedis(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t)
	client := openRedis(t, server.URL())
	require.NoError(t, client.Ping(t.Context()).Err())

	server.Freeze()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.Error(t, client.Ping(ctx).Err())
	server.Thaw()
	require.NoError(t, client.Ping(t.Context()).Err())
}

func TestClusterSpreadsKeysOverItsNodes(t *testing.T) {
	t.Parallel()
	cluster := storetest.RedisCluster(t)
	options, err := redis.ParseClusterURL(cluster.URL())
	require.NoError(t, err)
	assert.Len(t, options.Addrs, 3)
	client := redis.NewClusterClient(options)
	defer client.Close()

	for key := range 30 {
		require.NoError(t, client.Set(t.Context(), strconv.Itoa(key), "value", 0).Err())
	}
	for _, node := range cluster.Nodes {
		assert.Positive(t, openRedis(t, node.URL()).DBSize(t.Context()).Val())
	}
}

func TestSentinelPromotesTheReplica(t *testing.T) {
	t.Parallel()
	sentinel := storetest.RedisSentinel(t)
	options, err := redis.ParseFailoverURL(sentinel.URL())
	require.NoError(t, err)
	client := redis.NewFailoverClient(options)
	defer client.Close()
	require.NoError(t, client.Incr(t.Context(), "count").Err())
	require.EqualValues(t, 1, client.Wait(t.Context(), 1, time.Minute).Val())

	sentinel.Failover()
	count, err := client.Incr(t.Context(), "count").Result()
	require.NoError(t, err)
	assert.EqualValues(t, 2, count)
}

func openDatabase(t *testing.T, url string) *sql.DB {
	t.Helper()
	db, err := sql.Open("postgres", url)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func openRedis(t *testing.T, url string) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(url)
	require.NoError(t, err)
	options.ContextTimeoutEnabled = true
	client := redis.NewClient(options)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client
}
