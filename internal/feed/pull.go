package feed

import (
	"context"
	"strings"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// The most authors whose timelines are worth loading for one reader.
const (
	// maxTimelines keeps one reader from pushing the others' out of the cache.
	maxTimelines = 1_000
	// maxBuildTimelines is lower, as a rebuild uses them only once. Loading so
	// many costs about twice as much as the query that they replace.
	maxBuildTimelines = 250
)

// pullEveryone is pull for all of a reader's authors, unless there are too many for timelines.
func (r *Reader) pullEveryone(ctx context.Context, merge *page.Merge, authors model.Users, mostTimelines int) error {
	if len(authors) > mostTimelines {
		return r.pullRows(ctx, merge, authors)
	}
	return r.pull(ctx, merge, authors)
}

// pull offers the blogs of some authors: from their timelines, and from
// PostgreSQL for those whose timelines do not reach far enough back.
func (r *Reader) pull(ctx context.Context, merge *page.Merge, authors model.Users) error {
	if len(authors) == 0 {
		return nil
	}
	timelines, err := r.views.Timelines(ctx, authors)
	if err != nil {
		return err
	}
	var unsettled model.Users
	for i, timeline := range timelines {
		if !merge.AddWindow(timeline) {
			unsettled = append(unsettled, authors[i])
		}
	}
	if len(unsettled) != 1 {
		return r.pullRows(ctx, merge, unsettled)
	}
	positions, err := r.readStretch(ctx, stretch{author: unsettled[0], span: merge.Span, through: merge.Through, limit: merge.Limit})
	for _, p := range positions {
		merge.Add(p)
	}
	return err
}

// The first N blogs of a feed are by the N authors whose own first blogs come
// first. Finding those costs one index probe for each author, however often or
// seldom they publish, and only they are read further.
const (
	firstOfAuthor = `
		SELECT published_at, id FROM blogs
		WHERE author_id = a.id AND (published_at, id) > ($2, $3) AND (published_at, id) < ($4, $5) AND id <= $6
		ORDER BY published_at DESC, id DESC`
	pullNewest = `
		SELECT b.published_at, b.id
		FROM (
			SELECT a.id FROM unnest($1::bigint[]) a(id), LATERAL (` + firstOfAuthor + ` LIMIT 1) b
			ORDER BY b.published_at DESC, b.id DESC LIMIT $7
		) a, LATERAL (` + firstOfAuthor + ` LIMIT $7) b
		ORDER BY b.published_at DESC, b.id DESC LIMIT $7`
)

var pullOldest = strings.ReplaceAll(pullNewest, " DESC", "")

// pullRows offers the blogs of some authors from PostgreSQL.
func (r *Reader) pullRows(ctx context.Context, merge *page.Merge, authors model.Users) error {
	if len(authors) == 0 {
		return nil
	}
	if len(authors) > maxTimelines {
		if settled, err := r.sift(ctx, merge, authors); settled || err != nil {
			return err
		}
	}
	query, span := pullNewest, merge.Span
	if span.OldestFirst {
		query = pullOldest
	}
	args := []any{postgres.Array(authors), span.Above.Time, span.Above.ID, span.Below.Time, span.Below.ID, merge.Through, merge.Limit}
	var p page.Position
	return postgres.Each(ctx, r.db, query, args, []any{postgres.Into(&p.Time), postgres.Into(&p.ID)}, func() { merge.Add(p) })
}
