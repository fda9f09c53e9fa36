package server_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
	"github.com/tributary-feed/tributary/server"
)

// stall holds a publish in the middle of its transaction.
type stall struct{ reached, released chan struct{} }

func newStall() *stall { return &stall{make(chan struct{}), make(chan struct{})} }

func (s *stall) attach(settings *settings) {
	reach := sync.OnceFunc(func() { close(s.reached) })
	settings.TraceSQL = func(query string) {
		if strings.Contains(query, "INSERT INTO blogs") {
			reach()
			<-s.released
		}
	}
}

// publish starts a publish and waits for it to stall. finish lets it go on, and returns its outcome.
func (s *stall) publish(t *testing.T, author caller) (finish func() error) {
	t.Helper()
	outcome := make(chan error, 1)
	go func() {
		outcome <- author.Do(t.Context(), `mutation { publishBlog(input: {content: "Hello"}) { blog { id } } }`, nil, nil)
	}()
	select {
	case <-s.reached:
	case err := <-outcome:
		require.Fail(t, "the publish did not stall", "%v", err)
	}
	finish = sync.OnceValue(func() error {
		close(s.released)
		return <-outcome
	})
	t.Cleanup(func() { _ = finish() })
	return finish
}

func TestOperationsBeyondMaxRequestsAreShed(t *testing.T) {
	t.Parallel()
	stall := newStall()
	node := servertest.New(t).Node(t, stall.attach, func(s *settings) { s.MaxRequests = 1 })
	ada := node.User(t, "ada")
	assertRefused(t, holder(node, "a refused request gives its place back"))
	stream := node.Subscribe(t, ada, servertest.Socket, vars{"includeOwn": true}) // So does a subscription, once started.

	finish := stall.publish(t, ada)
	for _, via := range []servertest.Transport{servertest.HTTP, servertest.Socket, servertest.SSE} {
		faultOf(t, fault.Unavailable, ada.Open(t, via, `{ __typename }`, nil).Receive(nil))
	}
	assert.Equal(t, http.StatusOK, send(t, http.MethodGet, node.URL+"/readyz", "").Status)

	require.NoError(t, finish())
	stream.Next(t, "ADDED")
	assert.Equal(t, ada.ID, viewerID(t, ada))
}

func TestShutdownFinishesARequestInFlight(t *testing.T) {
	t.Parallel()
	stall := newStall()
	node := servertest.New(t).Node(t, stall.attach)
	finish := stall.publish(t, node.User(t, "ada"))

	go node.Stop() // The test's cleanup waits for it.
	eventually(t, "the node stops listening", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(node.URL, "http://"))
		return err != nil || conn.Close() != nil
	})
	assert.NoError(t, finish())
}

func TestCORSOriginsBindHTTPAndWebSocketAlike(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	closed := d.Node(t)
	open := d.Node(t, func(s *settings) { s.CORSOrigins = []string{"https://app.example", "https://*.preview.example"} })
	for _, test := range []struct {
		node    *servertest.Node
		origin  string
		allowed bool
	}{
		{open, "https://app.example", true},
		{open, "https://pr-7.preview.example", true},
		{open, "http://app.example", false},
		{open, "https://app.example.other.example", false},
		{open, "null", false},
		{closed, "https://app.example", false},
	} {
		t.Run(test.origin, func(t *testing.T) {
			endpoint := test.node.Anonymous.URL
			preflight := send(t, http.MethodOptions, endpoint, "",
				"Origin", test.origin, "Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization,content-type")
			// A browser must be able to read a refusal too, to know to sign in again.
			refusal := send(t, http.MethodPost, endpoint, `{"query": "{ __typename }"}`, "Origin", test.origin, "Authorization", "Bearer stale")
			for _, got := range []reply{preflight, refusal} {
				assert.Equal(t, test.allowed, got.Header.Get("Access-Control-Allow-Origin") == test.origin)
				assert.Empty(t, got.Header.Get("Access-Control-Allow-Credentials"))
			}

			options := &websocket.DialOptions{Subprotocols: []string{string(servertest.Socket)}, HTTPHeader: http.Header{"Origin": {test.origin}}}
			conn, _, err := websocket.Dial(t.Context(), endpoint, options) //nolint:bodyclose // Dial sees to it.
			if test.allowed {
				require.NoError(t, err)
				assert.NoError(t, conn.CloseNow())
			} else {
				assert.ErrorContains(t, err, "403")
			}
		})
	}
}

