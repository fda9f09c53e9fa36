package transport

import (
	jsonv1 "encoding/json"
	"errors"
	"net/url"
	"unicode/utf8"

	"github.com/99designs/gqlgen/graphql"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tributary-feed/tributary/graph/document"
	"github.com/tributary-feed/tributary/internal/fault"
)

// request is the parameters of an operation, as every transport spells them.
type request struct {
	Query         string         `json:"query"`
	OperationName string         `json:"operationName"`
	Variables     map[string]any `json:"variables"`
	Extensions    map[string]any `json:"extensions"`
}

// exactNumbers keeps numbers as their text, in the type that gqlgen expects.
var exactNumbers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, value *any) error {
	if decoder.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	number, err := decoder.ReadValue()
	*value = jsonv1.Number(number)
	return err
}))

// decodeJSON reads a request from a body or a WebSocket payload.
// The result shares no memory with data.
func decodeJSON(data []byte) (*graphql.RawParams, error) {
	var r request
	if err := unmarshal("the request", data, &r); err != nil {
		return nil, err
	}
	return r.params()
}

// decodeURL reads a request from a URL's query string.
func decodeURL(rawQuery string) (*graphql.RawParams, error) {
	values, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, badRequest("the URL's parameters are malformed; percent-encode them")
	}
	r := request{Query: values.Get("query"), OperationName: values.Get("operationName")}
	if !utf8.ValidString(r.Query) || !utf8.ValidString(r.OperationName) {
		return nil, badRequest("the request must be valid UTF-8")
	}
	if text := values.Get("variables"); text != "" {
		if err := unmarshal("variables", []byte(text), &r.Variables); err != nil {
			return nil, err
		}
	}
	if text := values.Get("extensions"); text != "" {
		if err := unmarshal("extensions", []byte(text), &r.Extensions); err != nil {
			return nil, err
		}
	}
	return r.params()
}

func (r *request) params() (*graphql.RawParams, error) {
	if r.Query == "" && r.Extensions["persistedQuery"] == nil {
		return nil, fault.Invalid("query", "is required")
	}
	return &graphql.RawParams{Query: r.Query, OperationName: r.OperationName, Variables: r.Variables, Extensions: r.Extensions}, nil
}

// unmarshal words its errors so that they quote nothing of the request.
func unmarshal(what string, data []byte, into any) error {
	err := json.Unmarshal(data, into, exactNumbers)
	switch {
	case err == nil:
		return nil
	case !utf8.Valid(data):
		return badRequest("%s must be valid UTF-8", what)
	case document.HasLoneSurrogate(data):
		return badRequest(`%s must not have half of a surrogate pair in a \u escape`, what)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return badRequest("%s must not have the same key twice in one object", what)
	}
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok {
		switch field := mismatch.JSONPointer.LastToken(); field {
		case "query", "operationName":
			return fault.Invalid(field, "must be a string")
		case "variables", "extensions":
			return fault.Invalid(field, "must be an object")
		}
	}
	return badRequest("%s must be one JSON object", what)
}
