package feed

import (
	"cmp"
	"context"
	"slices"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/view"
)

// Connection is a page of blogs, newest first. It is the API's FeedConnection
// and BlogConnection.
type Connection struct {
	Edges    []Edge
	Nodes    []*view.Blog
	PageInfo page.Info
	MinTime  *model.Millis
	Offset   *int

	// Feed is the whole list, for counting.
	Feed Feed
}

// Edge is a blog with its cursor.
type Edge struct {
	Cursor page.Cursor
	Node   *view.Blog
}

// EdgeOf returns the edge of a blog that is not part of a page.
func EdgeOf(blog *view.Blog) *Edge {
	return &Edge{Cursor: page.CursorAt(page.PositionOf(blog.Blog), 1), Node: blog}
}

// Page reads one page. Finding out whether there are blogs behind a forward page
// takes a second read, so it is done only with lookBehind.
func (f Feed) Page(ctx context.Context, request page.Request, lookBehind bool) (*Connection, error) {
	span, read, err := f.skip(ctx, request)
	if err != nil {
		return nil, err
	}
	blogs, err := f.Scan(ctx, span, request.Size+1)
	if err != nil {
		return nil, err
	}
	ahead, behind := len(blogs) > request.Size, false
	if lookBehind || span.OldestFirst {
		if behind, err = f.hasBlogsBehind(ctx, span); err != nil {
			return nil, err
		}
	}

	c := &Connection{Feed: f, Nodes: blogs[:min(len(blogs), request.Size)]}
	c.PageInfo = page.Info{HasNextPage: ahead, HasPreviousPage: behind}
	if span.OldestFirst {
		slices.Reverse(c.Nodes)
		c.PageInfo, read = page.Info{HasNextPage: behind, HasPreviousPage: ahead}, page.Cursor{}
	}
	if len(c.Nodes) == 0 {
		top := new(page.CursorAbove(f.viewer.Head.Newest))
		c.PageInfo.StartCursor = cmp.Or(request.Before, request.After, top)
		c.PageInfo.EndCursor = cmp.Or(request.After, request.Before, top)
		return c, nil
	}
	c.Edges = make([]Edge, len(c.Nodes))
	for i, blog := range c.Nodes {
		read = advance(read, blog)
		c.Edges[i] = Edge{Cursor: read, Node: blog}
	}
	c.PageInfo.StartCursor, c.PageInfo.EndCursor = &c.Edges[0].Cursor, &c.Edges[len(c.Edges)-1].Cursor
	if !span.OldestFirst {
		c.MinTime, c.Offset = new(model.Millis(read.Time)), new(int(read.Offset))
	}
	return c, nil
}

// advance returns the cursor of the blog that is read after another cursor. The
// offset carries over from page to page for as long as the time stays the same.
func advance(read page.Cursor, blog *view.Blog) page.Cursor {
	next := page.CursorAt(page.PositionOf(blog.Blog), 1)
	if next.Time == read.Time {
		next.Offset += read.Offset
	}
	return next
}

// skip passes over the request's offset. It returns the span that is left, and
// the cursor that the page follows.
func (f Feed) skip(ctx context.Context, request page.Request) (span page.Span, read page.Cursor, err error) {
	if request.After != nil {
		read = *request.After
	}
	span = request.Span
	// The offset counts from the newest blog, whichever end the page is taken from.
	span.OldestFirst = false
	for left := request.Skip; left > 0; left -= maxRound {
		skipped, err := f.Scan(ctx, span, min(left, maxRound))
		if err != nil {
			return span, read, err
		}
		for _, blog := range skipped {
			read = advance(read, blog)
			span.Below = read.Position()
		}
		if len(skipped) < maxRound {
			break
		}
	}
	span.OldestFirst = request.Span.OldestFirst
	return span, read, nil
}

// hasBlogsBehind reports whether the feed has a blog on the side of the span
// that reading moves away from.
func (f Feed) hasBlogsBehind(ctx context.Context, span page.Span) (bool, error) {
	behind := page.Everything
	switch {
	case span.OldestFirst && span.Above != page.Bottom:
		behind.Below = page.Position{Time: span.Above.Time, ID: span.Above.ID + 1}
	case !span.OldestFirst && span.Below != page.Top:
		behind.Above = page.Position{Time: span.Below.Time, ID: span.Below.ID - 1}
	default:
		return false, nil
	}
	blogs, err := f.Scan(ctx, behind, 1)
	return len(blogs) > 0, err
}

// CountSince returns how many blogs are newer than a position, up to a page's worth.
func (f Feed) CountSince(ctx context.Context, since page.Position) (int, error) {
	blogs, err := f.Scan(ctx, page.Span{Above: since, Below: page.Top}, page.MaxSize)
	return len(blogs), err
}
