package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"

	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/servertest"
)

// leakCase is a path from the viewer to the subject, which a block must cut.
// Words in capitals stand for what is in a cast.
type leakCase struct {
	operation string
	// given runs before the block.
	given func(*testing.T, cast)
	// byViewer says that the viewer blocks the subject too, and so keeps sight of their profile.
	byViewer bool
}

// cast is three users who follow each other. The subject likes both the others' blogs.
type cast struct {
	node                    *servertest.Node
	viewer, friend, subject caller
}

const (
	// Paths to the subject from the viewer's user, and from the viewer's blog.
	fromUser = `{ following { nodes { followers { nodes { id } } } } }`
	fromBlog = `{ likers { edges { node { id } } } }`
	bothEnds = `{ user { id blogs { nodes { id } } } viewer ` + fromUser + ` }`
)

func subjectAsks(t *testing.T, c cast) {
	setPrivate(t, c.viewer, true)
	c.subject.Act(t, "unfollowUser", c.viewer.ID)
	c.subject.Act(t, "followUser", c.viewer.ID)
}

var leakCases = []leakCase{
	{operation: `{ node(id: SUBJECT) { id } }`},
	{operation: `{ nodes(ids: [SUBJECT, SECRET]) { id } }`},
	{operation: `{ user(id: SUBJECT) { id } }`},
	{operation: `{ blog(id: SECRET) { author { id } } }`},
	{operation: `{ viewer ` + fromUser + ` }`},
	{operation: `{ feed { nodes { id } edges { node { id } } } }`},
	{operation: `{ rankedFeed { nodes { id } edges { node { id } } } }`},
	{operation: `{ user(id: FRIEND) { following { nodes { id } } } }`},
	{operation: `{ user(id: FRIEND) { commonFollows { nodes { id } } } }`},
	{operation: `{ user(id: FRIEND) { knownFollowers { nodes { id } } } }`},
	{operation: `{ user(id: SUBJECT) { blogs { nodes { id } } } }`, byViewer: true},
	{operation: `{ user(id: SUBJECT) { blogPage { nodes { id } } } }`, byViewer: true},
	{operation: `{ suggestedUsers(first: 1) { id } }`, given: func(t *testing.T, c cast) { c.viewer.Act(t, "unfollowUser", c.subject.ID) }},
	{operation: `{ mutedUsers { nodes { id } } }`, given: func(t *testing.T, c cast) { c.viewer.Act(t, "muteUser", c.subject.ID) }},
	{operation: `{ followRequests { nodes { id } } }`, given: subjectAsks},
	{operation: `{ blockedUsers { nodes { blogs { nodes { id } } } } blog(id: SECRET) { id } }`, byViewer: true},

	{operation: `mutation { signIn(handle: HANDLE, password: "long enough") { user ` + fromUser + ` } }`, given: func(t *testing.T, c cast) {
		ask(t, c.node.Backend, `mutation { resetPassword(userId: %q, password: "long enough") }`, c.viewer.ID)
	}},
	{operation: `mutation { createSession(userId: VIEWER) { user ` + fromUser + ` } }`},
	{operation: `mutation { updateProfile(input: {}) { user ` + fromUser + ` } }`},
	{operation: `mutation { upsertUser(externalId: HANDLE, input: {}) { user ` + fromUser + ` } }`},
	{operation: `mutation { upsertBlog(externalId: HANDLE, authorId: VIEWER, input: {title: "t"}) { blog { author ` + fromUser + ` } } }`},
	{operation: `mutation { publishBlog(input: {title: "t"}) { blog { author ` + fromUser + ` } edge { node { author ` + fromUser + ` } } } }`},
	{operation: `mutation { editBlog(id: OWN, input: {}) { blog ` + fromBlog + ` } }`},
	{operation: `mutation { deleteBlog(id: OWN) { author ` + fromUser + ` } }`},
	{operation: `mutation { likeBlog(id: SECRET) { blog { id } } }`},
	{operation: `mutation { unlikeBlog(id: SECRET) { blog { id } } }`},
	{operation: `mutation { followUser(id: SUBJECT) ` + bothEnds + ` }`},
	{operation: `mutation { unfollowUser(id: SUBJECT) ` + bothEnds + ` }`},
	{operation: `mutation { acceptFollower(id: SUBJECT) ` + bothEnds + ` }`, given: subjectAsks},
	{operation: `mutation { removeFollower(id: SUBJECT) ` + bothEnds + ` }`},
	{operation: `mutation { muteUser(id: SUBJECT) ` + bothEnds + ` }`},
	{operation: `mutation { unmuteUser(id: SUBJECT) ` + bothEnds + ` }`},
	{operation: `mutation { blockUser(id: FRIEND) { viewer { following { nodes { id } } blogs { nodes ` + fromBlog + ` } } } }`},
	{operation: `mutation { unblockUser(id: SUBJECT) ` + bothEnds + ` }`, byViewer: true},

	{operation: `subscription { feedUpdated(since: START) { blog { id } edge { node { id } } } }`},
}

