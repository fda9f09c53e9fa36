package accounts

import (
	"context"

	"entgo.io/ent/dialect/sql"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/ent/chore"
	"github.com/tributary-feed/tributary/ent/predicate"
	"github.com/tributary-feed/tributary/ent/user"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// ErrTokenEnded is the answer to a JWT from before a sign-out or a deletion.
var ErrTokenEnded = fault.New(fault.Unauthenticated, "this token has been revoked; sign in again")

// Edit sets the fields of a profile that its caller was given.
type Edit func(*model.Profile)

// UpdateProfile edits a user's profile.
func (s *Service) UpdateProfile(ctx context.Context, id model.UserID, edit Edit) error {
	return s.writeWithChore(ctx, func(tx *changes.Tx) (*ent.Chore, error) {
		stored, err := lock(ctx, tx, user.ID(id))
		if err != nil {
			return nil, err
		}
		return update(ctx, tx, stored, edit)
	})
}

// Upsert creates or edits the user whom the application knows by an id.
func (s *Service) Upsert(ctx context.Context, externalID string, edit Edit) (id model.UserID, err error) {
	if err := model.CheckKey("externalId", externalID); err != nil {
		return 0, err
	}
	err = s.writeWithChore(ctx, func(tx *changes.Tx) (*ent.Chore, error) {
		stored, err := lock(ctx, tx, user.ExternalID(externalID))
		if err == nil {
			id = stored.ID
			return update(ctx, tx, stored, edit)
		}
		if fault.CodeOf(err) == fault.NotFound {
			id, err = createExternal(ctx, tx, externalID, edit, page.MaxTime)
		}
		return nil, err
	})
	return id, err
}

// Provision returns the user whom a JWT names, creating them if need be.
func (s *Service) Provision(ctx context.Context, externalID string, issuedAt model.Time) (id model.UserID, err error) {
	// A refused token has no rate limit, so it must not get as far as a write.
	if _, err := deletedBefore(ctx, s.db.Ent, externalID, issuedAt); err != nil {
		return 0, err
	}
	err = s.write(ctx, func(tx *changes.Tx) error {
		id, err = tx.Ent().User.Query().Where(user.ExternalID(externalID)).OnlyID(ctx)
		if ent.IsNotFound(err) {
			id, err = createExternal(ctx, tx, externalID, func(*model.Profile) {}, issuedAt)
		}
		return err
	})
	return id, err
}

// MarkRead moves a user's read cursor forward, never back, and returns it.
func (s *Service) MarkRead(ctx context.Context, id model.UserID, cursor page.Cursor) (newest page.Cursor, err error) {
	err = s.log.Write(ctx, func(tx *changes.Tx) error {
		stored, err := lock(ctx, tx, user.ID(id))
		if err != nil {
			return err
		}
		previous, err := page.ParseCursor("cursor", page.Blogs, stored.ReadCursor)
		if previous != nil && !cursor.Position().NewerThan(previous.Position()) {
			newest = *previous
			return nil
		} else if err != nil {
			return err
		}
		newest = cursor
		tx.Record(changes.Change{Kind: changes.UserChanged, User: id})
		return tx.Ent().User.Update().Where(user.ID(id)).SetReadCursor(cursor.String()).Exec(ctx)
	})
	return newest, err
}

// createExternal creates a user on a credential that was issued at a given time.
func createExternal(ctx context.Context, tx *changes.Tx, externalID string, edit Edit, issuedAt model.Time) (model.UserID, error) {
	deleted, err := deletedBefore(ctx, tx.Ent(), externalID, issuedAt)
	if err != nil {
		return 0, err
	}
	generated := model.NewHandle()
	profile := model.Profile{Handle: generated, Name: generated}
	if edit(&profile); profile.Name == generated {
		profile.Name = profile.Handle
	}
	// The deleted user's tokens must not open the new account either.
	return create(ctx, tx, tx.Ent().User.Create().SetExternalID(externalID).SetSignedOutAt(deleted), profile)
}

// update edits a locked user, and returns the chore that going public leaves.
func update(ctx context.Context, tx *changes.Tx, stored *ent.User, edit Edit) (*ent.Chore, error) {
	profile := model.Profile{
		Handle: stored.Handle, Name: stored.Name, Bio: stored.Bio, AvatarURL: stored.AvatarURL, Data: stored.Data, IsPrivate: stored.IsPrivate,
	}
	edit(&profile)
	change := tx.Ent().User.Update().Where(user.ID(stored.ID))
	if err := setProfile(change.Mutation(), profile); err != nil {
		return nil, err
	}
	tx.Record(changes.Change{Kind: changes.UserChanged, User: stored.ID})
	if err := change.Exec(ctx); err != nil || profile.IsPrivate || stored.RequesterCount == 0 {
		return nil, err
	}
	return addChore(ctx, tx, chore.KindAcceptRequests, stored.ID)
}

func setProfile(row *ent.UserMutation, profile model.Profile) error {
	handleKey, err := profile.Validate()
	row.SetHandle(profile.Handle)
	row.SetHandleKey(handleKey)
	row.SetName(profile.Name)
	row.SetBio(profile.Bio)
	row.SetIsPrivate(profile.IsPrivate)
	if profile.AvatarURL == nil {
		row.ClearAvatarURL()
	} else {
		row.SetAvatarURL(*profile.AvatarURL)
	}
	if profile.Data == nil {
		row.ClearData()
	} else {
		row.SetData(*profile.Data)
	}
	return err
}

// lock returns a user's row, locked, or postgres.ErrNoUser.
func lock(ctx context.Context, tx *changes.Tx, which predicate.User) (*ent.User, error) {
	stored, err := tx.Ent().User.Query().Where(which).ForUpdate(sql.WithLockClause("FOR NO KEY UPDATE")).Only(ctx)
	if ent.IsNotFound(err) || (err == nil && stored.Erasing) {
		return nil, postgres.ErrNoUser
	}
	return stored, err
}
