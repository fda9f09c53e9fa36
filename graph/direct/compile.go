package direct

import (
	"reflect"
	"slices"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/tributary-feed/tributary/graph/document"
)

// An encoder appends a value as JSON. It returns false, leaving out in any
// state, when gqlgen would report an error, such as a forbidden null.
// Structs and scalars must be addressable.
type encoder func(out *buffer, value reflect.Value) bool

// compiler builds encoders. Its methods return nil for anything but plain data.
type compiler struct {
	operation *document.Operation
	members   int // compiled so far
}

// member is one key of a JSON object.
type member struct {
	// prefix is all that is constant between the last value and this one.
	prefix string
	index  []int
	encode encoder
}

func (c *compiler) value(goType reflect.Type, declared *ast.Type, selections ast.SelectionSet) encoder {
	if goType.Kind() == reflect.Pointer {
		return pointerTo(declared, c.value(goType.Elem(), declared, selections))
	}
	if declared.Elem != nil {
		if goType.Kind() != reflect.Slice {
			return nil
		}
		return listOf(declared, c.value(goType.Elem(), declared.Elem, selections))
	}

	definition := c.operation.Schema.Types[declared.NamedType]
	if definition.IsLeafType() {
		return leaf(goType, declared, definition)
	}
	if definition.IsAbstractType() {
		definition = c.implementation(definition, goType)
	}
	if definition == nil || goType.Kind() != reflect.Struct {
		return nil
	}
	return c.object(goType, definition, selections)
}

// implementation finds the object type that has the Go type's name.
func (c *compiler) implementation(abstract *ast.Definition, goType reflect.Type) *ast.Definition {
	for _, candidate := range c.operation.Schema.GetPossibleTypes(abstract) {
		if candidate.Kind == ast.Object && candidate.Name == goType.Name() {
			return candidate
		}
	}
	return nil
}

func (c *compiler) object(goType reflect.Type, definition *ast.Definition, selections ast.SelectionSet) encoder {
	var members []member
	constant := "{"
	for i, field := range c.collect(definition, selections) {
		c.members++
		if i > 0 {
			constant += ","
		}
		constant += memberKey(field.Alias)
		if field.Name == "__typename" {
			constant += `"` + definition.Name + `"`
			continue
		}

		declared := definition.Fields.ForName(field.Name)
		source, ok := structField(goType, field.Name)
		if !ok || len(declared.Arguments) > 0 {
			return nil
		}
		encode := c.value(source.Type, declared.Type, field.Selections)
		if encode == nil {
			return nil
		}
		members = append(members, member{prefix: constant, index: source.Index, encode: encode})
		constant = ""
	}
	return objectOf(members, constant+"}")
}

// collect merges a selection as gqlgen does for an object of this type.
func (c *compiler) collect(definition *ast.Definition, selections ast.SelectionSet) []graphql.CollectedField {
	satisfies := []string{definition.Name}
	for _, abstract := range c.operation.Schema.GetImplements(definition) {
		satisfies = append(satisfies, abstract.Name)
	}
	var fields []graphql.CollectedField
	for _, field := range graphql.CollectFields(c.operation.OperationContext, selections, satisfies) {
		// A key selected through two interfaces comes twice; gqlgen writes the first.
		if !slices.ContainsFunc(fields, func(f graphql.CollectedField) bool { return f.Alias == field.Alias }) {
			fields = append(fields, field)
		}
	}
	return fields
}

// structField finds the one struct field that a GraphQL field is bound to.
// If a method or a second field has the name too, gqlgen's choice is unknown.
func structField(goType reflect.Type, name string) (found reflect.StructField, ok bool) {
	for method := range reflect.PointerTo(goType).Methods() {
		if strings.EqualFold(method.Name, name) {
			return found, false
		}
	}
	matches := 0
	for _, field := range reflect.VisibleFields(goType) {
		if field.IsExported() && strings.EqualFold(field.Name, name) {
			found = field
			matches++
		}
	}
	return found, matches == 1
}

// memberKey quotes a GraphQL name, which never needs escaping.
func memberKey(name string) string { return `"` + name + `":` }

func objectOf(members []member, suffix string) encoder {
	return func(out *buffer, object reflect.Value) bool {
		for i := range members {
			m := &members[i]
			out.append(m.prefix)
			value, err := object.FieldByIndexErr(m.index) // It fails on a nil embedded pointer.
			if err != nil || !m.encode(out, value) {
				return false
			}
		}
		out.append(suffix)
		return true
	}
}

func pointerTo(declared *ast.Type, encode encoder) encoder {
	if encode == nil {
		return nil
	}
	return func(out *buffer, pointer reflect.Value) bool {
		if pointer.IsNil() {
			return out.null(declared)
		}
		return encode(out, pointer.Elem())
	}
}

func listOf(declared *ast.Type, encodeItem encoder) encoder {
	if encodeItem == nil {
		return nil
	}
	return func(out *buffer, list reflect.Value) bool {
		if list.IsNil() && !declared.NonNull {
			return out.null(declared)
		}
		out.append("[")
		for i := range list.Len() {
			if i > 0 {
				out.append(",")
			}
			if !encodeItem(out, list.Index(i)) {
				return false
			}
		}
		out.append("]")
		return true
	}
}
