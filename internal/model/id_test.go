package model_test

import (
	"encoding"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/model"
)

var malformedIDs = []string{"", "7", "u_", "u_0", "u_-7", "u_+7", "u_07", "u_7 ", "U_7", "u_٧", "u_9223372036854775808", "external:7"}

func spell(t *testing.T, value encoding.TextAppender) string {
	t.Helper()
	text, err := value.AppendText(nil)
	require.NoError(t, err)
	return string(text)
}

func TestAnIDHasOneSpellingAndOneType(t *testing.T) {
	t.Parallel()
	assert.EqualValues(t, 7, model.ParseUserID("u_7"))
	assert.EqualValues(t, 7, model.ParseBlogID("b_7"))
	assert.Zero(t, model.ParseUserID("b_7"))
	assert.Zero(t, model.ParseBlogID("u_7"))
	for _, text := range malformedIDs {
		assert.Zero(t, model.ParseUserID(text), text)
	}
}

func FuzzParseID(f *testing.F) {
	for _, text := range append([]string{"u_7", "b_9223372036854775807"}, malformedIDs...) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		user, blog := model.ParseUserID(text), model.ParseBlogID(text)
		switch {
		case user != 0:
			require.Positive(t, user)
			require.Zero(t, blog)
			require.Equal(t, text, spell(t, user))
		case blog != 0:
			require.Positive(t, blog)
			require.Equal(t, text, spell(t, blog))
		}
	})
}
