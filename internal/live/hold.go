package live

import (
	"context"
	"time"

	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/fault"
)

// hold ties a connection's life to its credential's.
type hold struct {
	ctx    context.Context
	end    context.CancelCauseFunc
	caller auth.Caller
}

// Hold returns a context that ends, with the reason as its cause, when the
// caller's credential does. Call release when the connection closes.
func (h *Hub) Hold(ctx context.Context, caller auth.Caller, client auth.Client) (_ context.Context, release func(), _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.holds[client]) >= MaxConnections && !caller.Service {
		return nil, nil, fault.TooFast("open connections", crowdedRetry)
	}
	held := &hold{caller: caller}
	held.ctx, held.end = context.WithCancelCause(ctx)
	stopTimer := func() bool { return false }
	if !caller.ExpiresAt.IsZero() {
		stopTimer = time.AfterFunc(time.Until(caller.ExpiresAt), func() { held.end(auth.ErrExpired) }).Stop
	}
	h.holds.add(client, held)
	// The credential may have ended between its check and now.
	h.recheck(map[*hold]struct{}{held: {}})

	return held.ctx, func() {
		stopTimer()
		held.end(nil)
		h.mu.Lock()
		defer h.mu.Unlock()
		h.holds.remove(client, held)
	}, nil
}

// recheck ends those of the holds whose credentials have ended, without making the tail wait.
func (h *Hub) recheck(holds map[*hold]struct{}) {
	for held := range holds {
		go func() {
			if err := h.persist(held.ctx, func() error { return h.auth.Recheck(held.ctx, held.caller) }); err != nil {
				held.end(err)
			}
		}()
	}
}
