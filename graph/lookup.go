package graph

import (
	"context"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/view"
)

func (r queryResolver) Viewer(ctx context.Context) (*view.User, error) {
	if requestOf(ctx).Viewer.ID == 0 {
		return nil, nil
	}
	return self(ctx)
}

func (r queryResolver) User(ctx context.Context, id, handle *string) (*view.User, error) {
	viewer, err := r.reader(ctx)
	switch {
	case err != nil:
		return nil, err
	case (id == nil) == (handle == nil):
		return nil, fault.Invalid("id", "or handle is needed, but not both")
	case id != nil:
		return r.findUser(ctx, viewer, *id)
	}
	userID, err := r.Views.UserIDByHandle(ctx, *handle)
	if err != nil {
		return nil, err
	}
	return viewer.User(ctx, userID)
}

func (r queryResolver) Blog(ctx context.Context, id string) (*view.Blog, error) {
	viewer, err := r.reader(ctx)
	if err != nil {
		return nil, err
	}
	return r.findBlog(ctx, viewer, id)
}

func (r queryResolver) Node(ctx context.Context, id string) (view.Node, error) {
	nodes, err := r.Nodes(ctx, []string{id})
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

func (r queryResolver) Nodes(ctx context.Context, ids []string) ([]view.Node, error) {
	viewer, err := r.reader(ctx)
	if err != nil {
		return nil, err
	}
	if len(ids) > page.MaxSize {
		return nil, fault.Invalid("ids", "has %d ids; the limit is %d", len(ids), page.MaxSize)
	}
	userIDs, blogIDs := make([]model.UserID, len(ids)), make([]model.BlogID, len(ids))
	for i, id := range ids {
		userIDs[i], blogIDs[i] = model.ParseUserID(id), model.ParseBlogID(id)
	}
	users, err := viewer.Users(ctx, userIDs)
	if err != nil {
		return nil, err
	}
	blogs, err := viewer.Blogs(ctx, blogIDs)
	if err != nil {
		return nil, err
	}
	nodes := make([]view.Node, len(ids))
	for i := range nodes {
		if users[i] != nil {
			nodes[i] = users[i]
		} else if blogs[i] != nil {
			nodes[i] = blogs[i]
		}
	}
	return nodes, nil
}

// findUser returns the user whom an argument names, or nil if the viewer sees none.
func (r *Resolver) findUser(ctx context.Context, viewer *view.Viewer, id string) (*view.User, error) {
	userID, err := r.Views.UserID(ctx, viewer.Identity, id)
	if err != nil {
		return nil, err
	}
	return viewer.User(ctx, userID)
}

// findBlog returns the blog that an argument names, or nil if the viewer sees none.
func (r *Resolver) findBlog(ctx context.Context, viewer *view.Viewer, id string) (*view.Blog, error) {
	blogID, err := r.Views.BlogID(ctx, viewer.Identity, id)
	if err != nil {
		return nil, err
	}
	return viewer.Blog(ctx, blogID)
}
