package direct

import (
	"bytes"
	"io"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/tributary-feed/tributary/internal/scratch"
)

const (
	// maxPooledBytes keeps one huge result from pinning its memory.
	maxPooledBytes = 256 << 10
	// tailBytes is room for what usually follows a result: closing braces, or
	// a pageInfo. Without it, gqlgen's buffer might double for the last byte.
	tailBytes = 256
)

// buffer holds written JSON until gqlgen asks for it.
type buffer struct {
	bytes []byte
	// borrows lets the response borrow memory. A subscription's would never give it back.
	borrows bool
}

var buffers = sync.Pool{New: func() any { return new(buffer) }}

func newBuffer() *buffer {
	return buffers.Get().(*buffer)
}

func (b *buffer) release() {
	if cap(b.bytes) <= maxPooledBytes {
		*b = buffer{bytes: b.bytes[:0]}
		buffers.Put(b)
	}
}

// MarshalGQL hands the JSON over and releases b. gqlgen calls it at most once.
func (b *buffer) MarshalGQL(w io.Writer) {
	if response, ok := w.(*bytes.Buffer); ok && b.borrows && response.Available() < len(b.bytes) {
		scratch.Grow(response, len(b.bytes)+tailBytes)
	}
	_, _ = w.Write(b.bytes) // gqlgen writes to memory.
	b.release()
}

// Write lets a scalar marshal itself into b.
func (b *buffer) Write(p []byte) (int, error) {
	b.bytes = append(b.bytes, p...)
	return len(p), nil
}

func (b *buffer) append(json string) { b.bytes = append(b.bytes, json...) }

// null appends a null, and reports whether the type allows one.
func (b *buffer) null(declared *ast.Type) bool {
	b.append("null")
	return !declared.NonNull
}
