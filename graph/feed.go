package graph

import (
	"context"

	"github.com/99designs/gqlgen/graphql"

	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/live"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/view"
)

func (r queryResolver) Feed(ctx context.Context, first *int, after *string, last *int, before *string,
	minTime *model.Millis, offset *int, includeOwn *bool,
) (*feed.Connection, error) {
	viewer, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	args := page.Args{First: first, After: after, Last: last, Before: before, MinTime: minTime, Offset: offset}
	return readPage(ctx, r.Feeds.Home(viewer, valueOf(includeOwn)), args)
}

func (r userResolver) Blogs(ctx context.Context, user *view.User, first *int, after *string, last *int, before *string,
	minTime *model.Millis, offset *int,
) (*feed.Connection, error) {
	args := page.Args{First: first, After: after, Last: last, Before: before, MinTime: minTime, Offset: offset}
	return readPage(ctx, r.Feeds.Profile(user), args)
}

func (r userResolver) BlogPage(ctx context.Context, user *view.User, number, size int) (*feed.NumberedPage, error) {
	return r.Feeds.Numbered(ctx, user, number, size)
}

func (feedConnectionResolver) TotalCount(ctx context.Context, c *feed.Connection) (int, error) {
	return c.Feed.Count(ctx)
}

func (r queryResolver) RankedFeed(ctx context.Context, first *int, after *string) (*feed.Connection, error) {
	viewer, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	return r.Discovery.RankedFeed(ctx, viewer, page.Forward{First: first, After: after})
}

func (r queryResolver) NewBlogCount(ctx context.Context, since *string, includeOwn *bool) (*int, error) {
	user, err := self(ctx)
	if err != nil {
		return nil, err
	}
	if since == nil {
		since = user.ReadCursor
	}
	cursor, err := cursorOr(page.Bottom, since)
	if err != nil {
		return nil, err
	}
	count, err := r.Feeds.Home(user.Viewer, valueOf(includeOwn)).CountSince(ctx, cursor.Position())
	return &count, err
}

func (r queryResolver) FeedReadCursor(ctx context.Context) (*string, error) {
	user, err := self(ctx)
	if err != nil {
		return nil, err
	}
	return user.ReadCursor, nil
}

func (r mutationResolver) MarkFeedRead(ctx context.Context, text string) (*string, error) {
	viewer, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	cursor, err := page.ParseCursor("cursor", page.Blogs, &text)
	if err != nil {
		return nil, err
	}
	// The read cursor never moves back, so one from the future would stick.
	if cursor.Position().NewerThan(viewer.Head.Newest) {
		return nil, fault.Invalid("cursor", "is newer than any blog")
	}
	if !viewer.Service {
		if err := r.Throttle.OnNode(auth.Writes, auth.Client{User: viewer.ID}); err != nil {
			return nil, err
		}
	}
	newest, err := r.Accounts.MarkRead(ctx, viewer.ID, *cursor)
	_, err = r.afterWrite(ctx, err)
	return new(newest.String()), err
}

func (r subscriptionResolver) FeedUpdated(ctx context.Context, since *string, includeOwn *bool) (<-chan *live.Event, error) {
	viewer, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	cursor, err := cursorOr(viewer.Head.Newest, since)
	if err != nil {
		return nil, err
	}
	// The request lives as long as the stream, whose events each have a viewer of their own.
	request := requestOf(ctx)
	request.Viewer = nil
	return r.Hub.Subscribe(ctx, request.Caller, cursor, valueOf(includeOwn))
}

func readPage(ctx context.Context, blogs feed.Feed, args page.Args) (*feed.Connection, error) {
	request, err := args.Parse()
	if err != nil {
		return nil, err
	}
	startsAtTop := request.Span.Below == page.Top && request.Skip == 0
	return blogs.Page(ctx, request, !startsAtTop && selectsHasPreviousPage(ctx))
}

func selectsHasPreviousPage(ctx context.Context) bool {
	for _, field := range graphql.CollectFieldsCtx(ctx, nil) {
		if field.Name != "pageInfo" {
			continue
		}
		for _, info := range graphql.CollectFields(graphql.GetOperationContext(ctx), field.Selections, nil) {
			if info.Name == "hasPreviousPage" {
				return true
			}
		}
	}
	return false
}

// cursorOr reads a since argument, which when omitted stands just above a position.
func cursorOr(omitted page.Position, since *string) (page.Cursor, error) {
	cursor, err := page.ParseCursor("since", page.Blogs, since)
	if cursor == nil {
		return page.CursorAbove(omitted), err
	}
	return *cursor, nil
}
