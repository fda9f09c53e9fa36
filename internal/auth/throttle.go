package auth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/model"
)

// maxBuckets bounds the limiters in memory, at about 250 bytes each.
const maxBuckets = 100_000

// Limit is how many of something one client may do in a stretch of time.
type Limit struct {
	What   string
	Count  int
	Window time.Duration
}

// The rate limits.
var (
	// Operations and Writes are counted on each node.
	Operations = Limit{"requests", 500, 10 * time.Second}
	Writes     = Limit{"changes", 300, time.Minute}

	// The rest are counted across nodes.
	SignUps          = Limit{"sign-ups from this address", 20, time.Hour}
	SignIns          = Limit{"sign-ins from this address", 30, time.Minute}
	PasswordAttempts = Limit{"password attempts for this user", 10, time.Minute}
)

// Client is what a limit is counted against: one of a user, an address and a handle.
type Client struct {
	User    model.UserID
	Address netip.Prefix
	Handle  string
}

type bucket struct {
	what   string
	client Client
}

// Throttle applies rate limits. A nil Throttle allows everything.
type Throttle struct {
	tail    *changes.Tail
	shared  *inbox.Store
	buckets *otter.Cache[bucket, *rate.Limiter]
}

// NewThrottle returns a throttle with nothing counted.
func NewThrottle(tail *changes.Tail, shared *inbox.Store) *Throttle {
	return &Throttle{tail: tail, shared: shared, buckets: otter.Must(&otter.Options[bucket, *rate.Limiter]{MaximumSize: maxBuckets})}
}

// OnNode counts one attempt on this node alone, which costs no round trip.
func (t *Throttle) OnNode(limit Limit, client Client) error {
	if t == nil {
		return nil
	}
	interval := limit.Window / time.Duration(limit.Count)
	limiter, _ := t.buckets.ComputeIfAbsent(bucket{limit.What, client}, func() (*rate.Limiter, bool) {
		return rate.NewLimiter(rate.Every(interval), limit.Count), false
	})
	if !limiter.Allow() {
		return fault.TooFast(limit.What, interval)
	}
	return nil
}

// Everywhere counts one attempt in Redis, or without Redis on this node.
func (t *Throttle) Everywhere(ctx context.Context, limit Limit, client Client) error {
	if t == nil {
		return nil
	}
	name := sha256.Sum256(fmt.Append(nil, limit.What, client))
	count, left, err := t.shared.CountAttempt(ctx, t.tail.Head().Era, hex.EncodeToString(name[:16]), limit.Window)
	switch {
	case err != nil:
		return t.OnNode(limit, client)
	case count > limit.Count:
		return fault.TooFast(limit.What, left)
	}
	return nil
}
