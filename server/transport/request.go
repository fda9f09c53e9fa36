package transport

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"unicode/utf8"

	"github.com/99designs/gqlgen/graphql"

	"github.com/tributary-feed/tributary/graph/document"
	"github.com/tributary-feed/tributary/internal/fault"
)

// request is the parameters of an operation, as every transport spells them.
type request struct {
	Query         string `json:"query"`
	OperationName string `json:"operationName"`
	Variables     object `json:"variables"`
	Extensions    object `json:"extensions"`
}

// object is a JSON object whose numbers stay exact.
type object map[string]any

func (o *object) UnmarshalJSON(data []byte) error {
	if string(data) == "{}" { // It is common, and a Decoder is not cheap.
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(o))
}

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

// unmarshal refuses the text that encoding/json would silently replace with
// U+FFFD, and words its errors so that they quote nothing of the request.
func unmarshal(what string, data []byte, into any) error {
	if !utf8.Valid(data) {
		return badRequest("%s must be valid UTF-8", what)
	}
	if document.HasLoneSurrogate(data) {
		return badRequest(`%s must not have half of a surrogate pair in a \u escape`, what)
	}
	err := json.Unmarshal(data, into)
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		switch mismatch.Field {
		case "query", "operationName":
			return fault.Invalid(mismatch.Field, "must be a string")
		case "variables", "extensions":
			return fault.Invalid(mismatch.Field, "must be an object")
		}
	}
	return badRequest("%s must be one JSON object", what)
}
