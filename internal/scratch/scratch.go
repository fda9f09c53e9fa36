// Package scratch lends memory for a message that is built, sent and forgotten,
// so that a response makes little garbage and an idle stream holds nothing.
package scratch

import (
	"bytes"
	"sync"
)

// maxBytes keeps one huge message from pinning its memory.
const maxBytes = 256 << 10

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
