// Package chores finishes work that is too large for one transaction.
//
// The write that asks for a chore has already changed who may see what, by a
// flag or a deleted row. The chore then catches up in small transactions,
// each of which finds its own work, so any node can carry on after a crash.
package chores

import (
	"context"
	"fmt"
	"time"

	"entgo.io/ent/dialect/sql"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/ent/chore"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// batchSize bounds the rows, and so the locks and the memory, of one step.
const batchSize = 1_000

// Runner does chores.
type Runner struct {
	// Patience is how long a request works on its own chore before leaving it to Pass.
	Patience time.Duration

	db  *postgres.DB
	log *changes.Log
}

// NewRunner returns a runner.
func NewRunner(db *postgres.DB, log *changes.Log) *Runner {
	return &Runner{Patience: 3 * time.Second, db: db, log: log}
}

// Pass takes one step of a chore that nobody else is working on, and reports
// whether there was one.
func (r *Runner) Pass(ctx context.Context) (more bool, err error) {
	// An idle node should not queue up behind an import for nothing.
	if waiting, err := r.db.Ent.Chore.Query().Exist(ctx); !waiting {
		return false, err
	}
	return r.step(ctx, func(chores *ent.ChoreQuery) *ent.ChoreQuery {
		return chores.Order(chore.ByID()).ForUpdate(sql.WithLockAction(sql.SkipLocked))
	})
}

// Finish works on one chore until it is done, which for all but the largest is
// at once. Failing is harmless, since Pass will get to it.
func (r *Runner) Finish(ctx context.Context, id int) {
	deadline := time.Now().Add(r.Patience)
	for more := true; more && time.Now().Before(deadline); {
		more, _ = r.step(ctx, func(chores *ent.ChoreQuery) *ent.ChoreQuery { return chores.Where(chore.ID(id)).ForUpdate() })
	}
}

func (r *Runner) step(ctx context.Context, choose func(*ent.ChoreQuery) *ent.ChoreQuery) (found bool, err error) {
	err = r.log.Write(ctx, func(tx *changes.Tx) error {
		chosen, err := choose(tx.Ent().Chore.Query()).First(ctx)
		if found = err == nil; !found {
			return ent.MaskNotFound(err)
		}
		if worked, err := work(ctx, tx, chosen); worked || err != nil {
			return err
		}
		return tx.Ent().Chore.DeleteOne(chosen).Exec(ctx)
	})
	return found && err == nil, err
}

// work does one batch of a chore, or returns false if none is left.
func work(ctx context.Context, tx *changes.Tx, c *ent.Chore) (bool, error) {
	switch c.Kind {
	case chore.KindEraseUser:
		return erase(ctx, tx, model.UserID(c.SubjectID))
	case chore.KindAcceptRequests:
		return acceptRequests(ctx, tx, model.UserID(c.SubjectID), c.CreatedAt)
	case chore.KindDropLikes:
		const query = `
			DELETE FROM likes WHERE ctid = ANY(ARRAY(SELECT ctid FROM likes WHERE blog_id = $1 LIMIT $2))`
		return deleteSome(ctx, tx, query, c.SubjectID)
	}
	return false, fmt.Errorf("chore %d is of the unknown kind %q", c.ID, c.Kind)
}

func deleteSome(ctx context.Context, tx *changes.Tx, query string, owner int64) (bool, error) {
	result, err := tx.ExecContext(ctx, query, owner, batchSize)
	if err != nil {
		return false, err
	}
	deleted, err := result.RowsAffected()
	return deleted > 0, err
}
