package graph

import (
	"context"

	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/social"
	"github.com/tributary-feed/tributary/internal/view"
)

const defaultSuggestions = 10

func (r userResolver) Followers(ctx context.Context, user *view.User, first *int, after *string) (*social.Connection, error) {
	return r.Lists.Followers(ctx, user, page.Forward{First: first, After: after})
}

func (r userResolver) Following(ctx context.Context, user *view.User, first *int, after *string) (*social.Connection, error) {
	return r.Lists.Following(ctx, user, page.Forward{First: first, After: after})
}

func (r userResolver) CommonFollows(ctx context.Context, user *view.User, first *int, after *string) (*social.Connection, error) {
	return r.Lists.Common(ctx, user, page.Forward{First: first, After: after})
}

func (r userResolver) KnownFollowers(ctx context.Context, user *view.User, first *int, after *string) (*social.Connection, error) {
	return r.Lists.Known(ctx, user, page.Forward{First: first, After: after})
}

func (r blogResolver) Likers(ctx context.Context, blog *view.Blog, first *int, after *string) (*social.Connection, error) {
	return r.Lists.Likers(ctx, blog, page.Forward{First: first, After: after})
}

func (r queryResolver) FollowRequests(ctx context.Context, first *int, after *string) (*social.Connection, error) {
	return ownList(ctx, r.Lists.Requests, page.Forward{First: first, After: after})
}

func (r queryResolver) MutedUsers(ctx context.Context, first *int, after *string) (*social.Connection, error) {
	return ownList(ctx, r.Lists.Muted, page.Forward{First: first, After: after})
}

func (r queryResolver) BlockedUsers(ctx context.Context, first *int, after *string) (*social.Connection, error) {
	return ownList(ctx, r.Lists.Blocked, page.Forward{First: first, After: after})
}

func (r queryResolver) SuggestedUsers(ctx context.Context, first *int) ([]*view.User, error) {
	viewer, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	if first == nil {
		first = new(defaultSuggestions)
	}
	size, err := page.Size("first", first)
	if err != nil {
		return nil, err
	}
	return r.Discovery.SuggestedUsers(ctx, viewer, size)
}

type userList func(context.Context, *view.User, page.Forward) (*social.Connection, error)

func ownList(ctx context.Context, list userList, args page.Forward) (*social.Connection, error) {
	user, err := self(ctx)
	if err != nil {
		return nil, err
	}
	return list(ctx, user, args)
}
