package direct

import (
	"hash/maphash"
	"reflect"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/tributary-feed/tributary/graph/document"
)

// Estimates of the memory that a plan holds.
const (
	bytesPerPlan      = 256
	bytesPerSelection = 16
	bytesPerMember    = 160
)

// site is a field of a running operation.
type site struct {
	operation *document.Operation
	field     *graphql.CollectedField
}

// plan is a compiled selection. Its encoder is nil if gqlgen must do the work.
type plan struct {
	selections ast.SelectionSet
	encode     encoder
}

// planKey holds all that a plan depends on. The field alone is not enough: a
// fragment's field merges with different siblings wherever it is spread.
type planKey struct {
	operation  *ast.OperationDefinition
	field      *ast.Field
	selections uint64
	goType     reflect.Type
	conditions string
}

var seed = maphash.MakeSeed()

// encoder returns the encoder for this field's values of one Go type, or nil.
// It compiles it on first use, and keeps the answer with the document.
func (s site) encoder(goType reflect.Type, declared *ast.Type) encoder {
	selections := s.field.Selections
	key := planKey{
		operation:  s.operation.Operation,
		field:      s.field.Field,
		selections: hash(selections),
		goType:     goType,
		conditions: s.operation.Conditions,
	}
	if known, ok := s.operation.Memo.Load(key).(*plan); ok && slices.Equal(known.selections, selections) {
		return known.encode
	}

	c := compiler{operation: s.operation}
	compiled := &plan{selections: selections, encode: c.value(goType, declared, selections)}
	bytes := bytesPerPlan + len(selections)*bytesPerSelection
	if compiled.encode != nil {
		bytes += c.members * bytesPerMember
	}
	s.operation.Memo.Store(key, compiled, bytes)
	return compiled.encode
}

// hash digests which nodes of the document a merged selection consists of.
func hash(selections ast.SelectionSet) uint64 {
	var sum uint64
	for _, selection := range selections {
		sum = sum*31 + maphash.Comparable(seed, selection)
	}
	return sum
}
