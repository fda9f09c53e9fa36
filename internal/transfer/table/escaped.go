package table

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strings"
)

// escapedSplitter reads what PostgreSQL's COPY and MySQL's INTO OUTFILE write
// by default: a backslash protects the next character, and \N is no value.
type escapedSplitter struct {
	records   *bufio.Scanner
	separator byte
	lines     int
}

func newEscapedSplitter(text io.Reader, separator byte) *escapedSplitter {
	records := newLineScanner(text)
	records.Split(scanEscapedLine)
	return &escapedSplitter{records: records, separator: separator}
}

func (s *escapedSplitter) next() (Row, error) {
	row := Row{Line: s.lines + 1}
	if !s.records.Scan() {
		return row, cmp.Or(s.records.Err(), io.EOF)
	}
	rest := s.records.Bytes()
	s.lines += 1 + bytes.Count(rest, []byte("\n"))
	for {
		var raw []byte
		// MySQL's ENCLOSED BY goes with commas. Between tabs, a quote is text.
		if s.separator != '\t' && bytes.HasPrefix(rest, []byte(`"`)) {
			raw, rest = cutUnescaped(rest[1:], '"')
			if len(rest) == 0 || len(rest) > 1 && rest[1] != s.separator {
				return Row{Line: row.Line, Problem: `a quote is out of place; with --backslash=escape, write each quote in a cell as \"`}, nil
			}
			rest = rest[1:]
			row.Cells = append(row.Cells, Cell{unescape(raw), Quoted})
		} else {
			raw, rest = cutUnescaped(rest, s.separator)
			row.Cells = append(row.Cells, unenclosed(raw))
		}
		if len(rest) == 0 {
			return row, nil
		}
		rest = rest[1:]
	}
}

func unenclosed(raw []byte) Cell {
	switch {
	case string(raw) == `\N`:
		return Cell{}
	case bytes.Contains(raw, []byte(`\`)):
		return Cell{unescape(raw), Quoted}
	}
	return Cell{string(raw), Bare}
}

func scanEscapedLine(data []byte, atEOF bool) (advance int, token []byte, err error) {
	line, rest := cutUnescaped(data, '\n')
	if len(rest) == 0 && (!atEOF || len(line) == 0) {
		return 0, nil, nil
	}
	return min(len(line)+1, len(data)), bytes.TrimSuffix(line, []byte("\r")), nil
}

// cutUnescaped cuts before the first stop that no backslash protects.
func cutUnescaped(text []byte, stop byte) (before, rest []byte) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case stop:
			return text[:i], text[i:]
		}
	}
	return text, nil
}

var controls = map[byte]byte{'0': 0, 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v', 'Z': 0x1a}

func unescape(raw []byte) string {
	var text strings.Builder
	for i := 0; i < len(raw); i++ {
		c := raw[i]
		if c == '\\' && i+1 < len(raw) {
			i++
			c = raw[i]
			if control, ok := controls[c]; ok {
				c = control
			}
		}
		text.WriteByte(c)
	}
	return text.String()
}
