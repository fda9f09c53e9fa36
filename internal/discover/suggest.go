package discover

import (
	"context"
	"slices"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/view"
)

// sampledFollows bounds the work: the viewer's newest follows, and theirs.
const sampledFollows = 100

// The viewer follows each voter, so may read whom they follow even if they are private.
const (
	followedByFollows = `
		SELECT theirs.followee_id
		FROM (SELECT followee_id FROM follows WHERE follower_id = $1 ORDER BY created_at DESC LIMIT $2) mine,
		LATERAL (SELECT followee_id FROM follows WHERE follower_id = mine.followee_id ORDER BY created_at DESC LIMIT $2) theirs
		GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT $3`
	mostFollowed = `SELECT id FROM users ORDER BY follower_count DESC, id DESC LIMIT $1`
)

// SuggestedUsers returns up to n users about whom the viewer has yet to decide.
func (s *Service) SuggestedUsers(ctx context.Context, viewer *view.Viewer, n int) ([]*view.User, error) {
	decided := model.SetOf(slices.Concat(viewer.Following(), viewer.Requested(), viewer.Muting(), viewer.Unlisted(), model.Users{viewer.ID}))
	// So many candidates hold n others even if all of the decided are among them.
	enough := n + len(decided)
	chosen := make([]model.UserID, 0, n)
	choose := func(query string, args ...any) error {
		var id model.UserID
		return postgres.Each(ctx, s.db, query, args, []any{postgres.Into(&id)}, func() {
			if len(chosen) < n && !decided.Has(id) && !slices.Contains(chosen, id) {
				chosen = append(chosen, id)
			}
		})
	}
	if err := choose(followedByFollows, viewer.ID, sampledFollows, enough); err != nil {
		return nil, err
	}
	if len(chosen) < n {
		if err := choose(mostFollowed, enough); err != nil {
			return nil, err
		}
	}
	users, err := viewer.Users(ctx, chosen)
	return slices.DeleteFunc(users, func(u *view.User) bool { return u == nil }), err
}
