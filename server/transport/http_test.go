package transport

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type headers = map[string]string

// call is an HTTP request: a POST of JSON, unless it says otherwise.
type call struct {
	method, query, body string
	headers             headers
	chunked             bool
}

// reply is an HTTP response, whose body is closed when the test ends.
type reply struct {
	status int
	header http.Header
	body   io.ReadCloser
}

func (f *fixture) do(c call) reply {
	var body io.Reader = strings.NewReader(c.body)
	if c.chunked {
		body = io.MultiReader(body)
	}
	request, err := http.NewRequestWithContext(f.t.Context(), cmp.Or(c.method, http.MethodPost), f.server.URL+"?"+c.query, body)
	require.NoError(f.t, err)
	request.Header.Set("Content-Type", mediaJSON)
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	response, err := f.server.Client().Do(request)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { response.Body.Close() })
	return reply{status: response.StatusCode, header: response.Header, body: response.Body}
}

func (r reply) text(t testing.TB) string {
	text, err := io.ReadAll(r.body)
	require.NoError(t, err)
	return string(text)
}

func ask(query string) string {
	body, _ := json.Marshal(map[string]string{"query": query})
	return string(body)
}

func echo(value string) string {
	return `{"query": "query($v: JSON) { echo(value: $v) }", "variables": {"v": ` + value + `}}`
}

func get(query string) call {
	return call{method: http.MethodGet, query: "query=" + url.QueryEscape(query)}
}

