// Package scratch lends memory for a message that is built, sent and forgotten,
// so that a response makes little garbage and an idle stream holds nothing.
package scratch

import (
	"bytes"
	"sync"
)

const (
	// maxBytes keeps one huge message from pinning its memory.
	maxBytes = 256 << 10
	// minLoan keeps small responses from filling the pool with buffers that large ones must regrow.
	minLoan = 4 << 10
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Get returns an empty buffer.
func Get() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

// Put takes a buffer whose bytes nobody will read again.
func Put(buffer *bytes.Buffer) {
	if buffer.Cap() <= maxBytes {
		buffer.Reset()
		buffers.Put(buffer)
	}
}

// Grow is buffer.Grow for a buffer that a library made, and that cannot be Put.
// Its bytes go back through Reclaim.
func Grow(buffer *bytes.Buffer, n int) {
	if n >= minLoan && buffer.Available() < n {
		borrowed := Get()
		borrowed.Write(buffer.Bytes())
		*buffer = *borrowed
	}
	buffer.Grow(n)
}

// Reclaim takes bytes that nobody will read again.
func Reclaim(data []byte) {
	if cap(data) >= minLoan {
		Put(bytes.NewBuffer(data))
	}
}
