package view

import (
	"context"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
)

// Identity is who is looking.
type Identity struct {
	// ID is 0 for a signed-out client, and for the service key on its own.
	ID model.UserID
	// Service says that the caller holds the service key, whomever it acts as.
	Service bool
}

// Viewer is an identity at one moment: a request, or one event of a stream.
type Viewer struct {
	Identity
	Head *changes.Head

	store  *Store
	circle *circle
}

// Viewer returns who's view of the database as of head or later.
func (s *Store) Viewer(ctx context.Context, head *changes.Head, who Identity) (*Viewer, error) {
	v := &Viewer{Identity: who, Head: head, store: s, circle: nobody}
	if who.ID == 0 {
		return v, nil
	}
	own, err := s.circles.Get(ctx, who.ID)
	if own != nil {
		v.circle = own
	}
	return v, err
}

// Following returns the users who have accepted the viewer's follow.
func (v *Viewer) Following() model.Users { return v.circle.following }

// Requested returns the users who have yet to answer the viewer's request.
func (v *Viewer) Requested() model.Users { return v.circle.requested }

// Muting returns the users whom the viewer mutes.
func (v *Viewer) Muting() model.Users { return v.circle.muting }

// Blocking returns the users whom the viewer blocks.
func (v *Viewer) Blocking() model.Users { return v.circle.blocking }

// Authors returns the users whose blogs are in the viewer's feed.
func (v *Viewer) Authors(includeOwn bool) model.Users {
	authors := v.circle.authors.Minus(v.Head.Erasing)
	if includeOwn {
		return authors.With(v.ID)
	}
	return authors
}

// FeedVersion identifies the present value of Following and Authors.
func (v *Viewer) FeedVersion() int64 { return v.circle.feedVersion }

// Node is a *User or a *Blog.
type Node interface{ isNode() }

func (*User) isNode() {}
func (*Blog) isNode() {}
