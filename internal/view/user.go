package view

import (
	"context"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// User is a user as one viewer sees them. It is the API's User.
type User struct {
	*model.User
	// Viewer lets nested fields answer for the same viewer and moment.
	Viewer *Viewer

	ExternalID         *string
	ViewerCanRead      bool
	ViewerIsFollowing  bool
	ViewerHasRequested bool
	ViewerIsMuting     bool
	ViewerIsBlocking   bool
}

// User returns a user, or nil if the viewer sees no such user.
func (v *Viewer) User(ctx context.Context, id model.UserID) (*User, error) {
	return only(v.Users(ctx, []model.UserID{id}))
}

// Users returns User for each id.
func (v *Viewer) Users(ctx context.Context, ids []model.UserID) ([]*User, error) {
	rows, err := v.store.users.GetAll(ctx, ids)
	if err != nil {
		return nil, err
	}
	users, backing := make([]*User, len(ids)), make([]User, len(ids))
	for i, row := range rows {
		if sight := v.sightOf(row); sight != nothing {
			backing[i] = v.user(row, sight)
			users[i] = &backing[i]
		}
	}
	return users, nil
}

// Again returns a user, whom the viewer saw before a write, as they are after
// it. Should the write have hidden them, as lifting half of a mutual block
// does, the result holds no more than the profile that the viewer had seen.
func (v *Viewer) Again(ctx context.Context, before *User) (*User, error) {
	after, err := v.User(ctx, before.ID)
	if after == nil && err == nil {
		return new(v.user(before.User, profile)), nil
	}
	return after, err
}

func (v *Viewer) user(row *model.User, sight sight) User {
	return User{
		User:               row,
		Viewer:             v,
		ExternalID:         v.externalID(row.ID, row.External),
		ViewerCanRead:      sight == everything,
		ViewerIsFollowing:  v.circle.following.Has(row.ID),
		ViewerHasRequested: v.circle.requested.Has(row.ID),
		ViewerIsMuting:     v.circle.muting.Has(row.ID),
		ViewerIsBlocking:   v.circle.blocking.Has(row.ID),
	}
}

func only[T any](values []*T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

func (s *Store) loadUsers(ctx context.Context, ids []model.UserID) (map[model.UserID]*model.User, error) {
	const query = `
		SELECT id, handle, handle_key, name, bio, avatar_url, data, is_private, external_id, created_at,
			blog_count, follower_count, following_count, requester_count, feed_version, auth_version, signed_out_at, read_cursor
		FROM users WHERE id = ANY($1) AND NOT erasing`
	users := make(map[model.UserID]*model.User, len(ids))
	var u model.User
	return users, postgres.Each(ctx, s.db, query, []any{postgres.Array(ids)}, []any{
		postgres.Into(&u.ID), &u.Handle, &u.HandleKey, &u.Name, &u.Bio, &u.AvatarURL, &u.Data, &u.IsPrivate, &u.External, postgres.Into(&u.CreatedAt),
		postgres.Into(&u.BlogCount), postgres.Into(&u.FollowerCount), postgres.Into(&u.FollowingCount), postgres.Into(&u.RequesterCount),
		&u.FeedVersion, &u.AuthVersion, postgres.Into(&u.SignedOutAt), &u.ReadCursor,
	}, func() { users[u.ID] = packUser(u) })
}

func userSize(u *model.User) int {
	if u == nil {
		return 0
	}
	return 128 + textSize(&u.Handle, &u.HandleKey, &u.Name, &u.Bio, u.AvatarURL, u.External, u.ReadCursor) + textSize(u.Data)
}
