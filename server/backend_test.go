package server_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/graph"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/servertest"
)

const (
	upsertUser = `mutation($id: String!, $input: ProfileInput!) { upsertUser(externalId: $id, input: $input) { user { id handle name bio } } }`
	upsertBlog = `mutation($id: String!, $author: ID!, $text: String) {
		upsertBlog(externalId: $id, authorId: $author, input: {content: $text}) { blog { id content editedAt author { blogCount } } }
	}`
)

// answer returns the data of an operation that must succeed.
func answer(t *testing.T, c caller, query string, variables vars) string {
	t.Helper()
	var data json.RawMessage
	assert.NoError(t, c.Do(t.Context(), query, variables, &data))
	return string(data)
}

func TestUpsertsGiveOneAnswerHoweverOftenTheyAreSent(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	nodes := []*servertest.Node{d.Node(t), d.Node(t)}
	nodes[0].User(t, "ada")
	for name, test := range map[string]struct {
		mutation string
		args     vars
	}{
		"a user with a handle":      {upsertUser, vars{"id": "1", "input": vars{"handle": "ben"}}},
		"a user without a handle":   {upsertUser, vars{"id": "2", "input": vars{}}},
		"a user with an empty name": {upsertUser, vars{"id": "3", "input": vars{"name": ""}}},
		"a blog":                    {upsertBlog, vars{"id": "1", "author": "external:ada", "text": "Hello"}},
	} {
		t.Run(name, func(t *testing.T) {
			answers := race(8, func(i int) string { return answer(t, nodes[i%2].Backend, test.mutation, test.args) })
			answers = append(answers, answer(t, nodes[0].Backend, test.mutation, test.args))
			assert.Len(t, slices.Compact(answers), 1)
		})
	}
}

func TestUpsertsEditWhatIsThere(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ada, ben := node.User(t, "ada"), node.User(t, "ben")

	assert.JSONEq(t, `{"upsertUser": {"user": {"id": "`+ada.ID+`", "handle": "ada", "name": "ada", "bio": "Maps rivers."}}}`,
		answer(t, node.Backend, upsertUser, vars{"id": "ada", "input": vars{"bio": "Maps rivers."}}))
	assert.Equal(t, fault.Conflict, codeOf(t, node.Backend, upsertUser, vars{"id": "someone", "input": vars{"handle": "ADA"}}))

	node.Backend.Must(t, upsertBlog, vars{"id": "1", "author": ada.ID, "text": "Draft"}, nil)
	node.Backend.Must(t, upsertBlog, vars{"id": "1", "author": ada.ID, "text": "Final"}, nil)
	assert.Equal(t, fault.Conflict, codeOf(t, node.Backend, upsertBlog, vars{"id": "1", "author": ben.ID, "text": "Mine"}))
	assert.Equal(t, fault.NotFound, codeOf(t, node.Backend, upsertBlog, vars{"id": "2", "author": "external:nobody", "text": "Lost"}))
	assert.JSONEq(t, `{"viewer": {"blogs": {"nodes": [{"externalId": "1", "content": "Final"}]}}}`,
		answer(t, ada, `{ viewer { blogs { nodes { externalId content } } } }`, nil))
}

func TestExternalIDsExistOnlyForTheServiceKey(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ada, ben := node.User(t, "ada"), node.User(t, "ben")
	node.Backend.Must(t, upsertBlog, vars{"id": "1", "author": "external:ada", "text": "Hello"}, nil)

	const query = `{
		user(id: "external:ada") { externalId } blog(id: "external:1") { externalId } node(id: "external:ada") { id }
		byHandle: user(handle: "ada") { externalId }
	}`
	assert.JSONEq(t, `{"user": {"externalId": "ada"}, "blog": {"externalId": "1"}, "node": null, "byHandle": {"externalId": "ada"}}`,
		answer(t, node.Backend, query, nil))
	assert.JSONEq(t, `{"user": null, "blog": null, "node": null, "byHandle": {"externalId": "ada"}}`, answer(t, ada, query, nil))
	assert.JSONEq(t, `{"user": null, "blog": null, "node": null, "byHandle": {"externalId": null}}`, answer(t, ben, query, nil))
	for _, mutation := range []string{`followUser(id: "external:ada")`, `blockUser(id: "external:ada")`, `likeBlog(id: "external:1")`} {
		assert.Equal(t, fault.NotFound, codeOf(t, ben, `mutation { `+mutation+` { __typename } }`, nil), mutation)
	}
}

func TestTheServiceKeyActsAsAUserWithTheirVisibility(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ada, hugo := node.User(t, "ada"), node.User(t, "hugo")
	hugo.Must(t, `mutation { updateProfile(input: {isPrivate: true}) { __typename } }`, nil, nil)
	secret := vars{"id": hugo.Publish(t, "Followers only")}
	const read = `query($id: ID!) { blog(id: $id) { content } }`
	asAda := actingAs(node, "external:ada")

	assert.Equal(t, ada.ID, viewerID(t, asAda))
	assert.Equal(t, ada.ID, viewerID(t, actingAs(node, ada.ID)))
	assert.Contains(t, answer(t, node.Backend, read, secret), "Followers only")
	assert.JSONEq(t, `{"blog": null}`, answer(t, asAda, read, secret))

	asAda.Act(t, "followUser", "external:hugo")
	actingAs(node, hugo.ID).Act(t, "acceptFollower", "external:ada")
	assert.Equal(t, []string{secret["id"].(string)}, asAda.Feed(t, nil).IDs())
	assert.Equal(t, fault.Forbidden, codeOf(t, asAda, `mutation($id: ID!) { deleteBlog(id: $id) { deletedId } }`, secret))
}

