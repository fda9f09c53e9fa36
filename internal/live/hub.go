// Package live turns the change tail into subscriptions.
//
// A stream queues only the facts of a change. Each event is made when its
// client is ready for it, from the viewer's credential and visibility as they
// are then. So nothing stale is sent, and a slow client holds no more than its
// own bounded queue.
package live

import (
	"log/slog"
	"sync"
	"time"

	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/view"
)

// What one user may have open on one node. The service key has no limit.
const (
	// MaxConnections counts sockets and SSE streams, and binds a signed-out address too.
	MaxConnections = 32
	// MaxSubscriptions bounds memory, since each is indexed under every author whom its viewer follows.
	MaxSubscriptions = 128
)

// crowdedRetry is the wait suggested to a client who is at either limit.
const crowdedRetry = 10 * time.Second

// Hub holds one node's streams and connections.
type Hub struct {
	tail  *changes.Tail
	views *view.Store
	feeds *feed.Reader
	auth  *auth.Authenticator
	log   *slog.Logger

	mu sync.Mutex
	// byAuthor makes a blog cost as much as it has subscribed followers here.
	byAuthor, byViewer index[model.UserID, *stream]
	holds              index[auth.Client, *hold]
	streams            int
}

// NewHub returns a hub, which must be made a listener of the tail.
func NewHub(tail *changes.Tail, views *view.Store, feeds *feed.Reader, authenticator *auth.Authenticator, log *slog.Logger) *Hub {
	return &Hub{
		tail: tail, views: views, feeds: feeds, auth: authenticator, log: log,
		byAuthor: index[model.UserID, *stream]{}, byViewer: index[model.UserID, *stream]{}, holds: index[auth.Client, *hold]{},
	}
}

// Streams returns how many subscriptions are open.
func (h *Hub) Streams() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.streams
}

// Apply implements changes.Listener.
func (h *Hub) Apply(polled []changes.Change) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range polled {
		var concerned map[*stream]struct{}
		switch c.Kind {
		case changes.BlogPublished, changes.BlogEdited, changes.BlogDeleted:
			concerned = h.byAuthor[c.User]
		case changes.UserErasing:
			concerned, c = h.byAuthor[c.User], reset
		case changes.FeedChanged:
			concerned, c = h.byViewer[c.User], reset
		case changes.SignedOut:
			h.recheck(h.holds[auth.Client{User: c.User}])
		}
		for s := range concerned {
			s.enqueue(c)
		}
	}
}

// Reset implements changes.Listener.
func (h *Hub) Reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, streams := range h.byViewer {
		for s := range streams {
			s.enqueue(reset)
		}
	}
	for _, holds := range h.holds {
		h.recheck(holds)
	}
}

func (h *Hub) add(s *stream) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.byViewer[s.caller.ID]) >= MaxSubscriptions && !s.caller.Service {
		return fault.TooFast("open subscriptions", crowdedRetry)
	}
	h.byViewer.add(s.caller.ID, s)
	h.streams++
	return nil
}

func (h *Hub) remove(s *stream) {
	h.follow(s, nil)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.byViewer.remove(s.caller.ID, s)
	h.streams--
}

// follow sets the authors whose changes a stream gets.
func (h *Hub) follow(s *stream, authors model.Users) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.ctx.Err() != nil {
		authors = nil // remove may have run already.
	}
	// One pass over both sorted sets, because every request's poll may be waiting for the lock.
	for old, next := s.authors, authors; len(old) > 0 || len(next) > 0; {
		switch {
		case len(next) == 0 || (len(old) > 0 && old[0] < next[0]):
			h.byAuthor.remove(old[0], s)
			old = old[1:]
		case len(old) == 0 || next[0] < old[0]:
			h.byAuthor.add(next[0], s)
			next = next[1:]
		default:
			old, next = old[1:], next[1:]
		}
	}
	s.authors = authors
}

// index is a set of values for each key.
type index[K, V comparable] map[K]map[V]struct{}

func (x index[K, V]) add(key K, value V) {
	if x[key] == nil {
		x[key] = map[V]struct{}{}
	}
	x[key][value] = struct{}{}
}

func (x index[K, V]) remove(key K, value V) {
	if delete(x[key], value); len(x[key]) == 0 {
		delete(x, key)
	}
}
