package view

import (
	"context"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// Inbound is how another user stands toward the viewer.
type Inbound struct{ Follows, Requested bool }

type pair struct{ from, to model.UserID }

// Inbound looks the user up among the viewer's followers, who are too many to
// cache. The users of one list share a query.
func (u *User) Inbound(ctx context.Context) (Inbound, error) {
	if u.Viewer.ID == 0 {
		return Inbound{}, nil
	}
	return u.Viewer.store.inbound.Do(ctx, pair{u.ID, u.Viewer.ID})
}

func (s *Store) loadInbound(ctx context.Context, pairs []pair) ([]Inbound, error) {
	// EXISTS would let the planner hash a whole table instead.
	const query = `
		SELECT (SELECT true FROM follows WHERE follower_id = p.a AND followee_id = p.b) IS TRUE,
			(SELECT true FROM follow_requests WHERE follower_id = p.a AND followee_id = p.b) IS TRUE
		FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY p(a, b, n) ORDER BY p.n`
	var (
		from, to []model.UserID
		answers  []Inbound
		answer   Inbound
	)
	for _, p := range pairs {
		from, to = append(from, p.from), append(to, p.to)
	}
	err := postgres.Each(ctx, s.db, query, []any{postgres.Array(from), postgres.Array(to)},
		[]any{&answer.Follows, &answer.Requested}, func() { answers = append(answers, answer) })
	return answers, err
}
