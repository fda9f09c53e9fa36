package page

import (
	"cmp"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
)

// Limits on a page.
const (
	DefaultSize = 20
	MaxSize     = 100
	MaxOffset   = 10_000
)

// Size reads an argument such as first.
func Size(field string, size *int) (int, error) {
	switch {
	case size == nil:
		return DefaultSize, nil
	case *size < 0 || *size > MaxSize:
		return 0, fault.Invalid(field, "must be from 0 to %d", MaxSize)
	}
	return *size, nil
}

// Forward is the arguments of a list that pages one way.
type Forward struct {
	First *int
	After *string
}

// Parse validates the arguments for a list of the given kind.
func (f Forward) Parse(kind Kind) (size int, after *Cursor, err error) {
	size, sizeErr := Size("first", f.First)
	after, err = ParseCursor("after", kind, f.After)
	return size, after, cmp.Or(sizeErr, err)
}

// Args is the arguments of a list of blogs. Nil means omitted.
type Args struct {
	First, Last   *int
	After, Before *string
	MinTime       *model.Millis
	Offset        *int
}

// Request asks for Size blogs of Span, after skipping Skip.
type Request struct {
	Span       Span
	Size, Skip int
	// After and Before are the cursors that Span came from.
	After, Before *Cursor
}

// Parse validates the arguments.
func (a Args) Parse() (Request, error) {
	size, after, err := Forward{a.First, a.After}.Parse(Blogs)
	before, beforeErr := ParseCursor("before", Blogs, a.Before)
	if err = cmp.Or(a.conflict(), err, beforeErr); err != nil {
		return Request{}, err
	}
	r := Request{Span: Everything, Size: size, After: after, Before: before}
	// A client that polls with before alone must get the blogs next to its cursor.
	r.Span.OldestFirst = a.Last != nil || (before != nil && after == nil && a.First == nil)
	if a.Last != nil {
		r.Size, err = Size("last", a.Last)
	}
	if before != nil {
		r.Span.Above = before.Position()
	}
	if after != nil {
		r.Span.Below = after.Position()
		if after.Offset == 0 {
			r.Span.Below.ID++
		}
	}
	if a.MinTime != nil {
		r.Span.Below = Position{Time: model.Time(*a.MinTime) + 1}
	}
	if a.Offset != nil {
		r.Skip = *a.Offset
	}
	return r, err
}

func (a Args) conflict() error {
	hasCursor := a.After != nil || a.Before != nil
	switch {
	case a.First != nil && a.Last != nil:
		return fault.Invalid("last", "cannot be used with first")
	case hasCursor && a.MinTime != nil:
		return fault.Invalid("minTime", "cannot be used with a cursor")
	case a.Offset == nil:
		return nil
	case hasCursor:
		return fault.Invalid("offset", "cannot be used with a cursor")
	case *a.Offset < 0 || *a.Offset > MaxOffset:
		return fault.Invalid("offset", "must be from 0 to %d; page further with a cursor", MaxOffset)
	}
	return nil
}
