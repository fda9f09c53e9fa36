package document

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/tributary-feed/tributary/internal/fault"
)

const tooCostlyCode = string(fault.QueryTooCostly)

type variables = map[string]any

func newPreparer(t testing.TB, maxBytes int64) *Preparer {
	t.Helper()
	text, err := os.ReadFile("../../schema.graphql")
	require.NoError(t, err)
	schema := gqlparser.MustLoadSchema(&ast.Source{Input: string(text)})
	return NewCache(schema, maxBytes).Preparer(executor.New(schemaOnly{schema: schema}))
}

// schemaOnly is enough of an executable schema to prepare operations for.
type schemaOnly struct {
	graphql.ExecutableSchema

	schema *ast.Schema
}

func (s schemaOnly) Schema() *ast.Schema { return s.schema }

func (p *Preparer) try(ctx context.Context, query string, vars variables) (*Operation, gqlerror.List) {
	_, operation, errs := p.Prepare(ctx, &graphql.RawParams{Query: query, Variables: vars})
	return operation, errs
}

func firstCode(errs gqlerror.List) string {
	if len(errs) == 0 {
		return ""
	}
	if code, ok := errs[0].Extensions["code"].(string); ok {
		return code
	}
	return string(fault.CodeOf(errs[0]))
}

// repeat joins n copies of a template, with # as each one's number and ^ as the next.
func repeat(n int, template string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "^", fmt.Sprint(i+1)).Replace(template) + " ")
	}
	return text.String()
}

func nest(n int, open, inner, end string) string {
	return strings.Repeat(open, n) + inner + strings.Repeat(end, n)
}

// relayScreen is a large screen as Relay compiles it: many small fragments that
// each select id, a few layers deep, and spread in several places.
var relayScreen = `query Home($n: Int, $after: String) {
	feed(first: $n, after: $after) { ...List } viewer { id ...Byline blogs(first: 5) { ...List } }
	node(id: "1") { __typename id ... on Blog { ...Card } } }
	fragment List on FeedConnection { edges { cursor node { __typename id ...Card } } pageInfo { hasNextPage endCursor } }
	fragment Card on Blog { id ` + repeat(25, "...Part#") + `}
	fragment Byline on User { id handle name avatarUrl }` +
	repeat(25, "fragment Part# on Blog { id title likeCount author { id ...Byline } }")

const crowdedPage = `{ feed(first: 100) { totalCount edges { cursor node {
	id title content imageUrls publishedAt likeCount viewerHasLiked
	likers(first: 10) { totalCount edges { cursor node { id handle name avatarUrl } } pageInfo { hasNextPage } }
	author { id name commonFollows(first: 5) { totalCount nodes { id handle name avatarUrl } } } } } } }`

func TestRealDocumentsPassWithRoomToSpare(t *testing.T) {
	preparer := newPreparer(t, 64<<20)
	for name, query := range map[string]string{
		"introspection": introspection.Query,
		"Relay":         relayScreen,
		"crowded page":  crowdedPage,
		"longest blog":  `mutation { publishBlog(input: {content: "` + strings.Repeat(`\ud83d\ude00`, 20_000) + `"}) { blog { id } } }`,
	} {
		t.Run(name, func(t *testing.T) {
			operation, errs := preparer.try(t.Context(), query, nil)
			require.Empty(t, errs)
			assert.Less(t, worstCost(operation.Schema, operation.Operation), MaxCost/2)
		})
	}
}

var abuses = map[string]string{
	"bytes":            "{ viewer { id } }" + strings.Repeat(" ", MaxBytes),
	"tokens":           `{ nodes(ids: [` + repeat(MaxTokens, "1") + `]) { id } }`,
	"long name":        "{ " + strings.Repeat("x", 100_000) + " }",
	"brackets":         `{ nodes(ids: ` + nest(2000, "[", "", "]") + `) { id } }`,
	"depth":            "{ viewer { " + nest(12, "followers(first: 1) { nodes { ", "id", " } }") + " } }",
	"doubling chain":   "{ ...F0 }" + repeat(40, "fragment F# on Query { ...F^ ...F^ }") + "fragment F40 on Query { __typename }",
	"long chain":       "{ ...F0 }" + repeat(1000, "fragment F# on Query { ...F^ }") + "fragment F1000 on Query { __typename }",
	"repeated field":   "{ viewer { " + repeat(5000, "id") + "} }",
	"repeated spread":  "{ " + repeat(5000, "...F") + "} fragment F on Query { __typename }",
	"inline fragments": "{ viewer { " + nest(50, "... on User { id id id ", "", "}") + " } }",
	"many operations":  repeat(1000, "query Q# { ...F }") + `fragment F on Query { nodes(ids: [` + repeat(5000, "1") + `]) { id } }`,
	"cheap aliases":    "{ " + repeat(3000, "a#: __typename") + "}",
	"root aliases":     "{ " + repeat(150, "a#: viewer { id }") + "}",
	"mutation aliases": "mutation { " + repeat(30, `a#: signIn(handle: "a", password: "#") { token }`) + "}",
	"nested pages":     "{ viewer { " + nest(3, "followers(first: 100) { nodes { ", "id", " } }") + " } }",
	"default pages":    "{ viewer { " + nest(10, "followers { nodes { ", "id", " } }") + " } }",
	"deep offsets":     "{ feed(first: 100) { nodes { author { blogs(first: 1, offset: 10000) { nodes { id } } } } } }",
	"deep pages":       "{ feed(first: 100) { nodes { author { blogPage(page: 500) { nodes { id } } } } } }",
	"introspection":    "{ __schema { " + repeat(40, "a#: types { fields { ...F } }") + "} } fragment F on __Field { " + repeat(40, "b#: name") + "}",
}

