package view

import (
	"context"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// Blog is a blog as one viewer sees it. It is the API's Blog.
type Blog struct {
	*model.Blog
	Author *User

	ExternalID     *string
	IdempotencyKey *string
	ViewerHasLiked bool
}

// Blog returns a blog, or nil if the viewer sees no such blog.
func (v *Viewer) Blog(ctx context.Context, id model.BlogID) (*Blog, error) {
	return only(v.Blogs(ctx, []model.BlogID{id}))
}

// Blogs returns Blog for each id.
func (v *Viewer) Blogs(ctx context.Context, ids []model.BlogID) ([]*Blog, error) {
	rows, err := v.store.blogs.GetAll(ctx, ids)
	if err != nil {
		return nil, err
	}
	authorIDs := make([]model.UserID, len(rows))
	for i, row := range rows {
		if row != nil {
			authorIDs[i] = row.AuthorID
		}
	}
	authors, err := v.Users(ctx, authorIDs)
	if err != nil {
		return nil, err
	}
	blogs, backing := make([]*Blog, len(ids)), make([]Blog, len(ids))
	for i, author := range authors {
		if author == nil || !author.ViewerCanRead {
			continue
		}
		backing[i] = Blog{Blog: rows[i], Author: author, ExternalID: v.externalID(author.ID, rows[i].External)}
		if author.ID == v.ID {
			backing[i].IdempotencyKey = rows[i].RetryKey
		}
		blogs[i] = &backing[i]
	}
	return blogs, v.markLiked(ctx, blogs)
}

func (s *Store) loadBlogs(ctx context.Context, ids []model.BlogID) (map[model.BlogID]*model.Blog, error) {
	const query = `
		SELECT id, author_id, title, content, image_urls, data, external_id, idempotency_key, published_at, edited_at, like_count
		FROM blogs WHERE id = ANY($1)`
	blogs := make(map[model.BlogID]*model.Blog, len(ids))
	var b model.Blog
	return blogs, postgres.Each(ctx, s.db, query, []any{postgres.Array(ids)}, []any{
		postgres.Into(&b.ID), postgres.Into(&b.AuthorID), &b.Title, &b.Content, postgres.IntoJSON(&b.ImageURLs), &b.Data,
		&b.External, &b.RetryKey, postgres.Into(&b.PublishedAt), &b.EditedAt, postgres.Into(&b.LikeCount),
	}, func() { blogs[b.ID] = packBlog(b) })
}

func withLikeCount(b *model.Blog, count int) *model.Blog {
	if b == nil {
		return nil
	}
	counted := *b
	counted.LikeCount = count
	return &counted
}

func blogSize(b *model.Blog) int {
	if b == nil {
		return 0
	}
	size := 112 + textSize(b.Title, &b.Content, b.External, b.RetryKey) + textSize(b.Data)
	for _, image := range b.ImageURLs {
		size += textSize(&image)
	}
	return size
}
