package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
)

// Time is an instant in milliseconds since 1970 UTC: a ZSET score, and the
// API's DateTime.
type Time int64

// TimeOf rounds t down to the millisecond.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Std returns the instant in UTC.
func (t Time) Std() time.Time { return time.UnixMilli(int64(t)).UTC() }

// AppendText spells the instant as RFC 3339 with milliseconds.
func (t Time) AppendText(b []byte) ([]byte, error) {
	// Package time has a fast path for plain RFC 3339, but none with a fraction.
	instant := t.Std()
	b = instant.AppendFormat(b, time.RFC3339)
	ms := instant.Nanosecond() / int(time.Millisecond)
	const digits = "0123456789"
	return append(b[:len(b)-1], '.', digits[ms/100], digits[ms/10%10], digits[ms%10], 'Z'), nil
}

// MarshalGQL implements graphql.Marshaler.
func (t Time) MarshalGQL(w io.Writer) { WriteQuoted(w, t) }

// UnmarshalGQL implements graphql.Unmarshaler.
func (t *Time) UnmarshalGQL(v any) error {
	text, _ := v.(string)
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return errors.New("must be a time such as 2027-01-31T09:30:00.000Z")
	}
	*t = TimeOf(parsed)
	return nil
}

// Millis is a Time that the API spells as a number.
type Millis Time

// MarshalGQL implements graphql.Marshaler.
func (m Millis) MarshalGQL(w io.Writer) { _, _ = io.WriteString(w, strconv.FormatInt(int64(m), 10)) }

// UnmarshalGQL implements graphql.Unmarshaler.
func (m *Millis) UnmarshalGQL(v any) error {
	switch v.(type) {
	case string, json.Number, int, int64:
		// 53 bits are all that a JSON client or a ZSET score holds exactly.
		if n, err := strconv.ParseUint(fmt.Sprint(v), 10, 53); err == nil {
			*m = Millis(n)
			return nil
		}
	}
	return errors.New("must be a whole number of milliseconds since 1970")
}
