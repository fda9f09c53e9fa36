// Package transfer moves users, blogs and their relations between files and the database.
//
// An import is one transaction, which only adds: stored rows stay as they are,
// so running it again changes nothing. Each row of the files ends up added,
// unchanged or refused by name. No rows are gathered in memory, in either direction.
//
// Package table splits files into cells, this package makes valid rows of them
// by model's rules, and package merge does the rest in SQL.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/transfer/instant"
	"github.com/tributary-feed/tributary/internal/transfer/merge"
	"github.com/tributary-feed/tributary/internal/transfer/table"
)

// ErrBadRows is why an import without SkipInvalid adds nothing.
var ErrBadRows = errors.New("nothing was imported; mend the bad rows, or pass --skip-invalid to take the rest")

// Options shape an import. The zero value suits clean files.
type Options struct {
	// Kind is what the files hold, if their names do not say.
	Kind string
	// Map gives the files' name for one of our columns, which may be narrowed to a kind, as in blogs.id.
	Map     map[string]string
	Dialect table.Dialect
	Times   instant.Parser
	// NullIsText keeps a bare NULL in an id or a text as that word.
	NullIsText bool
	// SkipInvalid adds the good rows even if some are bad.
	SkipInvalid bool
	// DryRun checks and counts, but changes nothing and makes no writer wait.
	DryRun bool

	// OnBadRow is called for each bad row, once the transaction has ended.
	OnBadRow func(BadRow)
	// OnProgress is called often, and must be quick.
	OnProgress func(Progress)
}

// Progress is how far an import has come. Only reading has a Total, in bytes.
type Progress struct {
	Step        string
	Done, Total int64
}

// Import adds the rows of files, or folders of files, to a bulk pool's
// database. With ErrBadRows, the summary says what SkipInvalid would do.
func Import(ctx context.Context, db *postgres.DB, paths []string, options Options) (Summary, error) {
	job := importer{Options: options}
	if job.OnProgress == nil {
		job.OnProgress = func(Progress) {}
	}
	if err := job.findFiles(paths); err != nil {
		return Summary{}, err
	}
	defer job.badRows.discard()

	// Cancelling stops a statement, and the rollback follows. Package sql would
	// otherwise roll back in the middle of a COPY, which lib/pq cannot survive.
	err := db.Transact(context.WithoutCancel(ctx), func(tx postgres.Tx) error { return job.run(ctx, tx) })
	if err != nil && !errors.Is(err, ErrBadRows) {
		if ctx.Err() != nil { // The driver has several words for a cancelled statement.
			err = fmt.Errorf("stopped, and nothing was imported: %w", ctx.Err())
		}
		return Summary{}, err
	}
	if err == nil && job.applied {
		if err := merge.Analyze(ctx, db); err != nil {
			job.note("the rows are in, but run ANALYZE yourself, as it failed: %v", err)
		}
	}
	return job.summary, errors.Join(err, job.badRows.replay(job.OnBadRow))
}

type importer struct {
	Options
	files   []*file
	summary Summary
	badRows spool
	applied bool
}

func (job *importer) run(ctx context.Context, tx postgres.Tx) error {
	now, err := present(ctx, tx)
	if err != nil {
		return err
	}
	m, err := merge.Begin(ctx, tx)
	if err != nil {
		return err
	}
	allValid, err := job.stage(ctx, m, now)
	if err != nil {
		return err
	}

	// An import that is bound to fail still plans, to name every bad row at once, but holds up nobody.
	job.OnProgress(Progress{Step: "checking"})
	if !job.DryRun && (allValid || job.SkipInvalid) {
		if err := tx.ExcludeWriters(ctx); err != nil {
			return err
		}
	}
	if err := m.Plan(ctx); err != nil {
		return err
	}
	if err := job.summarize(ctx, m); err != nil {
		return err
	}

	switch total := job.summary.Total(); {
	case total.Refused > 0 && !job.SkipInvalid:
		return ErrBadRows
	case total.Added == 0 || job.DryRun:
		return nil
	}
	job.OnProgress(Progress{Step: "adding"})
	job.applied = true
	return m.Apply(ctx)
}

// present is the time after which rows are in the future. It is the database's,
// because a later blog would drag forward the clock that every publish takes.
func present(ctx context.Context, tx postgres.Tx) (time.Time, error) {
	var (
		now    time.Time
		newest model.Time
	)
	if err := tx.QueryRowContext(ctx, `SELECT now(), published_at FROM clock`).Scan(&now, postgres.Into(&newest)); err != nil {
		return now, fmt.Errorf("read the clock: %w", err)
	}
	if newest.Std().After(now) {
		return newest.Std(), nil
	}
	return now, nil
}
