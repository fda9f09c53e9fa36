package view

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/lib/pq"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// TokenHash is all that is kept of a session's token.
type TokenHash [sha256.Size]byte

// Session is a sign-in that has not been revoked. It may have expired.
type Session struct {
	UserID    model.UserID
	ExpiresAt time.Time
	// authVersion is the user's, when the session was last seen in the database.
	authVersion int64
}

// Session returns a session, or nil if it has been revoked or its user deleted.
func (s *Store) Session(ctx context.Context, hash TokenHash) (*Session, error) {
	for {
		session, err := s.sessions.Get(ctx, hash)
		if session == nil {
			return nil, err
		}
		user, err := s.users.Get(ctx, session.UserID)
		if user == nil {
			return nil, err
		}
		if session.authVersion >= user.AuthVersion {
			return session, nil
		}
		// One of the user's sessions has ended, and only the database knows which.
		s.sessions.Forget(hash)
	}
}

func (s *Store) loadSessions(ctx context.Context, hashes []TokenHash) (map[TokenHash]*Session, error) {
	const query = `
		SELECT s.token_hash, s.user_id, s.expires_at, u.auth_version
		FROM sessions s, LATERAL (SELECT auth_version FROM users WHERE id = s.user_id LIMIT 1) u
		WHERE s.token_hash = ANY($1)`
	keys := make(pq.ByteaArray, len(hashes))
	for i := range hashes {
		keys[i] = hashes[i][:]
	}
	var (
		sessions = make(map[TokenHash]*Session, len(hashes))
		hash     []byte
		session  Session
	)
	dest := []any{&hash, postgres.Into(&session.UserID), &session.ExpiresAt, &session.authVersion}
	return sessions, postgres.Each(ctx, s.db, query, []any{keys}, dest, func() { sessions[TokenHash(hash)] = new(session) })
}

func sessionSize(*Session) int { return 80 }
