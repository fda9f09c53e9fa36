package blogs

import (
	"context"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// lockBlogs locks those of the blogs in $1 that exist, in id order, and is their ids.
const lockBlogs = `ARRAY(SELECT id FROM blogs WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE)`

// SetLiked likes or unlikes a blog.
func (w *Writer) SetLiked(ctx context.Context, user model.UserID, blog model.BlogID, liked bool) error {
	return w.log.Write(ctx, func(tx *changes.Tx) error {
		if _, err := tx.LockUser(ctx, user); err != nil {
			return err
		}
		if liked {
			return like(ctx, tx, user, []model.BlogID{blog})
		}
		return Unlike(ctx, tx, user, []model.BlogID{blog})
	})
}

// like adds a locked user's likes.
func like(ctx context.Context, tx *changes.Tx, user model.UserID, blogs []model.BlogID) error {
	const query = `
		WITH added AS (
			INSERT INTO likes (blog_id, user_id) SELECT unnest(` + lockBlogs + `), $2 ON CONFLICT DO NOTHING RETURNING blog_id
		)
		UPDATE blogs SET like_count = like_count + 1 WHERE id = ANY(ARRAY(TABLE added)) RETURNING id, like_count`
	return countLikes(ctx, tx, query, changes.Change{Kind: changes.Liked, User: user}, blogs)
}

// Unlike removes a locked user's likes.
func Unlike(ctx context.Context, tx *changes.Tx, user model.UserID, blogs []model.BlogID) error {
	// The condition on the locks is always true, and makes them come first.
	const query = `
		WITH removed AS (
			DELETE FROM likes WHERE user_id = $2 AND blog_id = ANY($1) AND ` + lockBlogs + ` IS NOT NULL RETURNING blog_id
		)
		UPDATE blogs SET like_count = like_count - 1 WHERE id = ANY(ARRAY(TABLE removed)) RETURNING id, like_count`
	return countLikes(ctx, tx, query, changes.Change{Kind: changes.Unliked, User: user}, blogs)
}

func countLikes(ctx context.Context, tx *changes.Tx, query string, change changes.Change, blogs []model.BlogID) error {
	dest := []any{postgres.Into(&change.Blog), &change.Value}
	return postgres.Each(ctx, tx, query, []any{postgres.Array(blogs), change.User}, dest, func() { tx.Record(change) })
}
