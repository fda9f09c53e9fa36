package graph

import (
	"context"

	"github.com/tributary-feed/tributary/graph/generated"
	"github.com/tributary-feed/tributary/internal/accounts"
	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/view"
)

func (r mutationResolver) SignUp(ctx context.Context, input generated.SignUpInput) (*generated.SessionPayload, error) {
	if !r.Policy.SignUp {
		return nil, fault.New(fault.Forbidden, "sign-up is off on this server; its operator can set TRIBUTARY_SIGNUP")
	}
	if err := r.countAttempt(ctx, auth.SignUps, auth.Client{Address: requestOf(ctx).Address}); err != nil {
		return nil, err
	}
	profile := model.Profile{Handle: input.Handle, Name: input.Handle}
	if name := input.Name.Value(); name != nil {
		profile.Name = *name
	}
	session, err := r.Accounts.SignUp(ctx, profile, input.Password)
	return r.sessionPayload(ctx, session, err)
}

func (r mutationResolver) SignIn(ctx context.Context, handle, password string) (*generated.SessionPayload, error) {
	if err := r.countAttempt(ctx, auth.SignIns, auth.Client{Address: requestOf(ctx).Address}); err != nil {
		return nil, err
	}
	id, err := r.Views.UserIDByHandle(ctx, handle)
	if err != nil {
		return nil, err
	}
	// Counted by handle, so that the limit does not tell which handles exist.
	key, _ := model.HandleKey(handle)
	if err := r.countAttempt(ctx, auth.PasswordAttempts, auth.Client{Handle: key}); err != nil {
		return nil, err
	}
	session, err := r.Accounts.SignIn(ctx, id, password)
	return r.sessionPayload(ctx, session, err)
}

func (r mutationResolver) CreateSession(ctx context.Context, userID string) (*generated.SessionPayload, error) {
	id, err := r.managedUser(ctx, userID)
	if err != nil {
		return nil, err
	}
	session, err := r.Accounts.CreateSession(ctx, id)
	return r.sessionPayload(ctx, session, err)
}

func (r mutationResolver) SignOut(ctx context.Context, everywhere *bool) (*bool, error) {
	viewer, err := signedIn(ctx)
	switch caller := requestOf(ctx).Caller; {
	case err != nil:
		return nil, err
	case valueOf(everywhere):
		return r.done(ctx, r.Accounts.SignOutEverywhere(ctx, viewer.ID))
	case caller.HasSession():
		return r.done(ctx, r.Accounts.SignOut(ctx, viewer.ID, caller.Session))
	}
	// A JWT cannot be ended on its own.
	return new(false), nil
}

func (r mutationResolver) ChangePassword(ctx context.Context, current, next string) (*bool, error) {
	user, err := self(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.countAttempt(ctx, auth.PasswordAttempts, auth.Client{User: user.ID}); err != nil {
		return nil, err
	}
	return r.done(ctx, r.Accounts.ChangePassword(ctx, user.ID, current, next, requestOf(ctx).Caller.Session))
}

func (r mutationResolver) ResetPassword(ctx context.Context, userID, password string) (*bool, error) {
	id, err := r.managedUser(ctx, userID)
	if err != nil {
		return nil, err
	}
	return r.done(ctx, r.Accounts.ResetPassword(ctx, id, password))
}

// managedUser reads the user argument of a mutation that only the service key may call.
func (r *Resolver) managedUser(ctx context.Context, id string) (model.UserID, error) {
	viewer, err := service(ctx)
	if err != nil {
		return 0, err
	}
	return r.Views.UserID(ctx, viewer.Identity, id)
}

// countAttempt is called by resolvers, not the transport, so that each alias counts.
func (r *Resolver) countAttempt(ctx context.Context, limit auth.Limit, client auth.Client) error {
	if requestOf(ctx).Caller.Service {
		return nil
	}
	return r.Throttle.Everywhere(ctx, limit, client)
}

func (r *Resolver) done(ctx context.Context, err error) (*bool, error) {
	_, err = r.afterWrite(ctx, err)
	return new(true), err
}

// sessionPayload shows the user as their new session will see them.
func (r *Resolver) sessionPayload(ctx context.Context, session *accounts.Session, err error) (*generated.SessionPayload, error) {
	viewer, err := r.afterWrite(ctx, err)
	if err != nil {
		return nil, err
	}
	if viewer, err = r.Views.Viewer(ctx, viewer.Head, view.Identity{ID: session.UserID}); err != nil {
		return nil, err
	}
	user, err := viewer.User(ctx, session.UserID)
	return &generated.SessionPayload{Token: session.Token, ExpiresAt: session.ExpiresAt, User: user}, required(user, err, postgres.ErrNoUser)
}

// required returns err, or absent if there is no error but no value either.
func required[T any](value *T, err, absent error) error {
	if value == nil && err == nil {
		return absent
	}
	return err
}
