package accounts

import (
	"cmp"
	"context"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/ent/session"
	"github.com/tributary-feed/tributary/ent/user"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/view"
)

var (
	errWrongSignIn  = fault.New(fault.Unauthenticated, "the handle or the password is wrong")
	errWrongCurrent = fault.Invalid("current", "is not your password")
)

// SignIn starts a session for a user, who may be 0, if the password is theirs.
func (s *Service) SignIn(ctx context.Context, id model.UserID, password string) (started *Session, err error) {
	if err := model.CheckStorable("password", password); err != nil {
		return nil, err
	}
	err = s.withPassword(ctx, id, password, errWrongSignIn, func(tx *changes.Tx) error {
		started, err = s.startSession(ctx, tx, id)
		return err
	})
	return started, err
}

// ChangePassword sets a password, and ends every session but the one to keep.
func (s *Service) ChangePassword(ctx context.Context, id model.UserID, current, next string, keep view.TokenHash) error {
	hash, err := s.passwords.hash(ctx, "new", next)
	if err = cmp.Or(model.CheckStorable("current", current), err); err != nil {
		return err
	}
	return s.withPassword(ctx, id, current, errWrongCurrent, func(tx *changes.Tx) error {
		return endSessions(ctx, tx, id, func(row *ent.UserUpdate) { row.SetPasswordHash(hash) }, session.TokenHashNEQ(keep[:]))
	})
}

// ResetPassword sets a password without the old one, and ends every session.
func (s *Service) ResetPassword(ctx context.Context, id model.UserID, password string) error {
	hash, err := s.passwords.hash(ctx, "password", password)
	if err != nil {
		return err
	}
	return s.log.Write(ctx, func(tx *changes.Tx) error {
		if _, err := tx.LockUser(ctx, id); err != nil {
			return err
		}
		return endSessions(ctx, tx, id, func(row *ent.UserUpdate) { row.SetPasswordHash(hash) })
	})
}

// withPassword runs a write if password is the user's, and otherwise returns wrong.
// Hashing is too slow to do under a lock, so the write checks that the hash still stands.
func (s *Service) withPassword(ctx context.Context, id model.UserID, password string, wrong error, work func(*changes.Tx) error) error {
	var hash string
	if stored, err := s.db.Ent.User.Get(ctx, id); err == nil {
		hash = stored.PasswordHash
	} else if !ent.IsNotFound(err) {
		return err
	}
	if matches, err := s.passwords.matches(ctx, password, hash); !matches {
		return cmp.Or(err, wrong)
	}
	return s.log.Write(ctx, func(tx *changes.Tx) error {
		stored, err := lock(ctx, tx, user.ID(id))
		if fault.CodeOf(err) == fault.NotFound || (err == nil && stored.PasswordHash != hash) {
			return wrong
		} else if err != nil {
			return err
		}
		return work(tx)
	})
}
