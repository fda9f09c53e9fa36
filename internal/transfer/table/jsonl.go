package table

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func readJSONLines(text io.Reader, columns *Columns, visit func(Row) error) error {
	objects := objectReader{columns: columns, cells: make([]Cell, len(columns.Wanted))}
	lines, number := newLineScanner(text), 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		row := Row{Line: number}
		row.Cells, row.Problem = objects.read(line)
		if err := visit(row); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("line %d: %w", number, err)
	}
	return nil
}

// objectReader remembers the keys of the last line, as the next usually has the same.
type objectReader struct {
	columns   *Columns
	keys      []string
	positions []int
	cells     []Cell
}

func (r *objectReader) read(line []byte) (cells []Cell, problem string) {
	if !utf8.Valid(line) {
		return nil, "the line " + NotUTF8
	}
	const remedy = "JSON Lines has one whole object on each line"
	if line[0] != '{' {
		return nil, "the line is not a JSON object; " + remedy
	}
	var object map[string]jsontext.Value
	if err := json.Unmarshal(line, &object); err != nil {
		return nil, fmt.Sprintf("the line is not valid JSON (%v); %s", err, remedy)
	}
	if keys := slices.Sorted(maps.Keys(object)); !slices.Equal(keys, r.keys) {
		positions, err := r.columns.adopt(keys)
		if err != nil {
			return nil, err.Error()
		}
		r.keys, r.positions = keys, positions
	}
	clear(r.cells)
	for i, at := range r.positions {
		if at >= 0 {
			r.cells[i] = cellOf(object[r.keys[at]])
		}
	}
	return r.cells, ""
}

// cellOf keeps a number's own digits, since an id may not fit a float.
func cellOf(value jsontext.Value) Cell {
	switch value[0] {
	case 'n':
		return Cell{}
	case '{', '[':
		return Cell{string(value), Nested}
	case '"':
		cell := Cell{Form: Exact}
		_ = json.Unmarshal(value, &cell.Text) // It was parsed with its line.
		return cell
	}
	return Cell{string(value), Bare}
}
