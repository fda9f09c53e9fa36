package postgres

import (
	"context"
	"database/sql"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/internal/fault"
)

// importLock is the advisory lock that writers share and an import takes alone.
const importLock = 0x7472_6962_7574 // "tribut"

const maxAttempts = 5

var errTooManyWrites = fault.New(fault.Unavailable, "too many changes are waiting; try again shortly")

// Tx is a transaction at READ COMMITTED: each statement sees what was committed
// before it began, so check a rule in a statement after the one that locks.
type Tx struct{ *sql.Tx }

// Ent returns an ent client whose statements run in the transaction.
func (tx Tx) Ent() *ent.Client {
	driver := entsql.NewDriver(dialect.Postgres, entsql.Conn{ExecQuerier: tx.Tx})
	return ent.NewClient(ent.Driver(joinedDriver{driver}))
}

// ExcludeWriters waits for running writes, and holds off new ones until the
// transaction ends. Reads go on.
func (tx Tx) ExcludeWriters(ctx context.Context) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, importLock)
	return err
}

// RaiseGeneration makes every node drop its caches and rebuild its inboxes. It
// is how a bulk change announces itself, and follows ExcludeWriters.
func (tx Tx) RaiseGeneration(ctx context.Context) error {
	return tx.Ent().Clock.Update().AddGeneration(1).Exec(ctx)
}

// Transact commits what work does, or nothing if it fails.
func (db *DB) Transact(ctx context.Context, work func(Tx) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // Does nothing after a commit.
	if err := work(Tx{tx}); err != nil {
		return err
	}
	return tx.Commit()
}

// CountWrite runs a caller's write, unless too many are running or waiting.
func (db *DB) CountWrite(write func() error) error {
	defer db.writes.Add(-1)
	if db.writes.Add(1) > db.maxWrites && db.maxWrites > 0 {
		return errTooManyWrites
	}
	return write()
}

// Write is Transact for an ordinary write: it waits out an import, and runs
// work again after a deadlock.
func (db *DB) Write(ctx context.Context, work func(Tx) error) error {
	if err := db.writers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer db.writers.Release(1)
	for attempt := 1; ; attempt++ {
		err := db.Transact(ctx, func(tx Tx) error {
			if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock_shared($1)`, importLock); err != nil {
				return err
			}
			return work(tx)
		})
		if attempt == maxAttempts || pq.As(err, pqerror.TRDeadlockDetected) == nil {
			return err
		}
	}
}

// joinedDriver stops ent from beginning a transaction inside ours.
type joinedDriver struct{ dialect.Driver }

func (d joinedDriver) Tx(context.Context) (dialect.Tx, error) { return dialect.NopTx(d), nil }
