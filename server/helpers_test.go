package server_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const password = "correct horse battery"

type (
	vars     = client.Vars
	caller   = servertest.Caller
	settings = servertest.Settings
)

// session is the API's SessionPayload.
type session struct {
	Token     string
	ExpiresAt time.Time
	User      struct{ ID string }
}

// holder returns the caller who presents a token to a node.
func holder(node *servertest.Node, token string) caller {
	return caller{Client: node.Anonymous.WithToken(token)}
}

// actingAs returns the service key acting as a user.
func actingAs(node *servertest.Node, user string) caller {
	return caller{Client: node.Backend.As(user)}
}

func signUp(t *testing.T, node *servertest.Node, handle string) caller {
	t.Helper()
	var data struct{ SignUp session }
	node.Anonymous.Must(t, signUpMutation, vars{"handle": handle, "password": password}, &data)
	return caller{Client: node.Anonymous.WithToken(data.SignUp.Token), ID: data.SignUp.User.ID}
}

const (
	signUpMutation = `mutation($handle: String!, $password: String!) { signUp(input: {handle: $handle, password: $password}) { token user { id } } }`
	signInMutation = `mutation($handle: String!, $password: String!) { signIn(handle: $handle, password: $password) { token user { id } } }`
)

func signIn(t *testing.T, from caller, handle, password string) (caller, error) {
	t.Helper()
	var data struct{ SignIn session }
	err := from.Do(t.Context(), signInMutation, vars{"handle": handle, "password": password}, &data)
	return caller{Client: from.WithToken(data.SignIn.Token), ID: data.SignIn.User.ID}, err
}

// viewerID returns whom the server takes a caller for.
func viewerID(t *testing.T, c caller) string {
	t.Helper()
	var data struct{ Viewer struct{ ID string } }
	assert.NoError(t, c.Do(t.Context(), `{ viewer { id } }`, nil, &data))
	return data.Viewer.ID
}

// codeOf runs an operation and returns the code of its first error, or "".
func codeOf(t *testing.T, c caller, query string, variables vars) fault.Code {
	t.Helper()
	return fault.CodeOf(c.Do(t.Context(), query, variables, nil))
}

// assertRefused checks that the callers' credentials are refused, not taken as signed out.
func assertRefused(t *testing.T, callers ...caller) {
	t.Helper()
	for i, c := range callers {
		assert.Equal(t, fault.Unauthenticated, codeOf(t, c, `{ viewer { id } }`, nil), "caller %d", i)
	}
}

// faultOf checks an error's code and returns it.
func faultOf(t *testing.T, code fault.Code, err error) fault.Error {
	t.Helper()
	var coded *fault.Error
	require.ErrorAs(t, err, &coded)
	require.Equal(t, code, coded.Code, coded.Message)
	return *coded
}

// refuseUsers makes creating a user fail in a way that the server does not expect.
func refuseUsers(t *testing.T, d *servertest.Deployment) {
	t.Helper()
	_, err := d.DB.ExecContext(t.Context(), `ALTER TABLE users ADD CONSTRAINT sabotage CHECK (false) NOT VALID`)
	require.NoError(t, err)
}

// race runs work n times at once, and returns the results.
func race[T any](n int, work func(i int) T) []T {
	results := make([]T, n)
	var running sync.WaitGroup
	for i := range results {
		running.Go(func() { results[i] = work(i) })
	}
	running.Wait()
	return results
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, servertest.Patience, 5*time.Millisecond, what)
}

// reply is an HTTP response that has been read.
type reply struct {
	Status int
	Header http.Header
	Body   string
}

// send makes a request with a JSON body, and headers given as name and value in turn.
func send(t *testing.T, method, url, body string, headers ...string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

// logBook keeps everything that a node logs.
type logBook struct {
	mu    sync.Mutex
	lines bytes.Buffer
}

func (b *logBook) attach(s *settings) {
	s.Log = slog.New(slog.NewTextHandler(b, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func (b *logBook) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.lines.Write(line)
}

func (b *logBook) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.lines.String()
}
