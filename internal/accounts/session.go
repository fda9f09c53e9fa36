package accounts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"time"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/ent/predicate"
	"github.com/tributary-feed/tributary/ent/session"
	"github.com/tributary-feed/tributary/ent/user"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/view"
)

// TokenPrefix starts every session token, which sets it apart from a JWT and
// lets secret scanners find it.
const TokenPrefix = "trs_"

// Session is a new sign-in: the only time that its token is known.
type Session struct {
	UserID    model.UserID
	Token     string
	ExpiresAt model.Time
}

// HashToken returns what is stored of a token. A fast hash will do for 130 random bits.
func HashToken(token string) view.TokenHash { return sha256.Sum256([]byte(token)) }

// CreateSession signs a user in without a password.
func (s *Service) CreateSession(ctx context.Context, id model.UserID) (started *Session, err error) {
	err = s.log.Write(ctx, func(tx *changes.Tx) error {
		if _, err = tx.LockUser(ctx, id); err == nil {
			started, err = s.startSession(ctx, tx, id)
		}
		return err
	})
	return started, err
}

// SignOut ends one session.
func (s *Service) SignOut(ctx context.Context, id model.UserID, token view.TokenHash) error {
	return s.log.Write(ctx, func(tx *changes.Tx) error {
		return endSessions(ctx, tx, id, func(*ent.UserUpdate) {}, session.TokenHash(token[:]))
	})
}

// SignOutEverywhere ends all of a user's sessions, and the JWTs issued so far.
func (s *Service) SignOutEverywhere(ctx context.Context, id model.UserID) error {
	return s.log.Write(ctx, func(tx *changes.Tx) error {
		return endSessions(ctx, tx, id, func(row *ent.UserUpdate) { row.SetSignedOutAt(model.TimeOf(time.Now())) })
	})
}

// PruneSessions deletes the sessions that have expired.
func PruneSessions(ctx context.Context, db *postgres.DB) error {
	return db.DeleteInBatches(ctx, session.Table, "expires_at < now()")
}

// AnyPassword reports whether anyone could sign in with a password.
func AnyPassword(ctx context.Context, db *postgres.DB) (bool, error) {
	return db.Ent.User.Query().Where(user.PasswordHashNotNil()).Exist(ctx)
}

func (s *Service) startSession(ctx context.Context, tx *changes.Tx, id model.UserID) (*Session, error) {
	started := &Session{UserID: id, Token: TokenPrefix + rand.Text(), ExpiresAt: model.TimeOf(time.Now().Add(s.sessionTTL))}
	hash := HashToken(started.Token)
	return started, tx.Ent().Session.Create().SetUserID(id).SetTokenHash(hash[:]).SetExpiresAt(started.ExpiresAt.Std()).Exec(ctx)
}

// endSessions updates a user's row and deletes those of their sessions that
// match. The update comes first, as its lock keeps new sessions from slipping past.
func endSessions(ctx context.Context, tx *changes.Tx, id model.UserID, also func(*ent.UserUpdate), which ...predicate.Session) error {
	row := tx.Ent().User.Update().Where(user.ID(id)).AddAuthVersion(1)
	also(row)
	if err := row.Exec(ctx); err != nil {
		return err
	}
	tx.Record(changes.Change{Kind: changes.SignedOut, User: id})
	_, err := tx.Ent().Session.Delete().Where(session.UserID(id)).Where(which...).Exec(ctx)
	return err
}
