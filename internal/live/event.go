package live

import (
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/view"
)

// Kind is the API's FeedEventKind.
type Kind string

// The kinds of event.
const (
	Added   Kind = "ADDED"
	Edited  Kind = "EDITED"
	Removed Kind = "REMOVED"
	Reset   Kind = "RESET"
)

// Event is the API's FeedEvent.
type Event struct {
	Kind       Kind
	Edge       *feed.Edge
	Blog       *view.Blog
	RemovedID  *model.BlogID
	HeadCursor page.Cursor
}

// describe returns the event for a change, or nil if the viewer's feed does not show it.
func (s *stream) describe(c changes.Change) (*Event, error) {
	if c == reset {
		viewer, err := s.listen()
		if err != nil {
			return nil, err
		}
		s.cursor = page.CursorAbove(viewer.Head.Newest)
		return &Event{Kind: Reset, HeadCursor: s.cursor}, nil
	}

	viewer, err := s.viewer()
	if err != nil || !viewer.Authors(s.includeOwn).Has(c.User) {
		return nil, err
	}
	if c.Kind == changes.BlogDeleted {
		return &Event{Kind: Removed, RemovedID: &c.Blog, HeadCursor: s.cursor}, nil
	}
	blog, err := viewer.Blog(s.ctx, c.Blog)
	switch {
	case blog == nil:
		return nil, err
	case c.Kind == changes.BlogEdited:
		return &Event{Kind: Edited, Blog: blog, HeadCursor: s.cursor}, nil
	case !page.PositionOf(blog.Blog).NewerThan(s.cursor.Position()):
		return nil, nil // It was among the missed blogs, or a RESET covered it.
	}
	edge := feed.EdgeOf(blog)
	s.cursor = edge.Cursor
	return &Event{Kind: Added, Edge: edge, Blog: blog, HeadCursor: s.cursor}, nil
}