func TestAbuseIsTooCostly(t *testing.T) {
	preparer := newPreparer(t, 64<<20)
	for name, query := range abuses {
		t.Run(name, func(t *testing.T) {
			_, errs := preparer.try(t.Context(), query, nil)
			require.Len(t, errs, 1)
			assert.Equal(t, tooCostlyCode, firstCode(errs), errs[0].Message)
		})
	}
}

func TestInvalidRequestsGetSmallCodedErrors(t *testing.T) {
	preparer := newPreparer(t, 64<<20)
	long := strings.Repeat("界", 20_000)
	for name, test := range map[string]struct {
		query     string
		variables variables
		code      string
		says      string
	}{
		"syntax":         {query: "{", code: errcode.ParseFailed},
		"bad token":      {query: "{ ? }", code: errcode.ParseFailed},
		"long token":     {query: `{ "` + long + `" }`, code: errcode.ParseFailed},
		"lone surrogate": {query: `{ user(handle: "\ud800") { id } }`, code: string(fault.BadUserInput)},
		"no operation":   {query: "fragment F on User { id }", code: errcode.ValidationFailed},
		"two operations": {query: "query A { __typename } query B { __typename }", code: errcode.ValidationFailed, says: "operationName"},
		"many errors":    {query: "{ " + repeat(150, "nothing#") + "}", code: errcode.ValidationFailed},
		"long value":     {query: `{ feed(first: "` + long + `") { offset } }`, code: errcode.ValidationFailed},
		"cycle":          {query: "{ ...A } fragment A on Query { ...B } fragment B on Query { ...A }", code: errcode.ValidationFailed, says: "within itself"},
		"defer":          {query: "{ ... @defer { __typename } }", code: errcode.ValidationFailed, says: "@defer"},
		"huge literal":   {query: "mutation { updateProfile(input: {data: {n: 99999999999999999999}}) { user { id } } }", code: errcode.ValidationFailed},
		"no variable":    {query: "query($id: ID!) { node(id: $id) { id } }", code: errcode.ValidationFailed, says: "$id"},
		"long input key": {
			query:     "mutation($in: ProfileInput!) { updateProfile(input: $in) { user { id } } }",
			variables: variables{"in": variables{long: 1}}, code: errcode.ValidationFailed,
		},
		"null condition": {
			query:     "query($b: Boolean = true) { __typename @skip(if: $b) }",
			variables: variables{"b": nil}, code: string(fault.BadUserInput),
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, errs := preparer.try(t.Context(), test.query, test.variables)
			require.Equal(t, test.code, firstCode(errs))
			assert.Contains(t, errs[0].Message, test.says)
			assert.LessOrEqual(t, len(errs), MaxErrors)
			for _, err := range errs {
				assert.LessOrEqual(t, len(err.Message), MaxMessageBytes)
				assert.Empty(t, err.Path)
			}
		})
	}
}

func TestCost(t *testing.T) {
	preparer := newPreparer(t, 64<<20)
	const page = "query($n: Int) { feed(first: $n) { nodes { id } } }"
	for name, test := range map[string]struct {
		query     string
		variables variables
		cost      int // beyond RootCost
	}{
		"default page":       {page, nil, 1 + 20},
		"null is omitted":    {page, variables{"n": nil}, 1 + 20},
		"variable":           {page, variables{"n": json.Number("50")}, 1 + 50},
		"string of digits":   {page, variables{"n": "50"}, 1 + 50},
		"negative":           {page, variables{"n": -5}, 1},
		"huge":               {page, variables{"n": json.Number("9223372036854775807")}, 1},
		"variable's default": {"query($n: Int = 7) { feed(last: $n) { nodes { id } } }", nil, 1 + 7},
		"argument's default": {"query($n: Int) { suggestedUsers(first: $n) { id } }", nil, 10},
		"totalCount is once": {"{ feed(first: 50) { totalCount pageInfo { endCursor } } }", nil, SweepCost + 2},
		"through a fragment": {"{ feed(first: 50) { ...F } } fragment F on FeedConnection { nodes { id } }", nil, 1 + 50},
		"nested":             {"{ feed(first: 3) { nodes { likers(first: 2) { nodes { id } } } } }", nil, 1 + 3*(LookupCost+1+2)},
		"offset":             {"{ feed(offset: 5000) { offset } }", nil, 5000 + 1},
		"long texts":         {"{ feed(first: 1) { nodes { content imageUrls data author { avatarUrl bio } } } }", nil, 1 + 40 + 81 + 32 + 1 + 4 + 2},
		"ids":                {`{ nodes(ids: ["a", "b", "c"]) { id } }`, nil, 3},
		"one id":             {`query($ids: [ID!]!) { nodes(ids: $ids) { id } }`, variables{"ids": "99"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			operation, errs := preparer.try(t.Context(), test.query, test.variables)
			require.Empty(t, errs)
			actual := cost(operation.Schema, operation.Operation, operation.Variables)
			assert.Equal(t, RootCost+test.cost, actual)
			assert.GreaterOrEqual(t, worstCost(operation.Schema, operation.Operation), actual)
		})
	}
}

