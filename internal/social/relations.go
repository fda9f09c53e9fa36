// Package social changes and lists the relations between users: follows,
// requests, mutes and blocks.
//
// A write locks both users before it looks at their relations. So counts equal
// their lists, and no follow or request coexists with a block, however writes race.
package social

import (
	"cmp"
	"context"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

var errSelf = fault.Invalid("id", "must be another user than yourself")

// Action is something that a user does about another.
type Action func(context.Context, *Standing) error

// Writer runs actions.
type Writer struct{ log *changes.Log }

// NewWriter returns a writer.
func NewWriter(log *changes.Log) *Writer { return &Writer{log: log} }

// Standing is how two locked users stand, from the side of the one who acts.
type Standing struct {
	tx           *changes.Tx
	me, them     model.UserID
	mine, theirs postgres.LockedUser

	following, requested, muting, blocking bool
	followedBy, requestedBy, blockedBy     bool
}

// Do runs an action in a transaction of its own.
func (w *Writer) Do(ctx context.Context, me, them model.UserID, action Action) error {
	const query = `SELECT
		EXISTS (SELECT FROM follows WHERE follower_id = $1 AND followee_id = $2),
		EXISTS (SELECT FROM follow_requests WHERE follower_id = $1 AND followee_id = $2),
		EXISTS (SELECT FROM mutes WHERE user_id = $1 AND muted_id = $2),
		EXISTS (SELECT FROM blocks WHERE user_id = $1 AND blocked_id = $2),
		EXISTS (SELECT FROM follows WHERE follower_id = $2 AND followee_id = $1),
		EXISTS (SELECT FROM follow_requests WHERE follower_id = $2 AND followee_id = $1),
		EXISTS (SELECT FROM blocks WHERE user_id = $2 AND blocked_id = $1)`
	return w.log.Write(ctx, func(tx *changes.Tx) error {
		locked, err := tx.LockUsers(ctx, me, them)
		if err != nil {
			return err
		}
		mine, iExist := locked[me]
		theirs, theyExist := locked[them]
		if !iExist || !theyExist {
			return postgres.ErrNoUser
		}
		s := &Standing{tx: tx, me: me, them: them, mine: mine, theirs: theirs}
		err = tx.QueryRowContext(ctx, query, me, them).
			Scan(&s.following, &s.requested, &s.muting, &s.blocking, &s.followedBy, &s.requestedBy, &s.blockedBy)
		if err != nil {
			return err
		}
		return action(ctx, s)
	})
}

// Follow follows a public user, and asks a private one.
func Follow(ctx context.Context, s *Standing) error {
	switch {
	case s.me == s.them:
		return errSelf
	case s.blocking:
		return fault.New(fault.Forbidden, "you have blocked this user; unblock them to follow them")
	case s.blockedBy:
		return postgres.ErrNoUser
	case s.following, s.requested && s.theirs.IsPrivate:
		return nil
	case s.requested:
		return Accept(ctx, s.tx, s.outgoing())
	case s.mine.Follows >= model.MaxRelations:
		return tooMany("follow")
	case s.theirs.IsPrivate:
		return link(ctx, s.tx, postgres.Requests, s.outgoing())
	default:
		return link(ctx, s.tx, postgres.Follows, s.outgoing())
	}
}

// Unfollow ends a follow or withdraws a request.
func Unfollow(ctx context.Context, s *Standing) error {
	return s.sever(ctx, s.outgoing(), s.following, s.requested)
}

// AcceptFollower turns a request into a follow.
func AcceptFollower(ctx context.Context, s *Standing) error {
	if !s.requestedBy && !s.followedBy {
		return fault.New(fault.NotFound, "this user has not asked to follow you")
	}
	if s.followedBy {
		return nil
	}
	return Accept(ctx, s.tx, s.incoming())
}

// RemoveFollower ends the other user's follow or declines their request.
func RemoveFollower(ctx context.Context, s *Standing) error {
	return s.sever(ctx, s.incoming(), s.followedBy, s.requestedBy)
}

// Mute keeps a user's blogs out of the feed.
func Mute(ctx context.Context, s *Standing) error {
	if s.me == s.them {
		return errSelf
	}
	if !s.muting && s.mine.Mutes >= model.MaxRelations {
		return tooMany("mute")
	}
	return link(ctx, s.tx, postgres.Mutes, s.outgoing())
}

// Unmute undoes Mute.
func Unmute(ctx context.Context, s *Standing) error {
	return Unlink(ctx, s.tx, postgres.Mutes, s.outgoing())
}

// Block blocks a user, and ends follows and requests in both directions.
func Block(ctx context.Context, s *Standing) error {
	if s.me == s.them {
		return errSelf
	}
	if !s.blocking && s.mine.Blocks >= model.MaxRelations {
		return tooMany("block")
	}
	return cmp.Or(Unfollow(ctx, s), RemoveFollower(ctx, s), link(ctx, s.tx, postgres.Blocks, s.outgoing()))
}

// Unblock undoes Block, but brings back no follow.
func Unblock(ctx context.Context, s *Standing) error {
	return Unlink(ctx, s.tx, postgres.Blocks, s.outgoing())
}

func (s *Standing) outgoing() Pairs { return Pairs{[]model.UserID{s.me}, []model.UserID{s.them}} }

func (s *Standing) incoming() Pairs { return s.outgoing().Reversed() }

func (s *Standing) sever(ctx context.Context, pair Pairs, follows, requested bool) error {
	switch {
	case follows:
		return Unlink(ctx, s.tx, postgres.Follows, pair)
	case requested:
		return Unlink(ctx, s.tx, postgres.Requests, pair)
	}
	return nil
}

func tooMany(verb string) error {
	return fault.Invalid("id", "would be one too many: you can %s at most %d users", verb, model.MaxRelations)
}
