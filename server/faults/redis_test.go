package faults

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func TestLosingWhatRedisHeldChangesNoAnswer(t *testing.T) {
	t.Parallel()
	// Each is called before some blogs are pushed, and its result after.
	for name, prepare := range map[string]func(*storetest.RedisServer) (lose func()){
		"a flush":           func(r *storetest.RedisServer) func() { return func() { r.Do("FLUSHALL") } },
		"an evicted inbox":  func(r *storetest.RedisServer) func() { return func() { r.Do("DEL", r.Key("*feeds:1")) } },
		"an evicted mark":   func(r *storetest.RedisServer) func() { return func() { r.Do("DEL", r.Key("*{1}:mark")) } },
		"a silent rollback": (*storetest.RedisServer).Snapshot,
		"a restart from an older snapshot": func(r *storetest.RedisServer) func() {
			r.Do("SAVE")
			return func() {
				r.Kill()
				r.Start()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, servertest.New(t))
			s.awaitFanOut()
			lose := prepare(s.Redis)
			s.publish(3)
			s.awaitFanOut()

			lose()
			s.publish(2)
			s.awaitFanOut()
			s.assertRecovers()
		})
	}
}

func TestARedisThatCannotBeUsedChangesNoAnswer(t *testing.T) {
	t.Parallel()
	for name, strike := range map[string]func(*storetest.RedisServer) (heal func()){
		"stopped": func(r *storetest.RedisServer) func() {
			r.Stop()
			return r.Start
		},
		"full, and refusing writes": full("noeviction"),
		"full, and evicting":        full("allkeys-random"),
		"short of replicas": func(r *storetest.RedisServer) func() {
			r.Do("CONFIG", "SET", "min-replicas-to-write", 1)
			return func() { r.Do("CONFIG", "SET", "min-replicas-to-write", 0) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, servertest.New(t))
			heal := strike(s.Redis)
			newcomer := s.node.User(t, "newcomer")
			newcomer.Act(t, "followUser", s.author.ID)
			for range 3 {
				s.publish(pageSize)
				s.assertExact(s.reader)
				s.assertExact(newcomer)
			}
			assert.Positive(t, s.node.Reads(t, feed.FromPull))
			assert.True(t, isReady(t, s.node))

			heal()
			s.assertRecovers()
			s.awaitInbox(newcomer)
		})
	}
}

func full(policy string) func(*storetest.RedisServer) func() {
	return func(r *storetest.RedisServer) func() {
		r.Do("CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", 1)
		return func() { r.Do("CONFIG", "SET", "maxmemory", 0) }
	}
}

func TestAFrozenRedisIsWaitedForOnce(t *testing.T) {
	t.Parallel()
	s := newScene(t, servertest.New(t))
	s.Redis.Freeze()
	began := time.Now()
	s.publish(pageSize)
	s.assertExact(s.reader)
	assert.Less(t, time.Since(began), servertest.Patience)
	assert.Zero(t, s.node.Metric(t, "tributary_redis_up"))

	calls, pulls := s.node.Metric(t, "tributary_redis_calls_total"), s.node.Reads(t, feed.FromPull)
	s.publish(pageSize)
	s.assertExact(s.reader)
	assert.Equal(t, calls, s.node.Metric(t, "tributary_redis_calls_total"))
	assert.Greater(t, s.node.Reads(t, feed.FromPull), pulls)

	s.Redis.Thaw()
	s.assertRecovers()
}

func TestAReaderReturnsAfterTheirInboxExpired(t *testing.T) {
	t.Parallel()
	s := newScene(t, servertest.New(t), func(s *servertest.Settings) { s.InboxTTL = time.Second })
	await(t, "the inbox to expire", func() bool { return len(s.Redis.Keys("*feeds:*")) == 0 })
	s.publish(2)
	s.awaitFanOut()
	assert.Empty(t, s.Redis.Keys("*feeds:*"), "a reader who is away is not pushed to")

	s.assertRecovers()
}

func TestTwoDeploymentsShareARedis(t *testing.T) {
	t.Parallel()
	first := newScene(t, servertest.New(t))
	second := newScene(t, deployOn(t, storetest.Database(t), first.Redis))

	// The same numbers now name different blogs.
	first.node.User(t, "stranger").Publish(t, "in nobody's feed")
	first.awaitFanOut()
	second.publish(1)

	second.assertRecovers()
	first.assertRecovers()
	assert.Len(t, first.Redis.Keys("*feeds:1"), 2)
}
