package server

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"github.com/tributary-feed/tributary/internal/accounts"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/discover"
	"github.com/tributary-feed/tributary/internal/inbox"
)

const (
	// fanOutEvery lets blogs gather into one pass. No reader waits for it.
	fanOutEvery = 200 * time.Millisecond
	choresEvery = time.Second
	probeEvery  = 250 * time.Millisecond
	// pruneEvery is also the least time for which a change is kept.
	pruneEvery = 5 * time.Minute
)

// pass does some work, and reports whether more is waiting.
type pass func(context.Context) (more bool, err error)

// backgroundWork returns functions that run until their context ends.
func (s *Server) backgroundWork() []func(context.Context) {
	pruner := changes.NewPruner(s.background, s.resolver.Tail)
	work := []func(context.Context){
		s.pokes.Run,
		s.repeat("probing Redis", probeEvery, func(ctx context.Context) (bool, error) {
			s.redis.Probe(ctx)
			return false, nil
		}),
		s.repeat("pruning", pruneEvery, func(ctx context.Context) (bool, error) {
			return false, errors.Join(pruner.Pass(ctx), accounts.PruneSessions(ctx, s.background), discover.PruneRankings(ctx, s.background))
		}),
	}
	if !s.options.Manual {
		work = append(work, s.repeat("fan-out", fanOutEvery, s.FanOut.Pass), s.repeat("a chore", choresEvery, s.Chores.Pass))
	}
	return work
}

// repeat runs a pass at once and then after each pause. A failed pass is simply tried again.
func (s *Server) repeat(name string, pause time.Duration, run pass) func(context.Context) {
	return func(ctx context.Context) {
		quietly := rate.Sometimes{Interval: 10 * time.Second}
		for ctx.Err() == nil {
			more, err := run(ctx)
			if err != nil && ctx.Err() == nil && !errors.Is(err, inbox.ErrDown) {
				quietly.Do(func() { s.log.Warn(name+" failed, and will be tried again", "error", err) })
			}
			if !more {
				select {
				case <-time.After(pause):
				case <-ctx.Done():
				}
			}
		}
	}
}
