package graph_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/tributary-feed/tributary/internal/demo"
	"github.com/tributary-feed/tributary/internal/servertest"
)

var graphqlBlock = regexp.MustCompile("(?ms)^ *```graphql\n(.*?)^ *```")

// TestExamplesInTheDocsRun runs the graphql blocks of each page, in order, on fresh demo data.
//
// A block holds one operation. It runs as the demo's reader, or with the service
// key if it has the comment "# With the service key". Its variables are named
// as in demoVariables; any other must be optional, and is omitted.
func TestExamplesInTheDocsRun(t *testing.T) {
	t.Parallel()
	readme, err := filepath.Glob("../README.md")
	require.NoError(t, err)
	docs, err := filepath.Glob("../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, docs)

	for _, path := range append(readme, docs...) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		blocks := graphqlBlock.FindAllStringSubmatch(string(text), -1)
		if len(blocks) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			d := servertest.New(t)
			require.NoError(t, demo.LoadOnce(t.Context(), d.DB))
			node := d.Node(t)
			for _, block := range blocks {
				runExample(t, node, block[1])
			}
		})
	}
}

func runExample(t *testing.T, node *servertest.Node, example string) {
	t.Helper()
	document, errs := gqlparser.LoadQueryWithRules(schema, example, nil)
	require.Empty(t, errs, example)
	require.Len(t, document.Operations, 1, example)
	operation := document.Operations[0]

	who, followee := demoUser(t, node, demo.Reader), demoUser(t, node, "ben")
	known, given := demoVariables(t, who, followee), vars{}
	for _, declared := range operation.VariableDefinitions {
		if value, ok := known[declared.Variable]; ok {
			given[declared.Variable] = value
		}
	}
	if strings.Contains(example, "# With the service key") {
		who = node.Backend
	}
	if operation.Operation != ast.Subscription {
		who.Must(t, example, given, nil)
		return
	}

	started := node.SubscriptionsStarted(t)
	stream := who.Open(t, servertest.Socket, example, given)
	defer stream.Drop()
	require.Eventually(t, func() bool { return node.SubscriptionsStarted(t) > started }, servertest.Patience, time.Millisecond)
	followee.Publish(t, "Something to hear about.")
	require.NoError(t, stream.Receive(nil), example)
}

func demoUser(t *testing.T, node *servertest.Node, handle string) caller {
	t.Helper()
	token, err := demo.NewVisitors(node.Backend.Client).SignIn(t.Context(), handle)
	require.NoError(t, err)
	user := caller{Client: node.Backend.WithToken(token)}
	user.ID = ids(t, user, `{ viewer { id } }`)[0]
	return user
}

func demoVariables(t *testing.T, reader, followee caller) vars {
	t.Helper()
	p := reader.Feed(t, vars{"first": 3})
	return vars{
		"after": p.PageInfo.EndCursor, "before": p.PageInfo.EndCursor, "minTime": p.MinTime, "offset": p.Offset,
		"cursor": p.PageInfo.StartCursor, "since": p.PageInfo.StartCursor,
		"userId": followee.ID, "blogId": reader.Blogs(t, reader.ID, nil).IDs()[0],
	}
}
