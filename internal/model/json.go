package model

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tributary-feed/tributary/internal/fault"
)

// MaxDataBytes bounds a JSON value, measured without insignificant space.
const MaxDataBytes = 16 << 10

// JSON is the compact text of an object that belongs to the application. It is
// stored as text, because jsonb would respell its numbers.
type JSON string

// ParseJSON accepts the text of one JSON object.
func ParseJSON(text string) (JSON, error) {
	if !utf8.ValidString(text) {
		return "", notUTF8("data")
	}
	value := jsontext.Value(text)
	if err := value.Format(jsontext.PreserveRawStrings(true)); err != nil || value.Kind() != '{' {
		return "", fault.Invalid("data", "must be a JSON object, with no repeated key and no half of a surrogate pair")
	}
	return JSON(value), nil
}

func (j *JSON) validate() error {
	switch {
	case j == nil:
		return nil
	case len(*j) > MaxDataBytes:
		return fault.Invalid("data", "is %d bytes of JSON; the limit is %d", len(*j), MaxDataBytes)
	case !utf8.ValidString(string(*j)):
		return notUTF8("data")
	case strings.Contains(strings.ReplaceAll(string(*j), `\\`, ""), `\u0000`):
		return hasNUL("data")
	}
	return nil
}

// MarshalGQL implements graphql.Marshaler.
func (j JSON) MarshalGQL(w io.Writer) { _, _ = io.WriteString(w, string(j)) }

// UnmarshalGQL implements graphql.Unmarshaler.
func (j *JSON) UnmarshalGQL(v any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if _, ok := v.(map[string]any); !ok || encoder.Encode(v) != nil {
		return errors.New("must be a JSON object")
	}
	*j = JSON(strings.TrimSuffix(text.String(), "\n"))
	return nil
}
