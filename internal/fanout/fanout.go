// Package fanout pushes published blogs into their followers' inboxes.
//
// The blogs table is the queue and each partition's mark is the place in it, so
// a crash loses nothing and a repeated push changes nothing. No reader waits
// for a push: what lies above the mark is merged on read.
package fanout

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
)

const (
	blogsPerPass = 1_000
	// One query reads at most authorsPerQuery × followersPerAuthor followers,
	// which bounds the worker's memory.
	authorsPerQuery    = 50
	followersPerAuthor = 1_000
	// idleCheck is how often a worker with nothing to push looks for lost marks.
	idleCheck = time.Second
)

var followers = postgres.NewestFirst(postgres.Follows.Reversed())

// Worker is a node's share of fan-out.
type Worker struct {
	db      *postgres.DB
	tail    *changes.Tail
	inboxes *inbox.Store
	name    string

	lastPass time.Time
	lowest   atomic.Int64
}

// NewWorker returns a worker that holds no partition yet.
func NewWorker(db *postgres.DB, tail *changes.Tail, inboxes *inbox.Store) *Worker {
	return &Worker{db: db, tail: tail, inboxes: inboxes, name: rand.Text()}
}

// Lag returns how many blogs the slowest partition was behind at the last pass.
func (w *Worker) Lag() int64 { return max(int64(w.tail.Head().Newest.ID)-w.lowest.Load(), 0) }

// Pass claims the partitions that are free and moves their marks toward the
// head. It reports whether there is more to do at once.
func (w *Worker) Pass(ctx context.Context) (more bool, err error) {
	if !w.inboxes.Up() || (w.Lag() == 0 && time.Since(w.lastPass) < idleCheck) {
		return false, nil
	}
	// A node that is cut off from PostgreSQL must let its leases lapse.
	head, err := w.tail.Sync(ctx)
	if err != nil {
		return false, err
	}
	newest := head.Newest.ID
	leases, lowest, err := w.inboxes.Claim(ctx, head.Era, w.name, newest-changes.RecentBlogs, newest)
	if err != nil {
		return false, err
	}
	w.lastPass = time.Now()
	w.lowest.Store(int64(lowest))

	from := newest
	for _, lease := range leases {
		from = min(from, lease.Mark)
	}
	if from == newest {
		return false, nil
	}
	through := min(newest, from+blogsPerPass)
	if err := w.push(ctx, leases, from, through); err != nil {
		return false, err
	}
	for partition, lease := range leases {
		if lease.Mark < through {
			if err := dropIfLost(leases, partition, lease.Advance(ctx, through)); err != nil {
				return false, err
			}
		}
	}
	return through < newest, nil
}

// push streams the followers of each author who published in a range of ids.
func (w *Worker) push(ctx context.Context, leases map[int]*inbox.Lease, after, through model.BlogID) error {
	blogsBy, queue, err := w.published(ctx, after, through)
	if err != nil {
		return err
	}
	for len(queue) > 0 {
		excerpts := queue[:min(len(queue), authorsPerQuery)]
		queue = queue[len(excerpts):]
		lists, err := followers.Read(ctx, w.db, excerpts)
		if err != nil {
			return err
		}
		for i, excerpt := range excerpts {
			if err := deliver(ctx, leases, blogsBy[excerpt.Owner], lists[i]); err != nil {
				return err
			}
			if len(lists[i]) == excerpt.Limit {
				excerpt.After = new(lists[i][excerpt.Limit-1])
				queue = append(queue, excerpt)
			}
		}
	}
	return nil
}

// published returns the blogs to push by author, and the start of each author's followers.
func (w *Worker) published(ctx context.Context, after, through model.BlogID) (map[int64][]page.Position, []postgres.Excerpt, error) {
	const query = `SELECT author_id, published_at, id FROM blogs WHERE id > $1 AND id <= $2 AND NOT pulled`
	var (
		blogsBy  = map[int64][]page.Position{}
		excerpts []postgres.Excerpt
		author   int64
		blog     page.Position
	)
	dest := []any{&author, postgres.Into(&blog.Time), postgres.Into(&blog.ID)}
	err := postgres.Each(ctx, w.db, query, []any{after, through}, dest, func() {
		if blogsBy[author] = append(blogsBy[author], blog); len(blogsBy[author]) == 1 {
			excerpts = append(excerpts, postgres.Excerpt{Owner: author, Limit: followersPerAuthor})
		}
	})
	return blogsBy, excerpts, err
}

func deliver(ctx context.Context, leases map[int]*inbox.Lease, blogs []page.Position, readers []postgres.Entry) error {
	for _, blog := range blogs {
		for _, reader := range readers {
			partition := inbox.PartitionOf(reader.UserID)
			lease := leases[partition]
			if lease == nil || blog.ID <= lease.Mark {
				continue
			}
			if err := dropIfLost(leases, partition, lease.Push(ctx, reader.UserID, blog)); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropIfLost lets a pass go on without a partition that it has lost. Were it to
// start over, two workers with long passes could undo each other's for ever.
func dropIfLost(leases map[int]*inbox.Lease, partition int, err error) error {
	if errors.Is(err, inbox.ErrLeaseLost) {
		delete(leases, partition)
		return nil
	}
	return err
}
