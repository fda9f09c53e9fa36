package inbox

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
)

// ErrUnbuilt means that the reader has no inbox that can be trusted.
var ErrUnbuilt = errors.New("the inbox must be built")

// errForeign is an inbox that something else has written to.
var errForeign = fmt.Errorf("%w: %w", ErrUnbuilt, ErrDamaged)

// buildTTL clears away an inbox whose builder died.
const buildTTL = time.Minute

// Inbox is one reader's ZSET: blogs scored by their time, and below them a
// stamp that names the epoch and the version of the follows it was built for.
//
// Nothing is ever removed but the oldest entries, past the size. So an inbox
// has no gaps, and one that is not full holds the whole feed.
type Inbox struct {
	store   *Store
	era     model.Era
	version int64
	// keys is the inbox and its partition's mark.
	keys []string
}

// Inbox names a reader's inbox for one version of their follows.
func (s *Store) Inbox(era model.Era, reader model.UserID, version int64) Inbox {
	partition := s.partitionPrefix(era, PartitionOf(reader))
	return Inbox{store: s, era: era, version: version, keys: []string{inboxKey(partition, reader), markKey(partition)}}
}

// Size is the most blogs that an inbox holds.
func (s *Store) Size() int { return s.config.Size }

// Read returns up to count entries no later than a time. They account for the
// pushed blogs up to mark, and may include newer ones, deleted ones, and ones by
// authors whom the reader no longer wants.
func (in Inbox) Read(ctx context.Context, latest model.Time, count int) (window page.Window, mark model.BlogID, err error) {
	return in.read(ctx, latest, count, in.store.config.TTL)
}

func (in Inbox) read(ctx context.Context, latest model.Time, count int, ttl time.Duration) (window page.Window, mark model.BlogID, err error) {
	reply, err := in.store.do(ctx, call{readScript, in.keys, []any{in.era.Generation, in.version, int64(latest), count, ttl.Milliseconds()}})
	if err != nil {
		return window, 0, err
	}
	text, err := reply.Text()
	if errors.Is(err, redis.Nil) {
		return window, 0, ErrUnbuilt
	} else if err != nil {
		return window, 0, err
	}
	markText, text, _ := strings.Cut(text, " ")
	sizeText, members, _ := strings.Cut(text, " ")
	markID, markErr := strconv.ParseInt(markText, 10, 64)
	size, sizeErr := strconv.Atoi(sizeText)
	positions, ok := parseMembers(members)
	if markErr != nil || sizeErr != nil || !ok {
		return window, 0, errForeign
	}
	complete := len(positions) < count && size < in.store.config.Size
	return page.Window{Positions: positions, Complete: complete}, model.BlogID(markID), nil
}

// Build replaces the inbox with what load returns: the feed's newest Size blogs,
// as of a moment after load is called. newest is any committed blog id.
func (in Inbox) Build(ctx context.Context, newest model.BlogID, load func() ([]page.Position, error)) error {
	token, ttl := newToken(), in.store.config.TTL.Milliseconds()
	reply, err := in.store.do(ctx, call{beginScript, in.keys, []any{
		in.era.Generation, int64(newest), token, markTTL.Milliseconds(), buildTTL.Milliseconds(),
	}})
	if err != nil {
		return err
	}
	epoch, err := reply.Text()
	if err != nil {
		return err
	}
	positions, err := load()
	if err != nil {
		return err
	}
	args := []any{token, epoch, in.version, in.store.config.Size, ttl}
	for _, p := range positions {
		args = append(args, int64(p.Time), member(p))
	}
	if reply, err = in.store.do(ctx, call{finishScript, in.keys[:1], args}); err != nil {
		return err
	}
	return reply.Err()
}
