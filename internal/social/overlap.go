package social

import (
	"context"
	"slices"

	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/view"
)

// Known lists the users whom the viewer follows and who follow a user.
func (l *Lists) Known(ctx context.Context, user *view.User, args page.Forward) (*Connection, error) {
	return overlap(ctx, user, page.Known, args, func() (model.Users, error) {
		return l.followers.among(ctx, listOf(user, user.FollowerCount), user.Viewer.Following())
	})
}

// Common lists the users whom both the viewer and a user follow.
func (l *Lists) Common(ctx context.Context, user *view.User, args page.Forward) (*Connection, error) {
	return overlap(ctx, user, page.Common, args, func() (model.Users, error) {
		viewer := user.Viewer
		mine := inbox.FollowSet{Era: viewer.Head.Era, User: viewer.ID, Version: viewer.FeedVersion()}
		theirs := inbox.FollowSet{Era: viewer.Head.Era, User: user.ID, Version: user.FeedVersion}
		if common, stored := l.inboxes.Intersect(ctx, mine, theirs); stored {
			return common, nil
		}
		following, err := l.followSets.Do(ctx, user)
		return following.Intersect(viewer.Following()), err
	})
}

// loadFollowSets reads whom each user follows, and stores that and whom their
// viewer follows for the next SINTER.
func (l *Lists) loadFollowSets(ctx context.Context, db *postgres.DB, users []*view.User) ([]model.Users, error) {
	const query = `
		SELECT u.id, u.feed_version, ARRAY(SELECT followee_id FROM follows WHERE follower_id = u.id ORDER BY 1)
		FROM users u WHERE u.id = ANY($1)`
	ids := make([]model.UserID, len(users))
	for i, user := range users {
		ids[i] = user.ID
	}
	var (
		sets      = map[inbox.FollowSet]model.Users{}
		byUser    = map[model.UserID]model.Users{}
		set       = inbox.FollowSet{Era: users[0].Viewer.Head.Era}
		following model.Users
	)
	dest := []any{postgres.Into(&set.User), &set.Version, postgres.IntoArray(&following)}
	err := postgres.Each(ctx, db, query, []any{postgres.Array(ids)}, dest, func() { sets[set], byUser[set.User] = following, following })
	if err != nil {
		return nil, err
	}
	answers := make([]model.Users, len(users))
	for i, user := range users {
		viewer := user.Viewer
		answers[i] = byUser[user.ID]
		sets[inbox.FollowSet{Era: viewer.Head.Era, User: viewer.ID, Version: viewer.FeedVersion()}] = viewer.Following()
	}
	l.inboxes.StoreFollows(ctx, sets)
	return answers, nil
}

// overlap pages, in order of id, some of the users whom the viewer follows.
func overlap(ctx context.Context, user *view.User, kind page.Kind, args page.Forward, find func() (model.Users, error)) (*Connection, error) {
	viewer := user.Viewer
	size, after, err := args.Parse(kind)
	if err != nil || !user.ViewerCanRead || len(viewer.Following()) == 0 {
		return &Connection{}, err
	}
	found, err := find()
	if err != nil {
		return nil, err
	}
	found = found.Minus(viewer.Unlisted())
	start := 0
	if after != nil {
		start, _ = slices.BinarySearch(found, model.UserID(after.ID)+1)
	}
	var entries []postgres.Entry
	for _, id := range found[start:min(len(found), start+size+1)] {
		entries = append(entries, postgres.Entry{UserID: id})
	}
	c, err := connect(ctx, viewer, kind, entries, size)
	if err != nil {
		return nil, err
	}
	c.TotalCount, c.PageInfo.HasPreviousPage = len(found), start > 0
	return c, nil
}
