package page

import (
	"slices"

	"github.com/tributary-feed/tributary/internal/model"
)

// Window is the newest positions of some source, newest first, with none left
// out between them. It says nothing about older ones unless it is Complete.
type Window struct {
	Positions []Position
	Complete  bool
}

// With returns the window with a newly published blog, at most size long.
func (w Window) With(p Position, size int) Window {
	i, found := slices.BinarySearchFunc(w.Positions, p, NewestFirst)
	if found || (i == len(w.Positions) && !w.Complete) {
		return w
	}
	w.Positions = slices.Concat(w.Positions[:i], []Position{p}, w.Positions[i:])
	if len(w.Positions) > size {
		return Window{Positions: w.Positions[:size]}
	}
	return w
}

// Merge keeps the first few positions of a span, out of any number of sources
// that may overlap.
type Merge struct {
	// Positions is the result so far, in reading order.
	Positions []Position
	// Span is where a position must lie to improve the result. It narrows once
	// the merge is full, so that later sources have less to prove.
	Span  Span
	Limit int
	// Through is the newest blog that the request knows of. A source may know a
	// newer one while another does not yet know the one before it; showing it
	// would leave a gap behind the reader's cursor.
	Through model.BlogID
}

// NewMerge starts an empty merge.
func NewMerge(span Span, limit int, through model.BlogID) *Merge {
	return &Merge{Positions: make([]Position, 0, limit+1), Span: span, Limit: limit, Through: through}
}

// Add offers one position.
func (m *Merge) Add(p Position) {
	if p.ID > m.Through || !m.Span.Contains(p) {
		return
	}
	order := NewestFirst
	if m.Span.OldestFirst {
		order = Position.Compare
	}
	i, repeated := slices.BinarySearchFunc(m.Positions, p, order)
	if repeated {
		return
	}
	m.Positions = slices.Insert(m.Positions, i, p)
	if len(m.Positions) >= m.Limit {
		m.Positions = m.Positions[:m.Limit]
		m.Span = m.Span.until(m.Positions[m.Limit-1])
	}
}

// AddWindow offers a window's positions, and reports whether that settles its
// source. If not, the source may have more to offer below the window.
func (m *Merge) AddWindow(w Window) (settled bool) {
	start, _ := slices.BinarySearchFunc(w.Positions, m.Span.Below, NewestFirst)
	for _, p := range w.Positions[start:] {
		m.Add(p)
		if !p.NewerThan(m.Span.Above) {
			return true
		}
	}
	return w.Complete
}
