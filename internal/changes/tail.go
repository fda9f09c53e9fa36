package changes

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/tributary-feed/tributary/internal/batch"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// patience is the longest that a request waits for a poll before it is UNAVAILABLE.
const patience = 3 * time.Second

// Listener follows the tail. Its methods are called one at a time, while every
// request waits, so they must not block.
type Listener interface {
	// Apply gets each change once. Changes to one row come in commit order.
	Apply(changes []Change)
	// Reset says that anything may have changed.
	Reset()
}

// Tail follows the changes table for one node.
type Tail struct {
	db    *postgres.DB
	polls *batch.Queue[struct{}, struct{}]
	// caches hear of a change before the head moves, and streams after it, so
	// that whoever learns of a change finds everything else at least as new.
	caches, streams Listener

	head atomic.Pointer[Head]
	// seen is the snapshot of the last poll. Only the poll in flight uses it.
	seen snapshot
	// settled is seen's xmin, for the pruner.
	settled atomic.Int64
}

// NewTail returns a tail that polls on db, which should be its alone so that no
// other work can keep requests waiting. Call Listen before using it.
func NewTail(db *postgres.DB) *Tail {
	t := &Tail{db: db}
	t.polls = batch.New(1, func(ctx context.Context, waiters []struct{}) ([]struct{}, error) {
		return waiters, t.advance(ctx)
	})
	t.polls.Patience = patience
	return t
}

// Listen sets who follows the tail.
func (t *Tail) Listen(caches, streams Listener) { t.caches, t.streams = caches, streams }

// Sync returns a head that includes everything committed before the call.
func (t *Tail) Sync(ctx context.Context) (*Head, error) {
	if _, err := t.polls.Do(ctx, struct{}{}); err != nil {
		return nil, fault.Outage(err)
	}
	return t.Head(), nil
}

// Head returns the head of the last poll, or nil before the first.
func (t *Tail) Head() *Head { return t.head.Load() }

func (t *Tail) advance(ctx context.Context) error {
	head := t.Head()
	if head == nil {
		return t.restart(ctx)
	}
	now, changes, err := poll(ctx, t.db, t.seen)
	if err != nil {
		return err
	}
	if len(changes) > 0 {
		head = head.next(changes)
	}
	missedSome := now.prunedBelow > t.seen.xmin || len(changes) == maxPoll || now.snapshot.xmax < t.seen.xmax
	if now.era != head.Era || missedSome || !head.agreesWith(now.clock) {
		return t.restart(ctx)
	}
	t.remember(now.snapshot)
	if len(changes) > 0 {
		t.caches.Apply(changes)
		t.head.Store(head)
		t.streams.Apply(changes)
	}
	return nil
}

// restart forgets the past and follows on from the present.
func (t *Tail) restart(ctx context.Context) error {
	head, seen, err := start(ctx, t.db)
	if err != nil {
		return err
	}
	t.remember(seen)
	t.caches.Reset()
	t.head.Store(head)
	t.streams.Reset()
	return nil
}

func (t *Tail) remember(seen snapshot) {
	t.seen = seen
	t.settled.Store(seen.xmin)
}
