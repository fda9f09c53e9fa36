package graph

import (
	"context"

	"github.com/tributary-feed/tributary/graph/generated"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/social"
)

func (r mutationResolver) FollowUser(ctx context.Context, id string) (*generated.RelationPayload, error) {
	return r.relate(ctx, id, social.Follow)
}

func (r mutationResolver) UnfollowUser(ctx context.Context, id string) (*generated.RelationPayload, error) {
	return r.relate(ctx, id, social.Unfollow)
}

func (r mutationResolver) AcceptFollower(ctx context.Context, id string) (*generated.RelationPayload, error) {
	return r.relate(ctx, id, social.AcceptFollower)
}

func (r mutationResolver) RemoveFollower(ctx context.Context, id string) (*generated.RelationPayload, error) {
	return r.relate(ctx, id, social.RemoveFollower)
}

func (r mutationResolver) MuteUser(ctx context.Context, id string) (*generated.RelationPayload, error) {
	return r.relate(ctx, id, social.Mute)
}

func (r mutationResolver) UnmuteUser(ctx context.Context, id string) (*generated.RelationPayload, error) {
	return r.relate(ctx, id, social.Unmute)
}

func (r mutationResolver) UnblockUser(ctx context.Context, id string) (*generated.RelationPayload, error) {
	return r.relate(ctx, id, social.Unblock)
}

// BlockUser does not need to see its user, or a harasser could prevent it by blocking first.
func (r mutationResolver) BlockUser(ctx context.Context, id string) (*generated.RelationPayload, error) {
	viewer, err := r.writer(ctx, Relations)
	if err != nil {
		return nil, err
	}
	them, err := r.Views.UserID(ctx, viewer.Identity, id)
	if err != nil {
		return nil, err
	}
	if viewer, err = r.afterWrite(ctx, r.Relations.Do(ctx, viewer.ID, them, social.Block)); err != nil {
		return nil, err
	}
	payload := &generated.RelationPayload{}
	payload.User, err = viewer.User(ctx, them)
	if err = required(payload.User, err, postgres.ErrNoUser); err == nil {
		payload.Viewer, err = self(ctx)
	}
	return payload, err
}

// relate acts on a user whom the viewer can see.
func (r *Resolver) relate(ctx context.Context, id string, action social.Action) (*generated.RelationPayload, error) {
	viewer, err := r.writer(ctx, Relations)
	if err != nil {
		return nil, err
	}
	them, err := r.findUser(ctx, viewer, id)
	if err := required(them, err, postgres.ErrNoUser); err != nil {
		return nil, err
	}
	if viewer, err = r.afterWrite(ctx, r.Relations.Do(ctx, viewer.ID, them.ID, action)); err != nil {
		return nil, err
	}
	payload := &generated.RelationPayload{}
	if payload.User, err = viewer.Again(ctx, them); err == nil {
		payload.Viewer, err = self(ctx)
	}
	return payload, err
}
