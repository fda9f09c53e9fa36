package model

import (
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/tributary-feed/tributary/internal/fault"
)

// Limits on text, in Unicode code points.
const (
	MaxHandle   = 40
	MaxName     = 100
	MaxTitle    = 300
	MaxBio      = 1_000
	MaxContent  = 20_000
	MinPassword = 8
	MaxPassword = 256
	MaxURL      = 2_048
	MaxKey      = 255
)

// StandInPrefix starts the id that an export makes up for a user or blog that
// has no external id. No key may start with it, so the two cannot collide.
const StandInPrefix = "tributary-export:"

// CheckKey validates an external id or an idempotency key.
func CheckKey(field, key string) error {
	if key == "" {
		return fault.Invalid(field, "must not be empty")
	}
	if strings.HasPrefix(key, StandInPrefix) {
		return fault.Invalid(field, "must not start with %q, which is reserved", StandInPrefix)
	}
	return checkText(field, key, MaxKey)
}

// IsKey reports whether a client could have stored anything under key.
func IsKey(key string) bool { return CheckKey("", key) == nil }

// CheckPassword validates a password that is about to be set.
func CheckPassword(field, password string) error {
	if utf8.RuneCountInString(password) < MinPassword {
		return fault.Invalid(field, "must have at least %d characters", MinPassword)
	}
	return checkText(field, password, MaxPassword)
}

// CheckStorable refuses text that PostgreSQL cannot hold.
func CheckStorable(field, text string) error {
	switch {
	case !utf8.ValidString(text):
		return notUTF8(field)
	case strings.IndexByte(text, 0) >= 0:
		return hasNUL(field)
	}
	return nil
}

func checkText(field, text string, limit int) error {
	if len(text) > limit {
		if n := utf8.RuneCountInString(text); n > limit {
			return fault.Invalid(field, "has %d characters; the limit is %d", n, limit)
		}
	}
	return CheckStorable(field, text)
}

// checkURL admits only what is safe in an href or a src.
func checkURL(field, text string) error {
	if err := checkText(field, text, MaxURL); err != nil {
		return err
	}
	parsed, err := url.Parse(text)
	if err == nil {
		absolute := (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
		// Browsers read both //host and /\host as another site.
		rooted := strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//") && !strings.HasPrefix(text, `/\`)
		if absolute || rooted {
			return nil
		}
	}
	return fault.Invalid(field, "must be an http or https URL, or a path that starts with one /")
}

func notUTF8(field string) error { return fault.Invalid(field, "is not valid UTF-8") }

func hasNUL(field string) error { return fault.Invalid(field, "must not contain the NUL character") }
