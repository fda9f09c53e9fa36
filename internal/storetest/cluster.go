package storetest

import (
	"net/url"
	"testing"
)

const (
	clusterMasters = 3
	clusterSlots   = 16384
)

// Cluster is a Redis Cluster of three masters and no replicas.
type Cluster struct {
	Nodes []*RedisServer
}

// RedisCluster starts a cluster for this test alone. It takes a little over two
// seconds, which is how long a new master refuses writes.
func RedisCluster(t testing.TB) *Cluster {
	t.Helper()
	args := []string{"--cluster-enabled", "yes"}
	nodes := []*RedisServer{Redis(t, args...)}
	for len(nodes) < clusterMasters {
		nodes = append(nodes, nodes[0].startPeer(args...))
	}

	for i, node := range nodes {
		node.Do("CLUSTER", "ADDSLOTSRANGE", i*clusterSlots/clusterMasters, (i+1)*clusterSlots/clusterMasters-1)
		// Introducing every pair is quicker than waiting for gossip.
		for _, earlier := range nodes[:i] {
			host, port := earlier.hostAndPort()
			node.Do("CLUSTER", "MEET", host, port)
		}
	}
	for _, node := range nodes {
		node.await("cluster_state:ok", "CLUSTER", "INFO")
	}
	return &Cluster{Nodes: nodes}
}

// URL names every node, for redis.ParseClusterURL.
func (c *Cluster) URL() string {
	query := url.Values{}
	for _, node := range c.Nodes[1:] {
		query.Add("addr", node.Addr())
	}
	return c.Nodes[0].urlWith(query)
}
