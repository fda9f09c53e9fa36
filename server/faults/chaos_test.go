package faults

import (
	"cmp"
	"context"
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
)

var (
	chaosDuration = flag.Duration("chaos.duration", 10*time.Second, "how long TestChaos goes on starting rounds of faults")
	chaosSeed     = flag.Uint64("chaos.seed", 0, "seed of TestChaos's choices, or 0 for a random one")
)

// Users are numbered from 1. Members publish and change whom they follow; the
// first few are stars. After them come the subscribers, who only listen.
const (
	members    = 24
	stars      = 2
	neighbors  = 6
	pushLimit  = 13 // Only stars can pass it, and they start below it.
	writers    = 3
	scrollers  = 3
	pollers    = 2
	maxReports = 10
)

// interests returns the users whom a member may follow or mute.
func interests(user model.UserID) (others []model.UserID) {
	for other := model.UserID(1); other <= members; other++ {
		if ahead := (other - user + members) % members; ahead > 0 && (ahead <= neighbors || other <= stars) {
			others = append(others, other)
		}
	}
	return others
}

// chaos is two node processes, their stores, and the record of what they answered.
type chaos struct {
	*servertest.Deployment
	*ledger
	t        *testing.T
	postgres *storetest.PostgresServer
	nodes    []*process
	users    map[model.UserID]servertest.Caller
	seeds    *rand.Rand
}

func TestChaos(t *testing.T) {
	t.Parallel()
	seed := cmp.Or(*chaosSeed, rand.Uint64())
	t.Logf("-chaos.seed=%d", seed)
	c := &chaos{ledger: newLedger(), t: t, postgres: storetest.Postgres(t), seeds: rand.New(rand.NewPCG(seed, 0))}
	c.Deployment = deployOn(t, c.postgres.URL(), storetest.Redis(t))
	for range 2 {
		c.nodes = append(c.nodes, startProcess(t, c.Deployment, "--push-limit", strconv.Itoa(pushLimit)))
	}
	c.populate()
	c.run()
	c.verify()
	for _, what := range slices.Sorted(maps.Keys(c.counts)) {
		t.Logf("%9d %s", c.counts[what], what)
	}
}

func (c *chaos) actor() actor { return actor{c, rand.New(rand.NewPCG(c.seeds.Uint64(), 0))} }

func (c *chaos) populate() {
	c.users = map[model.UserID]servertest.Caller{}
	for i := range members + len(servertest.Streaming) {
		user := c.nodes[0].User(c.t, "user"+strconv.Itoa(i))
		c.users[model.ParseUserID(user.ID)] = user
	}
	setUp := c.actor()
	for user := range c.users {
		if user > members {
			for _, author := range []int64{1, members / 2, members} {
				setUp.toggle(fact{follows, user, author})
			}
			continue
		}
		for _, other := range interests(user) {
			if other > stars || user%4 == 0 {
				setUp.toggle(fact{follows, user, int64(other)})
			}
		}
	}
}

// run has the clients work through the faults, and returns once every write has
// been acknowledged and every stream has caught up.
func (c *chaos) run() {
	var (
		clients, streams sync.WaitGroup
		lastBlog         atomic.Int64
	)
	// If healing fails, the test's context ends and so do the clients.
	c.t.Cleanup(clients.Wait)
	c.t.Cleanup(streams.Wait)
	working, stopWork := context.WithCancel(c.t.Context())
	defer stopWork()
	listening, stopListening := context.WithCancel(c.t.Context())
	defer stopListening()

	for own := range slices.Chunk(slices.Sorted(maps.Keys(c.users))[:members], members/writers) {
		a := c.actor()
		clients.Go(func() { a.write(working, own) })
	}
	for range scrollers {
		a := c.actor()
		clients.Go(func() { a.scroll(working) })
	}
	for i := range model.UserID(pollers) {
		a := c.actor()
		clients.Go(func() { a.poll(working, members-i) })
	}
	lastBlog.Store(math.MaxInt64)
	for i, transport := range servertest.Streaming {
		a := c.actor()
		streams.Go(func() {
			a.subscribe(listening, model.UserID(members+1+i), transport, func() model.BlogID { return model.BlogID(lastBlog.Load()) })
		})
	}

	c.wreak(c.actor().Rand, *chaosDuration)
	stopWork()
	clients.Wait()
	lastBlog.Store(int64(c.newestBlog()) + 1)
	c.actor().publish(members)
	defer time.AfterFunc(servertest.Patience, stopListening).Stop()
	streams.Wait()
}

func (c *chaos) verify() {
	t := c.t
	assert.Len(t, c.blogs, int(c.newest), "every id belongs to one acknowledged publish")
	var broken int
	for _, s := range c.sightings {
		if err := c.judge(s); err != nil {
			if broken++; broken <= maxReports {
				t.Errorf("%v: %+v", err, s)
			}
		}
	}
	c.count("wrong answers", broken)

	await(t, "the test's own connection", func() bool { return c.DB.PingContext(t.Context()) == nil })
	stored, err := postgres.Column[string](t.Context(), c.DB, storedRows)
	require.NoError(t, err)
	assert.Equal(t, slices.Sorted(slices.Values(c.rows())), slices.Sorted(slices.Values(stored)), "acknowledged writes")

	for id, user := range c.users {
		assert.Equal(t, c.ExpectedFeed(t, user.ID), c.actor().wholeFeed(id))
	}
	assertSound(t, c.Deployment)
	for _, node := range c.nodes {
		c.countReads(node)
	}
}
