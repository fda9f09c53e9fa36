package live

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/view"
)

const (
	// MaxMissed is the most blogs that a stream replays. More become a RESET.
	MaxMissed = 200
	// maxQueued is how far a client may fall behind before that becomes a RESET.
	maxQueued = 512
	// retryDelay is the pause before asking an unavailable database again.
	retryDelay = 500 * time.Millisecond
)

// reset stands in a queue for everything that is better queried than described.
var reset = changes.Change{Kind: changes.FeedChanged}

// stream is one subscription. It has a goroutine only while it has a queue.
type stream struct {
	hub        *Hub
	ctx        context.Context
	caller     auth.Caller
	includeOwn bool
	events     chan *Event

	// authors is guarded by the hub's lock.
	authors model.Users
	// cursor is the newest blog that the client has been told of. It belongs to the pump.
	cursor page.Cursor

	mu      sync.Mutex
	queue   []changes.Change
	pumping bool
}

// Subscribe streams the changes to a caller's feed after since, until ctx ends.
func (h *Hub) Subscribe(ctx context.Context, caller auth.Caller, since page.Cursor, includeOwn bool) (<-chan *Event, error) {
	// Marked as pumping, so that changes wait behind the missed blogs.
	s := &stream{hub: h, ctx: ctx, caller: caller, includeOwn: includeOwn, events: make(chan *Event), cursor: since, pumping: true}
	if err := h.add(s); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { h.remove(s) })

	missed, err := s.missed()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = slices.Concat(missed, s.queue)
	go s.pump()
	return s.events, nil
}

// missed starts listening, and returns the blogs from the cursor to the head.
func (s *stream) missed() ([]changes.Change, error) {
	viewer, err := s.listen()
	if err != nil {
		return nil, err
	}
	if !viewer.Head.Newest.NewerThan(s.cursor.Position()) {
		// Even a cursor from the future, as after a restore, must not hide what comes next.
		s.cursor = page.CursorAbove(viewer.Head.Newest)
		return nil, nil
	}
	blogs, err := s.hub.feeds.Home(viewer, s.includeOwn).Scan(s.ctx, page.Since(s.cursor.Position()), MaxMissed+1)
	if len(blogs) > MaxMissed {
		return []changes.Change{reset}, nil
	}
	missed := make([]changes.Change, len(blogs))
	for i, blog := range blogs {
		missed[i] = changes.Change{Kind: changes.BlogPublished, User: blog.AuthorID, Blog: blog.ID}
	}
	return missed, err
}

// listen subscribes to the viewer's present authors. Every blog of theirs after
// the head of the viewer that it returns will be queued.
func (s *stream) listen() (*view.Viewer, error) {
	viewer, err := s.viewer()
	if err != nil {
		return nil, err
	}
	s.hub.follow(s, viewer.Authors(s.includeOwn))
	return s.viewer()
}

// viewer returns the caller's view as of the node's last poll.
func (s *stream) viewer() (*view.Viewer, error) {
	head := s.hub.tail.Head()
	if err := s.hub.auth.Recheck(s.ctx, s.caller); err != nil {
		return nil, err
	}
	return s.hub.views.Viewer(s.ctx, head, s.caller.Identity)
}

func (s *stream) enqueue(c changes.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch n := len(s.queue); {
	case n > 0 && s.queue[n-1] == reset:
		// It has yet to be sent, so the query that it prompts will see this change too.
	case n >= maxQueued:
		s.queue = []changes.Change{reset}
	default:
		s.queue = append(s.queue, c)
	}
	if !s.pumping {
		s.pumping = true
		go s.pump()
	}
}

// dequeue returns the next change, or false to end the pump.
func (s *stream) dequeue() (c changes.Change, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pumping = len(s.queue) > 0; !s.pumping {
		s.queue = nil
		return c, false
	}
	c, s.queue = s.queue[0], s.queue[1:]
	return c, true
}

func (s *stream) pump() {
	for c, ok := s.dequeue(); ok; c, ok = s.dequeue() {
		var event *Event
		err := s.hub.persist(s.ctx, func() (err error) {
			event, err = s.describe(c)
			return err
		})
		if err != nil {
			// The stream or its credential has ended. Still marked as pumping, it sends no more.
			return
		}
		if event != nil {
			select {
			case s.events <- event:
			case <-s.ctx.Done():
				return
			}
		}
	}
}

// persist repeats attempt until it succeeds, finds a credential ended, or ctx ends.
func (h *Hub) persist(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if err == nil || fault.CodeOf(err) == fault.Unauthenticated || ctx.Err() != nil {
			return err
		}
		h.log.DebugContext(ctx, "a stream is waiting for the database", "error", err)
		select {
		case <-time.After(retryDelay):
		case <-ctx.Done():
		}
	}
}
