package document

import (
	"bytes"
	"strconv"
	"unicode"
	"unicode/utf16"
)

const escapeLength = len(`\u0000`)

// HasLoneSurrogate reports whether JSON or GraphQL text escapes half of a
// surrogate pair, which the parsers of both would silently turn into U+FFFD.
func HasLoneSurrogate(data []byte) bool {
	for {
		start := bytes.IndexByte(data, '\\')
		if start < 0 {
			return false
		}
		data = data[start:]
		switch first := escapedRune(data); {
		case !utf16.IsSurrogate(first):
			data = data[min(len(`\\`), len(data)):]
		case utf16.DecodeRune(first, escapedRune(data[escapeLength:])) == unicode.ReplacementChar:
			return true
		default:
			data = data[2*escapeLength:]
		}
	}
}

// escapedRune returns the value of the \u escape that data starts with, or 0.
func escapedRune(data []byte) rune {
	if len(data) < escapeLength || data[0] != '\\' || data[1] != 'u' {
		return 0
	}
	value, _ := strconv.ParseUint(string(data[2:escapeLength]), 16, 16) // It is 0 if malformed.
	return rune(value)
}
