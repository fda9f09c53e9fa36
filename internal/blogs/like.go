package blogs

import (
	"context"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// lockBlogs locks those of the blogs in $1 that exist, in id order, and is their ids.
const lockBlogs = `ARRAY(SELECT id FROM blogs WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE)`

type like struct {
	user model.UserID
	blog model.BlogID
}

// vote asks for a like to exist, or not to.
type vote struct {
	like
	liked   bool
	refusal error
}

// SetLiked likes or unlikes a blog.
func (w *Writer) SetLiked(ctx context.Context, user model.UserID, blog model.BlogID, liked bool) error {
	v := &vote{like: like{user, blog}, liked: liked}
	if err := w.likes.Write(ctx, v); err != nil {
		return err
	}
	return v.refusal
}

// Unlike removes likes of a user who can add no more.
func Unlike(ctx context.Context, tx *changes.Tx, user model.UserID, blogs []model.BlogID) error {
	wanted := make(map[like]bool, len(blogs))
	for _, blog := range blogs {
		wanted[like{user, blog}] = false
	}
	return setLikes(ctx, tx, wanted)
}

func castAll(ctx context.Context, tx *changes.Tx, votes []*vote) error {
	ids := make([]model.UserID, len(votes))
	for i, v := range votes {
		ids[i] = v.user
	}
	users, err := tx.LockUsers(ctx, ids...)
	if err != nil {
		return err
	}
	// Votes on one like overlap in time, so the last to arrive may stand for them all.
	wanted := make(map[like]bool, len(votes))
	for _, v := range votes {
		if _, exists := users[v.user]; exists {
			wanted[v.like] = v.liked
		} else {
			v.refusal = postgres.ErrNoUser
		}
	}
	return setLikes(ctx, tx, wanted)
}

// setLikes adds and removes likes, and moves counts by what really changed.
func setLikes(ctx context.Context, tx *changes.Tx, wanted map[like]bool) error {
	// Reading the locks is what makes them come before any like is touched.
	const query = `
		WITH wanted AS (
			SELECT blog_id, user_id, liked, blog_id = ANY(` + lockBlogs + `) AS blog_exists
			FROM unnest($1::bigint[], $2::bigint[], $3::boolean[]) w(blog_id, user_id, liked)
		), added AS (
			INSERT INTO likes (blog_id, user_id) SELECT blog_id, user_id FROM wanted WHERE liked AND blog_exists
			ON CONFLICT DO NOTHING RETURNING blog_id, user_id, 1 AS step
		), removed AS (
			DELETE FROM likes l USING wanted w WHERE NOT w.liked AND l.user_id = w.user_id AND l.blog_id = w.blog_id
			RETURNING l.blog_id, l.user_id, -1
		)
		UPDATE blogs SET like_count = like_count + c.step
		FROM (
			SELECT blog_id, sum(step) AS step, array_agg(user_id) AS users FROM (TABLE added UNION ALL TABLE removed) changed GROUP BY 1
		) c WHERE id = c.blog_id
		RETURNING id, like_count, c.users`
	var (
		blogs []model.BlogID
		users []model.UserID
		liked []bool
	)
	for l, state := range wanted {
		blogs, users, liked = append(blogs, l.blog), append(users, l.user), append(liked, state)
	}
	var (
		change  changes.Change
		changed []model.UserID
	)
	dest := []any{postgres.Into(&change.Blog), &change.Value, postgres.IntoArray(&changed)}
	return postgres.Each(ctx, tx, query, []any{postgres.Array(blogs), postgres.Array(users), liked}, dest, func() {
		for _, change.User = range changed {
			if change.Kind = changes.Unliked; wanted[like{change.User, change.Blog}] {
				change.Kind = changes.Liked
			}
			tx.Record(change)
		}
	})
}
