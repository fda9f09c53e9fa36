package view

import (
	"context"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// likesKept is how many of a viewer's likes stay in memory: those of the newest
// blogs, which are the ones that feeds ask about.
const likesKept = 512

func (c *circle) withLike(blog model.BlogID, liked bool) *circle {
	if blog <= c.likedAbove {
		return c
	}
	next := *c
	if liked {
		next.liked = c.liked.With(blog)
		next.trimLikes()
	} else {
		next.liked = c.liked.Without(blog)
	}
	return &next
}

func (c *circle) trimLikes() {
	if len(c.liked) > likesKept {
		c.likedAbove, c.liked = c.liked[0], c.liked[1:]
	}
}

// markLiked sets ViewerHasLiked, with one query for the blogs that are older
// than the likes in memory.
func (v *Viewer) markLiked(ctx context.Context, blogs []*Blog) error {
	old := likeQuestion{user: v.ID}
	for _, b := range blogs {
		switch {
		case b == nil:
		case b.ID > v.circle.likedAbove:
			b.ViewerHasLiked = v.circle.liked.Has(b.ID)
		case b.LikeCount > 0:
			old.blogs = append(old.blogs, b.ID)
		}
	}
	if len(old.blogs) == 0 {
		return nil
	}
	liked, err := v.store.oldLikes.Do(ctx, old)
	for _, b := range blogs {
		if b != nil && liked.Has(b.ID) {
			b.ViewerHasLiked = true
		}
	}
	return err
}

// likeQuestion asks which of some blogs a user likes.
type likeQuestion struct {
	user  model.UserID
	blogs []model.BlogID
}

func (s *Store) loadOldLikes(ctx context.Context, questions []likeQuestion) ([]model.Set[model.BlogID], error) {
	const query = `
		SELECT q.n, q.blog_id FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) q(n, user_id, blog_id)
		WHERE (SELECT true FROM likes WHERE user_id = q.user_id AND blog_id = q.blog_id)`
	var (
		places []int64
		users  []model.UserID
		blogs  []model.BlogID
	)
	for i, q := range questions {
		for _, blog := range q.blogs {
			places, users, blogs = append(places, int64(i)), append(users, q.user), append(blogs, blog)
		}
	}
	var (
		answers = make([]model.Set[model.BlogID], len(questions))
		place   int64
		blog    model.BlogID
	)
	args := []any{postgres.Array(places), postgres.Array(users), postgres.Array(blogs)}
	return answers, postgres.Each(ctx, s.db, query, args, []any{&place, postgres.Into(&blog)}, func() {
		answers[place] = answers[place].With(blog)
	})
}
