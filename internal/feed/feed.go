// Package feed reads lists of blogs in feed order: a home feed or one author's.
//
// Sources yield positions and nothing else, and none is trusted beyond what it
// can prove:
//
//	head ── recent blogs ── mark ── the inbox ── its oldest entry ── pull
//	head ── pulled authors' timelines ── pull
//
// When the inbox cannot settle a read, every author is pulled. That is the same
// code as for a big author, so Redis's absence changes a page's cost but not the page.
package feed

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/tributary-feed/tributary/internal/batch"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/view"
)

const (
	// maxBuilds keeps a flushed Redis from sending every reader to PostgreSQL at once.
	maxBuilds = 4
	// maxRound bounds the blogs that one round of a scan loads.
	maxRound = 1_000
)

// Source is what settled a read of a home feed.
type Source string

// The sources.
const (
	// FromInbox is the reader's ZSET.
	FromInbox Source = "inbox"
	// FromBuild is the pull that rebuilt the reader's ZSET.
	FromBuild Source = "build"
	// FromPull is the authors' timelines, and PostgreSQL below them.
	FromPull Source = "pull"
)

// Reader opens feeds.
type Reader struct {
	db      *postgres.DB
	tail    *changes.Tail
	views   *view.Store
	inboxes *inbox.Store
	// pullOnly leaves inboxes alone, so that none exists to be pushed to.
	pullOnly bool
	builds   *semaphore.Weighted

	newestStretches, oldestStretches *batch.Queue[stretch, []page.Position]

	// Reads counts reads of home feeds.
	Reads map[Source]*atomic.Int64
}

// NewReader returns a reader.
func NewReader(db *postgres.DB, tail *changes.Tail, views *view.Store, inboxes *inbox.Store, pushLimit model.PushLimit) *Reader {
	return &Reader{
		db: db, tail: tail, views: views, inboxes: inboxes, pullOnly: pushLimit == model.PullEveryone,
		newestStretches: stretchQueue(db, false), oldestStretches: stretchQueue(db, true),
		builds: semaphore.NewWeighted(maxBuilds),
		Reads:  map[Source]*atomic.Int64{FromInbox: {}, FromBuild: {}, FromPull: {}},
	}
}

// Feed is the blogs of some authors, as one viewer sees them.
type Feed struct {
	reader  *Reader
	viewer  *view.Viewer
	authors model.Users
	// home says that the viewer's inbox stands for the authors, except the viewer.
	home bool
}

// Home returns the viewer's own feed.
func (r *Reader) Home(viewer *view.Viewer, includeOwn bool) Feed {
	return Feed{reader: r, viewer: viewer, authors: viewer.Authors(includeOwn), home: true}
}

// Profile returns a user's blogs, which are none if they are hidden from the viewer.
func (r *Reader) Profile(author *view.User) Feed {
	f := Feed{reader: r, viewer: author.Viewer}
	if author.ViewerCanRead {
		f.authors = model.Users{author.ID}
	}
	return f
}

// Scan returns the first n blogs of a span. It returns fewer only if the span has no more.
func (f Feed) Scan(ctx context.Context, span page.Span, n int) ([]*view.Blog, error) {
	if len(f.authors) == 0 {
		return nil, nil
	}
	var blogs []*view.Blog
	for ask := n; len(blogs) < n; ask = min(2*ask, maxRound) {
		positions, err := f.positions(ctx, span, ask)
		if err != nil {
			return nil, err
		}
		ids := make([]model.BlogID, len(positions))
		for i, p := range positions {
			ids[i] = p.ID
		}
		found, err := f.Keep(ctx, ids)
		if err != nil {
			return nil, err
		}
		blogs = append(blogs, found...)
		if len(positions) < ask {
			break
		}
		span = span.Past(positions[len(positions)-1])
	}
	return blogs[:min(n, len(blogs))], nil
}

// Keep returns, in order, those of the blogs that exist and belong in the feed.
func (f Feed) Keep(ctx context.Context, ids []model.BlogID) ([]*view.Blog, error) {
	blogs, err := f.viewer.Blogs(ctx, ids)
	return slices.DeleteFunc(blogs, func(b *view.Blog) bool { return b == nil || !f.authors.Has(b.AuthorID) }), err
}

// Count returns how many blogs the feed has in all.
func (f Feed) Count(ctx context.Context) (count int, err error) {
	if len(f.authors) > maxTimelines {
		const query = `SELECT coalesce(sum(blog_count), 0) FROM users WHERE id = ANY($1) AND NOT erasing`
		err = f.reader.db.QueryRowContext(ctx, query, postgres.Array(f.authors)).Scan(&count)
		return count, err
	}
	authors, err := f.viewer.Users(ctx, f.authors)
	for _, author := range authors {
		if author != nil {
			count += author.BlogCount
		}
	}
	return count, err
}

// positions returns the first n candidates of a span. They include every blog
// of the feed up to the last of them, and perhaps some that Keep will drop.
func (f Feed) positions(ctx context.Context, span page.Span, n int) ([]page.Position, error) {
	merge := page.NewMerge(span, n, f.viewer.Head.Newest.ID)
	source := FromPull
	if f.home {
		source = f.mergePushed(ctx, merge)
		f.reader.Reads[source].Add(1)
	}
	var err error
	if source == FromPull {
		err = f.reader.pullEveryone(ctx, merge, f.authors, maxTimelines)
	} else {
		err = f.reader.pull(ctx, merge, f.notPushed())
	}
	return merge.Positions, err
}

// notPushed returns the authors whose blogs may be missing from the viewer's inbox.
func (f Feed) notPushed() model.Users {
	authors := f.authors.Intersect(f.viewer.Head.Pulled)
	if f.authors.Has(f.viewer.ID) {
		return authors.With(f.viewer.ID)
	}
	return authors
}
