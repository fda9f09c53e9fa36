// Package page is the arithmetic of paging: positions, spans, the merge of
// several sources, and cursors. It does no I/O.
package page

import (
	"cmp"
	"math"

	"github.com/tributary-feed/tributary/internal/model"
)

// Position is a blog's place in every feed. Greater is newer.
type Position struct {
	Time model.Time
	ID   model.BlogID
}

// Bottom and Top lie beyond every blog.
var (
	Bottom = Position{Time: -1}
	Top    = Position{Time: math.MaxInt64}
)

// PositionOf returns a blog's position.
func PositionOf(blog *model.Blog) Position { return Position{blog.PublishedAt, blog.ID} }

// Compare orders positions from old to new.
func (p Position) Compare(other Position) int {
	if p.Time != other.Time {
		return cmp.Compare(p.Time, other.Time)
	}
	return cmp.Compare(p.ID, other.ID)
}

// NewerThan reports whether p comes before other in a feed.
func (p Position) NewerThan(other Position) bool { return p.Compare(other) > 0 }

// NewestFirst orders positions as a feed does.
func NewestFirst(a, b Position) int { return b.Compare(a) }

// Span is the part of a feed strictly between two positions, and the end from
// which to read it.
type Span struct {
	Above, Below Position
	OldestFirst  bool
}

// Everything spans a whole feed, newest first.
var Everything = Span{Above: Bottom, Below: Top}

// Since spans the blogs newer than p, oldest first.
func Since(p Position) Span { return Span{Above: p, Below: Top, OldestFirst: true} }

// Contains reports whether p is in the span.
func (s Span) Contains(p Position) bool { return p.NewerThan(s.Above) && s.Below.NewerThan(p) }

// Past returns what is left to read after p.
func (s Span) Past(p Position) Span {
	if s.OldestFirst {
		s.Above = p
	} else {
		s.Below = p
	}
	return s
}

// until returns what is read before p.
func (s Span) until(p Position) Span {
	if s.OldestFirst {
		s.Below = p
	} else {
		s.Above = p
	}
	return s
}
