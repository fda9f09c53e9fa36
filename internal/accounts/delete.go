package accounts

import (
	"context"
	"time"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/ent/chore"
	"github.com/tributary-feed/tributary/ent/tombstone"
	"github.com/tributary-feed/tributary/ent/user"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
)

// Delete makes a user vanish at once, frees their handle and external id, and
// starts erasing what refers to them. It reports whether the user was there.
func (s *Service) Delete(ctx context.Context, id model.UserID) (bool, error) {
	err := s.writeWithChore(ctx, func(tx *changes.Tx) (*ent.Chore, error) {
		stored, err := lock(ctx, tx, user.ID(id))
		if err != nil {
			return nil, err
		}
		if stored.ExternalID != nil {
			err = tx.Ent().Tombstone.Create().
				SetExternalIDHash(digest(*stored.ExternalID)).SetDeletedAt(model.TimeOf(time.Now())).
				OnConflictColumns(tombstone.FieldExternalIDHash).UpdateDeletedAt().Exec(ctx)
			if err != nil {
				return nil, err
			}
		}
		tx.Record(changes.Change{Kind: changes.UserErasing, User: id})
		err = endSessions(ctx, tx, id, func(row *ent.UserUpdate) {
			row.SetErasing(true).ClearHandleKey().ClearExternalID().ClearPasswordHash()
		})
		if err != nil {
			return nil, err
		}
		return addChore(ctx, tx, chore.KindEraseUser, id)
	})
	if fault.CodeOf(err) == fault.NotFound {
		return false, nil
	}
	return err == nil, err
}

// writeWithChore runs a transaction, and then the chore that it returns, if any.
func (s *Service) writeWithChore(ctx context.Context, work func(*changes.Tx) (*ent.Chore, error)) error {
	var left *ent.Chore
	err := s.write(ctx, func(tx *changes.Tx) (err error) {
		left, err = work(tx)
		return err
	})
	if err == nil && left != nil {
		s.chores.Finish(ctx, left.ID)
	}
	return err
}

func addChore(ctx context.Context, tx *changes.Tx, kind chore.Kind, id model.UserID) (*ent.Chore, error) {
	return tx.Ent().Chore.Create().SetKind(kind).SetSubjectID(int64(id)).Save(ctx)
}
