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
	var old []model.BlogID
	for _, b := range blogs {
		switch {
		case b == nil:
		case b.ID > v.circle.likedAbove:
			b.ViewerHasLiked = v.circle.liked.Has(b.ID)
		case b.LikeCount > 0:
			old = append(old, b.ID)
		}
	}
	if len(old) == 0 {
		return nil
	}
	liked, err := v.store.oldLikes.Do(ctx, postgres.Probe{Owner: int64(v.ID), Candidates: postgres.Array(old)})
	for _, b := range blogs {
		if b != nil && liked.Has(b.ID) {
			b.ViewerHasLiked = true
		}
	}
	return err
}