func TestHTTPResults(t *testing.T) {
	f := newFixture(t, Config{Timeout: time.Minute})
	for name, test := range map[string]struct {
		call call
		want string
	}{
		"mutation":          {call{body: ask("mutation { write }")}, `{"data":{"write":"ok"}}`},
		"GET":               {call{method: http.MethodGet, query: `query=query($v:JSON){echo(value:$v)}&variables={"v":[1]}`}, `{"data":[1]}`},
		"null parameters":   {call{body: `{"query": "{ echo }", "variables": null, "extensions": null, "operationName": null}`}, `{"data":null}`},
		"exact numbers":     {call{body: echo(`{"n":12345678901234567890.10}`)}, `{"data":{"n":12345678901234567890.10}}`},
		"surrogate pair":    {call{body: echo(`"\ud83d\ude00"`)}, `{"data":"😀"}`},
		"escaped backslash": {call{body: echo(`"\\ud83d"`)}, `{"data":"\\ud83d"}`},
		"resolver error":    {call{body: ask("{ fail }")}, `{"data":null,"errors":[{"message":"internal error","extensions":{"code":"INTERNAL"}}]}`},
		"credentials": {
			call{body: ask("{ caller }"), headers: headers{"Authorization": "Bearer a", "Tributary-User": "b", "X-Forwarded-For": "c, d"}},
			`{"data":["Bearer a","b","c","d"]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			reply := f.do(test.call)
			assert.Equal(t, http.StatusOK, reply.status)
			assert.Equal(t, test.want, reply.text(t))
			assert.Equal(t, "no-store", reply.header.Get("Cache-Control"))
		})
	}
}

func TestHTTPRefusals(t *testing.T) {
	f := newFixture(t, Config{})
	strict := headers{"Accept": mediaGraphQLResponse}
	as := func(who string) call { return call{body: ask("{ secret"), headers: headers{"Authorization": who}} }
	huge := echo(`"` + strings.Repeat("x", MaxRequestBytes) + `"`)

	for name, test := range map[string]struct {
		call   call
		status int
		code   string
		header headers
	}{
		"PUT":               {call{method: http.MethodPut}, 405, "BAD_USER_INPUT", headers{"Allow": "GET, POST"}},
		"mutation by GET":   {get("mutation { write }"), 405, "BAD_USER_INPUT", headers{"Allow": "POST"}},
		"form":              {call{body: ask("{ echo }"), headers: headers{"Content-Type": "text/plain"}}, 415, "BAD_USER_INPUT", nil},
		"other charset":     {call{body: ask("{ echo }"), headers: headers{"Content-Type": mediaJSON + "; charset=utf-16"}}, 415, "BAD_USER_INPUT", nil},
		"unacceptable":      {call{body: ask("{ echo }"), headers: headers{"Accept": "text/xml"}}, 406, "BAD_USER_INPUT", nil},
		"subscription":      {call{body: ask("subscription { events }")}, 406, "BAD_USER_INPUT", nil},
		"huge":              {call{body: huge}, 413, "QUERY_TOO_COSTLY", nil},
		"huge and chunked":  {call{body: huge, chunked: true}, 413, "QUERY_TOO_COSTLY", nil},
		"no body":           {call{}, 400, "BAD_USER_INPUT", nil},
		"no query":          {call{body: "{}"}, 400, "BAD_USER_INPUT", nil},
		"not JSON":          {call{body: "secret"}, 400, "BAD_USER_INPUT", nil},
		"batch":             {call{body: "[" + ask("{ echo }") + "]"}, 400, "BAD_USER_INPUT", nil},
		"string variables":  {call{body: `{"query": "{ echo }", "variables": "secret"}`}, 400, "BAD_USER_INPUT", nil},
		"invalid UTF-8":     {call{body: echo("\"\xff\"")}, 400, "BAD_USER_INPUT", nil},
		"invalid UTF-8 URL": {get("{ echo(value: \"\xff\") }"), 400, "BAD_USER_INPUT", nil},
		"repeated key":      {call{body: echo(`{"a": 1, "a": 2}`)}, 400, "BAD_USER_INPUT", nil},
		"high surrogate":    {call{body: echo(`"\ud83d\u0041"`)}, 400, "BAD_USER_INPUT", nil},
		"low surrogate":     {call{body: echo(`"\\\ude00"`)}, 400, "BAD_USER_INPUT", nil},
		"syntax":            {call{body: ask("{")}, 200, "GRAPHQL_PARSE_FAILED", nil},
		"strict syntax":     {call{body: ask("{"), headers: strict}, 400, "GRAPHQL_PARSE_FAILED", headers{"Content-Type": contentGraphQLResponse[0]}},
		"costly":            {call{body: ask("{" + strings.Repeat(" echo", 5000) + "}"), headers: strict}, 400, "QUERY_TOO_COSTLY", nil},
		"panic":             {call{body: ask("{ crash }"), headers: strict}, 500, "INTERNAL", nil},
		"bad credential":    {as("expired"), 401, "UNAUTHENTICATED", headers{"WWW-Authenticate": "Bearer"}},
		"forbidden":         {as("intruder"), 403, "FORBIDDEN", nil},
		"rate limit":        {as("hasty"), 429, "RATE_LIMITED", headers{"Retry-After": "3"}},
		"overload":          {as("unlucky"), 503, "UNAVAILABLE", nil},
		"gate's defect":     {as("defect"), 500, "INTERNAL", nil},
	} {
		t.Run(name, func(t *testing.T) {
			reply := f.do(test.call)
			text := reply.text(t)
			assert.Equal(t, test.status, reply.status)
			assert.Contains(t, text, `"code":"`+test.code+`"`)
			assert.NotContains(t, text, `"data"`)
			assert.NotContains(t, text, "secret")
			for name, value := range test.header {
				assert.Equal(t, value, reply.header.Get(name))
			}
		})
	}
}

func TestQueriesTimeOut(t *testing.T) {
	f := newFixture(t, Config{Timeout: 10 * time.Millisecond})
	assert.Contains(t, f.do(call{body: ask("{ hang }")}).text(t), "UNAVAILABLE")
}

func TestEveryOperationIsObservedOnce(t *testing.T) {
	f := newFixture(t, Config{})
	for _, query := range []string{"{ echo }", "mutation { write }", "{ fail }", "{", "subscription { refused }"} {
		f.do(call{body: ask(query), headers: headers{"Accept": mediaEventStream}}).text(t)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	assert.Equal(t, []string{"query", "mutation", "query INTERNAL", "unknown GRAPHQL_PARSE_FAILED", "subscription BAD_USER_INPUT"}, f.observed)
}

func TestNegotiate(t *testing.T) {
	for header, want := range map[string]accepts{
		"":                     {preferred: mediaJSON},
		"text/html, */*;q=0.8": {preferred: mediaJSON},
		"application/json;q=0.9, application/graphql-response+json": {preferred: mediaGraphQLResponse},
		"application/json, text/event-stream":                       {preferred: mediaJSON, events: true},
		"Text/Event-Stream":                                         {preferred: mediaEventStream, events: true},
		"text/event-stream; q=0":                                    {},
	} {
		assert.Equal(t, want, negotiate([]string{header}), header)
	}
}
