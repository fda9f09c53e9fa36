package changes

import (
	"context"
	"time"

	"github.com/tributary-feed/tributary/internal/batch"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// Group lets concurrent writes of one kind share a transaction, and so its
// locks and its wait for the disk. Without that, a row that every write needs
// would allow one write for each flush of the log.
type Group[T any] struct {
	log   *Log
	queue *batch.Queue[member[T], struct{}]
}

type member[T any] struct {
	caller context.Context
	write  T
}

// NewGroup returns a group with one transaction in flight. work notes the outcome
// of each write in it, and returns an error only to fail them all.
func NewGroup[T any](log *Log, work func(context.Context, *Tx, []T) error) *Group[T] {
	queue := batch.New(1, func(ctx context.Context, members []member[T]) ([]struct{}, error) {
		ctx, cancel := context.WithTimeout(ctx, postgres.StatementTimeout)
		defer cancel()
		return make([]struct{}, len(members)), log.commit(ctx, func(tx *Tx) error {
			// A caller who gave up, say during an import, must not be surprised by a write long after.
			var writes []T
			for _, m := range members {
				if m.caller.Err() == nil {
					writes = append(writes, m.write)
				}
			}
			return work(ctx, tx, writes)
		})
	})
	queue.Rest = rest
	return &Group[T]{log: log, queue: queue}
}

// rest keeps a steady stream of writes from running a transaction for every one
// or two. Transactions slow down on a busy machine, so that is when it saves most.
// A lone writer has nobody to wait for, and a crowd fills transactions by itself.
func rest(transaction time.Duration, writers int) time.Duration {
	const crowd, longest = 12, 10 * time.Millisecond
	if writers == 1 || writers >= crowd {
		return 0
	}
	return min(4*transaction, longest)
}

// Write returns once the transaction that took the write has ended. After an
// error the write may still be in use, and must not be read.
func (g *Group[T]) Write(ctx context.Context, write T) error {
	return g.log.db.CountWrite(func() error {
		if _, err := g.queue.Do(ctx, member[T]{ctx, write}); err != nil {
			return err
		}
		return ctx.Err() // The transaction may have left it out.
	})
}
