package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tributary-feed/tributary/internal/fault"
)

func TestWhoSeesWhat(t *testing.T) {
	t.Parallel()
	_, node := start(t, publicRead)
	author, friend := node.User(t, "author"), node.User(t, "friend")
	user := map[string]caller{"self": author, "service key": node.Backend, "signed out": node.Anonymous}
	for _, name := range []string{"follower", "stranger", "removed", "blocked", "blocker", "mutual", "waiting"} {
		user[name] = node.User(t, name)
	}
	user["acting as a stranger"] = caller{Client: node.Backend.As(user["stranger"].ID), ID: user["stranger"].ID}
	blog := author.Publish(t, "a blog")
	author.Act(t, "followUser", friend.ID)
	for _, name := range []string{"follower", "removed", "blocked", "blocker", "mutual"} {
		user[name].Act(t, "followUser", author.ID, friend.ID)
		user[name].Act(t, "likeBlog", blog)
		assert.Equal(t, []string{blog}, user[name].WholeFeed(t, 10))
	}
	author.Act(t, "removeFollower", user["removed"].ID)
	author.Act(t, "blockUser", user["blocked"].ID, user["mutual"].ID)
	user["blocker"].Act(t, "blockUser", author.ID)
	user["mutual"].Act(t, "blockUser", author.ID)

	const nothing, profile, everything = "nothing", "the profile", "everything"
	sights := map[string]struct{ public, private string }{
		"self":                 {everything, everything},
		"service key":          {everything, everything},
		"follower":             {everything, everything},
		"stranger":             {everything, profile},
		"acting as a stranger": {everything, profile},
		"signed out":           {everything, profile},
		"waiting":              {everything, profile},
		"removed":              {everything, profile},
		"blocker":              {profile, profile},
		"mutual":               {profile, profile},
		"blocked":              {nothing, nothing},
	}
	check := func(name, sight string) {
		viewer, label := user[name], fmt.Sprintf("%s, who sees %s", name, sight)
		assertHidden(t, viewer, blogLookups, blog, noBlog, sight != everything, label)
		assertHidden(t, viewer, userLookups, author.ID, noUser, sight == nothing, label)
		if sight == nothing {
			assertHidden(t, viewer, userMutations, author.ID, noUser, true, label)
		}
		if sight != everything && viewer.ID != "" {
			assertHidden(t, viewer, blogMutations, blog, noBlog, true, label)
			assert.Empty(t, viewer.WholeFeed(t, 10), label)
		}
		if sight == profile {
			const lists = `{ totalCount nodes { id } }`
			assert.JSONEq(t, strings.ReplaceAll(`{"user": {
				"viewerCanRead": false, "blogCount": 1, "followerCount": 1, "blogs": NONE, "blogPage": NONE,
				"followers": NONE, "following": NONE, "commonFollows": NONE, "knownFollowers": NONE
			}}`, "NONE", `{"totalCount": 0, "nodes": []}`), ask(t, viewer, `{ user(handle: "author") {
				viewerCanRead blogCount followerCount blogs %[1]s blogPage %[1]s
				followers %[1]s following %[1]s commonFollows %[1]s knownFollowers %[1]s
			} }`, lists), label)
		}
	}

	for name, sight := range sights {
		check(name, sight.public)
	}
	setPrivate(t, author, true)
	user["waiting"].Act(t, "followUser", author.ID)
	for name, sight := range sights {
		check(name, sight.private)
	}
	assert.Contains(t, ids(t, user["stranger"], `{ user(id: %q) { followers { nodes { id } } } }`, friend.ID), author.ID,
		"a private user shows in a public user's lists")
}

