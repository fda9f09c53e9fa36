package live

import (
	"context"
	"sync"
	"time"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/inbox"
)

const (
	// pollEvery is the longest that an event waits when its poke is lost.
	pollEvery = 500 * time.Millisecond
	// pokeGap spaces out the pokes of a busy node.
	pokeGap = 10 * time.Millisecond
)

// Pokes makes a node poll when no request does, so that its subscribers hear of
// changes: at once after any node's write, and on a timer in case Redis is down.
type Pokes struct {
	tail         *changes.Tail
	redis        *inbox.Store
	wrote, poked signal
}

// NewPokes returns pokes that do nothing until Run.
func NewPokes(tail *changes.Tail, redis *inbox.Store) *Pokes {
	return &Pokes{tail: tail, redis: redis, wrote: make(signal, 1), poked: make(signal, 1)}
}

// Wrote says that this node has committed a write.
func (p *Pokes) Wrote() { p.wrote.raise() }

// Run sends and follows pokes until ctx ends.
func (p *Pokes) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { p.send(ctx) })
	running.Go(func() {
		p.redis.OnPoke(ctx, func(incarnation string) {
			if incarnation == p.tail.Head().Era.Incarnation {
				p.poked.raise()
			}
		})
	})
	for ctx.Err() == nil {
		select {
		case <-p.poked:
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
		_, _ = p.tail.Sync(ctx) // Requests and /readyz report an outage.
	}
}

func (p *Pokes) send(ctx context.Context) {
	for {
		select {
		case <-p.wrote:
			p.redis.Poke(ctx, p.tail.Head().Era)
			time.Sleep(pokeGap)
		case <-ctx.Done():
			return
		}
	}
}

// signal remembers that something happened, but not how often.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
