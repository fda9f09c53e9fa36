package view

import (
	"context"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// timelineDepth covers the largest page, and the blog that proves there is a next.
const timelineDepth = 128

// Timelines returns the positions of each author's newest blogs.
func (s *Store) Timelines(ctx context.Context, authors []model.UserID) ([]page.Window, error) {
	return s.timelines.GetAll(ctx, authors)
}

func (s *Store) loadTimelines(ctx context.Context, authors []model.UserID) (map[model.UserID]page.Window, error) {
	const query = `
		SELECT a.id, ARRAY(
			SELECT ARRAY[published_at, id] FROM blogs WHERE author_id = a.id ORDER BY published_at DESC, id DESC LIMIT $2)
		FROM unnest($1::bigint[]) a(id)`
	var (
		timelines = make(map[model.UserID]page.Window, len(authors))
		author    model.UserID
		numbers   []int64
	)
	dest := []any{postgres.Into(&author), postgres.IntoArray(&numbers)}
	return timelines, postgres.Each(ctx, s.db, query, []any{postgres.Array(authors), timelineDepth}, dest, func() {
		positions := make([]page.Position, len(numbers)/2)
		for i := range positions {
			positions[i] = page.Position{Time: model.Time(numbers[2*i]), ID: model.BlogID(numbers[2*i+1])}
		}
		timelines[author] = page.Window{Positions: positions, Complete: len(positions) < timelineDepth}
	})
}

func timelineSize(w page.Window) int { return 32 + 16*cap(w.Positions) }
