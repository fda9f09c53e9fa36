package changes

import (
	"context"

	"github.com/tributary-feed/tributary/internal/postgres"
)

// Pruner deletes changes that every live node has had time to read.
type Pruner struct {
	db   *postgres.DB
	tail *Tail
	// bound is the xmin that the previous pass saw, in the given incarnation.
	bound       int64
	incarnation string
}

// NewPruner returns a pruner whose first pass deletes nothing.
func NewPruner(db *postgres.DB, tail *Tail) *Pruner { return &Pruner{db: db, tail: tail} }

// Pass deletes the changes that were settled at the previous pass. It stores
// the bound first, so that a node which slept through them finds out.
func (p *Pruner) Pass(ctx context.Context) error {
	head, err := p.tail.Sync(ctx)
	if err != nil {
		return err
	}
	bound, sameDatabase := p.bound, p.incarnation == head.Era.Incarnation
	p.bound, p.incarnation = p.tail.settled.Load(), head.Era.Incarnation
	if !sameDatabase {
		return nil
	}
	const raise = `UPDATE clock SET pruned_below = $1 WHERE id = 1 AND pruned_below < $1 AND $1 <= ` + currentXmin
	if _, err := p.db.ExecContext(ctx, raise, bound); err != nil {
		return err
	}
	return p.db.DeleteInBatches(ctx, "changes", "xid < (SELECT pruned_below FROM clock WHERE id = 1)")
}
