package direct

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"pgregory.net/rapid"

	"github.com/tributary-feed/tributary/graph/document"
)

var testSchema = gqlparser.MustLoadSchema(&ast.Source{Input: `
	scalar JSON scalar Millis scalar Opaque
	enum Mood { GLAD }
	interface Node { id: ID! }
	type Query { post: Post  posts: [Post!]  node: Node  nodes: [Node]! }
	type Subscription { post: Post! }
	type Person implements Node { id: ID!  name: String! }
	type Post implements Node {
		id: ID!  text: String!  title: String  likes: Int!  pinned: Boolean!  tags: [String!]!  labels: [String!]
		mood: Mood!  data: JSON  at: Millis!  author: Person!  editor: Person
		opaque: Opaque!  secret: String!  replies: Int!  excerpt(length: Int): String!
	}`})

type schemaOnly struct{ graphql.ExecutableSchema }

func (schemaOnly) Schema() *ast.Schema { return testSchema }

type (
	node interface{ isNode() }
	mood string
	id   int64
	raw  []byte
	// millis has an AppendText that it does not marshal as.
	millis struct{ time.Time }

	Person struct {
		ID   id
		Name string
	}
	row struct {
		ID     id
		Text   string
		Title  *string
		Secret string
	}
	Post struct {
		*row

		Likes          int32
		Pinned         bool
		Tags, Labels   []string
		Mood           mood
		Data           raw
		At             millis
		Author, Editor *Person
		Opaque         time.Duration
		Excerpt        string
	}
)

func (*Post) isNode()        {}
func (*Person) isNode()      {}
func (*Post) Secret() string { return "hidden" }

func (i id) AppendText(b []byte) ([]byte, error) { return strconv.AppendInt(b, int64(i), 36), nil }
func (i id) MarshalGQL(w io.Writer)              { fmt.Fprintf(w, "%q", strconv.FormatInt(int64(i), 36)) }
func (r raw) MarshalGQL(w io.Writer)             { fmt.Fprintf(w, "%s", []byte(r)) }
func (m millis) MarshalGQL(w io.Writer)          { fmt.Fprint(w, m.UnixMilli()) }

func newPost() *Post {
	return &Post{
		row:   &row{ID: 10, Text: "她说 \"hi\"\n", Secret: "exposed"},
		Likes: 3, Mood: "GLAD", At: millis{time.UnixMilli(5)}, Author: &Person{ID: 11, Name: "Ana"},
	}
}

// harness plays gqlgen's part up to the middleware, for the root fields of a query.
type harness struct {
	t        testing.TB
	preparer *document.Preparer
}

func newHarness(t testing.TB) harness {
	return harness{t: t, preparer: document.NewCache(testSchema, 1<<24).Preparer(executor.New(schemaOnly{}))}
}

func (h harness) fields(query string, variables map[string]any) (contexts []context.Context) {
	ctx, operation, errs := h.preparer.Prepare(h.t.Context(), &graphql.RawParams{Query: query, Variables: variables})
	require.Empty(h.t, errs)
	ctx = graphql.WithResponseContext(ctx, graphql.DefaultErrorPresenter, graphql.DefaultRecover)
	for _, field := range graphql.CollectFields(operation.OperationContext, operation.Operation.SelectionSet, nil) {
		contexts = append(contexts, graphql.WithFieldContext(ctx, &graphql.FieldContext{Field: field}))
	}
	return contexts
}

func (h harness) resolve(ctx context.Context, value any) any {
	result, err := Middleware(ctx, func(context.Context) (any, error) { return value, nil })
	require.NoError(h.t, err)
	return result
}

const leftToGqlgen = "left to gqlgen"

func written(result any) string {
	marshaler, ok := result.(graphql.Marshaler)
	if !ok {
		return leftToGqlgen
	}
	var out bytes.Buffer
	marshaler.MarshalGQL(&out)
	return out.String()
}

