package document

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/tributary-feed/tributary/internal/model"
)

// What a field costs, each time that it is resolved.
const (
	// ValueCost is for a field that is already in memory, and for each row
	// that an offset or a page number skips.
	ValueCost = 1
	// LookupCost is for a field that may query a store: a page or a totalCount.
	LookupCost = 100
	// IntersectionCost is for commonFollows, which compares two whole sets.
	IntersectionCost = 400
	// SweepCost is for a field that may look up each of the viewer's follows.
	SweepCost = 1_000
	// RootCost is for a field of Query or Subscription.
	RootCost = 2_000
	// MutationCost is for a field of Mutation.
	MutationCost = 8_000
)

// The sizes that resolvers accept. They refuse any other before doing work, so
// it adds no cost, and the client hears which argument was wrong.
const (
	defaultPageSize = 20
	maxPageSize     = 100
	maxOffset       = 10_000
)

// charactersPerValue is how much text ValueCost pays for. Without it, aliases of
// a long text would make a response of gigabytes.
const charactersPerValue = 500

// longTexts holds the most characters of each field that may have more than that.
var longTexts = map[string]int{
	"content": model.MaxContent, "imageUrls": model.MaxImages * model.MaxURL, "data": model.MaxDataBytes,
	"avatarUrl": model.MaxURL, "bio": model.MaxBio,
}

// introspectedListSize stands for the length of an introspection list other
// than the list of types. It is above the mean for fields and for arguments.
var introspectedListSize = map[string]int{"fields": 8, "args": 2, "enumValues": 4, "inputFields": 2, "directives": 8}

// price is the cost of a selection set. On a connection, edges and nodes are
// paid for each item of the page, but pageInfo and totalCount only once.
type price struct {
	once, perItem int
}

// costing adds up one operation. Every sum saturates just above MaxCost.
type costing struct {
	schema    *ast.Schema
	variables map[string]any
	// pessimistic gives every variable its most costly value.
	pessimistic bool
	fragments   map[*ast.FragmentDefinition]price
}

// cost returns the cost of a valid operation with its coerced variables.
// Skipped fields count, and a repeated field counts each time.
func cost(schema *ast.Schema, operation *ast.OperationDefinition, variables map[string]any) int {
	return (&costing{schema: schema, variables: variables}).operation(operation)
}

// worstCost returns the most that any variables can make an operation cost.
func worstCost(schema *ast.Schema, operation *ast.OperationDefinition) int {
	return (&costing{schema: schema, pessimistic: true}).operation(operation)
}

func (c *costing) operation(operation *ast.OperationDefinition) int {
	c.fragments = map[*ast.FragmentDefinition]price{}
	return c.selections(operation.SelectionSet).times(1)
}

func (c *costing) selections(set ast.SelectionSet) price {
	var total price
	for _, selection := range set {
		var part price
		switch selection := selection.(type) {
		case *ast.Field:
			part = c.field(selection)
		case *ast.InlineFragment:
			part = c.selections(selection.SelectionSet)
		case *ast.FragmentSpread:
			part = c.fragment(selection.Definition)
		}
		total = price{once: saturate(total.once + part.once), perItem: saturate(total.perItem + part.perItem)}
	}
	return total
}

func (c *costing) fragment(fragment *ast.FragmentDefinition) price {
	total, known := c.fragments[fragment]
	if !known {
		total = c.selections(fragment.SelectionSet)
		c.fragments[fragment] = total
	}
	return total
}

func (c *costing) field(field *ast.Field) price {
	size, sized := c.size(field)
	own := c.weight(field, sized) + c.skippedRows(field, size)*ValueCost
	inner := c.selections(field.SelectionSet)
	isObjectList := field.Definition.Type.Elem != nil && len(field.SelectionSet) > 0

	switch {
	case !isObjectList:
		return price{once: own + inner.times(size)}
	case sized:
		return price{once: own + size*inner.times(1)}
	case strings.HasPrefix(field.ObjectDefinition.Name, "__"):
		return price{once: own + c.introspectedSize(field)*inner.times(1)}
	default: // The enclosing connection knows the length.
		return price{once: own, perItem: inner.times(1)}
	}
}

func (c *costing) weight(field *ast.Field, sized bool) int {
	switch parent := field.ObjectDefinition; {
	case field.Name == "__typename":
		return ValueCost
	case parent == c.schema.Mutation:
		return MutationCost
	case parent == c.schema.Query, parent == c.schema.Subscription:
		return RootCost
	case field.Name == "commonFollows":
		return IntersectionCost
	case field.Name == "knownFollowers", field.Name == "totalCount" && parent.Name == "FeedConnection":
		return SweepCost
	case sized, field.Name == "totalCount":
		return LookupCost
	default:
		return ValueCost * max(longTexts[field.Name]/charactersPerValue, 1)
	}
}

// size returns how many items a field asks for, if it takes a size at all.
func (c *costing) size(field *ast.Field) (size int, sized bool) {
	given := false
	for _, argument := range field.Definition.Arguments {
		switch argument.Name {
		case "first", "last", "size", "ids":
			sized = true
			if n, ok := c.amount(field, argument, maxPageSize); ok {
				size, given = max(size, n), true
			}
		}
	}
	switch {
	case !sized:
		return 1, false
	case !given:
		return defaultPageSize, true
	default:
		return size, true
	}
}

func (c *costing) skippedRows(field *ast.Field, size int) int {
	if argument := field.Definition.Arguments.ForName("offset"); argument != nil {
		offset, _ := c.amount(field, argument, maxOffset)
		return offset
	}
	if argument := field.Definition.Arguments.ForName("page"); argument != nil {
		page, _ := c.amount(field, argument, 1<<31-1)
		return min(max(page-1, 0)*size, maxOffset)
	}
	return 0
}

func (c *costing) introspectedSize(field *ast.Field) int {
	if field.Name == "types" {
		return len(c.schema.Types)
	}
	return max(introspectedListSize[field.Name], 1)
}

// amount returns a numeric argument, or the length of a list, as 0 if it is
// outside 0 to limit. It is not given if it is null, or absent with no default.
func (c *costing) amount(field *ast.Field, definition *ast.ArgumentDefinition, limit int) (n int, given bool) {
	source := definition.DefaultValue
	if argument := field.Arguments.ForName(definition.Name); argument != nil {
		isVariable := argument.Value.Kind == ast.Variable
		if isVariable && c.pessimistic {
			return limit, true
		}
		if _, isSet := c.variables[argument.Value.Raw]; isSet || !isVariable {
			source = argument.Value
		}
	}
	value, err := source.Value(c.variables)
	if value == nil || err != nil {
		return 0, false
	}
	if n = magnitude(value, definition.Type); n < 0 || n > limit {
		return 0, true
	}
	return n, true
}

func magnitude(value any, declared *ast.Type) int {
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Slice:
		return v.Len()
	case declared.Elem != nil: // One value stands for a list of one.
		return 1
	case v.CanInt():
		return int(v.Int())
	case v.CanFloat():
		return int(v.Float())
	default: // gqlgen accepts a string of digits as an Int.
		n, _ := strconv.Atoi(v.String())
		return n
	}
}

func (p price) times(items int) int { return saturate(p.once + items*p.perItem) }

func saturate(cost int) int { return min(cost, MaxCost+1) }
