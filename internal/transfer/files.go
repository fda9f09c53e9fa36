package transfer

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tributary-feed/tributary/internal/transfer/merge"
	"github.com/tributary-feed/tributary/internal/transfer/table"
)

const kindNames = "users, follows, blogs, likes, mutes or blocks"

var formats = map[string]table.Format{".csv": table.CSV, ".tsv": table.TSV, ".jsonl": table.JSONLines, ".ndjson": table.JSONLines}

// file is one file to import.
type file struct {
	path    string
	size    int64
	kind    merge.Kind
	format  table.Format
	gzipped bool

	columns table.Columns
	rows    int
}

// fileAt reads what it can from a name such as Users-2.csv.gz.
func fileAt(path string) *file {
	f := &file{path: path}
	name := strings.ToLower(filepath.Base(path))
	name, f.gzipped = strings.CutSuffix(name, ".gz")
	extension := filepath.Ext(name)
	f.format = formats[extension]
	if kind := merge.Kind(strings.TrimRight(strings.TrimSuffix(name, extension), "0123456789-_. ()")); slices.Contains(merge.Kinds, kind) {
		f.kind = kind
	}
	return f
}

// index returns the position of one of our columns among a row's cells, or -1.
func (f *file) index(column string) int {
	return slices.IndexFunc(f.columns.Wanted, func(c table.Column) bool { return c.Name == column })
}

func (job *importer) findFiles(paths []string) error {
	if job.Kind != "" && !slices.Contains(merge.Kinds, merge.Kind(job.Kind)) {
		return fmt.Errorf("--kind must be %s", kindNames)
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if info.IsDir() {
			err = job.addFolder(path)
		} else {
			f := fileAt(path)
			f.kind = cmp.Or(merge.Kind(job.Kind), f.kind)
			err = job.addFile(f)
		}
		if err != nil {
			return err
		}
	}
	return job.checkMap("no kind of file given has our column %[1]s", func(table.Column) bool { return true })
}

func (job *importer) addFolder(path string) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	before := len(job.files)
	for _, entry := range entries {
		f := fileAt(filepath.Join(path, entry.Name()))
		f.kind = cmp.Or(f.kind, merge.Kind(job.Kind))
		switch {
		case entry.IsDir() || strings.HasPrefix(entry.Name(), "."):
		case f.kind == "" || f.format == 0:
			job.note("%s was left out, as it is not named like users.csv", f.path)
		default:
			if err := job.addFile(f); err != nil {
				return err
			}
		}
	}
	if len(job.files) == before {
		return fmt.Errorf("%s has no .csv, .tsv or .jsonl file named %s; rename the files, or give one with --kind", path, kindNames)
	}
	return nil
}

func (job *importer) addFile(f *file) error {
	info, err := os.Stat(f.path)
	switch {
	case err != nil:
		return err
	case f.format == 0:
		return fmt.Errorf("%s must end in .csv, .tsv or .jsonl, with .gz if it is gzipped", f.path)
	case f.kind == "":
		return fmt.Errorf("%s is not named %s; say which it holds with --kind", f.path, kindNames)
	}
	f.size, f.columns.Wanted = info.Size(), layouts[f.kind].columns()
	for i, column := range f.columns.Wanted {
		f.columns.Wanted[i].Alias = cmp.Or(job.Map[string(f.kind)+"."+column.Name], job.Map[column.Name])
	}
	job.files = append(job.files, f)
	return nil
}

// checkMap fails unless each entry of Map applies to some column that passes a
// test. A misspelt entry would otherwise drop an optional column silently.
func (job *importer) checkMap(complaint string, passes func(table.Column) bool) error {
	unused := maps.Clone(job.Map)
	for _, f := range job.files {
		for _, column := range f.columns.Wanted {
			if passes(column) {
				delete(unused, column.Name)
				delete(unused, string(f.kind)+"."+column.Name)
			}
		}
	}
	if len(unused) == 0 {
		return nil
	}
	ours := slices.Min(slices.Collect(maps.Keys(unused)))
	return fmt.Errorf("--map %[1]s=%[2]s: "+complaint+"; the form is --map OUR_COLUMN=FILES_COLUMN", ours, unused[ours])
}
