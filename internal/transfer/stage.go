package transfer

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/tributary-feed/tributary/internal/transfer/merge"
	"github.com/tributary-feed/tributary/internal/transfer/table"
)

// stage sends every file's rows to PostgreSQL, and reports whether each was valid in itself.
func (job *importer) stage(ctx context.Context, m merge.Merge, now time.Time) (allValid bool, err error) {
	meter := &meter{progress: Progress{Step: "reading"}, report: job.OnProgress}
	for _, f := range job.files {
		meter.progress.Total += f.size
	}
	allValid = true
	for index, f := range job.files {
		fields := &fields{file: f, times: job.Times, now: now, nullIsText: job.NullIsText}
		err := m.Stage(ctx, f.kind, func(stager *merge.Stager) error {
			return f.read(job.Dialect, meter, func(row table.Row) error {
				f.rows++
				place := merge.PlaceOf(index, row.Line)
				decoded, refusal := fields.decode(row)
				if refusal != nil {
					allValid = false
					return stager.Refuse(place, fields.ownKey, *refusal)
				}
				return stager.Add(place, decoded)
			})
		})
		if err != nil {
			return false, fmt.Errorf("%s: %w", f.path, err)
		}
		job.noteOmissions(f, fields.nullWords)
	}
	if !slices.ContainsFunc(job.files, func(f *file) bool { return f.rows > 0 }) {
		return true, nil // An empty file need not show its columns.
	}
	return allValid, job.checkMap("no file has a column named %[2]s", table.Column.FoundByAlias)
}

// noteOmissions tells of what a file had, or lacked, that is not wrong but may not be meant.
func (job *importer) noteOmissions(f *file, nullWords int) {
	if ignored := f.columns.Ignored; len(ignored) > 0 {
		job.note("%s: ignored the columns %q; --map can name one as ours", f.path, ignored)
	}
	if above := f.columns.HeaderLine - 1; above > 0 {
		job.note("%s: passed over %d line(s) above the header", f.path, above)
	}
	if nullWords > 0 {
		job.note("%s: read NULL as no text in %d cell(s); if it is the word, put it in quotes or pass --null-is-text", f.path, nullWords)
	}
	if f.rows == 0 {
		job.note("%s has no rows", f.path)
	}
}

func (f *file) read(dialect table.Dialect, meter io.Writer, visit func(table.Row) error) error {
	opened, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer opened.Close()
	content := io.TeeReader(opened, meter)
	if f.gzipped {
		if content, err = gzip.NewReader(content); err != nil {
			return err
		}
	}
	return table.Read(content, f.format, dialect, &f.columns, visit)
}

// meter reports the bytes written to it as progress.
type meter struct {
	progress Progress
	report   func(Progress)
}

func (m *meter) Write(p []byte) (int, error) {
	m.progress.Done += int64(len(p))
	m.report(m.progress)
	return len(p), nil
}
