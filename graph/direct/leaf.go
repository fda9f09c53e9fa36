package direct

import (
	"bytes"
	"encoding"
	"reflect"
	"strconv"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
)

// leaf returns the encoder for a scalar or an enum, or nil if gqlgen marshals
// it with a function that reflection cannot see.
func leaf(goType reflect.Type, declared *ast.Type, definition *ast.Definition) encoder {
	switch reflect.New(goType).Interface().(type) {
	case graphql.ContextMarshaler:
		return nil
	case graphql.Marshaler:
		return marshaler(goType, declared)
	}

	switch kind, name := goType.Kind(), definition.Name; {
	case kind == reflect.String && (name == "String" || name == "ID" || definition.Kind == ast.Enum):
		return encodeString
	case kind == reflect.Bool && name == "Boolean":
		return encodeBool
	case (kind == reflect.Int || kind == reflect.Int32 || kind == reflect.Int64) && name == "Int":
		return encodeInt
	default:
		return nil
	}
}

func marshaler(goType reflect.Type, declared *ast.Type) encoder {
	if kind := goType.Kind(); kind == reflect.Slice || kind == reflect.Map {
		return func(out *buffer, value reflect.Value) bool {
			if value.IsNil() {
				return out.null(declared)
			}
			return encodeMarshaler(out, value)
		}
	}
	if marshalsAsText(goType) {
		return encodeText
	}
	return encodeMarshaler
}

// marshalsAsText tries both ways on the zero value, because a type may have
// AppendText by accident, as one that embeds time.Time does.
func marshalsAsText(goType reflect.Type) bool {
	if !reflect.PointerTo(goType).Implements(reflect.TypeFor[encoding.TextAppender]()) {
		return false
	}
	var text, marshalled buffer
	zero := reflect.New(goType).Elem()
	return encodeText(&text, zero) && encodeMarshaler(&marshalled, zero) && bytes.Equal(text.bytes, marshalled.bytes)
}

func encodeText(out *buffer, value reflect.Value) bool {
	scalar, _ := reflect.TypeAssert[encoding.TextAppender](value.Addr())
	text, err := scalar.AppendText(append(out.bytes, '"'))
	if err != nil {
		return false
	}
	out.bytes = text
	out.append(`"`)
	return true
}

func encodeMarshaler(out *buffer, value reflect.Value) bool {
	scalar, _ := reflect.TypeAssert[graphql.Marshaler](value.Addr())
	scalar.MarshalGQL(out)
	return true
}

func encodeString(out *buffer, value reflect.Value) bool {
	out.bytes = appendQuoted(out.bytes, value.String())
	return true
}

func encodeBool(out *buffer, value reflect.Value) bool {
	out.bytes = strconv.AppendBool(out.bytes, value.Bool())
	return true
}

func encodeInt(out *buffer, value reflect.Value) bool {
	out.bytes = strconv.AppendInt(out.bytes, value.Int(), 10)
	return true
}
