package document

import (
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// The validator's work, in map look-ups, for each node of the syntax tree.
const (
	visitWork   = 10
	compareWork = 8
)

// shape overestimates the work of validating a document.
//
// The validator walks every definition through the fragments that it spreads.
// It compares each pair of fields that share a place in the response, and each
// fragment with all that is beside it, and does so again for every inline
// fragment around them. Measuring stops at MaxShape, so it is itself bounded.
type shape struct {
	fragments map[string]*ast.FragmentDefinition
	expanding map[*ast.FragmentDefinition]bool
	work      int
}

// place is a position in the response, and counts what was selected there.
type place struct {
	children   map[string]*place
	fields     int // that answer to this place's name
	selections int // directly inside it
	spreads    int // among those selections
}

// level says what encloses a selection.
type level struct {
	fields, fragments, inlineFragments int
}

// measureShape applies the limits on a document that has not been validated,
// and returns the number of distinct fields that its operations select.
func measureShape(tree *ast.QueryDocument) (fields int, err error) {
	s := shape{
		fragments: make(map[string]*ast.FragmentDefinition, len(tree.Fragments)),
		expanding: map[*ast.FragmentDefinition]bool{},
	}
	for _, fragment := range tree.Fragments {
		if s.fragments[fragment.Name] == nil { // Of duplicates, the validator follows the first.
			s.fragments[fragment.Name] = fragment
		}
	}
	for _, operation := range tree.Operations {
		var root place
		if err := s.selections(operation.SelectionSet, &root, level{}); err != nil {
			return 0, err
		}
		fields += root.descendants()
	}
	for _, fragment := range tree.Fragments {
		if err := s.fragment(fragment, &place{}, level{}); err != nil {
			return 0, err
		}
	}
	return fields, nil
}

func (s *shape) selections(set ast.SelectionSet, at *place, in level) error {
	if in.fragments+in.inlineFragments > MaxNesting {
		return tooCostly("the query nests more than %d fragments; flatten it", MaxNesting)
	}
	for _, selection := range set {
		s.work += visitWork + at.spreads
		at.selections++

		var err error
		switch selection := selection.(type) {
		case *ast.Field:
			err = s.field(selection, at, in)
		case *ast.FragmentSpread:
			err = s.spread(selection, at, in)
		case *ast.InlineFragment:
			s.work += visitWork*directiveNodes(selection.Directives) + at.selections
			inner := in
			inner.inlineFragments++
			err = s.selections(selection.SelectionSet, at, inner)
		}
		if err != nil {
			return err
		}
		if s.work > MaxShape {
			return tooCostly("the query repeats too many fields or fragments; select each field in fewer places")
		}
	}
	return nil
}

func (s *shape) field(field *ast.Field, parent *place, in level) error {
	if in.fields++; in.fields > MaxDepth {
		return tooCostly("the query is more than %d fields deep; split it", MaxDepth)
	}
	at := parent.child(field.Alias)
	if len(parent.children) > MaxWidth {
		return tooCostly("the query selects more than %d fields of one object; split it", MaxWidth)
	}
	arguments := argumentNodes(field.Arguments)
	s.work += visitWork * (arguments + directiveNodes(field.Directives))
	s.work += compareWork * at.fields * (1 + arguments) * (1 + in.inlineFragments)
	at.fields++
	return s.selections(field.SelectionSet, at, in)
}

func (s *shape) spread(spread *ast.FragmentSpread, at *place, in level) error {
	s.work += visitWork*directiveNodes(spread.Directives) + at.selections*(1+in.inlineFragments)
	at.spreads++
	fragment := s.fragments[spread.Name]
	if fragment == nil {
		return nil // The validator reports it.
	}
	if s.expanding[fragment] {
		return coded(errcode.ValidationFailed, gqlerror.ErrorPosf(spread.Position, "Cannot spread fragment %q within itself.", spread.Name))
	}
	return s.fragment(fragment, at, in)
}

func (s *shape) fragment(fragment *ast.FragmentDefinition, at *place, in level) error {
	s.expanding[fragment] = true
	defer delete(s.expanding, fragment)
	s.work += visitWork * directiveNodes(fragment.Directives)
	in.fragments++
	return s.selections(fragment.SelectionSet, at, in)
}

func (p *place) child(name string) *place {
	if p.children == nil {
		p.children = map[string]*place{}
	}
	if p.children[name] == nil {
		p.children[name] = &place{}
	}
	return p.children[name]
}

func (p *place) descendants() int {
	count := len(p.children)
	for _, child := range p.children {
		count += child.descendants()
	}
	return count
}

func directiveNodes(directives ast.DirectiveList) int {
	count := len(directives)
	for _, directive := range directives {
		count += argumentNodes(directive.Arguments)
	}
	return count
}

func argumentNodes(arguments ast.ArgumentList) int {
	count := 0
	for _, argument := range arguments {
		count += valueNodes(argument.Value)
	}
	return count
}

func valueNodes(value *ast.Value) int {
	count := 1
	for _, child := range value.Children {
		count += valueNodes(child.Value)
	}
	return count
}
