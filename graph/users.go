package graph

import (
	"context"

	"github.com/tributary-feed/tributary/graph/generated"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

func (r mutationResolver) UpdateProfile(ctx context.Context, input generated.ProfileInput) (*generated.UserPayload, error) {
	viewer, err := r.writer(ctx, Profile)
	if err != nil {
		return nil, err
	}
	edit, err := profileEdit(input)
	if err != nil {
		return nil, err
	}
	return r.userPayload(ctx, viewer.ID, r.Accounts.UpdateProfile(ctx, viewer.ID, edit))
}

func (r mutationResolver) UpsertUser(ctx context.Context, externalID string, input generated.ProfileInput) (*generated.UserPayload, error) {
	viewer, err := service(ctx)
	if err != nil {
		return nil, err
	}
	edit, err := profileEdit(input)
	if err != nil {
		return nil, err
	}
	// Acting as a user, the key must not change someone whom it would then call NOT_FOUND.
	existing, err := r.Views.UserIDByExternalID(ctx, externalID)
	if err == nil && existing != 0 && !viewer.IsOperator() {
		user, lookupErr := viewer.User(ctx, existing)
		err = required(user, lookupErr, postgres.ErrNoUser)
	}
	if err != nil {
		return nil, err
	}
	id, err := r.Accounts.Upsert(ctx, externalID, edit)
	return r.userPayload(ctx, id, err)
}

func (r mutationResolver) DeleteUser(ctx context.Context, id string) (*generated.DeleteUserPayload, error) {
	viewer, err := r.moderator(ctx, Profile)
	if err != nil {
		return nil, err
	}
	payload := &generated.DeleteUserPayload{}
	user, err := r.findUser(ctx, viewer, id)
	if user == nil {
		return payload, err
	}
	if user.ID != viewer.ID && !viewer.IsOperator() {
		return nil, fault.New(fault.Forbidden, "you may delete only yourself")
	}
	deleted, err := r.Accounts.Delete(ctx, user.ID)
	if deleted {
		payload.DeletedID = &user.ID
	}
	_, err = r.afterWrite(ctx, err)
	return payload, err
}

func (r *Resolver) userPayload(ctx context.Context, id model.UserID, err error) (*generated.UserPayload, error) {
	viewer, err := r.afterWrite(ctx, err)
	if err != nil {
		return nil, err
	}
	user, err := viewer.User(ctx, id)
	return &generated.UserPayload{User: user}, required(user, err, postgres.ErrNoUser)
}
