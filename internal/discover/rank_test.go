package discover

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tributary-feed/tributary/internal/model"
)

func TestRank(t *testing.T) {
	t.Parallel()
	const ann, bob, cat = 1, 2, 3
	// Blogs are given newest first, and numbered from 1.
	type blog struct {
		author          model.UserID
		hoursOld, likes int
	}
	for name, tc := range map[string]struct {
		blogs    []blog
		affinity map[model.UserID]int
		want     []model.BlogID
	}{
		"nothing":                         {want: []model.BlogID{}},
		"ties keep the feed's order":      {blogs: []blog{{ann, 0, 0}, {bob, 0, 0}, {cat, 0, 0}}, want: []model.BlogID{1, 2, 3}},
		"one like is worth over 5 hours":  {blogs: []blog{{ann, 0, 0}, {bob, 5, 1}}, want: []model.BlogID{2, 1}},
		"one like is worth under 7 hours": {blogs: []blog{{ann, 0, 0}, {bob, 7, 1}}, want: []model.BlogID{1, 2}},
		"a thousand likes fade in 3 days": {blogs: []blog{{ann, 0, 0}, {bob, 48, 1000}, {cat, 72, 1000}}, want: []model.BlogID{2, 1, 3}},
		"a favourite author rises":        {blogs: []blog{{ann, 0, 0}, {bob, 11, 0}}, affinity: map[model.UserID]int{bob: 3}, want: []model.BlogID{2, 1}},
		"a lone author keeps their order": {blogs: []blog{{ann, 0, 0}, {ann, 1, 0}, {ann, 2, 0}}, want: []model.BlogID{1, 2, 3}},
		"an author has two blogs in any 5": {
			blogs: []blog{{ann, 0, 0}, {ann, 1, 0}, {ann, 2, 0}, {bob, 3, 0}, {bob, 4, 0}, {cat, 5, 0}, {cat, 6, 0}},
			want:  []model.BlogID{1, 2, 4, 5, 6, 3, 7},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			now := time.Now()
			blogs := make([]*model.Blog, len(tc.blogs))
			for i, b := range tc.blogs {
				published := now.Add(-time.Duration(b.hoursOld) * time.Hour)
				blogs[i] = &model.Blog{ID: model.BlogID(i + 1), AuthorID: b.author, PublishedAt: model.TimeOf(published), LikeCount: b.likes}
			}
			assert.Equal(t, tc.want, rank(blogs, tc.affinity))
		})
	}
}
