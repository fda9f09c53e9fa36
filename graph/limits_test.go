package graph_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
)

func TestTextIsMeasuredInCodePointsAndNeverHoldsNUL(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	user := node.User(t, "user")
	anyText, letters := []string{"a", "字", "🙂"}, []string{"a", "字", "𠀀"}
	for _, tc := range []struct {
		field, mutation string
		limit           int
		characters      []string
		prefix          string
	}{
		{"handle", `updateProfile(input: {handle: $text}) { user { handle } }`, 40, letters, ""},
		{"name", `updateProfile(input: {name: $text}) { user { name } }`, 100, anyText, ""},
		{"bio", `updateProfile(input: {bio: $text}) { user { bio } }`, 1_000, anyText, ""},
		{"avatarUrl", `updateProfile(input: {avatarUrl: $text}) { user { avatarUrl } }`, 2_048, anyText, "/"},
		{"title", `publishBlog(input: {title: $text}) { blog { title } }`, 300, anyText, ""},
		{"content", `publishBlog(input: {content: $text}) { blog { content } }`, 20_000, anyText, ""},
		{"imageUrls", `publishBlog(input: {imageUrls: [$text]}) { blog { imageUrls } }`, 2_048, anyText, "/"},
		{"idempotencyKey", `publishBlog(input: {title: "t"}, idempotencyKey: $text) { blog { idempotencyKey } }`, 255, anyText, ""},
		{"externalId", `upsertUser(externalId: $text, input: {}) { user { externalId } }`, 255, anyText, ""},
		{"externalId", `upsertBlog(externalId: $text, authorId: "external:user", input: {title: "t"}) { blog { externalId } }`, 255, anyText, ""},
	} {
		send := func(text string) (string, error) {
			var data rawJSON
			err := node.Backend.As(user.ID).Do(t.Context(), `mutation($text: String!) { `+tc.mutation+` }`, vars{"text": text}, &data)
			return string(data), err
		}
		for _, character := range tc.characters {
			longest := tc.prefix + strings.Repeat(character, tc.limit-len(tc.prefix))
			data, err := send(longest)
			require.NoError(t, err, tc.field)
			assert.Contains(t, data, `"`+longest+`"`, tc.field)

			_, err = send(longest + character)
			assertBadInput(t, tc.field, err)
		}
		_, err := send(tc.prefix + "a\x00")
		assertBadInput(t, tc.field, err)
	}
}

func TestOtherBadInputNamesItsField(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	user := node.User(t, "user")
	images := func(n int) string { return `[` + strings.Repeat(`"/a.jpg" `, n) + `]` }
	data := func(bytes int) string { return `{k: "` + strings.Repeat("a", bytes-len(`{"k":""}`)) + `"}` }
	ask(t, user, `mutation { publishBlog(input: {imageUrls: %s, data: %s}) { __typename } }`, images(20), data(16<<10))
	ask(t, node.Anonymous, `mutation { signUp(input: {handle: "new", password: %q}) { __typename } }`, strings.Repeat("🙂", 256))

	for mutation, field := range map[string]string{
		`publishBlog(input: {})`: "content",
		`publishBlog(input: {title: " ", content: "\n", imageUrls: []})`:             "content",
		`publishBlog(input: {imageUrls: ` + images(21) + `})`:                        "imageUrls",
		`publishBlog(input: {imageUrls: ["javascript:alert(1)"]})`:                   "imageUrls",
		`publishBlog(input: {data: ` + data(16<<10+1) + `})`:                         "data",
		`publishBlog(input: {data: [1]})`:                                            "data",
		`publishBlog(input: {data: {k: "\u0000"}})`:                                  "data",
		`publishBlog(input: {title: "t"}, idempotencyKey: "")`:                       "idempotencyKey",
		`updateProfile(input: {data: "text"})`:                                       "data",
		`updateProfile(input: {handle: ""})`:                                         "handle",
		`updateProfile(input: {handle: null})`:                                       "handle",
		`updateProfile(input: {name: null})`:                                         "name",
		`updateProfile(input: {isPrivate: null})`:                                    "isPrivate",
		`signUp(input: {handle: "a", password: "七个字的密码啊"})`:                          "password",
		`signUp(input: {handle: "a", password: "` + strings.Repeat("🙂", 257) + `"})`: "password",
		`signUp(input: {handle: "a", password: "password\u0000"})`:                   "password",
		`signUp(input: {handle: "a", password: "long enough", name: "\u0000"})`:      "name",
		`signUp(input: {handle: "a\u0000", password: "long enough"})`:                "handle",
		`signIn(handle: "a\u0000", password: "long enough")`:                         "handle",
		`signIn(handle: "new", password: "password\u0000")`:                          "password",
	} {
		assertBadInput(t, field, try(t, user, `mutation { %s { __typename } }`, mutation))
	}
	assertBadInput(t, "handle", try(t, user, `{ user(handle: "\u0000") { id } }`))
	assertBadInput(t, "after", try(t, user, `{ feed(after: "\u0000") { offset } }`))
	assert.JSONEq(t, `{"user": null, "blog": null}`, ask(t, node.Backend, `{ user(id: "external:\u0000") { id } blog(id: "external:\u0000") { id } }`))
}

func TestTextIsStoredAsGiven(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	author := node.User(t, "author")
	const text = "  <b>&amp;</b> \"quoted\" \\ e\u0301\r\n\t\u2028\x7f\x01 👩‍👩‍👧 "
	assert.Equal(t, text, get[string](t, author, "blog.content", `{ blog(id: %q) { content } }`, author.Publish(t, text)))
}

func TestHandlesThatLookAlikeAreOneHandle(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	zoe, other := node.User(t, "Zoë"), node.User(t, "other")
	rename := func(who caller, handle string) error {
		return who.Do(t.Context(), `mutation($h: String) { updateProfile(input: {handle: $h}) { __typename } }`, vars{"h": handle}, nil)
	}
	for _, handle := range []string{"Zoë", "ZOË", "Zoe\u0308"} {
		assertCode(t, fault.Conflict, rename(other, handle))
		assert.Equal(t, []string{zoe.ID}, ids(t, other, `{ user(handle: %q) { id } }`, handle))
	}
	assertBadInput(t, "handle", rename(other, "Zo\u200bë"))

	require.NoError(t, rename(zoe, "Zed"))
	assert.Empty(t, ids(t, other, `{ user(handle: "zoë") { id } }`))
	require.NoError(t, rename(other, "ZOË"))
	assert.Equal(t, []string{other.ID}, ids(t, zoe, `{ user(handle: "zoë") { id } }`))
}

func TestAUserHasAtMostTwentyThousandOfEachRelation(t *testing.T) {
	t.Parallel()
	d, node := start(t)
	for _, tc := range []struct{ do, undo, counter string }{
		{"followUser", "unfollowUser", "following_count"},
		{"followUser", "unfollowUser", "requesting_count"},
		{"muteUser", "unmuteUser", "muting_count"},
		{"blockUser", "unblockUser", "blocking_count"},
	} {
		user, last, extra := node.User(t, tc.counter), node.User(t, "last"), node.User(t, "extra")
		exec(t, d, `UPDATE users SET `+tc.counter+` = 19999 WHERE id = $1`, model.ParseUserID(user.ID))

		user.Act(t, tc.do, last.ID, last.ID)
		assertBadInput(t, "id", tryAct(t, user, tc.do, extra.ID))

		user.Act(t, tc.undo, last.ID)
		user.Act(t, tc.do, extra.ID)
		assertBadInput(t, "id", tryAct(t, user, tc.do, user.ID))
	}
}
