package merge

import (
	"context"
	"database/sql"
	"slices"

	"golang.org/x/sync/errgroup"
)

// batchRows makes the hand-over between goroutines cheap, and bounds the rows in memory.
const batchRows = 256

// Stager takes one file's rows. Sending a row costs as much as parsing it, so
// another goroutine sends them, while PostgreSQL stores those before.
type Stager struct {
	width int
	// batch holds the values of the rows not yet handed over, end to end.
	batch []any
	flush func() error
}

// Stage copies the rows that fill adds into a kind's staging table.
func (m Merge) Stage(ctx context.Context, kind Kind, fill func(*Stager) error) error {
	stream, err := m.tx.PrepareContext(context.WithoutCancel(ctx), kind.sql(`COPY staged_{kind} FROM STDIN`))
	if err != nil {
		return err
	}
	defer stream.Close() // Ends the COPY even after a cancellation, so that a rollback can follow.

	group, groupCtx := errgroup.WithContext(ctx)
	batches := make(chan []any, 2)
	s := &Stager{width: len(stagedColumns(kind))}
	s.flush = func() error {
		select {
		case batches <- s.batch:
			s.batch = make([]any, 0, batchRows*s.width)
			return nil
		case <-groupCtx.Done():
			return groupCtx.Err()
		}
	}
	group.Go(func() error { return send(ctx, stream, batches, s.width) })
	group.Go(func() error {
		defer close(batches)
		if err := fill(s); err != nil {
			return err
		}
		return s.flush()
	})
	if err := group.Wait(); err != nil {
		return err
	}
	_, err = stream.ExecContext(ctx) // No values end the stream.
	return err
}

func send(ctx context.Context, stream *sql.Stmt, batches <-chan []any, width int) error {
	for batch := range batches {
		for row := range slices.Chunk(batch, width) {
			if _, err := stream.ExecContext(ctx, row...); err != nil {
				return err
			}
		}
	}
	return nil
}

// Add stages a row.
func (s *Stager) Add(place Place, row Row) error {
	s.batch = row.appendTo(append(s.batch, int64(place), nil, nil, nil))
	return s.flushIfFull()
}

// Refuse stages a bad row, so that it is reported in its turn among those that
// Plan refuses. Key is a user's or a blog's own, if it has a valid one.
func (s *Stager) Refuse(place Place, key string, refusal Refusal) error {
	values := make([]any, s.width)
	copy(values, []any{int64(place), nil, refusal.Column, refusal.Cause, key})
	s.batch = append(s.batch, values...)
	return s.flushIfFull()
}

func (s *Stager) flushIfFull() error {
	if len(s.batch) < batchRows*s.width {
		return nil
	}
	return s.flush()
}
