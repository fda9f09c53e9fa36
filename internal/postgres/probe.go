package postgres

import (
	"context"

	"github.com/tributary-feed/tributary/internal/batch"
	"github.com/tributary-feed/tributary/internal/model"
)

// Probe asks which of some candidates an owner's rows lead to.
type Probe struct {
	Owner int64
	// Candidates is an Array.
	Candidates string
}

// Probes returns a queue that answers probes of one relation, at one index
// lookup for each candidate however many rows the owner has.
func Probes[ID ~int64](db *DB, r Relation) *batch.Queue[Probe, model.Set[ID]] {
	// Unlike EXISTS or a join, a scalar subquery leaves the planner no other way.
	query := r.SQL(`
		SELECT ARRAY(
			SELECT c FROM unnest(p.candidates::bigint[]) c WHERE (SELECT true FROM {table} WHERE {from} = p.owner AND {to} = c))
		FROM unnest($1::bigint[], $2::text[]) WITH ORDINALITY p(owner, candidates, n) ORDER BY p.n`)
	return batch.New(2, func(ctx context.Context, probes []Probe) ([]model.Set[ID], error) {
		owners, candidates := make([]int64, len(probes)), make([]string, len(probes))
		for i, p := range probes {
			owners[i], candidates[i] = p.Owner, p.Candidates
		}
		var (
			answers []model.Set[ID]
			found   []ID
		)
		err := Each(ctx, db, query, []any{Array(owners), candidates}, []any{IntoArray(&found)}, func() {
			answers = append(answers, model.SetOf(found))
		})
		return answers, err
	})
}
