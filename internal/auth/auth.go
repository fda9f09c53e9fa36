// Package auth finds out who is calling: by a session token, a JWT or the service key.
//
// A credential that fails is always an error, never a signed-out caller, and
// no error repeats any part of one.
package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"strings"
	"time"

	"github.com/tributary-feed/tributary/internal/accounts"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/view"
)

// ErrExpired is the answer to a credential whose time has run out.
var ErrExpired = fault.New(fault.Unauthenticated, "this token has expired; sign in again")

var (
	errUnknown     = fault.New(fault.Unauthenticated, "this token is not valid, or has been revoked; sign in again")
	errNotBearer   = fault.New(fault.Unauthenticated, `Authorization must be "Bearer " and a token`)
	errActAsKey    = fault.New(fault.Forbidden, "Tributary-User needs the service key")
	errActAsNobody = fault.New(fault.Unauthenticated, "Tributary-User names no user; create them with upsertUser")
)

// Caller is an identity and the credential that proved it.
type Caller struct {
	view.Identity
	// Session is zero unless the credential is a session token.
	Session view.TokenHash
	// ExpiresAt is zero for a credential that does not expire.
	ExpiresAt time.Time
	// issuedAt is set for a JWT.
	issuedAt *model.Time
}

// HasSession reports whether the credential is a session token.
func (c Caller) HasSession() bool { return c.Session != view.TokenHash{} }

// Authenticator checks credentials against the caches, so its callers sync the tail first.
type Authenticator struct {
	views    *view.Store
	tail     *changes.Tail
	accounts *accounts.Service
	// jwts and keyHash are nil where that kind of credential is not accepted.
	jwts    *JWTVerifier
	keyHash []byte
}

// New returns an authenticator. serviceKey may be empty and jwts nil.
func New(views *view.Store, tail *changes.Tail, users *accounts.Service, serviceKey string, jwts *JWTVerifier) *Authenticator {
	a := &Authenticator{views: views, tail: tail, accounts: users, jwts: jwts}
	if serviceKey != "" {
		a.keyHash = new(sha256.Sum256([]byte(serviceKey)))[:]
	}
	return a
}

// Identify reads the values of the Authorization and Tributary-User headers.
func (a *Authenticator) Identify(ctx context.Context, authorization, actAs string) (Caller, error) {
	scheme, token, _ := strings.Cut(authorization, " ")
	token = strings.TrimSpace(token)
	hash := accounts.HashToken(token)
	switch {
	case authorization != "" && (!strings.EqualFold(scheme, "Bearer") || token == ""):
		return Caller{}, errNotBearer
	case subtle.ConstantTimeCompare(hash[:], a.keyHash) == 1:
		return a.service(ctx, actAs)
	case actAs != "":
		return Caller{}, errActAsKey
	case authorization == "":
		return Caller{}, nil
	case strings.HasPrefix(token, accounts.TokenPrefix):
		return a.session(ctx, hash)
	case a.jwts != nil && strings.Count(token, ".") == 2:
		return a.jwt(ctx, token)
	}
	return Caller{}, errUnknown
}

// Recheck reports whether a caller's credential has ended since it was identified.
func (a *Authenticator) Recheck(ctx context.Context, caller Caller) error {
	if caller.HasSession() {
		_, err := a.session(ctx, caller.Session)
		return err
	}
	if caller.ID == 0 {
		return nil
	}
	user, err := a.views.Account(ctx, caller.ID)
	switch {
	case err != nil:
		return err
	case user == nil, caller.issuedAt != nil && *caller.issuedAt < user.SignedOutAt:
		return accounts.ErrTokenEnded
	case !caller.ExpiresAt.IsZero() && !time.Now().Before(caller.ExpiresAt):
		return ErrExpired
	}
	return nil
}

func (a *Authenticator) session(ctx context.Context, hash view.TokenHash) (Caller, error) {
	session, err := a.views.Session(ctx, hash)
	switch {
	case err != nil:
		return Caller{}, err
	case session == nil:
		return Caller{}, errUnknown
	case !time.Now().Before(session.ExpiresAt):
		return Caller{}, ErrExpired
	}
	return Caller{Identity: view.Identity{ID: session.UserID}, Session: hash, ExpiresAt: session.ExpiresAt}, nil
}

func (a *Authenticator) service(ctx context.Context, actAs string) (caller Caller, err error) {
	caller.Service = true
	if actAs == "" {
		return caller, nil
	}
	if caller.ID, err = a.views.UserID(ctx, caller.Identity, actAs); err != nil {
		return Caller{}, err
	}
	// Falling back to the bare key would see everything.
	if user, err := a.views.Account(ctx, caller.ID); err != nil {
		return Caller{}, err
	} else if user == nil {
		return Caller{}, errActAsNobody
	}
	return caller, nil
}

func (a *Authenticator) jwt(ctx context.Context, token string) (Caller, error) {
	claims, err := a.jwts.verify(ctx, token)
	if err != nil {
		return Caller{}, err
	}
	caller := Caller{ExpiresAt: claims.expiresAt, issuedAt: new(claims.issuedAt)}
	if caller.ID, err = a.views.UserIDByExternalID(ctx, claims.subject); err == nil && caller.ID == 0 {
		if caller.ID, err = a.accounts.Provision(ctx, claims.subject, claims.issuedAt); err == nil {
			_, err = a.tail.Sync(ctx)
		}
	}
	if err != nil {
		return Caller{}, err
	}
	return caller, a.Recheck(ctx, caller)
}
