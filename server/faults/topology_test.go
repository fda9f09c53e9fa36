package faults

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
	"github.com/tributary-feed/tributary/server"
)

// spread is a scene with a reader in every partition.
type spread struct {
	*scene
	readers []servertest.Caller
}

func newSpread(t *testing.T, redisURL string, mode inbox.Mode) spread {
	t.Helper()
	s := spread{scene: newScene(t, servertest.On(t, server.Stores{DatabaseURL: storetest.Database(t), RedisURL: redisURL, RedisMode: mode}))}
	for i := range inbox.Partitions {
		reader := s.node.User(t, "reader"+strconv.Itoa(i))
		reader.Act(t, "followUser", s.author.ID)
		s.readers = append(s.readers, reader)
	}
	return s
}

// assertAllExact publishes, and reads each feed and what it has in common with another.
func (s spread) assertAllExact() {
	s.t.Helper()
	s.publish(pageSize)
	for _, reader := range s.readers {
		s.assertExact(reader)
		var data struct {
			User struct{ CommonFollows struct{ TotalCount int } }
		}
		reader.Must(s.t, `query($id: ID) { user(id: $id) { commonFollows { totalCount } } }`, client.Vars{"id": s.reader.ID}, &data)
		assert.Equal(s.t, 1, data.User.CommonFollows.TotalCount)
	}
}

func (s spread) assertRedisServesAll() {
	s.t.Helper()
	for _, reader := range s.readers {
		s.awaitInbox(reader)
	}
	s.assertAllExact()
	s.assertRecovers()
}

func TestFeedsOnARedisCluster(t *testing.T) {
	t.Parallel()
	cluster := storetest.RedisCluster(t)
	s := newSpread(t, cluster.URL(), inbox.Cluster)
	s.assertRedisServesAll()
	var followSets []string
	for _, master := range cluster.Nodes {
		assert.NotEmpty(t, master.Keys("*feeds:*"), "every master has a share of the inboxes")
		followSets = append(followSets, master.Keys("*follow:*")...)
	}
	assert.NotEmpty(t, followSets)

	cluster.Nodes[1].Kill()
	s.assertAllExact()
	cluster.Nodes[1].Start()
	s.assertRedisServesAll()
}

func TestFeedsThroughASentinelFailover(t *testing.T) {
	t.Parallel()
	sentinel := storetest.RedisSentinel(t)
	s := newSpread(t, sentinel.URL(), inbox.Sentinel)
	s.assertRedisServesAll()

	sentinel.Master.Kill()
	s.assertAllExact()
	sentinel.Failover()
	s.assertRedisServesAll()
}
