package page

import (
	"encoding/base64"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
)

// Kind is the kind of list that a cursor belongs to, as the start of its text.
type Kind string

// The kinds of list.
const (
	Blogs     Kind = ""
	Ranked    Kind = "ranked:"
	Followers Kind = "followers:"
	Following Kind = "following:"
	Requests  Kind = "requests:"
	Muted     Kind = "muted:"
	Blocked   Kind = "blocked:"
	Likers    Kind = "likers:"
	Common    Kind = "common:"
	Known     Kind = "known:"
)

// MaxTime is the largest time in a cursor: a double, as in a ZSET, holds it exactly.
const MaxTime = 1<<53 - 1

const maxCursorLength = 128

// Cursor is a place in a list, spelled as base64url over "TIME:OFFSET:ID".
//
// In a list of blogs, Time and ID are a Position, and Offset counts the blogs at
// that time that have been read. An Offset of 0 therefore stands just above the
// position, which is how an empty page can point at the top of a feed.
type Cursor struct {
	Kind   Kind
	Time   int64
	Offset int64
	ID     int64
}

// CursorAt returns the cursor of the blog at p.
func CursorAt(p Position, offset int64) Cursor {
	return Cursor{Time: int64(p.Time), Offset: offset, ID: int64(p.ID)}
}

// CursorAbove returns a cursor between p and whatever is published next.
func CursorAbove(p Position) Cursor { return CursorAt(p, 0) }

// Position returns the position in a cursor of blogs.
func (c Cursor) Position() Position { return Position{model.Time(c.Time), model.BlogID(c.ID)} }

// ParseCursor reads the argument called field, which must be of the given kind.
// It returns nil if the argument was omitted.
func ParseCursor(field string, kind Kind, text *string) (*Cursor, error) {
	if text == nil {
		return nil, nil
	}
	if len(*text) <= maxCursorLength {
		if cursor, ok := decodeCursor(kind, *text); ok {
			return &cursor, nil
		}
	}
	return nil, fault.Invalid(field, "is not a cursor of this list; pass one back as you received it")
}

func decodeCursor(kind Kind, text string) (Cursor, bool) {
	plain, err := base64.RawURLEncoding.DecodeString(text)
	numbers, isKind := strings.CutPrefix(string(plain), string(kind))
	parts := strings.Split(numbers, ":")
	if err != nil || !isKind || len(parts) != 3 {
		return Cursor{}, false
	}
	// The sizes leave room for the arithmetic done on each part.
	time, timeErr := strconv.ParseInt(parts[0], 10, 54)
	offset, offsetErr := strconv.ParseUint(parts[1], 10, 30)
	id, idErr := strconv.ParseUint(parts[2], 10, 62)
	return Cursor{kind, time, int64(offset), int64(id)}, errors.Join(timeErr, offsetErr, idErr) == nil
}

// AppendText spells the cursor for the API.
func (c Cursor) AppendText(b []byte) ([]byte, error) {
	plain := append(make([]byte, 0, 80), c.Kind...)
	plain = append(strconv.AppendInt(plain, c.Time, 10), ':')
	plain = append(strconv.AppendInt(plain, c.Offset, 10), ':')
	plain = strconv.AppendInt(plain, c.ID, 10)
	return base64.RawURLEncoding.AppendEncode(b, plain), nil
}

func (c Cursor) String() string {
	text, _ := c.AppendText(nil)
	return string(text)
}

// MarshalGQL implements graphql.Marshaler.
func (c Cursor) MarshalGQL(w io.Writer) { model.WriteQuoted(w, c) }

// UnmarshalGQL completes gqlgen's scalar. Arguments go through ParseCursor,
// which knows the list that they are for.
func (*Cursor) UnmarshalGQL(any) error { return errors.ErrUnsupported }

// Info is the API's PageInfo.
type Info struct {
	HasNextPage, HasPreviousPage bool
	StartCursor, EndCursor       *Cursor
}
