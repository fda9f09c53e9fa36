package graph_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/graph"
	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

type (
	vars    = client.Vars
	rawJSON = json.RawMessage
	caller  = servertest.Caller
	setting = func(*servertest.Settings)
)

var schema = new(graph.Resolver).Schema().Schema()

// Ids that are well formed, but that nothing has.
const noUser, noBlog = "u_999999", "b_999999"

func manual(s *servertest.Settings)     { s.Manual = true }
func publicRead(s *servertest.Settings) { s.PublicRead = true }
func inboxSize(size int) setting        { return func(s *servertest.Settings) { s.InboxSize = size } }

func pushLimit(limit model.PushLimit) setting {
	return func(s *servertest.Settings) { s.PushLimit = limit }
}

// start returns new stores and a node on them.
func start(t *testing.T, settings ...setting) (*servertest.Deployment, *servertest.Node) {
	t.Helper()
	d := servertest.New(t)
	return d, d.Node(t, settings...)
}

// ask runs an operation that must succeed, and returns its data.
func ask(t *testing.T, who caller, format string, args ...any) string {
	t.Helper()
	var data rawJSON
	who.Must(t, fmt.Sprintf(format, args...), nil, &data)
	return string(data)
}

// get is ask for the value at a path such as "user.followers.totalCount".
func get[T any](t *testing.T, who caller, path, format string, args ...any) (value T) {
	t.Helper()
	data := rawJSON(ask(t, who, format, args...))
	for key := range strings.SplitSeq(path, ".") {
		var fields map[string]rawJSON
		require.NoError(t, json.Unmarshal(data, &fields))
		require.Contains(t, fields, key)
		data = fields[key]
	}
	require.NoError(t, json.Unmarshal(data, &value))
	return value
}

var idField = regexp.MustCompile(`"id":"([^"]+)"`)

// idsIn returns the value of every id field in a response, in order.
func idsIn(data string) []string {
	found := []string{}
	for _, match := range idField.FindAllStringSubmatch(data, -1) {
		found = append(found, match[1])
	}
	return found
}

// ids is ask for the value of every id field.
func ids(t *testing.T, who caller, format string, args ...any) []string {
	t.Helper()
	return idsIn(ask(t, who, format, args...))
}

// try runs an operation that may fail.
func try(t *testing.T, who caller, format string, args ...any) error {
	return who.Do(t.Context(), fmt.Sprintf(format, args...), nil, nil)
}

// tryAct is Caller.Act for a mutation that may fail.
func tryAct(t *testing.T, who caller, mutation, id string) error {
	return who.Do(t.Context(), `mutation($id: ID!) { `+mutation+`(id: $id) { __typename } }`, vars{"id": id}, nil)
}

func assertCode(t *testing.T, want fault.Code, err error) {
	t.Helper()
	assert.Equal(t, want, fault.CodeOf(err), "the error is: %v", err)
}

func assertBadInput(t *testing.T, field string, err error) {
	t.Helper()
	var refusal *fault.Error
	if assert.ErrorAs(t, err, &refusal, field) {
		assert.Equal(t, fault.BadUserInput, refusal.Code, refusal.Message)
		assert.Equal(t, field, refusal.Field, refusal.Message)
	}
}

func setPrivate(t *testing.T, who caller, private bool) {
	t.Helper()
	ask(t, who, `mutation { updateProfile(input: {isPrivate: %t}) { __typename } }`, private)
}

// publish publishes n blogs, and returns their ids in feed order.
func publish(t *testing.T, author caller, n int) []string {
	t.Helper()
	published := make([]string, n)
	for i := range slices.Backward(published) {
		published[i] = author.Publish(t, "a blog")
	}
	return published
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }
