package feed

import (
	"context"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/view"
)

// NumberedPage is the API's BlogPage.
type NumberedPage struct {
	Nodes                 []*view.Blog
	TotalCount, PageCount int
}

// Numbered returns one of an author's pages, counted from 1.
func (r *Reader) Numbered(ctx context.Context, author *view.User, number, size int) (*NumberedPage, error) {
	if _, err := page.Size("size", &size); err != nil {
		return nil, err
	}
	if number < 1 {
		return nil, fault.Invalid("page", "must be 1 or more")
	}
	if !author.ViewerCanRead {
		return &NumberedPage{}, nil
	}
	result := &NumberedPage{TotalCount: author.BlogCount}
	if size > 0 {
		result.PageCount = (author.BlogCount + size - 1) / size
	}
	if number > result.PageCount {
		return result, nil
	}

	span := page.Everything
	if number > 1 {
		// Numbered pages cost what they skip, but here that is index entries alone.
		lastSkipped, err := r.readStretch(ctx, stretch{author.ID, span, author.Viewer.Head.Newest.ID, (number-1)*size - 1, 1})
		if len(lastSkipped) == 0 {
			return result, err
		}
		span = span.Past(lastSkipped[0])
	}
	var err error
	result.Nodes, err = r.Profile(author).Scan(ctx, span, size)
	return result, err
}
