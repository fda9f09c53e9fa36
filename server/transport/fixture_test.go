package transport

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/stretchr/testify/assert"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"go.uber.org/goleak"

	"github.com/tributary-feed/tributary/graph/document"
	"github.com/tributary-feed/tributary/internal/fault"
)

// patience bounds waits that a passing test never sits out.
const patience = 20 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var testSchema = gqlparser.MustLoadSchema(&ast.Source{Input: `
	scalar JSON
	type Query { echo(value: JSON): JSON  caller: JSON  fail: JSON  hang: JSON  crash: JSON }
	type Mutation { write: JSON }
	type Subscription { events: JSON  refused: JSON  outage: JSON }`})

// fixture is a server whose schema and Gate are the fixture itself.
type fixture struct {
	graphql.ExecutableSchema

	t       testing.TB
	handler *Handler
	server  *httptest.Server
	// subscribed yields the channel of each subscription that starts.
	subscribed chan chan string
	// credential ends every held stream when it is cancelled.
	credential context.Context
	revoke     context.CancelCauseFunc

	admitted, inFlight, held, subscriptions atomic.Int64

	mu       sync.Mutex
	observed []string
}

func newFixture(t testing.TB, config Config) *fixture {
	f := &fixture{t: t, subscribed: make(chan chan string, 2*MaxSocketOperations)}
	f.credential, f.revoke = context.WithCancelCause(t.Context())
	config.Executor, config.Documents, config.Gate = executor.New(f), document.NewCache(testSchema, 1<<24), f
	config.Executor.SetErrorPresenter(present)
	config.Executor.SetRecoverFunc(func(context.Context, any) error { return errors.New("panicked") })
	config.Observe = func(_ context.Context, operationType string, _ time.Duration, errs gqlerror.List) {
		if len(errs) > 0 {
			operationType += " " + string(codeOf(errs[0]))
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.observed = append(f.observed, operationType)
	}
	f.handler = New(config)
	f.server = httptest.NewServer(f.handler)
	t.Cleanup(func() {
		f.shutdown()
		f.server.Close()
		assert.Zero(t, f.inFlight.Load(), "every admitted operation is done")
		assert.Zero(t, f.held.Load(), "every held stream is released")
	})
	return f
}

func (f *fixture) shutdown() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(f.t.Context()), patience)
	defer cancel()
	assert.NoError(f.t, f.handler.Shutdown(ctx))
}

// awaitIdle waits until no stream is held and no subscription runs.
func (f *fixture) awaitIdle() {
	assert.Eventually(f.t, func() bool { return f.held.Load() == 0 && f.subscriptions.Load() == 0 }, patience, time.Millisecond)
}

// present hides what is not a fault, and leaves the codes to the transport.
func present(_ context.Context, err error) *gqlerror.Error {
	if coded, ok := errors.AsType[*fault.Error](err); ok {
		return &gqlerror.Error{Err: coded, Message: coded.Message}
	}
	return &gqlerror.Error{Message: "internal error"}
}

var refusals = map[string]error{
	"expired":  fault.New(fault.Unauthenticated, "sign in again"),
	"hasty":    fault.TooFast("requests", 3*time.Second),
	"unlucky":  fault.Outage(errors.New("secret")),
	"defect":   errors.New("secret"),
	"intruder": fault.New(fault.Forbidden, "no"),
}

type callerKey struct{}

func (f *fixture) Admit(ctx context.Context, credentials Credentials) (context.Context, func(), error) {
	f.admitted.Add(1)
	if err := refusals[credentials.Authorization]; err != nil {
		return nil, nil, err
	}
	f.inFlight.Add(1)
	return context.WithValue(ctx, callerKey{}, credentials), func() { f.inFlight.Add(-1) }, nil
}

func (f *fixture) Hold(ctx context.Context, credentials Credentials) (context.Context, func(), error) {
	if err := refusals[credentials.Authorization]; err != nil {
		return nil, nil, err
	}
	if credentials.Authorization == "crowded" {
		return nil, nil, fault.TooFast("streams", time.Second)
	}
	f.held.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(f.credential, func() { cancel(context.Cause(f.credential)) })
	return ctx, func() { stop(); f.held.Add(-1) }, nil
}

func (f *fixture) Schema() *ast.Schema { return testSchema }

// Exec answers with the value of the operation's first field as all of data.
func (f *fixture) Exec(ctx context.Context) graphql.ResponseHandler {
	operation := graphql.GetOperationContext(ctx)
	field := graphql.CollectFields(operation, operation.Operation.SelectionSet, nil)[0]
	switch field.Name {
	case "events":
		return f.subscribe(ctx)
	case "refused":
		graphql.AddError(ctx, fault.Invalid("since", "is not a cursor"))
	case "outage":
		graphql.AddError(ctx, refusals["unlucky"])
	}
	return func(ctx context.Context) *graphql.Response {
		var value any
		switch field.Name {
		case "echo":
			value = field.ArgumentMap(operation.Variables)["value"]
		case "caller":
			caller := ctx.Value(callerKey{}).(Credentials)
			value = append([]string{caller.Authorization, caller.ActAs}, caller.ForwardedFor...)
		case "fail":
			graphql.AddError(ctx, errors.New("secret"))
		case "hang":
			<-ctx.Done()
			graphql.AddError(ctx, fault.Outage(ctx.Err()))
		case "crash":
			panic("secret")
		default:
			value = map[string]string{field.Alias: "ok"}
		}
		data, err := json.Marshal(value)
		assert.NoError(f.t, err)
		return &graphql.Response{Data: data}
	}
}

func (f *fixture) subscribe(ctx context.Context) graphql.ResponseHandler {
	assert.NotNil(f.t, ctx.Value(callerKey{}), "a subscription keeps the Gate's values")
	f.subscriptions.Add(1)
	context.AfterFunc(ctx, func() { f.subscriptions.Add(-1) })
	events := make(chan string)
	f.subscribed <- events
	return func(ctx context.Context) *graphql.Response {
		select {
		case event, open := <-events:
			if open {
				return &graphql.Response{Data: []byte(event)}
			}
		case <-ctx.Done():
		}
		return nil
	}
}

// flood sends large events until the server gives up on the subscriber.
func (f *fixture) flood(events chan<- string) {
	event, _ := json.Marshal(make([]byte, 1<<20))
	assert.Eventually(f.t, func() bool {
		select {
		case events <- string(event):
		default:
		}
		return f.subscriptions.Load() == 0
	}, patience, time.Millisecond)
}
