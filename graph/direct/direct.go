// Package direct writes results straight from the structs that resolvers
// return, sparing gqlgen a context for each field and a goroutine for each
// list element.
//
// It changes only speed: the bytes are those that gqlgen would have written,
// and whatever it cannot be sure of it leaves to gqlgen. For that, the bound
// types must keep to three rules.
//
//   - A GraphQL field with no arguments that matches an exported struct field
//     is plain data. Do not give such a field a resolver, a directive or
//     another fieldName in gqlgen.yml: they would be bypassed.
//   - A scalar that is both a graphql.Marshaler and an encoding.TextAppender
//     marshals as its text in quotes, and that text needs no escaping.
//   - The Go interface behind a GraphQL interface has a method, or gqlgen would
//     take the written result for one more implementation.
package direct

import (
	"context"
	"reflect"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/tributary-feed/tributary/graph/document"
)

// Middleware is a graphql.FieldMiddleware. Once a field has resolved, it
// writes the field's whole selection if that is all plain data. If not, gqlgen
// goes one level down and each child field gets the same chance.
//
// It does nothing to an operation that package document did not prepare.
func Middleware(ctx context.Context, next graphql.Resolver) (any, error) {
	result, err := next(ctx)
	if err != nil || result == nil {
		return result, err
	}
	field := &graphql.GetFieldContext(ctx).Field
	if len(field.Selections) == 0 {
		return result, nil
	}
	operation := document.FromContext(ctx)
	if operation == nil {
		return result, nil
	}

	at, value := site{operation: operation, field: field}, reflect.ValueOf(result)
	if value.Kind() == reflect.Chan {
		if encode := at.encoder(value.Type().Elem(), field.Definition.Type); encode != nil && !value.IsNil() {
			return stream(field.Alias, value, encode), nil
		}
		return result, nil
	}
	out := newBuffer()
	out.borrows = operation.Operation.Operation != ast.Subscription
	if !at.write(out, value) {
		out.release()
		return result, nil
	}
	return out, nil
}

// write appends the field's value, and reports whether it could.
func (s site) write(out *buffer, value reflect.Value) bool {
	declared := s.field.Definition.Type
	if kind := value.Kind(); (kind == reflect.Pointer || kind == reflect.Slice) && value.IsNil() {
		return false // gqlgen knows a null only as its own graphql.Null.
	}
	if value.Kind() != reflect.Slice || value.Type().Elem().Kind() != reflect.Interface || declared.Elem == nil {
		encode := s.encoder(value.Type(), declared)
		return encode != nil && encode(out, addressable(value))
	}

	// The items of a list of interfaces each have a type of their own.
	return listOf(declared, func(out *buffer, item reflect.Value) bool {
		if item.IsNil() {
			return out.null(declared.Elem)
		}
		encode := s.encoder(item.Elem().Type(), declared.Elem)
		return encode != nil && encode(out, addressable(item.Elem()))
	})(out, value)
}

// addressable copies a struct that was passed by value, so that methods can be
// called on its fields without boxing each one.
func addressable(value reflect.Value) reflect.Value {
	if value.Kind() != reflect.Struct {
		return value
	}
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	return copied
}