func TestMiddleware(t *testing.T) {
	post, orphan, full := newPost(), newPost(), newPost()
	orphan.Author = nil
	full.Title, full.Tags, full.Labels, full.Data = new("T"), []string{"a", "b"}, []string{}, raw(`{"n":1}`)

	for name, test := range map[string]struct {
		query string
		value any
		want  string
	}{
		"leaves":       {"{ post { id text likes pinned mood at } }", post, `{"id":"a","text":"她说 \"hi\"\n","likes":3,"pinned":false,"mood":"GLAD","at":5}`},
		"nil values":   {"{ post { title tags labels data editor { id } } }", post, `{"title":null,"tags":[],"labels":null,"data":null,"editor":null}`},
		"set values":   {"{ post { title tags labels data } }", full, `{"title":"T","tags":["a","b"],"labels":[],"data":{"n":1}}`},
		"constants":    {"{ post { __typename n: likes t: __typename } }", post, `{"__typename":"Post","n":3,"t":"Post"}`},
		"all skipped":  {"{ post { id @skip(if: true) } }", post, `{}`},
		"merged":       {"{ post { author { id } ...F } } fragment F on Post { author { name id } }", post, `{"author":{"id":"b","name":"Ana"}}`},
		"struct":       {"{ post { id } }", *post, `{"id":"a"}`},
		"pointer list": {"{ posts { id } }", []*Post{post, post}, `[{"id":"a"},{"id":"a"}]`},
		"struct list":  {"{ posts { id } }", []Post{*post}, `[{"id":"a"}]`},
		"interface":    {"{ node { ... on Node { id } ... on Post { likes } ... on Person { name } } }", post.Author, `{"id":"b","name":"Ana"}`},
		"interfaces":   {"{ nodes { __typename } }", []node{post, nil, post.Author}, `[{"__typename":"Post"},null,{"__typename":"Person"}]`},

		"resolver":              {"{ post { id replies } }", post, leftToGqlgen},
		"method over a field":   {"{ post { secret } }", post, leftToGqlgen},
		"arguments":             {"{ post { excerpt } }", post, leftToGqlgen},
		"scalar via a function": {"{ post { opaque } }", post, leftToGqlgen},
		"null":                  {"{ post { id } }", (*Post)(nil), leftToGqlgen},
		"forbidden null":        {"{ post { author { id } } }", orphan, leftToGqlgen},
		"forbidden null item":   {"{ posts { id } }", []*Post{post, nil}, leftToGqlgen},
		"nil embedded pointer":  {"{ post { id } }", &Post{}, leftToGqlgen},
		"unknown implementer":   {"{ node { id } }", post.row, leftToGqlgen},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			for range 2 { // cold, then from the memo
				assert.Equal(t, test.want, written(h.resolve(h.fields(test.query, nil)[0], test.value)))
			}
		})
	}
}

func TestPlansFollowConditions(t *testing.T) {
	h := newHarness(t)
	const query = "query($more: Boolean!) { post { author { id name @include(if: $more) } } }"
	want := map[bool]string{true: `{"author":{"id":"b","name":"Ana"}}`, false: `{"author":{"id":"b"}}`}
	for _, more := range []bool{true, false, true} {
		assert.Equal(t, want[more], written(h.resolve(h.fields(query, map[string]any{"more": more})[0], newPost())))
	}
}

func TestPlansFollowWhatAFieldIsMergedWith(t *testing.T) {
	h := newHarness(t)
	roots := h.fields(`{ a: post { ...F author { name } } b: post { ...F author { __typename } } } fragment F on Post { author { id } }`, nil)
	for i, want := range []string{`{"id":"b","name":"Ana"}`, `{"id":"b","__typename":"Person"}`} {
		parent := graphql.GetFieldContext(roots[i]).Field
		author := graphql.CollectFields(document.FromContext(roots[i]).OperationContext, parent.Selections, nil)[0]
		ctx := graphql.WithFieldContext(roots[i], &graphql.FieldContext{Field: author})
		assert.Equal(t, want, written(h.resolve(ctx, newPost().Author)))
	}
}

func TestSubscription(t *testing.T) {
	h := newHarness(t)
	posts := make(chan *Post, 2)
	ctx := h.fields("subscription { p: post { id } }", nil)[0]
	next, ok := h.resolve(ctx, (<-chan *Post)(posts)).(func(context.Context) graphql.Marshaler)
	require.True(t, ok)

	posts <- newPost()
	posts <- nil
	assert.Equal(t, `{"p":{"id":"a"}}`, written(next(ctx)))
	assert.Equal(t, `{"p":null}`, written(next(ctx)))
	assert.Len(t, graphql.GetErrors(ctx), 1)

	ended, end := context.WithCancel(ctx)
	end()
	assert.Nil(t, next(ended))
	close(posts)
	assert.Nil(t, next(ctx))

	assert.IsType(t, posts, h.resolve(h.fields("subscription { post { replies } }", nil)[0], posts))
}

func TestQuotingMatchesGqlgen(t *testing.T) {
	awkward := rapid.SampledFrom([]byte("\x00\x1f !\"#[\\]\x7f\x80\xa2\xdc\xff\n\ta"))
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.OneOf(rapid.Byte(), awkward)).Draw(t, "bytes")) + rapid.String().Draw(t, "text")
		assert.Equal(t, written(graphql.MarshalString(text)), string(appendQuoted(nil, text)))
	})
}

func BenchmarkPage(b *testing.B) {
	post := newPost()
	post.Text = strings.Repeat(`今天的天气很好, and "so" we walked along the river. `, 6)
	var page any = []*Post{post, post, post, post, post, post, post, post, post, post, post, post, post, post, post, post, post, post, post, post}
	ctx := newHarness(b).fields("{ posts { __typename id text title likes pinned mood tags author { id name } } }", nil)[0]
	resolver := func(context.Context) (any, error) { return page, nil }
	b.ReportAllocs()
	for b.Loop() {
		result, _ := Middleware(ctx, resolver)
		result.(graphql.Marshaler).MarshalGQL(io.Discard)
	}
}
