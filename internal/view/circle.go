package view

import (
	"context"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// circle is what a user's own rows say about others. It leaves out followers,
// of whom there may be millions.
type circle struct {
	feedVersion int64

	following, requested, muting, blocking, blockedBy model.Users
	// authors is following less muting.
	authors model.Users

	// liked is every blog that the user likes with an id above likedAbove.
	liked      model.Set[model.BlogID]
	likedAbove model.BlogID
}

// nobody is the circle of a viewer who is not a user.
var nobody = &circle{}

func (s *Store) loadCircles(ctx context.Context, ids []model.UserID) (map[model.UserID]*circle, error) {
	const query = `
		SELECT u.id, u.feed_version,
			ARRAY(SELECT followee_id FROM follows WHERE follower_id = u.id ORDER BY 1),
			ARRAY(SELECT followee_id FROM follow_requests WHERE follower_id = u.id ORDER BY 1),
			ARRAY(SELECT muted_id FROM mutes WHERE user_id = u.id ORDER BY 1),
			ARRAY(SELECT blocked_id FROM blocks WHERE user_id = u.id ORDER BY 1),
			ARRAY(SELECT user_id FROM blocks WHERE blocked_id = u.id),
			ARRAY(SELECT blog_id FROM likes WHERE user_id = u.id ORDER BY 1 DESC LIMIT $2)
		FROM users u WHERE u.id = ANY($1)`
	var (
		circles = make(map[model.UserID]*circle, len(ids))
		id      model.UserID
		c       circle
	)
	return circles, postgres.Each(ctx, s.db, query, []any{postgres.Array(ids), likesKept + 1}, []any{
		postgres.Into(&id), &c.feedVersion, postgres.IntoArray(&c.following), postgres.IntoArray(&c.requested),
		postgres.IntoArray(&c.muting), postgres.IntoArray(&c.blocking), postgres.IntoArray(&c.blockedBy), postgres.IntoArray(&c.liked),
	}, func() {
		loaded := c
		loaded.authors, loaded.blockedBy, loaded.liked = c.following.Minus(c.muting), model.SetOf(c.blockedBy), model.SetOf(c.liked)
		loaded.trimLikes()
		circles[id] = &loaded
	})
}

func (c *circle) size() int {
	ids := len(c.following) + len(c.requested) + len(c.muting) + len(c.blocking) + len(c.blockedBy) + len(c.liked)
	if len(c.authors) != len(c.following) {
		ids += len(c.authors) // Otherwise the two share an array.
	}
	return 192 + 8*ids
}
