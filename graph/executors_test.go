package graph_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/tributary-feed/tributary/internal/servertest"
)

func TestTheDirectWriterWritesWhatGqlgenWould(t *testing.T) {
	t.Parallel()
	d, direct := start(t)
	stock := d.Node(t, func(s *servertest.Settings) { s.StockExecutor = true })
	viewer, friend, hermit, foe := direct.User(t, "viewer"), direct.User(t, "陈"), direct.User(t, "hermit"), direct.User(t, "foe")
	const awkward = `"<a href=\"x\">&\\ \n\t\u0001\u007f\u2028 é 🙂"`
	ask(t, friend, `mutation { updateProfile(input: {name: %[1]s, bio: %[1]s, avatarUrl: "/a?b&c", data: {k: [%[1]s, 1.5]}}) { __typename } }`, awkward)
	full := ids(t, friend, `mutation { publishBlog(input: {title: %[1]s, imageUrls: ["/a", "/b"], data: {k: %[1]s}}) { blog { id } } }`, awkward)[0]
	ask(t, friend, `mutation { editBlog(id: %q, input: {content: %s}) { __typename } }`, full, awkward)
	own, hidden := publish(t, viewer, 3)[0], hermit.Publish(t, "hidden")
	friend.Publish(t, "plain")
	friend.Act(t, "followUser", viewer.ID, hermit.ID)
	friend.Act(t, "likeBlog", full, own)
	setPrivate(t, hermit, true)
	setPrivate(t, viewer, true)
	hermit.Act(t, "followUser", viewer.ID)
	viewer.Act(t, "followUser", friend.ID, hermit.ID)
	viewer.Act(t, "muteUser", hermit.ID)
	viewer.Act(t, "blockUser", foe.ID)
	direct.User(t, "stranger")

	each := func(format string, values ...string) (arguments []string) {
		for _, value := range values {
			arguments = append(arguments, fmt.Sprintf(format, value))
		}
		return arguments
	}
	g := &generator{random: rand.New(rand.NewPCG(1, 2)), used: map[string]bool{}, arguments: map[string][]string{
		"node":  each(`(id: %q)`, friend.ID, full, hidden),
		"nodes": {fmt.Sprintf(`(ids: [%q, %q, %q, %q])`, full, hidden, viewer.ID, own), `(ids: [])`},
		"user":  each(`(id: %q)`, friend.ID, hermit.ID, foe.ID, noUser),
		"blog":  each(`(id: %q)`, full, own, hidden),
		"feed":  {`(first: 3, includeOwn: true)`, `(last: 1)`, `(first: 0)`, `(first: 2, offset: 1)`},
		// Each of these mutations changes nothing the second time, so both executors see the same state.
		"followUser":    each(`(id: %q)`, friend.ID),
		"likeBlog":      each(`(id: %q)`, full, own),
		"deleteBlog":    each(`(id: %q)`, noBlog),
		"deleteUser":    each(`(id: %q)`, noUser),
		"updateProfile": {`(input: {})`},
		"publishBlog":   {`(input: {title: "t"}, idempotencyKey: "key")`},
	}}

	for range 250 {
		document := g.document()
		// One cached document must serve each value of its conditions.
		for _, conditions := range []vars{{"a": true, "b": false}, {"a": false, "b": g.random.IntN(2) == 0}} {
			var got, want rawJSON
			viewer.Must(t, document, conditions, &got)
			viewer.At(stock).Must(t, document, conditions, &want)
			require.Equal(t, string(want), string(got), "%s with %v", document, conditions)
		}
	}
	for _, name := range []string{"Query", "User", "Blog", "FeedConnection", "BlogConnection", "UserConnection", "BlogPage", "PageInfo"} {
		for _, field := range g.fieldsOf(schema.Types[name]) {
			assert.True(t, g.used[name+"."+field.Name], "no query had %s.%s", name, field.Name)
		}
	}
}

// generator writes random, valid documents.
type generator struct {
	random *rand.Rand
	// arguments has the choices for root fields. Mutations that have none are left out.
	arguments map[string][]string
	used      map[string]bool

	names     int
	fragments []string
}

func (g *generator) document() string {
	g.fragments = nil
	const conditions = `($a: Boolean!, $b: Boolean!) { __typename @skip(if: $a) @include(if: $b) `
	var operation string
	if g.random.IntN(8) == 0 {
		operation = "mutation" + conditions + g.field(schema.Mutation, 4)
	} else {
		operation = "query" + conditions + g.selections(schema.Query, 4)
	}
	return operation + "}" + strings.Join(g.fragments, "")
}

func (g *generator) selections(parent *ast.Definition, depth int) string {
	var text strings.Builder
	for range 1 + g.random.IntN(4) {
		switch roll := g.random.IntN(12); {
		case depth > 0 && (roll < 2 || (parent.IsAbstractType() && roll < 9)):
			text.WriteString(g.fragment(parent, depth-1))
		case roll == 11:
			text.WriteString("__typename" + g.directive())
		default:
			text.WriteString(g.field(parent, depth))
		}
	}
	return text.String()
}

func (g *generator) fragment(parent *ast.Definition, depth int) string {
	on := pick(g.random, slices.Concat(schema.GetPossibleTypes(parent), schema.GetImplements(parent), []*ast.Definition{parent}))
	body := "{ " + g.selections(on, depth) + "} "
	switch {
	case g.random.IntN(2) == 0:
		name := g.name()
		g.fragments = append(g.fragments, fmt.Sprintf("\nfragment %s on %s %s", name, on.Name, body))
		return "..." + name + g.directive()
	case on == parent && g.random.IntN(2) == 0:
		return "..." + g.directive() + body
	default:
		return "... on " + on.Name + g.directive() + body
	}
}

func (g *generator) field(parent *ast.Definition, depth int) string {
	field := pick(g.random, g.fieldsOf(parent))
	returned := schema.Types[field.Type.Name()]
	if depth == 0 && !returned.IsLeafType() {
		return "__typename "
	}
	g.used[parent.Name+"."+field.Name] = true

	// Fields under one key are merged, so only those with an alias may differ in their arguments.
	choices := g.argumentsOf(parent, field)
	text := field.Name + choices[0]
	if g.random.IntN(3) == 0 {
		text = g.name() + ": " + field.Name + pick(g.random, choices)
	}
	if text += g.directive(); !returned.IsLeafType() {
		text += "{ " + g.selections(returned, depth-1) + "} "
	}
	return text
}

func (g *generator) fieldsOf(parent *ast.Definition) []*ast.FieldDefinition {
	return slices.DeleteFunc(slices.Clone(parent.Fields), func(field *ast.FieldDefinition) bool {
		return strings.HasPrefix(field.Name, "__") || (parent == schema.Mutation && g.arguments[field.Name] == nil)
	})
}

func (g *generator) argumentsOf(parent *ast.Definition, field *ast.FieldDefinition) []string {
	switch isRoot := parent == schema.Query || parent == schema.Mutation; {
	case isRoot && g.arguments[field.Name] != nil:
		return g.arguments[field.Name]
	case field.Arguments.ForName("first") != nil:
		return []string{"(first: 2)", "(first: 1)", "(first: 0)"}
	}
	return []string{""}
}

func (g *generator) directive() string {
	if g.random.IntN(5) > 0 {
		return " "
	}
	return fmt.Sprintf(" @%s(if: %s) ", pick(g.random, []string{"skip", "include"}), pick(g.random, []string{"$a", "$b", "true", "false"}))
}

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("n", g.names)
}
