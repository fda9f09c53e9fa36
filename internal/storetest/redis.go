package storetest

import (
	"fmt"
	"net"
	"net/url"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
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
	server, err := devstack.StartRedis(t.Context(), t.TempDir(), append([]string{"--enable-debug-command", "local"}, args...)...)
	require.NoError(t, err)
	return &RedisServer{Process: manage(t, server), redis: server}
}

// URL returns the server's address, for redis.ParseURL.
func (s *RedisServer) URL() string { return s.redis.URL() }

// startPeer starts another server with s's password.
func (s *RedisServer) startPeer(args ...string) *RedisServer {
	s.t.Helper()
	server, err := s.redis.StartPeer(s.t.Context(), s.t.TempDir(), args...)
	require.NoError(s.t, err)
	return &RedisServer{Process: manage(s.t, server), redis: server}
}

func (s *RedisServer) options() *redis.Options {
	s.t.Helper()
	options, err := redis.ParseURL(s.URL())
	require.NoError(s.t, err)
	options.Protocol = 2 // Replies are then plain lists, which print predictably.
	return options
}

func (s *RedisServer) hostAndPort() (host, port string) {
	s.t.Helper()
	host, port, err := net.SplitHostPort(s.Addr())
	require.NoError(s.t, err)
	return host, port
}

// urlWith returns the server's URL with a query.
func (s *RedisServer) urlWith(query url.Values) string {
	return s.URL() + "?" + query.Encode()
}

// Do runs a command that must succeed, and returns its reply.
func (s *RedisServer) Do(command ...any) *redis.Cmd {
	s.t.Helper()
	client := redis.NewClient(s.options())
	defer client.Close()
	reply := client.Do(s.t.Context(), command...)
	require.NoError(s.t, reply.Err())
	return reply
}

// Keys returns the keys that match a pattern.
func (s *RedisServer) Keys(pattern string) []string {
	s.t.Helper()
	keys, err := s.Do("KEYS", pattern).StringSlice()
	require.NoError(s.t, err)
	return keys
}

// Key returns the one key that matches a pattern.
func (s *RedisServer) Key(pattern string) string {
	s.t.Helper()
	keys := s.Keys(pattern)
	require.Len(s.t, keys, 1, pattern)
	return keys[0]
}

// Snapshot saves the server's keys, and returns a function that takes it back
// to them without dropping its connections, so that no client can notice.
func (s *RedisServer) Snapshot() (rollBack func()) {
	s.t.Helper()
	s.Do("SAVE")
	return func() { s.Do("DEBUG", "RELOAD", "NOSAVE") }
}

// await repeats a command until its reply contains want.
func (s *RedisServer) await(want string, command ...any) {
	s.t.Helper()
	client := redis.NewClient(s.options())
	defer client.Close()
	Eventually(s.t, func(t *assert.CollectT) {
		reply, err := client.Do(s.t.Context(), command...).Result()
		require.NoError(t, err)
		require.Contains(t, fmt.Sprint(reply), want)
	})
}
