package discover

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tributary-feed/tributary/internal/model"
)

const (
	// boost is how much later a blog seems to have been published for each
	// doubling of its likes, and for each doubling of the viewer's likes of its author.
	boost = 6 * time.Hour
	// An author has at most authorShare of any authorSpan blogs in a row.
	authorShare, authorSpan = 2, 5
)

// rank orders blogs, given newest first, for a viewer who has liked each author so often.
func rank(blogs []*model.Blog, affinity map[model.UserID]int) []model.BlogID {
	type scored struct {
		*model.Blog
		score float64
	}
	left := make([]scored, len(blogs))
	for i, b := range blogs {
		doublings := math.Log2(float64(1+b.LikeCount)) + math.Log2(float64(1+affinity[b.AuthorID]))
		left[i] = scored{b, float64(b.PublishedAt) + doublings*float64(boost.Milliseconds())}
	}
	slices.SortStableFunc(left, func(a, b scored) int { return cmp.Compare(b.score, a.score) })

	order, authors := make([]model.BlogID, 0, len(blogs)), make([]model.UserID, 0, len(blogs))
	for len(left) > 0 {
		latest := authors[max(len(authors)-(authorSpan-1), 0):]
		// When only authors who have had their share are left, the best goes next anyway.
		next := max(slices.IndexFunc(left, func(b scored) bool { return count(latest, b.AuthorID) < authorShare }), 0)
		order, authors = append(order, left[next].ID), append(authors, left[next].AuthorID)
		left = slices.Delete(left, next, next+1)
	}
	return order
}

func count(authors []model.UserID, author model.UserID) (n int) {
	for _, a := range authors {
		if a == author {
			n++
		}
	}
	return n
}
