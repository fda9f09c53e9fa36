package transport

import (
	"context"
	"fmt"
	"sync"

	"github.com/tributary-feed/tributary/internal/fault"
)

var errShutdown = fault.New(fault.Unavailable, "the server is restarting; reconnect")

// streams tracks open WebSockets and event streams, so that they can be ended.
type streams struct {
	mu       sync.Mutex
	open     map[*stream]struct{}
	stopping bool
	drained  chan struct{} // closed once stopping, with nothing open
}

// stream is the lifetime of a WebSocket or an event stream.
type stream struct {
	ctx context.Context
	// end cancels ctx. The first cause decides what the client is told.
	end context.CancelCauseFunc
}

func newStreams() *streams {
	return &streams{open: map[*stream]struct{}{}, drained: make(chan struct{})}
}

// add opens a stream, which the caller must remove when it has wound up.
func (s *streams) add(parent context.Context) (*stream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		return nil, errShutdown
	}
	ctx, end := context.WithCancelCause(parent)
	added := &stream{ctx: ctx, end: end}
	s.open[added] = struct{}{}
	return added, nil
}

func (s *streams) remove(finished *stream) {
	finished.end(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, finished)
	if s.stopping && len(s.open) == 0 {
		close(s.drained)
	}
}

func (s *streams) shutdown(ctx context.Context) error {
	s.mu.Lock()
	if !s.stopping && len(s.open) == 0 {
		close(s.drained)
	}
	s.stopping = true
	for open := range s.open {
		open.end(errShutdown)
	}
	s.mu.Unlock()

	select {
	case <-s.drained:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for streams to end: %w", ctx.Err())
	}
}
