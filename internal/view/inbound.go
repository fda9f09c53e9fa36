package view

import (
	"context"

	"github.com/tributary-feed/tributary/internal/batch"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// FollowsViewer asks the database, because a viewer's followers are too many to
// cache. The users of one list share a query.
func (u *User) FollowsViewer(ctx context.Context) (bool, error) {
	return u.leadsToViewer(ctx, u.Viewer.store.follows)
}

// RequestedViewer is FollowsViewer for a request that is still waiting.
func (u *User) RequestedViewer(ctx context.Context) (bool, error) {
	return u.leadsToViewer(ctx, u.Viewer.store.requests)
}

func (u *User) leadsToViewer(ctx context.Context, relation *batch.Queue[postgres.Probe, model.Users]) (bool, error) {
	if u.Viewer.ID == 0 {
		return false, nil
	}
	found, err := relation.Do(ctx, postgres.Probe{Owner: int64(u.ID), Candidates: postgres.Array(model.Users{u.Viewer.ID})})
	return len(found) > 0, err
}
