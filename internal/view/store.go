// Package view turns ids into the users and blogs that one viewer may see.
//
// Rows come from bounded caches that the change tail keeps exact, with one
// query for all of a page's misses. Every *User and *Blog that leaves the
// package has passed the rule in visibility.go, which is the only one.
package view

import (
	"context"

	"github.com/tributary-feed/tributary/internal/batch"
	"github.com/tributary-feed/tributary/internal/cache"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// Store is a node's caches.
type Store struct {
	db *postgres.DB

	users     *cache.Cache[model.UserID, *model.User]
	blogs     *cache.Cache[model.BlogID, *model.Blog]
	circles   *cache.Cache[model.UserID, *circle]
	timelines *cache.Cache[model.UserID, page.Window]
	sessions  *cache.Cache[TokenHash, *Session]
	aliases   *cache.Cache[alias, model.UserID]

	oldLikes          *batch.Queue[postgres.Probe, model.Set[model.BlogID]]
	follows, requests *batch.Queue[postgres.Probe, model.Users]
}

// NewStore returns empty caches that together hold about maxBytes.
func NewStore(db *postgres.DB, maxBytes int64) *Store {
	s := &Store{db: db}
	percent := maxBytes / 100
	s.blogs = cache.New(cache.Config[model.BlogID, *model.Blog]{MaxBytes: 50 * percent, Size: blogSize, Load: s.loadBlogs, KeepAbsent: true})
	s.circles = cache.New(cache.Config[model.UserID, *circle]{MaxBytes: 18 * percent, Size: (*circle).size, Load: s.loadCircles})
	s.users = cache.New(cache.Config[model.UserID, *model.User]{MaxBytes: 14 * percent, Size: userSize, Load: s.loadUsers, KeepAbsent: true})
	s.timelines = cache.New(cache.Config[model.UserID, page.Window]{MaxBytes: 12 * percent, Size: timelineSize, Load: s.loadTimelines})
	s.sessions = cache.New(cache.Config[TokenHash, *Session]{MaxBytes: 4 * percent, Size: sessionSize, Load: s.loadSessions})
	s.aliases = cache.New(cache.Config[alias, model.UserID]{MaxBytes: 2 * percent, Size: aliasSize, Load: s.loadAliases})
	s.oldLikes = postgres.Probes[model.BlogID](db, postgres.Likers.Reversed())
	s.follows = postgres.Probes[model.UserID](db, postgres.Follows)
	s.requests = postgres.Probes[model.UserID](db, postgres.Requests)
	return s
}

// Apply implements changes.Listener.
func (s *Store) Apply(polled []changes.Change) {
	for _, c := range polled {
		switch c.Kind {
		case changes.UserChanged, changes.SignedOut:
			s.users.Forget(c.User)
		case changes.CircleChanged, changes.FeedChanged:
			s.users.Forget(c.User)
			s.circles.Forget(c.User)
		case changes.UserErasing, changes.UserErased:
			s.users.Forget(c.User)
			s.circles.Forget(c.User)
			s.timelines.Forget(c.User)
		case changes.BlogPublished:
			s.users.Forget(c.User)
			s.blogs.Forget(c.Blog)
			s.timelines.Update(c.User, func(w page.Window) page.Window {
				return w.With(page.Position{Time: model.Time(c.Value), ID: c.Blog}, timelineDepth)
			})
		case changes.BlogEdited:
			s.blogs.Forget(c.Blog)
		case changes.BlogDeleted:
			s.users.Forget(c.User)
			s.blogs.Forget(c.Blog)
			s.timelines.Forget(c.User)
		case changes.Liked, changes.Unliked:
			// Evicting would make the most read blogs the least cached.
			s.blogs.Update(c.Blog, func(b *model.Blog) *model.Blog { return withLikeCount(b, int(c.Value)) })
			s.circles.Update(c.User, func(own *circle) *circle { return own.withLike(c.Blog, c.Kind == changes.Liked) })
		}
	}
}

// Reset implements changes.Listener.
func (s *Store) Reset() {
	for _, c := range s.Caches() {
		c.Clear()
	}
}

// Cache is any of a store's caches.
type Cache interface {
	Clear()
	Stats() cache.Stats
}

// Caches returns the caches by name.
func (s *Store) Caches() map[string]Cache {
	return map[string]Cache{
		"users": s.users, "blogs": s.blogs, "circles": s.circles,
		"timelines": s.timelines, "sessions": s.sessions, "aliases": s.aliases,
	}
}

// Account returns a user's row, or nil, for checking credentials. No viewer's
// rules have been applied to it.
func (s *Store) Account(ctx context.Context, id model.UserID) (*model.User, error) {
	return s.users.Get(ctx, id)
}

func textSize[S ~string](texts ...*S) (size int) {
	for _, text := range texts {
		if text != nil {
			size += 16 + len(*text)
		}
	}
	return size
}