var (
	blogLookups   = []string{`{ blog(id: %q) { id } }`, `{ node(id: %q) { id } }`, `{ nodes(ids: [%q]) { id } }`}
	userLookups   = []string{`{ user(id: %q) { id } }`, `{ node(id: %q) { id } }`, `{ nodes(ids: [%q]) { id } }`}
	blogMutations = []string{
		`mutation { likeBlog(id: %q) { __typename } }`,
		`mutation { unlikeBlog(id: %q) { __typename } }`,
		`mutation { editBlog(id: %q, input: {}) { __typename } }`,
		`mutation { deleteBlog(id: %q) { deletedId author { id } } }`,
	}
	userMutations = []string{
		`mutation { followUser(id: %q) { __typename } }`,
		`mutation { unfollowUser(id: %q) { __typename } }`,
		`mutation { acceptFollower(id: %q) { __typename } }`,
		`mutation { removeFollower(id: %q) { __typename } }`,
		`mutation { muteUser(id: %q) { __typename } }`,
		`mutation { unmuteUser(id: %q) { __typename } }`,
		`mutation { unblockUser(id: %q) { __typename } }`,
		`mutation { deleteUser(id: %q) { deletedId } }`,
	}
)

// assertHidden checks whether operations answer for an id exactly as for one that does not exist.
func assertHidden(t *testing.T, viewer caller, operations []string, id, absent string, hidden bool, label string) {
	t.Helper()
	for _, operation := range operations {
		answer := func(id string) string {
			var data rawJSON
			err := viewer.Do(t.Context(), fmt.Sprintf(operation, id), nil, &data)
			return fmt.Sprint(string(data), fault.CodeOf(err), err)
		}
		got := answer(id)
		assert.Equal(t, hidden, got == answer(absent), "%s: %s gave %s", label, operation, got)
	}
}

func TestOnlyOwnersSeeExternalIDsAndIdempotencyKeys(t *testing.T) {
	t.Parallel()
	_, node := start(t, publicRead)
	author, other := node.User(t, "author"), node.User(t, "other")
	keyed := ids(t, author, `mutation { publishBlog(input: {title: "t"}, idempotencyKey: "key") { blog { id } } }`)[0]
	external := ids(t, node.Backend, `mutation { upsertBlog(externalId: "post", authorId: %q, input: {title: "t"}) { blog { id } } }`, author.ID)[0]

	for _, tc := range []struct {
		viewer          caller
		user, blog, key string
		findsByExternal bool
	}{
		{author, `"author"`, `"post"`, `"key"`, false},
		{node.Backend, `"author"`, `"post"`, "null", true},
		{other, "null", "null", "null", false},
		{node.Anonymous, "null", "null", "null", false},
	} {
		assert.JSONEq(t,
			fmt.Sprintf(`{"blog": {"externalId": %s, "author": {"externalId": %s}}, "keyed": {"idempotencyKey": %s}}`, tc.blog, tc.user, tc.key),
			ask(t, tc.viewer, `{ blog(id: %q) { externalId author { externalId } } keyed: blog(id: %q) { idempotencyKey } }`, external, keyed))
		want := []string{}
		if tc.findsByExternal {
			want = []string{author.ID, external}
		}
		assert.Equal(t, want, ids(t, tc.viewer, `{ user(id: "external:author") { id } blog(id: "external:post") { id } }`))
	}
}

func TestASignedOutClientHasNoRelations(t *testing.T) {
	t.Parallel()
	d, node := start(t, publicRead)
	user, other := node.User(t, "user"), node.User(t, "other")
	user.Act(t, "followUser", other.ID)
	other.Act(t, "followUser", user.ID)

	assert.JSONEq(t, `{"viewer": null, "user": {
		"viewerCanRead": true, "viewerIsFollowing": false, "followsViewer": false, "requestedViewer": false,
		"followers": {"totalCount": 1}, "commonFollows": {"totalCount": 0}, "knownFollowers": {"totalCount": 0}
	}}`, ask(t, node.Anonymous, `{ viewer { id } user(handle: "user") {
		viewerCanRead viewerIsFollowing followsViewer requestedViewer
		followers { totalCount } commonFollows { totalCount } knownFollowers { totalCount }
	} }`))
	for _, field := range []string{
		"feed { offset }", "rankedFeed { __typename }", "newBlogCount", "feedReadCursor", "suggestedUsers { id }",
		"followRequests { totalCount }", "mutedUsers { totalCount }", "blockedUsers { totalCount }",
	} {
		assertCode(t, fault.Unauthenticated, try(t, node.Anonymous, `{ %s }`, field))
	}

	closed := d.Node(t)
	for _, lookup := range append(userLookups, blogLookups...) {
		assertCode(t, fault.Unauthenticated, try(t, closed.Anonymous, lookup, user.ID))
	}
}
