package transfer

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/transfer/instant"
	"github.com/tributary-feed/tributary/internal/transfer/merge"
	"github.com/tributary-feed/tributary/internal/transfer/table"
)

// fields reads one file's cells as values. It keeps a row's first refusal, so
// that a decoder need not check after every column.
type fields struct {
	file       *file
	times      instant.Parser
	now        time.Time
	nullIsText bool
	// nullWords counts the cells of text in which NULL was taken for no value.
	nullWords int

	cells   []table.Cell
	refusal *merge.Refusal
	// ownKey is the row's valid id, by which other rows may refer to it even if it is refused.
	ownKey string
}

func (f *fields) decode(row table.Row) (merge.Row, *merge.Refusal) {
	f.cells, f.refusal, f.ownKey = row.Cells, nil, ""
	if row.Problem != "" {
		return nil, &merge.Refusal{Cause: row.Problem}
	}
	for i, cell := range row.Cells {
		if !utf8.ValidString(cell.Text) {
			f.refuse(f.file.columns.Wanted[i].Name, table.NotUTF8)
		}
	}
	decoded := layouts[f.file.kind].decode(f)
	return decoded, f.refusal
}

func (f *fields) cell(column string) table.Cell { return f.cells[f.file.index(column)] }

func (f *fields) refuse(column, format string, args ...any) {
	if f.refusal == nil {
		f.refusal = &merge.Refusal{Column: column, Cause: fmt.Sprintf(format, args...)}
	}
}

func (f *fields) missing(column string) {
	if f.file.columns.Wanted[f.file.index(column)].Found == "" {
		f.refuse(column, "is missing; if it has another name, pass --map %s=ITS_NAME", column)
	}
	f.refuse(column, "has no value%s", f.nullAdvice(column))
}

// apiColumns are the columns that the API spells differently.
var apiColumns = map[string]string{"avatarUrl": "avatar_url", "imageUrls": "image_urls"}

// check refuses the row for what one of model's rules found.
func (f *fields) check(err error) {
	if err == nil {
		return
	}
	column, cause := "", err.Error()
	if invalid, ok := errors.AsType[*fault.Error](err); ok && invalid.Field != "" {
		column, cause = invalid.Field, strings.TrimPrefix(cause, invalid.Field+" ")
		if ours, differs := apiColumns[column]; differs {
			column = ours
		}
		cause += f.nullAdvice(column)
	}
	f.refuse(column, "%s", cause)
}

// isNull reports whether a cell is how a database tool writes no value. Quotes
// and JSON can tell that from the word, so there it is the word.
func (f *fields) isNull(cell table.Cell) bool {
	return cell.Form == table.Bare && !f.nullIsText && (cell.Text == "NULL" || cell.Text == `\N`)
}

func (f *fields) nullAdvice(column string) string {
	if cell := f.cell(column); f.isNull(cell) {
		return fmt.Sprintf("; if %s is its text, put it in quotes or pass --null-is-text", cell.Text)
	}
	return ""
}

// text returns a column that may hold any words, exactly as written.
func (f *fields) text(column string) *string {
	switch cell := f.cell(column); {
	case cell.Form == table.Nested:
		f.refuse(column, "must be text, not a JSON object or array")
	case f.isNull(cell):
		if cell.Text == "NULL" {
			f.nullWords++
		}
	case cell.Text != "" || cell.Form == table.Exact:
		return new(cell.Text)
	}
	return nil
}

// word is text for an id or a handle, or "" for none.
func (f *fields) word(column string) string {
	if f.text(column) == nil {
		return ""
	}
	return trimmed(f.cell(column))
}

// trimmed drops the spaces that creep into a spreadsheet.
func trimmed(cell table.Cell) string {
	if cell.Form == table.Exact {
		return cell.Text
	}
	return strings.TrimSpace(cell.Text)
}

// value returns a column in which NULL cannot be meant as a word, or "" for none.
func (f *fields) value(column string) string {
	text := trimmed(f.cell(column))
	if strings.EqualFold(text, "NULL") || text == `\N` {
		return ""
	}
	return text
}

// float matches a whole number that has been through a spreadsheet or a data frame, such as 12.0 or 1.23457E+17.
var float = regexp.MustCompile(`^(\d+[.,]0+|\d([.,]\d+)?[Ee]\+\d+)$`)

// key returns the id of a user or a blog, or "" if it is refused.
func (f *fields) key(column string) string {
	key := f.word(column)
	switch err := model.CheckKey(column, key); {
	case key == "":
		f.missing(column)
	case err != nil && !merge.IsStandIn(key):
		f.check(err)
	case strings.ContainsAny(key, ".,+") && f.cell(column).Form == table.Bare && float.MatchString(key):
		f.refuse(column, "%q has been turned into a decimal, and may have lost digits; export the column as text, or put it in quotes if it is right", key)
	default:
		return key
	}
	return ""
}

func (f *fields) id() string {
	f.ownKey = f.key("id")
	return f.ownKey
}
