package direct

import (
	"encoding/binary"
	"fmt"
	"math/bits"
)

// escapes spells the bytes that JSON forbids in a string, as gqlgen does.
// All are ASCII, so text in any script is copied without being decoded.
var escapes = func() (table [256]string) {
	for c := range ' ' {
		table[c] = fmt.Sprintf(`\u%04X`, c)
	}
	table['\t'], table['\n'], table['\r'], table['"'], table['\\'] = `\t`, `\n`, `\r`, `\"`, `\\`
	return table
}()

// appendQuoted appends text as a JSON string.
func appendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for {
		n := plainPrefix(text)
		dst = append(dst, text[:n]...)
		if n == len(text) {
			return append(dst, '"')
		}
		dst = append(dst, escapes[text[n]]...)
		text = text[n+1:]
	}
}

// plainPrefix returns how many leading bytes need no escape, testing eight at
// a time. Subtracting n from a byte sets a top bit that was clear only if the
// byte was below n. A borrow can flag a later byte too, but never an earlier.
func plainPrefix(text string) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64([]byte(text[n : n+8]))
		controls := word - ' '*ones
		quotes := (word ^ '"'*ones) - ones
		backslashes := (word ^ '\\'*ones) - ones
		if found := (controls | quotes | backslashes) &^ word & tops; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(text) && escapes[text[n]] == "" {
		n++
	}
	return n
}
