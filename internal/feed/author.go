package feed

import (
	"context"
	"strings"

	"github.com/tributary-feed/tributary/internal/batch"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// stretch asks for some of one author's blogs. Stretches share queries, so that
// a list of users with a page of blogs each does not cost a query for each user.
type stretch struct {
	author      model.UserID
	span        page.Span
	through     model.BlogID
	skip, limit int
}

const newestStretches = `
	SELECT s.n, b.published_at, b.id
	FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[], $7::bigint[], $8::bigint[])
		WITH ORDINALITY s(author, above_time, above_id, below_time, below_id, through, skip, size, n),
	LATERAL (
		SELECT published_at, id FROM blogs
		WHERE author_id = s.author AND id <= s.through
		  AND (published_at, id) > (s.above_time, s.above_id) AND (published_at, id) < (s.below_time, s.below_id)
		ORDER BY published_at DESC, id DESC OFFSET s.skip LIMIT s.size
	) b`

// stretchQueue returns a queue for stretches that are read from one end. Its positions are in no order.
func stretchQueue(db *postgres.DB, oldestFirst bool) *batch.Queue[stretch, []page.Position] {
	query := newestStretches
	if oldestFirst {
		query = strings.ReplaceAll(query, " DESC", "")
	}
	return batch.New(2, func(ctx context.Context, stretches []stretch) ([][]page.Position, error) {
		var columns [8][]int64
		for _, s := range stretches {
			above, below := s.span.Above, s.span.Below
			for i, value := range [...]int64{
				int64(s.author), int64(above.Time), int64(above.ID), int64(below.Time), int64(below.ID), int64(s.through), int64(s.skip), int64(s.limit),
			} {
				columns[i] = append(columns[i], value)
			}
		}
		args := make([]any, len(columns))
		for i, column := range columns {
			args[i] = postgres.Array(column)
		}
		var (
			found = make([][]page.Position, len(stretches))
			n     int64
			p     page.Position
		)
		dest := []any{&n, postgres.Into(&p.Time), postgres.Into(&p.ID)}
		return found, postgres.Each(ctx, db, query, args, dest, func() { found[n-1] = append(found[n-1], p) })
	})
}

func (r *Reader) readStretch(ctx context.Context, s stretch) ([]page.Position, error) {
	if s.span.OldestFirst {
		return r.oldestStretches.Do(ctx, s)
	}
	return r.newestStretches.Do(ctx, s)
}
