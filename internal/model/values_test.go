package model_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/model"
)

func TestHandleKey(t *testing.T) {
	t.Parallel()
	for handle, want := range map[string]string{
		"Ada_M.1-x": "ada_m.1-x",
		"1陈_":       "1陈_",
		"_zoë.":     "_zoë.",
		"sara_שרה":  "sara_שרה",
		"محمد_":     "محمد_",
		"ZOË":       "zoë",
		"Zoe\u0308": "zoë",
		"ＡＤＡ":       "ada",
		"陈小雨":       "陈小雨",
		"गीता":      "गीता",
		"שרה":       "שרה",
	} {
		key, err := model.HandleKey(handle)
		require.NoError(t, err, handle)
		assert.Equal(t, want, key)
	}
	for _, handle := range []string{"", "a b", "a@b", "🙂", "Zo\u200bë", "a\ufe0f", "\u0308a", "a\x00", "a\xff"} {
		_, err := model.HandleKey(handle)
		assert.Error(t, err, "%q", handle)
	}
}

func TestOnlyURLsThatAreSafeInAPageAreValid(t *testing.T) {
	t.Parallel()
	for url, valid := range map[string]bool{
		"https://example.com/a.jpg?w=2": true,
		"HTTP://example.com":            true,
		"/imgs/图.jpg":                   true,
		"":                              false,
		"a.jpg":                         false,
		"https:a.jpg":                   false,
		"javascript:alert(1)":           false,
		"data:image/png;base64,AAAA":    false,
		"//example.com/a.jpg":           false,
		`/\example.com/a.jpg`:           false,
		"/\t/example.com/a.jpg":         false,
	} {
		body := model.Body{ImageURLs: []string{url}}
		assert.Equal(t, valid, body.Validate() == nil, "%q", url)
	}
}

func TestDataIsAnObjectWithoutNUL(t *testing.T) {
	t.Parallel()
	for text, valid := range map[string]bool{
		` { "a": [1.10, null] } `: true,
		`{"a": "\\u0000"}`:        true,
		`{"a": "\u0000"}`:         false,
		`{"a": "\\\u0000"}`:       false,
		"{\"a\": \"\xff\"}":       false,
		`{"a": "\ud83d"}`:         false,
		`{"a": 1, "a": 2}`:        false,
		`[]`:                      false,
		`{`:                       false,
		``:                        false,
	} {
		data, err := model.ParseJSON(text)
		if err == nil {
			err = (&model.Body{Data: &data}).Validate()
		}
		assert.Equal(t, valid, err == nil, "%q", text)
	}
}

func TestTimeIsSpelledWithMilliseconds(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "1970-01-01T00:00:00.000Z", spell(t, model.Time(0)))
	assert.Equal(t, "2023-11-14T22:13:20.050Z", spell(t, model.Time(1_700_000_000_050)))
}

func TestMillisIsAWholeNumberThatADoubleHolds(t *testing.T) {
	t.Parallel()
	for _, input := range []any{42, int64(42), "42", json.Number("42")} {
		var millis model.Millis
		require.NoError(t, millis.UnmarshalGQL(input))
		assert.EqualValues(t, 42, millis)
	}
	for _, input := range []any{-1, 1.5, "", "soon", true, int64(1 << 53)} {
		assert.Error(t, new(model.Millis).UnmarshalGQL(input), "%v", input)
	}
}

func TestSetOperationsLeaveTheSetAlone(t *testing.T) {
	t.Parallel()
	set := model.SetOf([]model.UserID{5, 1, 3, 1})
	assert.Equal(t, model.Users{1, 2, 3, 5}, set.With(2))
	assert.Equal(t, model.Users{1, 5}, set.Without(3))
	assert.Equal(t, model.Users{3}, set.Minus(model.Users{1, 4, 5}))
	assert.Equal(t, model.Users{1, 5}, set.Intersect(model.Users{1, 2, 4, 5}))
	assert.Equal(t, model.Users{1, 3, 5}, set)
}
