package storetest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/devstack"
)

// RedisServer is a Redis that one test may break. After Stop or Kill it starts
// empty, or from the snapshot of the test's last SAVE.
type RedisServer struct {
	*Process
	redis *devstack.Redis
}

// Redis starts a server for this test alone, with further arguments for
// redis-server, such as "--maxmemory", "2mb".
func Redis(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	server, err := devstack.StartRedis(t.Context(), t.TempDir(), args...)
	require.NoError(t, err)
	return &RedisServer{Process: manage(t, server), redis: server}
}

// URL returns the server's address, for redis.ParseURL.
func (s *RedisServer) URL() string { return s.redis.URL() }
