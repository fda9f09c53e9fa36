package storetest

import (
	"fmt"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/devstack"
)

const (
	// settleTimeout outlasts the 30 seconds for which a sentinel does nothing
	// after a busy machine has stalled it.
	settleTimeout  = 90 * time.Second
	settleInterval = 20 * time.Millisecond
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

// do runs a command that must succeed.
func (s *RedisServer) do(command ...any) {
	s.t.Helper()
	client := redis.NewClient(s.options())
	defer client.Close()
	require.NoError(s.t, client.Do(s.t.Context(), command...).Err())
}

// await repeats a command until its reply contains want.
func (s *RedisServer) await(want string, command ...any) {
	s.t.Helper()
	client := redis.NewClient(s.options())
	defer client.Close()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		reply, err := client.Do(s.t.Context(), command...).Result()
		require.NoError(t, err)
		require.Contains(t, fmt.Sprint(reply), want)
	}, settleTimeout, settleInterval)
}