func TestPersistedQueriesRunByHashForEachCaller(t *testing.T) {
	t.Parallel()
	const query = `{ viewer { handle } }`
	node := servertest.New(t).Node(t)
	ada, ben := node.User(t, "ada"), node.User(t, "ben")
	extensions := fmt.Sprintf(`{"persistedQuery": {"version": 1, "sha256Hash": "%x"}}`, sha256.Sum256([]byte(query)))
	get := func(c caller, query string) string {
		params := url.Values{"extensions": {extensions}, "query": {query}}
		return send(t, http.MethodGet, c.URL+"?"+params.Encode(), "", "Authorization", "Bearer "+c.Token).Body
	}

	assert.NotContains(t, get(ada, `{ viewer { id } }`), `"data"`, "a query with another hash")
	assert.Contains(t, get(ada, ""), "PERSISTED_QUERY_NOT_FOUND")
	assert.JSONEq(t, `{"data": {"viewer": {"handle": "ada"}}}`, get(ada, query))
	assert.JSONEq(t, `{"data": {"viewer": {"handle": "ben"}}}`, get(ben, ""))
}

func TestReadinessNeedsPostgresAndOnlyReportsRedis(t *testing.T) {
	t.Parallel()
	database, redis := storetest.Postgres(t), storetest.Redis(t)
	node := servertest.On(t, server.Stores{DatabaseURL: database.URL(), RedisURL: redis.URL(), RedisMode: inbox.Single}).Node(t)
	await := func(status int, body string) {
		t.Helper()
		eventually(t, body, func() bool {
			got := send(t, http.MethodGet, node.URL+"/readyz", "")
			return got.Status == status && strings.TrimSpace(got.Body) == body
		})
		assert.Equal(t, http.StatusOK, send(t, http.MethodGet, node.URL+"/healthz", "").Status)
	}

	await(http.StatusOK, `{"postgres":true,"redis":true}`)
	redis.Kill()
	await(http.StatusOK, `{"postgres":true,"redis":false}`)
	database.Stop()
	await(http.StatusServiceUnavailable, `{"postgres":false,"redis":false}`)
}

func TestAnInternalErrorGivesOnlyTheIDOfItsLogLine(t *testing.T) {
	t.Parallel()
	var log logBook
	d := servertest.New(t)
	node := d.Node(t, log.attach)
	refuseUsers(t, d)

	body, err := json.Marshal(vars{"query": signUpMutation, "variables": vars{"handle": "ada", "password": password}})
	require.NoError(t, err)
	got := send(t, http.MethodPost, node.Anonymous.URL, string(body))
	id := got.Header.Get("X-Request-Id")
	require.NotEmpty(t, id)
	assert.Contains(t, got.Body, `"extensions":{"code":"INTERNAL","requestId":"`+id+`"}`)
	assert.NotContains(t, got.Body, "sabotage")
	assert.Regexp(t, `level=ERROR .*sabotage.* request_id=`+id, log.String())
}

func TestMetricsCountOperationsAndErrors(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ada := node.User(t, "ada")
	viewerID(t, ada)
	assertRefused(t, holder(node, "stale"))
	for _, query := range []string{`{`, `{ nothing }`, `{ feed(first: -1) { minTime } }`, fragmentChain(40)} {
		require.NotEmpty(t, codeOf(t, ada, query, nil))
	}

	for series, want := range map[string]int{
		`tributary_operation_seconds_count{type="mutation"}`:       1,
		`tributary_operation_seconds_count{type="query"}`:          2,
		`tributary_errors_total{code="UNAUTHENTICATED"}`:           1,
		`tributary_errors_total{code="GRAPHQL_PARSE_FAILED"}`:      1,
		`tributary_errors_total{code="GRAPHQL_VALIDATION_FAILED"}`: 1,
		`tributary_errors_total{code="BAD_USER_INPUT"}`:            1,
		`tributary_errors_total{code="QUERY_TOO_COSTLY"}`:          1,
	} {
		assert.Equal(t, want, node.Metric(t, series), series)
	}
	assert.Positive(t, node.Metric(t, `tributary_cache_hits_total{cache="sessions"}`))
}

func TestMetricsAndProfilesStayOffThePublicAddress(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	private := httptest.NewServer(node.Metrics())
	defer private.Close()
	for _, path := range []string{"/metrics", "/debug/pprof/heap"} {
		assert.Equal(t, http.StatusOK, send(t, http.MethodGet, private.URL+path, "").Status, path)
		assert.Equal(t, http.StatusNotFound, send(t, http.MethodGet, node.URL+path, "").Status, path)
	}
	assert.Equal(t, http.StatusNotFound, send(t, http.MethodGet, private.URL+"/debug/pprof/cmdline", "").Status, "flags may hold secrets")
}
