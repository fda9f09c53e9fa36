// Package accounts creates, changes and deletes users and their sessions.
package accounts

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/ent/tombstone"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/chores"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// Service changes accounts. Its callers have checked that the viewer may.
type Service struct {
	db        *postgres.DB
	log       *changes.Log
	chores    *chores.Runner
	passwords *hasher
	// sessionTTL is how long a session lasts from its start.
	sessionTTL time.Duration
}

// NewService returns a service.
func NewService(db *postgres.DB, log *changes.Log, runner *chores.Runner, sessionTTL time.Duration) *Service {
	return &Service{db: db, log: log, chores: runner, passwords: newHasher(), sessionTTL: sessionTTL}
}

// SignUp creates a user with a password, and signs them in.
func (s *Service) SignUp(ctx context.Context, profile model.Profile, password string) (session *Session, err error) {
	if _, err := profile.Validate(); err != nil {
		return nil, err
	}
	hash, err := s.passwords.hash(ctx, "password", password)
	if err != nil {
		return nil, err
	}
	err = s.write(ctx, func(tx *changes.Tx) error {
		id, err := create(ctx, tx, tx.Ent().User.Create().SetPasswordHash(hash), profile)
		if err == nil {
			session, err = s.startSession(ctx, tx, id)
		}
		return err
	})
	return session, err
}

// write runs a transaction that may claim a handle or an external id.
func (s *Service) write(ctx context.Context, work func(*changes.Tx) error) error {
	err := s.log.Write(ctx, work)
	if postgres.Violates(err, "user_external_id") || postgres.Violates(err, "user_handle_key") {
		// A concurrent retry may have created the same user, whom a second attempt will find.
		err = s.log.Write(ctx, work)
	}
	if postgres.Violates(err, "user_handle_key") {
		return &fault.Error{Code: fault.Conflict, Field: "handle", Message: "this handle is taken; choose another"}
	}
	return err
}

func create(ctx context.Context, tx *changes.Tx, row *ent.UserCreate, profile model.Profile) (model.UserID, error) {
	if err := setProfile(row.Mutation(), profile); err != nil {
		return 0, err
	}
	created, err := row.SetCreatedAt(model.TimeOf(time.Now())).Save(ctx)
	if err != nil {
		return 0, err
	}
	tx.Record(changes.Change{Kind: changes.UserChanged, User: created.ID})
	return created.ID, nil
}

// deletedBefore returns when the last user with an external id was deleted, or 0.
// It refuses a credential that was issued before that.
func deletedBefore(ctx context.Context, db *ent.Client, externalID string, issuedAt model.Time) (model.Time, error) {
	found, err := db.Tombstone.Query().Where(tombstone.ExternalIDHash(digest(externalID))).Only(ctx)
	if err != nil {
		return 0, ent.MaskNotFound(err)
	}
	if issuedAt < found.DeletedAt {
		return 0, ErrTokenEnded
	}
	return found.DeletedAt, nil
}

func digest(text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:]
}
