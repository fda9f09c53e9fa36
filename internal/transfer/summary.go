package transfer

import (
	"context"
	"fmt"

	"github.com/tributary-feed/tributary/internal/transfer/merge"
)

// Summary is what an import did.
type Summary struct {
	// Tallies has an entry for each kind that had a file.
	Tallies []Tally
	// Notes tell of what was left out or interpreted, without being wrong.
	Notes []string
}

// Tally counts the rows of one kind.
type Tally struct {
	Kind string
	// Unchanged rows were in the database already, or earlier in the files.
	Added, Unchanged, Refused int
}

// Total sums the tallies.
func (s Summary) Total() Tally {
	var total Tally
	for _, t := range s.Tallies {
		total.Added += t.Added
		total.Unchanged += t.Unchanged
		total.Refused += t.Refused
	}
	return total
}

// BadRow is a row that was refused.
type BadRow struct {
	File  string
	Line  int
	Cause string
}

func (b BadRow) String() string { return fmt.Sprintf("%s:%d: %s", b.File, b.Line, b.Cause) }

func (job *importer) note(format string, args ...any) {
	job.summary.Notes = append(job.summary.Notes, fmt.Sprintf(format, args...))
}

// summarize counts the plan and sets its bad rows aside.
func (job *importer) summarize(ctx context.Context, m merge.Merge) error {
	rows := map[merge.Kind]int{}
	for _, f := range job.files {
		rows[f.kind] += f.rows
	}
	for _, kind := range merge.Kinds {
		total, hasFile := rows[kind]
		if !hasFile {
			continue
		}
		added, refused, err := m.Count(ctx, kind)
		if err == nil && refused > 0 && job.OnBadRow != nil {
			err = m.EachRefusal(ctx, kind, func(p merge.Place, r merge.Refusal) { job.badRows.add(job.describe(p, r)) })
		}
		if err != nil {
			return err
		}
		job.summary.Tallies = append(job.summary.Tallies, Tally{string(kind), added, total - added - refused, refused})
	}
	return job.badRows.err
}

func (job *importer) describe(place merge.Place, refusal merge.Refusal) BadRow {
	f := job.files[place.File()]
	bad := BadRow{File: f.path, Line: place.Line(), Cause: refusal.Cause}
	if refusal.Column != "" {
		bad.Cause = f.columns.Wanted[f.index(refusal.Column)].Label() + " " + bad.Cause
	}
	if rival := refusal.Rival; rival != 0 {
		bad.Cause += fmt.Sprintf(" (%s:%d)", job.files[rival.File()].path, rival.Line())
	}
	return bad
}
