package postgres

import (
	"context"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
)

// ErrNoUser is the answer for a user who does not exist, or is hidden.
var ErrNoUser = fault.New(fault.NotFound, "there is no such user")

// LockedUser is what a write may need to know of a user, and it cannot change
// until the transaction ends.
type LockedUser struct {
	IsPrivate, Pulled bool
	Followers         int64
	// Follows includes requests, so that accepting one never passes the limit.
	Follows, Mutes, Blocks int64
}

// LockUsers locks users in id order, which is what keeps writers from
// deadlocking. It leaves users who are being erased out of the result.
func (tx Tx) LockUsers(ctx context.Context, ids ...model.UserID) (map[model.UserID]LockedUser, error) {
	const query = `
		SELECT id, erasing, is_private, pulled, follower_count, following_count + requesting_count, muting_count, blocking_count
		FROM users WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE`
	var (
		locked  = make(map[model.UserID]LockedUser, len(ids))
		id      model.UserID
		erasing bool
		u       LockedUser
	)
	dest := []any{Into(&id), &erasing, &u.IsPrivate, &u.Pulled, &u.Followers, &u.Follows, &u.Mutes, &u.Blocks}
	err := Each(ctx, tx, query, []any{Array(ids)}, dest, func() {
		if !erasing {
			locked[id] = u
		}
	})
	return locked, err
}

// LockUser locks one user, or fails with ErrNoUser.
func (tx Tx) LockUser(ctx context.Context, id model.UserID) (LockedUser, error) {
	locked, err := tx.LockUsers(ctx, id)
	user, found := locked[id]
	if err == nil && !found {
		err = ErrNoUser
	}
	return user, err
}
