package postgres

import (
	"context"
	"time"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
)

// Listing reads lists of users in order of time, many lists in one statement.
type Listing struct {
	query string
	start Entry
}

// Entry is a user's place in a list.
type Entry struct {
	Micros int64
	UserID model.UserID
}

// Excerpt asks for the entries of one list that come after a place.
type Excerpt struct {
	Owner int64
	// After is nil for the start of the list.
	After *Entry
	Limit int
}

// NewestFirst lists, for a row at the relation's From end, the users at its To end.
func NewestFirst(r Relation) Listing { return newListing(r, "<", "DESC", page.MaxTime) }

// OldestFirst is NewestFirst in the other order.
func OldestFirst(r Relation) Listing { return newListing(r, ">", "ASC", -page.MaxTime) }

func newListing(r Relation, beyond, order string, start int64) Listing {
	return Listing{start: Entry{Micros: start}, query: r.SQL(`
		SELECT e.n, r.created_at, r.{to}
		FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[]) WITH ORDINALITY e(owner, micros, id, size, n),
		LATERAL (
			SELECT created_at, {to} FROM {table}
			WHERE {from} = e.owner
			  AND (created_at, {to}) ` + beyond + ` (timestamptz 'epoch' + e.micros * interval '1 microsecond', e.id)
			ORDER BY created_at ` + order + `, {to} ` + order + ` LIMIT e.size
		) r
		ORDER BY r.created_at ` + order + `, r.{to} ` + order)}
}

// Read returns the entries of each excerpt.
func (l Listing) Read(ctx context.Context, q Querier, excerpts []Excerpt) ([][]Entry, error) {
	var owners, micros, ids, limits []int64
	for _, e := range excerpts {
		after := l.start
		if e.After != nil {
			after = *e.After
		}
		owners, limits = append(owners, e.Owner), append(limits, int64(e.Limit))
		micros, ids = append(micros, after.Micros), append(ids, int64(after.UserID))
	}
	var (
		lists = make([][]Entry, len(excerpts))
		n     int64
		at    time.Time
		id    model.UserID
	)
	args := []any{Array(owners), Array(micros), Array(ids), Array(limits)}
	err := Each(ctx, q, l.query, args, []any{&n, &at, Into(&id)}, func() {
		lists[n-1] = append(lists[n-1], Entry{at.UnixMicro(), id})
	})
	return lists, err
}
