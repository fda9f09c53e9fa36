package graph

import (
	"cmp"
	"context"

	"github.com/tributary-feed/tributary/graph/generated"
	"github.com/tributary-feed/tributary/internal/blogs"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/view"
)

func (r mutationResolver) PublishBlog(ctx context.Context, input generated.BlogInput, key *string) (*generated.PublishBlogPayload, error) {
	viewer, err := r.writer(ctx, Blogs)
	if err != nil {
		return nil, err
	}
	id, err := r.Writer.Publish(ctx, viewer.ID, bodyEdit(input), key)
	payload, err := r.blogPayload(ctx, id, err)
	if err != nil {
		return nil, err
	}
	return &generated.PublishBlogPayload{Blog: payload.Blog, Edge: feed.EdgeOf(payload.Blog)}, nil
}

func (r mutationResolver) UpsertBlog(ctx context.Context, externalID, authorID string, input generated.BlogInput) (*generated.BlogPayload, error) {
	viewer, err := service(ctx)
	if err != nil {
		return nil, err
	}
	// Acting as a user, the key must not write a blog that it would then call NOT_FOUND.
	author, err := r.findUser(ctx, viewer, authorID)
	if author == nil || !author.ViewerCanRead {
		return nil, cmp.Or[error](err, postgres.ErrNoUser)
	}
	id, err := r.Writer.Upsert(ctx, externalID, author.ID, bodyEdit(input))
	return r.blogPayload(ctx, id, err)
}

func (r mutationResolver) EditBlog(ctx context.Context, id string, input generated.BlogInput) (*generated.BlogPayload, error) {
	blog, err := r.ownBlog(ctx, id)
	if err := required(blog, err, blogs.ErrNoBlog); err != nil {
		return nil, err
	}
	return r.blogPayload(ctx, blog.ID, r.Writer.Edit(ctx, blog.ID, bodyEdit(input)))
}

func (r mutationResolver) DeleteBlog(ctx context.Context, id string) (*generated.DeleteBlogPayload, error) {
	payload := &generated.DeleteBlogPayload{}
	blog, err := r.ownBlog(ctx, id)
	if blog == nil {
		return payload, err
	}
	deleted, err := r.Writer.Delete(ctx, blog.Blog)
	viewer, err := r.afterWrite(ctx, err)
	if deleted && err == nil {
		payload.DeletedID = &blog.ID
		payload.Author, err = viewer.User(ctx, blog.AuthorID)
	}
	return payload, err
}

func (r mutationResolver) LikeBlog(ctx context.Context, id string) (*generated.BlogPayload, error) {
	return r.setLiked(ctx, id, true)
}

func (r mutationResolver) UnlikeBlog(ctx context.Context, id string) (*generated.BlogPayload, error) {
	return r.setLiked(ctx, id, false)
}

func (r *Resolver) setLiked(ctx context.Context, id string, liked bool) (*generated.BlogPayload, error) {
	viewer, err := r.writer(ctx, Likes)
	if err != nil {
		return nil, err
	}
	blog, err := r.findBlog(ctx, viewer, id)
	if err := required(blog, err, blogs.ErrNoBlog); err != nil {
		return nil, err
	}
	return r.blogPayload(ctx, blog.ID, r.Writer.SetLiked(ctx, viewer.ID, blog.ID, liked))
}

// ownBlog returns a blog that the viewer may change, or nil if they see no such blog.
func (r *Resolver) ownBlog(ctx context.Context, id string) (*view.Blog, error) {
	viewer, err := r.moderator(ctx, Blogs)
	if err != nil {
		return nil, err
	}
	blog, err := r.findBlog(ctx, viewer, id)
	if blog != nil && blog.AuthorID != viewer.ID && !viewer.IsOperator() {
		return nil, fault.New(fault.Forbidden, "only its author may change a blog")
	}
	return blog, err
}

func (r *Resolver) blogPayload(ctx context.Context, id model.BlogID, err error) (*generated.BlogPayload, error) {
	viewer, err := r.afterWrite(ctx, err)
	if err != nil {
		return nil, err
	}
	blog, err := viewer.Blog(ctx, id)
	return &generated.BlogPayload{Blog: blog}, required(blog, err, blogs.ErrNoBlog)
}
