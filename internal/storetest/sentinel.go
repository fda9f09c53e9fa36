package storetest

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

const masterName = "tributary"

// Sentinel is a Redis master, its replica, and a sentinel that watches them.
type Sentinel struct {
	// Master is the current master. Replica is nil after Failover.
	Master, Replica *RedisServer
	watcher         *RedisServer
}

// RedisSentinel starts the three servers for this test alone, and waits until a
// failover could succeed.
func RedisSentinel(t testing.TB) *Sentinel {
	t.Helper()
	master := Redis(t, "--repl-diskless-sync-delay", "0")
	host, port := master.hostAndPort()

	// A sentinel asks for replicas at once, and then only every ten seconds.
	replica := master.startPeer("--replicaof", host, port)
	master.await("state=online", "INFO", "replication")
	replica.await("master_link_status:up", "INFO", "replication")

	watcher := master.startPeer("--sentinel")
	watcher.Do("SENTINEL", "MONITOR", masterName, host, port, 1)
	watcher.Do("SENTINEL", "SET", masterName,
		"auth-pass", master.options().Password,
		"down-after-milliseconds", 1000,
		"failover-timeout", 5000,
	)
	watcher.await("master-link-status ok", "SENTINEL", "REPLICAS", masterName)
	return &Sentinel{Master: master, Replica: replica, watcher: watcher}
}

// URL is for redis.ParseFailoverURL, which takes the sentinel's password from
// the usual place and the master's from the query.
func (s *Sentinel) URL() string {
	return s.watcher.urlWith(url.Values{
		"master_name": {masterName},
		"password":    {s.watcher.options().Password},
	})
}

// Failover kills the master, and waits until the sentinel has promoted the replica.
func (s *Sentinel) Failover() {
	s.watcher.t.Helper()
	require.NotNil(s.watcher.t, s.Replica, "no replica is left to promote")
	s.Master.Kill()
	_, port := s.Replica.hostAndPort()
	s.watcher.await(port, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", masterName)
	s.Master, s.Replica = s.Replica, nil
}