// leakless is the fields that need no case, and why.
var leakless = map[string]string{"Mutation.signUp": "a new user has no relation that leads to another"}

func TestABlockCutsEveryPathToItsUser(t *testing.T) {
	t.Parallel()
	_, node := start(t, manual)
	for i, tc := range leakCases {
		assert.True(t, tc.reachesSubject(t, node, fmt.Sprint("open", i), false), "the case proves nothing: %s", tc.operation)
		assert.False(t, tc.reachesSubject(t, node, fmt.Sprint("shut", i), true), "a leak: %s", tc.operation)
	}
}

// reachesSubject runs the case on a new cast, and reports whether the answer shows what a block hides.
func (tc leakCase) reachesSubject(t *testing.T, node *servertest.Node, name string, blocked bool) bool {
	t.Helper()
	// The service key acts as each, so that its own mutations can be tested too.
	newUser := func(name string) caller {
		id := node.User(t, name).ID
		return caller{Client: node.Backend.As(id), ID: id}
	}
	c := cast{node: node, viewer: newUser(name), friend: newUser(name + "-friend"), subject: newUser(name + "-subject")}
	secret, friendly, own := c.subject.Publish(t, "secret"), c.friend.Publish(t, "friendly"), c.viewer.Publish(t, "own")
	c.viewer.Act(t, "followUser", c.friend.ID, c.subject.ID)
	c.friend.Act(t, "followUser", c.viewer.ID, c.subject.ID)
	c.subject.Act(t, "followUser", c.viewer.ID, c.friend.ID)
	c.subject.Act(t, "likeBlog", own, friendly)
	if tc.given != nil {
		tc.given(t, c)
	}
	if blocked {
		c.subject.Act(t, "blockUser", c.viewer.ID)
		if tc.byViewer {
			c.viewer.Act(t, "blockUser", c.subject.ID)
		}
	}

	operation := tc.with(c, name, secret, own)
	transport := servertest.HTTP
	if strings.HasPrefix(operation, "subscription") {
		transport = servertest.SSE
	}
	answer, err := c.viewer.Open(t, transport, operation, nil).Read()
	require.NoError(t, err)
	shows := func(id string) bool { return strings.Contains(string(answer), `"`+id+`"`) }
	return shows(secret) || (shows(c.subject.ID) && !tc.byViewer)
}

func (tc leakCase) with(c cast, handle, secret, own string) string {
	words := []string{
		"VIEWER", c.viewer.ID, "FRIEND", c.friend.ID, "SUBJECT", c.subject.ID,
		"HANDLE", handle, "SECRET", secret, "OWN", own, "START", page.CursorAbove(page.Bottom).String(),
	}
	for i := 1; i < len(words); i += 2 {
		words[i] = `"` + words[i] + `"`
	}
	return strings.NewReplacer(words...).Replace(tc.operation)
}

func TestEveryFieldThatLeadsToAUserOrABlogHasALeakCase(t *testing.T) {
	t.Parallel()
	covered := map[string]bool{}
	for _, tc := range leakCases {
		document, errs := gqlparser.LoadQueryWithRules(schema, tc.with(cast{}, "", "", ""), nil)
		require.Empty(t, errs)
		var events validator.Events
		events.OnField(func(_ *validator.Walker, field *ast.Field) {
			covered[field.ObjectDefinition.Name+"."+field.Name] = true
		})
		validator.Walk(schema, document, &events)
	}
	for _, definition := range schema.Types {
		for _, field := range definition.Fields {
			name := definition.Name + "." + field.Name
			if leadsToNode(field.Type.Name(), map[string]bool{}) && leakless[name] == "" {
				assert.True(t, covered[name], "add a case for %s to leakCases", name)
			}
		}
	}
}

func leadsToNode(typeName string, visited map[string]bool) bool {
	if visited[typeName] {
		return false
	}
	visited[typeName] = true
	definition := schema.Types[typeName]
	found := typeName == "Node" || len(definition.Interfaces) > 0
	for _, field := range definition.Fields {
		found = found || leadsToNode(field.Type.Name(), visited)
	}
	for _, member := range definition.Types {
		found = found || leadsToNode(member, visited)
	}
	return found
}
