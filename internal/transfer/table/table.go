// Package table reads the rows of a CSV, TSV or JSON Lines file.
//
// It finds the columns that the caller wants and leaves their meaning to the
// caller. It holds one row at a time, and passes over nothing that could be
// data: a row that it cannot split comes back with its Problem.
package table

import (
	"bufio"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRowBytes keeps a file without line ends, or a quote that is never closed,
// from filling memory.
const maxRowBytes = 16 << 20

var errRowTooLong = errors.New("the row is over 16 MiB; look for a quote that is never closed")

// NotUTF8 continues a sentence about text in another encoding.
const NotUTF8 = "is not UTF-8; save the file as UTF-8, or convert it with iconv -f ITS_ENCODING -t UTF-8"

// Format is the syntax of a file.
type Format int

// The formats. The separator of CSV or TSV is whichever one its header uses.
const (
	CSV Format = iota + 1
	TSV
	JSONLines
)

// Backslash says what a backslash means in CSV and TSV.
type Backslash string

// By default it is text, except that a row of TSV which depends on the choice
// has a Problem.
const (
	// BackslashEscapes is how MySQL, and PostgreSQL outside CSV, write files.
	BackslashEscapes Backslash = "escape"
	// BackslashIsText is how spreadsheets do.
	BackslashIsText Backslash = "text"
)

// Dialect is what cannot be told from a CSV or TSV file itself.
type Dialect struct {
	Backslash Backslash
	// Header names the columns of a file that does not.
	Header []string
}

// Form is how a cell was written, which decides whether NULL is a word or the lack of one.
type Form uint8

// The forms of a cell.
const (
	Absent Form = iota
	// Bare is text without quotes, or a JSON number or boolean.
	Bare
	// Quoted is text that CSV or TSV protected with quotes or escapes.
	Quoted
	// Exact is a JSON string, in which even spaces and emptiness are meant.
	Exact
	// Nested is the text of a JSON object or array.
	Nested
)

// Cell is one value.
type Cell struct {
	Text string
	Form Form
}

// Row is valid until the next one is read.
type Row struct {
	// Line is where the row starts, counting from 1.
	Line int
	// Cells are in the order of the wanted columns.
	Cells []Cell
	// Problem, if set, says why there are no cells.
	Problem string
}

// Read calls visit for each row that is not blank. The text is UTF-8, unless a
// byte order mark says otherwise.
func Read(file io.Reader, format Format, dialect Dialect, columns *Columns, visit func(Row) error) error {
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), headerWindow)
	if format == JSONLines {
		return readJSONLines(text, columns, visit)
	}
	return readDelimited(text, format, dialect, columns, visit)
}

func newLineScanner(text io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxRowBytes)
	return lines
}
