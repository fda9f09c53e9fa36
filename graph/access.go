package graph

import (
	"context"
	"net/netip"
	"slices"

	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/view"
)

// Policy is what the operator lets clients do.
type Policy struct {
	SignUp, PublicRead bool
	// ClientWrites is what users' own tokens may change.
	ClientWrites []Area
}

// Area is a group of mutations that the operator can keep for the service key.
type Area string

// The areas.
const (
	Profile   Area = "profile"
	Blogs     Area = "blogs"
	Relations Area = "relations"
	Likes     Area = "likes"
)

// Request is who sent an operation.
type Request struct {
	Caller  auth.Caller
	Address netip.Prefix
	// Viewer is replaced after each mutation, which gqlgen runs one at a time.
	// A subscription drops it on starting, so only root fields may read it.
	Viewer *view.Viewer
}

type requestKey struct{}

// WithRequest returns the context for an operation's resolvers.
func WithRequest(ctx context.Context, request *Request) context.Context {
	return context.WithValue(ctx, requestKey{}, request)
}

func requestOf(ctx context.Context) *Request { return ctx.Value(requestKey{}).(*Request) }

var (
	errSignedOut = fault.New(fault.Unauthenticated, `sign in, and send the token as "Authorization: Bearer TOKEN"`)
	errNoUser    = fault.New(fault.Unauthenticated, "this field needs a user; with the service key, name one in the Tributary-User header")
	errNotKey    = fault.New(fault.Forbidden, "this needs the service key")
)

// reader returns the viewer, if they may read at all.
func (r *Resolver) reader(ctx context.Context) (*view.Viewer, error) {
	viewer := requestOf(ctx).Viewer
	if viewer.ID == 0 && !viewer.Service && !r.Policy.PublicRead {
		return nil, errSignedOut
	}
	return viewer, nil
}

// signedIn returns the viewer, if they are a user.
func signedIn(ctx context.Context) (*view.Viewer, error) {
	switch viewer := requestOf(ctx).Viewer; {
	case viewer.ID != 0:
		return viewer, nil
	case viewer.Service:
		return nil, errNoUser
	}
	return nil, errSignedOut
}

// self returns the viewer's own user.
func self(ctx context.Context) (*view.User, error) {
	viewer, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	user, err := viewer.User(ctx, viewer.ID)
	if user == nil && err == nil {
		return nil, errSignedOut
	}
	return user, err
}

// service returns the viewer, if they hold the service key.
func service(ctx context.Context) (*view.Viewer, error) {
	switch viewer := requestOf(ctx).Viewer; {
	case viewer.Service:
		return viewer, nil
	case viewer.ID != 0:
		return nil, errNotKey
	}
	return nil, errSignedOut
}

// writer returns the viewer, if they are a user who may make a change now.
func (r *Resolver) writer(ctx context.Context, area Area) (*view.Viewer, error) {
	viewer, err := signedIn(ctx)
	switch {
	case err != nil || viewer.Service:
		return viewer, err
	case !slices.Contains(r.Policy.ClientWrites, area):
		return nil, fault.New(fault.Forbidden, "on this server only the application's backend may change %s", area)
	}
	return viewer, r.Throttle.OnNode(auth.Writes, auth.Client{User: viewer.ID})
}

// moderator is writer, except that the service key needs no user.
func (r *Resolver) moderator(ctx context.Context, area Area) (*view.Viewer, error) {
	if viewer := requestOf(ctx).Viewer; viewer.IsOperator() {
		return viewer, nil
	}
	return r.writer(ctx, area)
}

// afterWrite returns a viewer who sees the write that err is the outcome of.
func (r *Resolver) afterWrite(ctx context.Context, err error) (*view.Viewer, error) {
	if err != nil {
		return nil, err
	}
	head, err := r.Tail.Sync(ctx)
	if err != nil {
		return nil, err
	}
	request := requestOf(ctx)
	viewer, err := r.Views.Viewer(ctx, head, request.Caller.Identity)
	if err == nil {
		request.Viewer = viewer
	}
	return viewer, err
}
