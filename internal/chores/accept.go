package chores

import (
	"context"
	"time"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/social"
)

// acceptRequests accepts requests made before a user went public. Later ones
// were made after the user went private again.
func acceptRequests(ctx context.Context, tx *changes.Tx, user model.UserID, wentPublic time.Time) (bool, error) {
	const waiting = `SELECT follower_id FROM follow_requests WHERE followee_id = $1 AND created_at <= $2`
	requesters, err := postgres.Column[model.UserID](ctx, tx, waiting+` LIMIT $3`, user, wentPublic, batchSize)
	if len(requesters) == 0 {
		return false, err
	}
	locked, err := tx.LockUsers(ctx, append(requesters, user)...)
	if _, exists := locked[user]; !exists {
		return false, err
	}
	// Some may have withdrawn, or been blocked, before the locks were taken.
	const stillWaiting = `SELECT r FROM unnest($3::bigint[]) r WHERE (` + waiting + ` AND follower_id = r) IS NOT NULL`
	if requesters, err = postgres.Column[model.UserID](ctx, tx, stillWaiting, user, wentPublic, postgres.Array(requesters)); err != nil {
		return false, err
	}
	var accepted, erasing []model.UserID
	for _, requester := range requesters {
		if _, exists := locked[requester]; exists {
			accepted = append(accepted, requester)
		} else {
			erasing = append(erasing, requester)
		}
	}
	if err := social.Unlink(ctx, tx, postgres.Requests, social.PairsFrom(user, erasing).Reversed()); err != nil {
		return false, err
	}
	return true, social.Accept(ctx, tx, social.PairsFrom(user, accepted).Reversed())
}
