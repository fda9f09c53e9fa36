package feed

import (
	"context"
	"errors"
	"math"

	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/page"
)

// A read takes more entries than its page needs: some may be newer than the head,
// and after a cursor some may share its millisecond. Too few only means a pull.
const (
	topSlack    = 2
	cursorSlack = 32
)

// mergePushed offers the viewer's inbox, and the blogs that fan-out has yet to
// bring to it. It returns FromPull if those do not settle the pushed authors.
func (f Feed) mergePushed(ctx context.Context, merge *page.Merge) Source {
	if f.reader.pullOnly {
		return FromPull
	}
	head, size := f.viewer.Head, f.reader.inboxes.Size()
	box := f.reader.inboxes.Inbox(head.Era, f.viewer.ID, f.viewer.FeedVersion())
	count := merge.Limit + topSlack
	if merge.Span.OldestFirst {
		count = size + 1
	} else if merge.Span.Below != page.Top {
		count = merge.Limit + cursorSlack
	}
	window, mark, err := box.Read(ctx, min(merge.Span.Below.Time, page.MaxTime), count)
	if errors.Is(err, inbox.ErrUnbuilt) {
		if window, built := f.build(ctx, box); built && merge.AddWindow(window) {
			return FromBuild
		}
		return FromPull
	}
	recent, remembered := head.After(mark)
	if err != nil || !remembered {
		return FromPull
	}
	for _, blog := range recent {
		if f.authors.Has(blog.Author) {
			merge.Add(blog.Position)
		}
	}
	if merge.AddWindow(window) {
		return FromInbox
	}
	return FromPull
}

// build fills the viewer's inbox and returns its contents. It reads pulled
// authors too, so that whether an author is pulled can change at any time.
func (f Feed) build(ctx context.Context, box inbox.Inbox) (page.Window, bool) {
	if !f.reader.builds.TryAcquire(1) {
		return page.Window{}, false
	}
	defer f.reader.builds.Release(1)
	size := f.reader.inboxes.Size()
	newest := page.NewMerge(page.Everything, size, math.MaxInt64)
	err := box.Build(ctx, f.viewer.Head.Newest.ID, func() ([]page.Position, error) {
		// A blog newer than the request's head may have been pushed before the
		// inbox existed. So the timelines catch up, and nothing is clipped.
		if _, err := f.reader.tail.Sync(ctx); err != nil {
			return nil, err
		}
		err := f.reader.pullEveryone(ctx, newest, f.viewer.Authors(false), maxBuildTimelines)
		return newest.Positions, err
	})
	return page.Window{Positions: newest.Positions, Complete: len(newest.Positions) < size}, err == nil
}