func TestTributaryUserNeedsTheKeyAndAUser(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ada, deleted := node.User(t, "ada"), node.User(t, "deleted")
	node.Backend.Act(t, "deleteUser", deleted.ID)

	assertRefused(t, actingAs(node, "external:nobody"), actingAs(node, "external:"), actingAs(node, "ada"), actingAs(node, deleted.ID))
	for _, c := range []caller{ada, node.Anonymous} {
		assert.Equal(t, fault.Forbidden, codeOf(t, caller{Client: c.As(ada.ID)}, `{ viewer { id } }`, nil))
	}
	assert.Equal(t, fault.Unauthenticated, codeOf(t, node.Backend, `{ feed { minTime } }`, nil), "the key alone has no feed")
}

func TestOnlyTheServiceKeyManagesAndModerates(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ada, ben := node.User(t, "ada"), node.User(t, "ben")
	user, blog := `"`+ada.ID+`"`, `"`+ada.Publish(t, "Spam")+`"`
	for _, mutation := range []string{
		`upsertUser(externalId: "ada", input: {bio: "Warned"}) { __typename }`,
		`upsertBlog(externalId: "1", authorId: ` + user + `, input: {content: "Hello"}) { __typename }`,
		`createSession(userId: ` + user + `) { __typename }`,
		`resetPassword(userId: ` + user + `, password: "a newer password")`,
		`editBlog(id: ` + blog + `, input: {content: "Removed"}) { __typename }`,
		`deleteBlog(id: ` + blog + `) { __typename }`,
		`deleteUser(id: ` + user + `) { __typename }`,
	} {
		require.Equal(t, fault.Forbidden, codeOf(t, ben, "mutation { "+mutation+" }", nil), mutation)
		node.Backend.Must(t, "mutation { "+mutation+" }", nil, nil)
	}

	assert.JSONEq(t, `{"nodes": [null, null]}`, answer(t, ben, `{ nodes(ids: [`+user+`, `+blog+`]) { id } }`, nil))
	assert.JSONEq(t, `{"deleteUser": {"deletedId": null}}`, answer(t, node.Backend, `mutation { deleteUser(id: "external:ada") { deletedId } }`, nil))
	assert.NotEqual(t, ada.ID, node.User(t, "ada").ID, "the handle and the external id are free, but ids are never reused")
}

func TestClientWritesKeepsTheRestForTheServiceKey(t *testing.T) {
	t.Parallel()
	// The ids name nothing, so that an allowed mutation does no harm either.
	mutations := map[graph.Area][]string{
		graph.Profile: {`updateProfile(input: {bio: "Hello"})`, `deleteUser(id: "x")`},
		graph.Blogs:   {`publishBlog(input: {content: "Hello"})`, `editBlog(id: "x", input: {})`, `deleteBlog(id: "x")`},
		graph.Likes:   {`likeBlog(id: "x")`, `unlikeBlog(id: "x")`},
		graph.Relations: {
			`followUser(id: "x")`, `unfollowUser(id: "x")`, `acceptFollower(id: "x")`, `removeFollower(id: "x")`,
			`muteUser(id: "x")`, `unmuteUser(id: "x")`, `blockUser(id: "x")`, `unblockUser(id: "x")`,
		},
	}
	succeeded := []fault.Code{"", fault.NotFound}
	d := servertest.New(t)
	for _, allowed := range []graph.Area{"none", graph.Profile, graph.Blogs, graph.Relations, graph.Likes} {
		t.Run(string(allowed), func(t *testing.T) {
			node := d.Node(t, func(s *settings) { s.ClientWrites = []graph.Area{allowed} })
			ada := node.User(t, "ada")
			for area, fields := range mutations {
				for _, field := range fields {
					mutation, want := "mutation { "+field+" { __typename } }", []fault.Code{fault.Forbidden}
					if area == allowed {
						want = succeeded
					}
					assert.Contains(t, want, codeOf(t, ada, mutation, nil), field)
					assert.Contains(t, succeeded, codeOf(t, actingAs(node, ada.ID), mutation, nil), field)
				}
			}
			ada.Must(t, `mutation($top: String!) { markFeedRead(cursor: $top) signOut }`, vars{"top": ada.Feed(t, nil).PageInfo.StartCursor}, nil)
		})
	}
}

func TestAnEmptyTributaryUserDoesNotFallBackToTheBareKey(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	answer := send(t, http.MethodPost, node.Backend.URL, `{"query": "{ __typename }"}`,
		"Authorization", "Bearer "+servertest.ServiceKey, "Tributary-User", "")
	assert.Equal(t, http.StatusUnauthorized, answer.Status)
}

func TestTheKeyActingAsAUserUpsertsNothingHiddenFromThem(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	blocker, blocked := node.User(t, "blocker"), node.User(t, "blocked")
	blocker.Act(t, "blockUser", blocked.ID)
	for _, mutation := range []string{
		`mutation { upsertUser(externalId: "blocker", input: {bio: "changed"}) { user { id } } }`,
		`mutation { upsertBlog(externalId: "b", authorId: "external:blocker", input: {content: "new"}) { blog { id } } }`,
	} {
		assert.Equal(t, fault.NotFound, codeOf(t, actingAs(node, blocked.ID), mutation, nil))
	}
	var data json.RawMessage
	blocker.Must(t, `{ viewer { bio blogCount } }`, nil, &data)
	assert.JSONEq(t, `{"viewer": {"bio": "", "blogCount": 0}}`, string(data))
}
