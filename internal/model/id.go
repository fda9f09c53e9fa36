// Package model holds the product's plain values and the rules that make one
// valid. The API and the importer both validate here, and nowhere else.
//
// Values loaded from the database are shared between requests through caches,
// so nothing may modify one: copy it first.
package model

import (
	"encoding"
	"io"
	"strconv"
	"strings"
)

// UserID is a user's number. Numbers start at 1 and are never reused.
type UserID int64

// BlogID is a blog's number. Published blogs are numbered in commit order.
type BlogID int64

// The API spells an id as its type's prefix and its number.
const (
	userPrefix = "u_"
	blogPrefix = "b_"
)

// ParseUserID reads an id as the API spells it. Anything else is 0, which no user has.
func ParseUserID(text string) UserID { return UserID(parseID(userPrefix, text)) }

// ParseBlogID reads an id as the API spells it. Anything else is 0, which no blog has.
func ParseBlogID(text string) BlogID { return BlogID(parseID(blogPrefix, text)) }

func parseID(prefix, text string) int64 {
	digits, ok := strings.CutPrefix(text, prefix)
	n, err := strconv.ParseInt(digits, 10, 64)
	// One spelling for each id, or a client's cache would hold an object twice.
	if !ok || err != nil || n < 1 || strconv.FormatInt(n, 10) != digits {
		return 0
	}
	return n
}

// AppendText spells the id for the API.
func (id UserID) AppendText(b []byte) ([]byte, error) {
	return strconv.AppendInt(append(b, userPrefix...), int64(id), 10), nil
}

// AppendText spells the id for the API.
func (id BlogID) AppendText(b []byte) ([]byte, error) {
	return strconv.AppendInt(append(b, blogPrefix...), int64(id), 10), nil
}

// MarshalGQL implements graphql.Marshaler.
func (id UserID) MarshalGQL(w io.Writer) { WriteQuoted(w, id) }

// MarshalGQL implements graphql.Marshaler.
func (id BlogID) MarshalGQL(w io.Writer) { WriteQuoted(w, id) }

// UnmarshalGQL implements graphql.Unmarshaler.
func (id *UserID) UnmarshalGQL(v any) error {
	text, _ := v.(string)
	*id = ParseUserID(text)
	return nil
}

// UnmarshalGQL implements graphql.Unmarshaler.
func (id *BlogID) UnmarshalGQL(v any) error {
	text, _ := v.(string)
	*id = ParseBlogID(text)
	return nil
}

// WriteQuoted writes, as a JSON string, a value whose text needs no escaping.
func WriteQuoted(w io.Writer, value encoding.TextAppender) {
	text, _ := value.AppendText(append(make([]byte, 0, 48), '"'))
	_, _ = w.Write(append(text, '"'))
}
