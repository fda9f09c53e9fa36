package page_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/page"
)

var kinds = []page.Kind{
	page.Blogs, page.Ranked, page.Followers, page.Following, page.Requests,
	page.Muted, page.Blocked, page.Likers, page.Common, page.Known,
}

func encode(plain string) string { return base64.RawURLEncoding.EncodeToString([]byte(plain)) }

func TestCursorIsBase64URLOverTimeOffsetAndID(t *testing.T) {
	t.Parallel()
	assert.Equal(t, encode("1700000000000:3:42"), page.CursorAt(page.Position{Time: 1_700_000_000_000, ID: 42}, 3).String())
}

func TestOnlyItsOwnKindOfListTakesACursor(t *testing.T) {
	t.Parallel()
	for _, issuer := range kinds {
		cursor := page.Cursor{Kind: issuer, Time: page.MaxTime, Offset: 7, ID: 1<<62 - 1}
		for _, reader := range kinds {
			parsed, err := page.ParseCursor("after", reader, new(cursor.String()))
			if reader == issuer {
				require.NoError(t, err)
				assert.Equal(t, cursor, *parsed)
			} else {
				assert.Equal(t, fault.BadUserInput, fault.CodeOf(err), "%q in a list of %q", issuer, reader)
			}
		}
	}
}

var malformedCursors = map[string]string{
	"empty":           "",
	"not base64":      "6:1:2",
	"two parts":       encode("6:1"),
	"four parts":      encode("6:1:2:3"),
	"words":           encode("a:b:c"),
	"negative offset": encode("6:-1:2"),
	"negative id":     encode("6:1:-2"),
	"inexact time":    encode("9007199254740992:1:2"),
	"largest int64":   encode("6:1:9223372036854775807"),
	"long":            encode(strings.Repeat("0", 200) + "6:1:2"),
}

func TestMalformedCursorsAreRefused(t *testing.T) {
	t.Parallel()
	for name, text := range malformedCursors {
		_, err := page.ParseCursor("after", page.Blogs, &text)
		assert.Equal(t, fault.BadUserInput, fault.CodeOf(err), name)
	}
}

func FuzzParseCursor(f *testing.F) {
	for _, text := range malformedCursors {
		f.Add(text)
	}
	for _, kind := range kinds {
		f.Add(page.Cursor{Kind: kind, Time: 6, Offset: 1, ID: 2}.String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range kinds {
			cursor, err := page.ParseCursor("after", kind, &text)
			if err != nil {
				require.Equal(t, fault.BadUserInput, fault.CodeOf(err))
				continue
			}
			// An empty page hands its cursor back, so whatever is accepted must survive that.
			again, err := page.ParseCursor("after", kind, new(cursor.String()))
			require.NoError(t, err)
			require.Equal(t, cursor, again)
			require.LessOrEqual(t, cursor.Time, int64(page.MaxTime))
			require.Positive(t, cursor.ID+1)
		}
	})
}
