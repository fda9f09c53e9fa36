// Package fault defines the errors that a client may be shown.
//
// An *Error's message is safe to send and says what to do. Any other error is
// a defect or an outage, and its text must stay in the logs.
package fault

import (
	"errors"
	"fmt"
	"time"
)

// Code is the value of an error's extensions.code.
type Code string

// The codes that clients can rely on.
const (
	Unauthenticated Code = "UNAUTHENTICATED"
	Forbidden       Code = "FORBIDDEN"
	NotFound        Code = "NOT_FOUND"
	BadUserInput    Code = "BAD_USER_INPUT"
	Conflict        Code = "CONFLICT"
	RateLimited     Code = "RATE_LIMITED"
	QueryTooCostly  Code = "QUERY_TOO_COSTLY"
	CursorExpired   Code = "CURSOR_EXPIRED"
	Unavailable     Code = "UNAVAILABLE"
	Internal        Code = "INTERNAL"
)

// Error is a failure that the client can act on.
type Error struct {
	Code    Code
	Message string
	// Field names the argument or input field at fault, if one is.
	Field string
	// RetryAfter is set with RateLimited.
	RetryAfter time.Duration
	// Cause is for the logs only.
	Cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid reports bad input. The message continues a sentence that starts
// with the field's name, as in Invalid("bio", "is too long").
func Invalid(field, format string, args ...any) *Error {
	return &Error{Code: BadUserInput, Field: field, Message: field + " " + fmt.Sprintf(format, args...)}
}

// TooFast tells the client how long to wait.
func TooFast(what string, wait time.Duration) *Error {
	wait = (wait + time.Second - 1).Truncate(time.Second)
	return &Error{Code: RateLimited, RetryAfter: wait, Message: fmt.Sprintf("too many %s; try again in %s", what, wait)}
}

// Outage reports that a store did not answer, without saying more than that.
func Outage(cause error) *Error {
	return &Error{Code: Unavailable, Message: "the service is unavailable; try again shortly", Cause: cause}
}

// CodeOf returns the code of err: Internal if it has none, and "" for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return Internal
}
