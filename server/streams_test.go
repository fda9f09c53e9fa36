package server_test

import (
	"fmt"
	"io"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/live"
	"github.com/tributary-feed/tributary/internal/servertest"
)

// statusForbidden makes the graphql-ws client reconnect with fresh credentials.
const statusForbidden websocket.StatusCode = 4403

// assertCut checks that a stream's next news is its end, in the form that makes its client reconnect.
func assertCut(t *testing.T, stream *servertest.Stream, transport servertest.Transport, status websocket.StatusCode) {
	t.Helper()
	sent, err := stream.Read()
	if transport == servertest.SSE {
		assert.ErrorIs(t, err, io.EOF, "sent %s", sent)
	} else {
		assert.Equal(t, status, websocket.CloseStatus(err), "%s: sent %s, then %v", transport, sent, err)
	}
}

// subscribeEveryWay opens a subscription on each transport.
func subscribeEveryWay(t *testing.T, node *servertest.Node, c caller) map[servertest.Transport]*servertest.Stream {
	t.Helper()
	streams := map[servertest.Transport]*servertest.Stream{}
	for _, transport := range servertest.Streaming {
		streams[transport] = node.Subscribe(t, c, transport, nil)
	}
	return streams
}

func awaitSubscribers(t *testing.T, node *servertest.Node, want int) {
	t.Helper()
	eventually(t, fmt.Sprint(want, " subscribers"), func() bool { return node.Metric(t, "tributary_subscribers") == want })
}

func TestStreamsEndWithTheirCredentialOnEveryNode(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	writes, streams := d.Node(t, withJWTSecret), d.Node(t, withJWTSecret)
	ben := writes.User(t, "ben")
	ownSession := func(_ *testing.T, user caller, _ string) caller { return user }
	jwt := func(t *testing.T, _ caller, name string) caller {
		return holder(writes, signed(t, claimsOf(name, nil)))
	}
	serviceKey := func(_ *testing.T, user caller, _ string) caller { return actingAs(writes, user.ID) }
	otherSession := func(t *testing.T, _ caller, name string) caller { return writes.User(t, name) }
	const deleteUser = `deleteUser(id: "USER") { deletedId }`

	for name, test := range map[string]struct {
		credential func(t *testing.T, user caller, name string) caller
		mutation   string
	}{
		"session-signed-out":       {ownSession, `signOut`},
		"session-password-changed": {otherSession, `changePassword(current: "` + password + `", new: "a newer password")`},
		"session-deleted":          {ownSession, deleteUser},
		"jwt-signed-out":           {jwt, `signOut(everywhere: true)`},
		"jwt-deleted":              {jwt, deleteUser},
		"service-key-deleted":      {serviceKey, deleteUser},
	} {
		t.Run(name, func(t *testing.T) {
			id := follower(t, writes, name, ben).ID
			writes.Backend.Must(t, `mutation($id: ID!, $new: String!) { resetPassword(userId: $id, password: $new) }`, vars{"id": id, "new": password}, nil)
			user := writes.User(t, name)
			subscriber := test.credential(t, user, name)
			open := subscribeEveryWay(t, streams, subscriber)

			user.Must(t, "mutation { "+strings.Replace(test.mutation, "USER", id, 1)+" }", nil, nil)
			ben.Publish(t, "Too late")
			for transport, stream := range open {
				assertCut(t, stream, transport, statusForbidden)
			}
			assertCut(t, subscriber.At(streams).Open(t, servertest.Socket, `{ viewer { id } }`, nil), servertest.Socket, statusForbidden)
			awaitSubscribers(t, streams, 0)
		})
	}
}

func TestSigningOutLeavesTheStreamsOfOtherSessions(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ben := node.User(t, "ben")
	stream := node.Subscribe(t, follower(t, node, "ada", ben), servertest.Socket, nil)
	node.User(t, "ada").Must(t, `mutation { signOut }`, nil, nil)
	stream.Adds(t, ben.Publish(t, "Hello"))
}

// A credential that expires before its socket opens is closed with the same status.
func TestSocketsEndWhenTheirCredentialExpires(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t, withJWTSecret, func(s *settings) { s.SessionTTL = time.Second })
	var streams []*servertest.Stream
	for _, c := range []caller{node.User(t, "ada"), holder(node, signed(t, claimsOf("ben", vars{"exp": in(2 * time.Second)})))} {
		streams = append(streams, c.Open(t, servertest.Socket, servertest.FeedUpdated, nil))
	}
	for _, stream := range streams {
		assertCut(t, stream, servertest.Socket, statusForbidden)
	}
}

