package servertest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/client"
)

// Patience bounds the wait for something that must happen, generously enough
// that only a defect reaches it.
const Patience = time.Minute

// Transport is a way to send an operation.
type Transport string

// The transports.
const (
	HTTP         Transport = "application/json"
	SSE          Transport = "text/event-stream"
	Socket       Transport = "graphql-transport-ws"
	LegacySocket Transport = "graphql-ws"
)

// Streaming is the transports that carry subscriptions.
var Streaming = []Transport{Socket, LegacySocket, SSE}

// ErrCompleted ends a stream that the server finished, so that a client would not reconnect.
var ErrCompleted = errors.New("the operation is complete")

// Stream is one operation on a connection of its own. It reads only when asked
// to, so a test that stops asking is a client that has stalled.
type Stream struct {
	// Read returns the next response as it was sent, or why there is none.
	Read func() (json.RawMessage, error)
	// Drop cuts the connection without a word. The end of the test does so too.
	Drop func()
}

// Open sends an operation. Even a refusal to connect is left for Receive to return.
func (c Caller) Open(t testing.TB, transport Transport, query string, vars client.Vars) *Stream {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	stream, err := c.Dial(ctx, transport, query, vars)
	require.NoError(t, err)
	t.Cleanup(stream.Drop)
	return stream
}

// Dial is Open for a node that may be down. The stream lasts until ctx ends or it is dropped.
func (c Caller) Dial(ctx context.Context, transport Transport, query string, vars client.Vars) (*Stream, error) {
	operation := client.Vars{"query": query, "variables": vars}
	if transport == HTTP || transport == SSE {
		return c.post(ctx, transport, operation)
	}
	return c.openSocket(ctx, transport, operation)
}

// Receive decodes the next response as client.Client.Do does, or returns why there is none.
func (s *Stream) Receive(result any) error {
	raw, err := s.Read()
	if err != nil {
		return err
	}
	var response client.Response
	if err := json.Unmarshal(raw, &response); err != nil {
		return err
	}
	return response.Decode(result)
}

func (c Caller) credentials() map[string]string {
	credentials := map[string]string{}
	if c.Token != "" {
		credentials["Authorization"] = "Bearer " + c.Token
	}
	if c.ActAs != "" {
		credentials["Tributary-User"] = c.ActAs
	}
	return credentials
}

func (c Caller) post(ctx context.Context, accept Transport, operation client.Vars) (*Stream, error) {
	body, err := json.Marshal(operation)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {string(HTTP)}, "Accept": {string(accept)}}
	for name, value := range c.credentials() {
		request.Header.Set(name, value)
	}
	// Like a browser, and unlike c.HTTP, this transport accepts gzip.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request) //nolint:bodyclose // Drop closes it.
	if err != nil {
		return nil, err
	}
	lines := bufio.NewReader(response.Body)
	stream := &Stream{Read: func() (json.RawMessage, error) { return io.ReadAll(lines) }, Drop: func() { _ = response.Body.Close() }}
	if strings.HasPrefix(response.Header.Get("Content-Type"), string(SSE)) {
		stream.Read = func() (json.RawMessage, error) { return readEvent(lines) }
	}
	return stream, nil
}

func readEvent(lines *bufio.Reader) (json.RawMessage, error) {
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		if string(line) == "event: complete\n" {
			return nil, ErrCompleted
		}
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			return data, nil
		}
	}
}

func (c Caller) openSocket(ctx context.Context, protocol Transport, operation client.Vars) (*Stream, error) {
	conn, _, err := websocket.Dial(ctx, c.URL, &websocket.DialOptions{Subprotocols: []string{string(protocol)}}) //nolint:bodyclose // The socket owns it.
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1)
	subscribe := "subscribe"
	if protocol == LegacySocket {
		subscribe = "start"
	}
	// A write fails only if the server has hung up, and reading tells why.
	_ = wsjson.Write(ctx, conn, client.Vars{"type": "connection_init", "payload": c.credentials()})
	_ = wsjson.Write(ctx, conn, client.Vars{"type": subscribe, "id": "1", "payload": operation})
	return &Stream{Read: func() (json.RawMessage, error) { return readMessage(ctx, conn) }, Drop: func() { _ = conn.CloseNow() }}, nil
}

func readMessage(ctx context.Context, conn *websocket.Conn) (json.RawMessage, error) {
	for {
		var message struct {
			Type    string
			Payload json.RawMessage
		}
		if err := wsjson.Read(ctx, conn, &message); err != nil {
			return nil, err
		}
		switch message.Type {
		case "next", "data":
			return message.Payload, nil
		case "error":
			return fmt.Appendf(nil, `{"errors":%s}`, message.Payload), nil
		case "complete":
			return nil, ErrCompleted
		}
	}
}

// FeedUpdated takes each argument of feedUpdated as a variable, and selects an Event.
const FeedUpdated = `subscription($since: String, $includeOwn: Boolean) {
	feedUpdated(since: $since, includeOwn: $includeOwn) {
		kind headCursor removedId edge { cursor node { id } } blog { id content author { name } }
	}
}`

// Event is a change to a feed.
type Event struct {
	Kind, HeadCursor, RemovedID string
	Edge                        struct {
		Cursor string
		Node   struct{ ID string }
	}
	Blog struct {
		ID, Content string
		Author      struct{ Name string }
	}
}

// Subscribe opens FeedUpdated on this node, and returns once it has started.
func (n *Node) Subscribe(t testing.TB, c Caller, transport Transport, args client.Vars) *Stream {
	t.Helper()
	before := n.SubscriptionsStarted(t)
	stream := c.At(n).Open(t, transport, FeedUpdated, args)
	require.Eventually(t, func() bool { return n.SubscriptionsStarted(t) > before }, Patience, time.Millisecond)
	return stream
}

// SubscriptionsStarted counts the subscriptions that have begun to listen, or
// have failed to. No protocol tells a client of that moment.
func (n *Node) SubscriptionsStarted(t testing.TB) int {
	t.Helper()
	return n.Metric(t, `tributary_operation_seconds_count{type="subscription"}`)
}

// Next returns the next event, which must be of the given kind.
func (s *Stream) Next(t testing.TB, kind string) Event {
	t.Helper()
	var data struct{ FeedUpdated Event }
	require.NoError(t, s.Receive(&data))
	require.Equal(t, kind, data.FeedUpdated.Kind, "%+v", data.FeedUpdated)
	return data.FeedUpdated
}

// Adds checks that the next events add these blogs, in order, and returns the last.
func (s *Stream) Adds(t testing.TB, ids ...string) (last Event) {
	t.Helper()
	for _, id := range ids {
		last = s.Next(t, "ADDED")
		require.Equal(t, id, last.Blog.ID)
	}
	return last
}
