package feed

import (
	"context"
	"slices"
	"strings"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// rowsPerProbe is about how many index entries can be read in order for the cost of one lookup.
const rowsPerProbe = 2

const siftNewest = `
	SELECT ARRAY(
		SELECT ARRAY[published_at, id, author_id] FROM blogs
		WHERE id > 0 AND (published_at, id) > ($1, $2) AND (published_at, id) < ($3, $4)
		ORDER BY published_at DESC, id DESC LIMIT $5)`

var siftOldest = strings.ReplaceAll(siftNewest, " DESC", "")

// sift goes through everyone's blogs in order and offers those by some authors,
// which beats looking up each of thousands if they write a fair share. It gives
// up when it has spent what the lookups would.
func (r *Reader) sift(ctx context.Context, merge *page.Merge, authors model.Users) (settled bool, err error) {
	query, span := siftNewest, merge.Span
	if span.OldestFirst {
		query = siftOldest
	}
	for rows, left := 4*merge.Limit, rowsPerProbe*len(authors); left > 0; rows, left = 2*rows, left-rows {
		var numbers []int64
		row := r.db.QueryRowContext(ctx, query, span.Above.Time, span.Above.ID, span.Below.Time, span.Below.ID, rows)
		if err := row.Scan(postgres.IntoArray(&numbers)); err != nil {
			return false, err
		}
		for blog := range slices.Chunk(numbers, 3) {
			p := page.Position{Time: model.Time(blog[0]), ID: model.BlogID(blog[1])}
			if !merge.Span.Contains(p) {
				return true, nil
			}
			if span = span.Past(p); authors.Has(model.UserID(blog[2])) {
				merge.Add(p)
			}
		}
		if len(numbers) < 3*rows {
			return true, nil
		}
	}
	return false, nil
}
