package faults

import (
	"math/rand/v2"
	"time"

	"github.com/tributary-feed/tributary/internal/feed"
)

// target is what a mishap strikes, in the order of healing: a node cannot start without PostgreSQL.
type target int

const (
	atPostgres target = iota
	atRedis
	atNode
	targets
)

// mishap is a kind of fault.
type mishap struct {
	name   string
	target target
	strike func() (heal func())
}

func (c *chaos) mishaps(random *rand.Rand) []mishap {
	redis := c.Redis
	// lasting is a fault that goes on until it is healed.
	lasting := func(strike, heal func()) func() func() {
		return func() func() {
			strike()
			return heal
		}
	}
	evict := func() {
		for _, key := range redis.Keys("*") {
			if random.IntN(4) == 0 {
				redis.Do("DEL", key)
			}
		}
	}
	return []mishap{
		{"node killed", atNode, func() func() {
			node := c.nodes[random.IntN(len(c.nodes))]
			c.countReads(node)
			node.kill()
			return node.start
		}},
		{"Redis flushed", atRedis, lasting(func() { redis.Do("FLUSHALL") }, func() {})},
		{"Redis keys evicted", atRedis, lasting(evict, evict)},
		{"Redis frozen", atRedis, lasting(redis.Freeze, redis.Thaw)},
		{"Redis killed", atRedis, lasting(redis.Kill, redis.Start)},
		{"Redis rolled back", atRedis, redis.Snapshot},
		{"Redis full", atRedis, func() func() { return full("noeviction")(redis) }},
		{"PostgreSQL crashed", atPostgres, lasting(c.postgres.Kill, c.postgres.Start)},
		{"PostgreSQL frozen", atPostgres, lasting(c.postgres.Freeze, c.postgres.Thaw)},
	}
}

// wreak deals shuffled rounds of every mishap until the time is up. A third of
// them are still in force when the next one strikes.
func (c *chaos) wreak(random *rand.Rand, duration time.Duration) {
	var pending [targets]func()
	healAll := func() {
		for target, heal := range pending {
			if pending[target] = nil; heal != nil {
				heal()
			}
		}
		pause(random)
	}
	for deadline := time.Now().Add(duration); time.Now().Before(deadline) && !c.t.Failed(); {
		round := c.mishaps(random)
		random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		for _, m := range round {
			if pending[m.target] != nil || random.IntN(3) > 0 {
				healAll()
			}
			pending[m.target] = m.strike()
			c.count("fault: "+m.name, 1)
			pause(random)
		}
	}
	healAll()
}

// pause is usually short, and now and then outlasts a lease and a request's patience.
func pause(random *rand.Rand) {
	longest := 900 * time.Millisecond
	if random.IntN(12) == 0 {
		longest = 6 * time.Second
	}
	time.Sleep(time.Duration(random.Int64N(int64(longest))))
}

// countReads collects a node's counts before they die with it.
func (c *chaos) countReads(node *process) {
	for _, source := range []feed.Source{feed.FromInbox, feed.FromBuild, feed.FromPull} {
		c.count("reads served by "+string(source), node.reads(source))
	}
}
