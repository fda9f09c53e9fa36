package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// splitter yields every cell of each record, with lines counted from below the
// header. It ends with io.EOF.
type splitter interface{ next() (Row, error) }

func readDelimited(text *bufio.Reader, format Format, dialect Dialect, columns *Columns, visit func(Row) error) error {
	head, err := readHeader(text, format, dialect.Header, columns)
	if errors.Is(err, io.EOF) {
		return nil // The mysql client writes no header for an empty table.
	} else if err != nil {
		return err
	}
	columns.HeaderLine = head.line
	positions, err := columns.adopt(head.names)
	if err != nil {
		return err
	}
	var records splitter = newQuotedSplitter(text, head)
	if dialect.Backslash == BackslashEscapes {
		records = newEscapedSplitter(text, head.separator)
	}
	doubtBackslashes := dialect.Backslash == "" && head.separator == '\t'

	wanted := make([]Cell, len(positions))
	for {
		record, err := records.next()
		row := Row{Line: head.line + record.Line, Problem: record.Problem}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("line %d: %w", row.Line, err)
		case row.Problem != "":
		case isBlank(record.Cells) || head.isRepeatedBy(record.Cells):
			continue
		case !head.fits(record.Cells):
			row.Problem = fmt.Sprintf("the row has %d cells and the header %d; text that holds %q or a line break needs quotes around it",
				len(record.Cells), len(head.names), head.separator)
		default:
			row.Cells = pick(wanted, record.Cells, positions)
			if doubtBackslashes && slices.ContainsFunc(row.Cells, mayBeEscaped) {
				row.Cells, row.Problem = nil, "a backslash could be text or an escape; "+
					"pass --backslash=escape if PostgreSQL or MySQL wrote the file, and otherwise --backslash=text"
			}
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

func pick(wanted, cells []Cell, positions []int) []Cell {
	for i, at := range positions {
		if at >= 0 {
			wanted[i] = cells[at]
		}
	}
	return wanted
}

func isBlank(cells []Cell) bool {
	return !slices.ContainsFunc(cells, func(c Cell) bool { return strings.TrimSpace(c.Text) != "" })
}

// isRepeatedBy spots the seam between two files that were joined.
func (h header) isRepeatedBy(cells []Cell) bool {
	return slices.EqualFunc(h.names, cells, func(name string, c Cell) bool {
		return strings.EqualFold(strings.TrimSpace(name), strings.Trim(c.Text, "\ufeff "))
	})
}

// fits allows only blanks to be missing or left over: otherwise values may have slid into other columns.
func (h header) fits(cells []Cell) bool {
	if len(cells) < len(h.names) {
		return strings.TrimSpace(strings.Join(h.names[len(cells):], "")) == ""
	}
	return isBlank(cells[len(h.names):])
}

var commonEscape = regexp.MustCompile(`\\([\\nrt]|$)`)

func mayBeEscaped(c Cell) bool {
	return c.Form == Bare && strings.Contains(c.Text, `\`) && commonEscape.MatchString(c.Text)
}