func TestShutdownSendsSubscribersToAnotherNode(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	leaving, staying := d.Node(t), d.Node(t)
	ben := staying.User(t, "ben")
	ada := follower(t, staying, "ada", ben)
	open := subscribeEveryWay(t, leaving, ada)
	seen, since := ben.Publish(t, "Seen"), ""
	for _, stream := range open {
		since = stream.Adds(t, seen).HeadCursor
	}

	leaving.Stop()
	missed := ben.Publish(t, "Missed")
	for transport, stream := range open {
		assertCut(t, stream, transport, websocket.StatusServiceRestart)
		staying.Subscribe(t, ada, transport, vars{"since": since}).Adds(t, missed)
	}
}

func TestAUsersConnectionsAreCapped(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ada := node.User(t, "ada")
	var last *servertest.Stream
	for i := range live.MaxConnections {
		last = ada.Open(t, servertest.Streaming[i%3], servertest.FeedUpdated, nil)
	}
	awaitSubscribers(t, node, live.MaxConnections)

	assertCut(t, ada.Open(t, servertest.Socket, servertest.FeedUpdated, nil), servertest.Socket, websocket.StatusTryAgainLater)
	assert.Positive(t, faultOf(t, fault.RateLimited, ada.Open(t, servertest.SSE, servertest.FeedUpdated, nil).Receive(nil)).RetryAfter)
	connects := func(c caller) bool { return c.Open(t, servertest.Socket, `{ __typename }`, nil).Receive(nil) == nil }
	assert.True(t, connects(node.User(t, "ben")), "another user")

	last.Drop()
	eventually(t, "the place is free again", func() bool { return connects(ada) })
	assert.True(t, connects(actingAs(node, ada.ID)), "the service key")
}

func TestAStalledSubscriberHoldsUpNobody(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ben := node.User(t, "ben")
	// At 2 MB an event, the kernel's buffers soon fill.
	heavy := `subscription { feedUpdated { blog { ` + repeated(100, "content") + ` } } }`
	for _, transport := range servertest.Streaming {
		follower(t, node, "stalled", ben).Open(t, transport, heavy, nil)
	}
	eventually(t, "they have started", func() bool { return node.SubscriptionsStarted(t) == len(servertest.Streaming) })

	reading := node.Subscribe(t, follower(t, node, "ada", ben), servertest.Socket, nil)
	for range 10 {
		reading.Adds(t, ben.Publish(t, strings.Repeat("x", 20_000)))
	}
}

// A head holds up to a megabyte of recent blogs, and each subscription may have started at another.
func TestASubscriptionDoesNotKeepTheHeadThatItStartedAt(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ben := node.User(t, "ben")
	open := subscribeEveryWay(t, node, follower(t, node, "ada", ben))
	head := weak.Make(node.Head())

	id := ben.Publish(t, "Hello")
	for _, stream := range open {
		stream.Adds(t, id)
	}
	require.Eventually(t, func() bool {
		runtime.GC()
		return head.Value() == nil
	}, servertest.Patience, 100*time.Millisecond)
	assert.Equal(t, len(open), node.Metric(t, "tributary_subscribers"))
}

// Not parallel, since it looks at every goroutine of the process.
func TestACrowdCostsFewQueriesAndLeavesNothingBehind(t *testing.T) {
	const users, streamsEach = 50, 10
	d := servertest.New(t)
	writes, node := d.Node(t), d.Node(t)
	ben := writes.User(t, "ben")
	var readers []caller
	for i := range users {
		readers = append(readers, follower(t, writes, fmt.Sprint("reader", i), ben).At(node))
	}
	var crowd []*servertest.Stream
	for i := range users * streamsEach {
		crowd = append(crowd, readers[i%users].Open(t, servertest.Streaming[i%3], servertest.FeedUpdated, nil))
	}
	eventually(t, "all have started", func() bool { return node.SubscriptionsStarted(t) == len(crowd) })
	require.True(t, streamsAreRunning())

	before := node.Metric(t, "tributary_sql_statements_total")
	id := ben.Publish(t, "Hello, all")
	for _, stream := range crowd {
		stream.Adds(t, id)
	}
	assert.Less(t, node.Metric(t, "tributary_sql_statements_total")-before, users)

	for _, stream := range crowd {
		stream.Drop()
	}
	ben.Publish(t, "Anyone there?")
	awaitSubscribers(t, node, 0)
	eventually(t, "their goroutines end", func() bool { return !streamsAreRunning() })
}

func streamsAreRunning() bool {
	var stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // A Builder cannot fail.
	for _, frame := range []string{"server/transport.(*", "live.(*stream)", "live.(*Hub)", "coder/websocket"} {
		if strings.Contains(stacks.String(), frame) {
			return true
		}
	}
	return false
}
