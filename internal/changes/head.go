package changes

import (
	"slices"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
)

// RecentBlogs is how far fan-out may fall behind before inboxes stop being of use.
const RecentBlogs = 1 << 14

// Head is what a node knows as of one poll. It never changes, so a request that
// holds one sees its parts agree.
type Head struct {
	Era model.Era
	// Newest is the clock: no blog has a higher id or a later time.
	Newest page.Position
	// Pulled is the authors with blogs that were not pushed to inboxes.
	Pulled model.Users
	// Erasing is the deleted users who still appear in other users' rows.
	Erasing model.Users

	// recent holds every blog after recentAfter. Ids have no gaps, so the id gives the index.
	recent      []Published
	recentAfter model.BlogID
}

// Published is a recent blog. It may have been deleted since.
type Published struct {
	page.Position
	Author model.UserID
}

// After returns the blogs published after the one with the given id, oldest
// first, or false if the node does not remember that far back.
func (h *Head) After(id model.BlogID) ([]Published, bool) {
	if id < h.recentAfter {
		return nil, false
	}
	return h.recent[min(int(id-h.recentAfter), len(h.recent)):], true
}

// next returns the head that follows h. Only the newest head may be extended,
// because they share an array of recent blogs.
func (h *Head) next(changes []Change) *Head {
	next := *h
	for _, c := range changes {
		switch c.Kind {
		case AuthorPulled:
			next.Pulled = next.Pulled.With(c.User)
		case UserErasing:
			next.Erasing = next.Erasing.With(c.User)
		case UserErased:
			next.Erasing, next.Pulled = next.Erasing.Without(c.User), next.Pulled.Without(c.User)
		case BlogPublished:
			next.Newest = page.Position{Time: model.Time(c.Value), ID: c.Blog}
			next.recent = append(next.recent, Published{next.Newest, c.User})
		}
	}
	if excess := len(next.recent) - RecentBlogs; excess > RecentBlogs {
		next.recent, next.recentAfter = slices.Clone(next.recent[excess:]), next.recentAfter+model.BlogID(excess)
	}
	return &next
}

// agreesWith reports whether the changes seen so far account for every id that
// the clock has handed out.
func (h *Head) agreesWith(clock page.Position) bool {
	return h.Newest == clock && h.recentAfter+model.BlogID(len(h.recent)) == clock.ID
}
