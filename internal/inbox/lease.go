package inbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
)

const (
	// leaseTime is how long a silent worker keeps a partition. Nothing but
	// efficiency rests on it: the token shuts out a worker that was replaced.
	leaseTime = 3 * time.Second
	// markTTL clears away the marks of a database that is gone. Claims renew it.
	markTTL = 24 * time.Hour
	// maxPush bounds how long one script keeps Redis from readers.
	maxPush = 250
)

// ErrLeaseLost means that the partition must be claimed again, and its pushes repeated.
var ErrLeaseLost = errors.New("the partition's lease was lost")

// Lease is one worker's right to push to a partition and move its mark.
type Lease struct {
	// Mark is the blog up to which the partition's inboxes are filled.
	Mark model.BlogID

	store  *Store
	prefix string
	token  string
	step   int
	// The pushes that have yet to be sent: inboxes, and the blog for each run of them.
	keys []string
	runs []run
}

type run struct {
	blog    page.Position
	inboxes int
}

// Claim takes every partition that no other worker holds, and returns leases by
// partition, with the lowest mark of all. A mark below oldest starts again from newest.
func (s *Store) Claim(ctx context.Context, era model.Era, worker string, oldest, newest model.BlogID) (map[int]*Lease, model.BlogID, error) {
	token, calls := newToken(), make([]call, Partitions)
	for partition := range calls {
		calls[partition] = call{claimScript, []string{markKey(s.partitionPrefix(era, partition))}, []any{
			era.Generation, int64(newest), int64(oldest), token, markTTL.Milliseconds(), worker, leaseTime.Milliseconds(),
		}}
	}
	replies, err := s.pipeline(ctx, calls)
	if err != nil {
		return nil, 0, err
	}
	leases, lowest := map[int]*Lease{}, newest
	for partition, reply := range replies {
		answer, err := reply.Int64Slice()
		if err != nil {
			return nil, 0, fmt.Errorf("claim a partition: %w", err)
		}
		mark, held := model.BlogID(answer[0]), answer[1] == 1
		if lowest = min(lowest, mark); held {
			leases[partition] = &Lease{Mark: mark, store: s, prefix: s.partitionPrefix(era, partition), token: token}
		}
	}
	return leases, lowest, nil
}

// Push adds a blog to a reader's inbox, if they have one, now or with a later call.
func (l *Lease) Push(ctx context.Context, reader model.UserID, blog page.Position) error {
	l.keys = append(l.keys, inboxKey(l.prefix, reader))
	if n := len(l.runs); n == 0 || l.runs[n-1].blog != blog {
		l.runs = append(l.runs, run{blog: blog})
	}
	l.runs[len(l.runs)-1].inboxes++
	if len(l.keys) < maxPush {
		return nil
	}
	return l.flush(ctx, "")
}

// Advance promises that every blog up to mark has been pushed.
func (l *Lease) Advance(ctx context.Context, mark model.BlogID) error {
	return l.flush(ctx, fmt.Sprint(int64(mark)))
}

func (l *Lease) flush(ctx context.Context, mark string) error {
	args := []any{l.token, l.step, leaseTime.Milliseconds(), l.store.config.Size, mark}
	for _, r := range l.runs {
		args = append(args, int64(r.blog.Time), member(r.blog), r.inboxes)
	}
	replies, err := l.store.pipeline(ctx, []call{{pushScript, append([]string{markKey(l.prefix)}, l.keys...), args}})
	// The step moves on even after a failure, so that the mark cannot.
	l.keys, l.runs, l.step = l.keys[:0], l.runs[:0], l.step+1
	if err != nil {
		return err
	}
	held, err := replies[0].Bool()
	if err == nil && !held {
		return ErrLeaseLost
	}
	return err
}