func TestOneDocumentIsJudgedByEachRequestsVariables(t *testing.T) {
	preparer := newPreparer(t, 64<<20)
	query := "query($n: Int) { viewer { " + nest(3, "followers(first: $n) { nodes { ", "id", " } }") + " } }"
	for _, test := range []struct {
		size int
		code string
	}{{5, ""}, {100, tooCostlyCode}, {5, ""}, {101, ""}, {-1, ""}} {
		_, errs := preparer.try(t.Context(), query, variables{"n": test.size})
		assert.Equal(t, test.code, firstCode(errs), "size %d", test.size)
	}
}

func TestConditionsDependOnlyOnWhatDirectivesRead(t *testing.T) {
	preparer := newPreparer(t, 64<<20)
	conditions := func(full, own bool) string {
		operation, errs := preparer.try(t.Context(), `query($full: Boolean!, $own: Boolean) { feed(includeOwn: $own) { ...F } }
			fragment F on FeedConnection { offset @include(if: $full) }`, variables{"full": full, "own": own})
		require.Empty(t, errs)
		return operation.Conditions
	}
	assert.Equal(t, conditions(true, true), conditions(true, false))
	assert.NotEqual(t, conditions(true, true), conditions(false, true))
}

func TestPersistedQueries(t *testing.T) {
	preparer := newPreparer(t, 64<<20)
	send := func(query, hashed string) string {
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(hashed)))
		extensions := variables{"persistedQuery": variables{"version": json.Number("1"), "sha256Hash": hash}}
		_, _, errs := preparer.Prepare(t.Context(), &graphql.RawParams{Query: query, Extensions: extensions})
		return firstCode(errs)
	}
	const valid, invalid = "{ viewer { id } }", "{ nothing }"

	assert.Equal(t, "PERSISTED_QUERY_NOT_FOUND", send("", valid))
	assert.Equal(t, "BAD_USER_INPUT", send("{ __typename }", valid))
	assert.Equal(t, "PERSISTED_QUERY_NOT_FOUND", send("", valid), "a wrong hash stores nothing")
	assert.Empty(t, send(valid, valid))
	assert.Empty(t, send("", valid))
	assert.Equal(t, errcode.ValidationFailed, send(invalid, invalid))
	assert.Equal(t, "PERSISTED_QUERY_NOT_FOUND", send("", invalid), "invalid text is not stored")
}

func TestCacheSharesDocumentsAndStaysBounded(t *testing.T) {
	const maxBytes = 1 << 20
	preparer := newPreparer(t, maxBytes)
	first, _ := preparer.try(t.Context(), "{ viewer { id } }", nil)
	second, _ := preparer.try(t.Context(), "{ viewer { id } }", nil)
	assert.Same(t, first.Doc, second.Doc)
	assert.Same(t, first.Memo, second.Memo)

	for i := range 500 {
		_, errs := preparer.try(t.Context(), fmt.Sprintf("{ a%d: viewer { id } }", i), nil)
		require.Empty(t, errs)
	}
	preparer.cache.documents.CleanUp()
	assert.LessOrEqual(t, preparer.cache.documents.WeightedSize(), uint64(maxBytes))
}

func TestFullMemoStartsOver(t *testing.T) {
	memo := Memo{capacity: 10}
	memo.Store("old", 1, 6)
	memo.Store("too big", 2, 11)
	assert.Equal(t, 1, memo.Load("old"))
	assert.Nil(t, memo.Load("too big"))

	memo.Store("new", 3, 6)
	assert.Nil(t, memo.Load("old"))
	assert.Equal(t, 3, memo.Load("new"))
}

func BenchmarkPrepare(b *testing.B) {
	preparer := newPreparer(b, 64<<20)
	run := func(name, query string) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = preparer.try(b.Context(), query, nil)
			}
		})
	}
	run("cached", crowdedPage)
	// These two are just inside MaxShape, and invalid, so never cached.
	run("slowest repeats", "{ nothing viewer { "+repeat(340, "id")+"} }")
	run("slowest conflicts", "{ viewer { "+repeat(170, "a: id a: name")+"} }")
	for name, query := range abuses {
		run(name, query)
	}
}
