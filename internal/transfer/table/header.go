package table

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// The header must be within so many bytes and lines of the start.
const (
	headerWindow = 64 << 10
	headerLines  = 30
)

// separators lists each format's usual one first, which wins a tie.
var separators = map[Format]string{CSV: ",;\t|", TSV: "\t,;|"}

type header struct {
	names     []string
	separator byte
	// line is 0 for a header that is not in the file.
	line int
}

// isPadded reports whether the file puts a space after each separator, which is then not part of the text.
func (h header) isPadded() bool {
	unpadded := func(name string) bool { return !strings.HasPrefix(name, " ") }
	return h.separator != '\t' && len(h.names) > 1 && !slices.ContainsFunc(h.names[1:], unpadded)
}

// readHeader consumes the first line that names every required column, and any
// titles above it. It returns io.EOF for a blank file.
func readHeader(text *bufio.Reader, format Format, given []string, columns *Columns) (header, error) {
	if given != nil {
		if _, missing := columns.match(given); missing != nil {
			return header{}, fmt.Errorf("--columns lacks %s", strings.Join(missing, ", "))
		}
		return header{names: given, separator: separators[format][0]}, nil
	}
	window, err := text.Peek(headerWindow)
	if err != nil && !errors.Is(err, io.EOF) {
		return header{}, err
	}
	if strings.TrimSpace(string(window)) == "" && err != nil {
		return header{}, io.EOF
	}

	var closest header
	mostFound, consumed := -1, 0
	lines := slices.Collect(strings.Lines(string(window)))
	for i, line := range lines[:min(len(lines), headerLines)] {
		consumed += len(line)
		candidate := splitHeader(line, format, columns)
		candidate.line = i + 1
		found, missing := columns.match(candidate.names)
		// Below a line that names as many columns, a cell such as "id" is only data.
		if found <= mostFound {
			continue
		}
		closest, mostFound = candidate, found
		if missing == nil {
			if strings.Contains(strings.TrimSpace(line), "\r") {
				return header{}, errBareCR
			}
			_, err := text.Discard(consumed)
			return candidate, err
		}
	}
	return header{}, explainNoHeader(lines[closest.line-1], closest, columns)
}

var errBareCR = errors.New("lines end in a bare carriage return; save the file as CSV UTF-8, not as Macintosh CSV")

// splitHeader splits a line at the separator that reveals the most wanted columns, and then the most of any.
func splitHeader(line string, format Format, columns *Columns) header {
	var best header
	mostFound := -1
	for _, separator := range []byte(separators[format]) {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.LazyQuotes = rune(separator), true
		names, _ := reader.Read() // With lazy quotes only a blank line fails, and it has no names.
		if found, _ := columns.match(names); found > mostFound || found == mostFound && len(names) > len(best.names) {
			best, mostFound = header{names: names, separator: separator}, found
		}
	}
	return best
}

// explainNoHeader does not quote a line that names no column: it may be a row with a password hash.
func explainNoHeader(line string, closest header, columns *Columns) error {
	found, missing := columns.match(closest.names)
	lacks := strings.Join(missing, ", ")
	switch {
	case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
		return errors.New("the file " + NotUTF8)
	case strings.Contains(strings.TrimSpace(line), "\r"):
		return errBareCR
	case found > 0:
		return fmt.Errorf("the header on line %d has %q but not %s; say which is which with --map %s=ITS_NAME",
			closest.line, closest.names, lacks, missing[0])
	}
	return fmt.Errorf("found no header with %s; use --map %s=ITS_NAME for a column with another name, or --columns if the file has no header",
		lacks, missing[0])
}
