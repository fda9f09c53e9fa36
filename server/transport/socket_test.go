package transport

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const initMessage = `{"type":"connection_init"}`

type client struct {
	t    testing.TB
	conn *websocket.Conn
}

func (f *fixture) dial(header http.Header, protocols ...string) (_ client, status int) {
	conn, response, err := websocket.Dial(f.t.Context(), f.server.URL, &websocket.DialOptions{Subprotocols: protocols, HTTPHeader: header}) //nolint:bodyclose // Dial closes it.
	require.NotNil(f.t, response, err)
	if err == nil {
		f.t.Cleanup(func() { _ = conn.CloseNow() })
	}
	return client{t: f.t, conn: conn}, response.StatusCode
}

func (f *fixture) connect() client {
	c, _ := f.dial(nil, modernProtocol.name)
	c.send(initMessage)
	c.expect(`{"type":"connection_ack"}`)
	return c
}

func subscribe(id, query string) string {
	return `{"type":"subscribe","id":"` + id + `","payload":` + ask(query) + `}`
}

func (c client) send(message string) {
	require.NoError(c.t, c.conn.Write(c.t.Context(), websocket.MessageText, []byte(message)))
}

func (c client) read() (string, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	_, data, err := c.conn.Read(ctx)
	return string(data), err
}

// expect reads one message, which must contain every part.
func (c client) expect(parts ...string) {
	c.t.Helper()
	message, err := c.read()
	require.NoError(c.t, err)
	for _, part := range parts {
		assert.Contains(c.t, message, part)
	}
}

func (c client) expectClose(code websocket.StatusCode) {
	c.t.Helper()
	message, err := c.read()
	assert.Equal(c.t, code, websocket.CloseStatus(err), "%s%v", message, err)
}

func TestSocketRunsOperations(t *testing.T) {
	f := newFixture(t, Config{})
	c := f.connect()
	c.send(subscribe("s", "subscription { events }"))
	events := <-f.subscribed
	events <- "1"
	c.expect(`{"id":"s","type":"next","payload":{"data":1}}`)

	for range 2 { // A finished operation's id is free again.
		c.send(subscribe("m", "mutation { write }"))
		c.expect(`{"id":"m","type":"next","payload":{"data":{"write":"ok"}}}`)
		c.expect(`{"id":"m","type":"complete"}`)
	}
	c.send(`{"type":"ping"}`)
	c.expect(`{"type":"pong"}`)

	close(events)
	c.expect(`{"id":"s","type":"complete"}`)
	assert.EqualValues(t, 3, f.admitted.Load())
}

func TestSocketSurvivesFailedOperations(t *testing.T) {
	c := newFixture(t, Config{}).connect()
	for payload, code := range map[string]string{
		ask("{"):                        "GRAPHQL_PARSE_FAILED",
		ask("{ crash }"):                "INTERNAL",
		ask("subscription { refused }"): "BAD_USER_INPUT",
		echo(`"\ud800"`):                "BAD_USER_INPUT",
		echo("\"\xff\""):                "BAD_USER_INPUT",
		"null":                          "BAD_USER_INPUT",
	} {
		c.send(`{"type":"subscribe","id":"1","payload":` + payload + `}`)
		c.expect(`{"id":"1","type":"error","payload":[`, code)
	}
}

func TestLegacyProtocol(t *testing.T) {
	f := newFixture(t, Config{})
	both, _ := f.dial(nil, legacyProtocol.name, modernProtocol.name)
	assert.Equal(t, modernProtocol.name, both.conn.Subprotocol())

	c, _ := f.dial(nil, legacyProtocol.name)
	c.send(initMessage) // Its clients do not wait for the answer.
	c.send(`{"type":"start","id":"1","payload":` + ask("subscription { events }") + `}`)
	c.expect("connection_ack")
	<-f.subscribed <- "1"
	c.expect(`{"id":"1","type":"data","payload":{"data":1}}`)
	c.send(`{"type":"stop","id":"1"}`)
	c.send(`{"type":"connection_terminate"}`)
	c.expectClose(websocket.StatusNormalClosure)

	refused, _ := f.dial(http.Header{"Authorization": {"expired"}}, legacyProtocol.name)
	refused.send(initMessage)
	refused.expect("connection_error", "UNAUTHENTICATED")
	refused.expectClose(4403)
}

func TestSocketCredentials(t *testing.T) {
	f := newFixture(t, Config{})
	for payload, want := range map[string]string{
		`null`:                    `["header","other"]`,
		`{"authorization": null}`: `["header","other"]`,
		`{"AUTHORIZATION": "a", "tributary-user": "b", "more": 1}`: `["a","b"]`,
	} {
		c, _ := f.dial(http.Header{"Authorization": {"header"}, "Tributary-User": {"other"}}, modernProtocol.name)
		c.send(`{"type":"connection_init","payload":` + payload + `}`)
		c.expect("connection_ack")
		c.send(subscribe("1", "{ caller }"))
		c.expect(want)
	}
}

func TestSocketOrigins(t *testing.T) {
	f := newFixture(t, Config{AllowOrigin: func(origin string) bool { return origin == "https://app.example" }})
	for origin, want := range map[string]int{f.server.URL: 101, "https://app.example": 101, "https://other.example": 403, "null": 403} {
		_, status := f.dial(http.Header{"Origin": {origin}}, modernProtocol.name)
		assert.Equal(t, want, status, origin)
	}
}

func TestSocketCloseCodes(t *testing.T) {
	as := func(who string) string { return `{"type":"connection_init","payload":{"Authorization":` + who + `}}` }
	events := subscribe("1", "subscription { events }")
	for name, test := range map[string]struct {
		initialised bool
		messages    []string
		code        websocket.StatusCode
	}{
		"not JSON":         {false, []string{"{"}, 4400},
		"unknown type":     {true, []string{`{"type":"start","id":"1"}`}, 4400},
		"no id":            {true, []string{subscribe("", "{ echo }")}, 4400},
		"long id":          {true, []string{subscribe(strings.Repeat("x", MaxOperationIDBytes+1), "{ echo }")}, 4400},
		"numeric token":    {false, []string{as("1")}, 4400},
		"no init":          {false, []string{events}, 4401},
		"bad credential":   {false, []string{as(`"expired"`)}, 4403},
		"duplicate id":     {true, []string{events, events}, 4409},
		"second init":      {true, []string{initMessage}, 4429},
		"too many streams": {false, []string{as(`"crowded"`)}, 1013},
		"outage":           {false, []string{as(`"unlucky"`)}, 1013},
		"huge init":        {false, []string{strings.Repeat(" ", MaxInitBytes+1)}, 1009},
		"huge message":     {true, []string{strings.Repeat(" ", MaxRequestBytes+1)}, 1009},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, Config{})
			c, _ := f.dial(nil, modernProtocol.name)
			if test.initialised {
				c.send(initMessage)
				c.expect("connection_ack")
			}
			for _, message := range test.messages {
				c.send(message)
			}
			c.expectClose(test.code)
			f.awaitIdle()
		})
	}
}

func TestSocketMustSayWhatAndWhoItIs(t *testing.T) {
	f := newFixture(t, Config{InitTimeout: time.Millisecond})
	nameless, _ := f.dial(nil)
	nameless.expectClose(4406)
	silent, _ := f.dial(nil, modernProtocol.name)
	silent.expectClose(4408)
}

func TestSocketEndsWithItsCredentialOrServer(t *testing.T) {
	for code, end := range map[websocket.StatusCode]func(*fixture){
		4403: func(f *fixture) { f.revoke(refusals["expired"]) },
		1013: func(f *fixture) { f.revoke(refusals["unlucky"]) },
		1012: (*fixture).shutdown, // The client is not reading, and must not hold it up.
	} {
		t.Run(fmt.Sprint(int(code)), func(t *testing.T) {
			f := newFixture(t, Config{})
			c := f.connect()
			c.send(subscribe("1", "subscription { events }"))
			<-f.subscribed <- "1"
			c.expect("next")
			end(f)
			c.expectClose(code)
			f.awaitIdle()
		})
	}
}

func TestSocketCapsItsOperations(t *testing.T) {
	c := newFixture(t, Config{}).connect()
	for i := range MaxSocketOperations {
		c.send(subscribe(fmt.Sprint(i), "subscription { events }"))
	}
	c.send(subscribe("more", "{ echo }"))
	c.expect(`{"id":"more","type":"error"`, "QUERY_TOO_COSTLY")

	c.send(`{"type":"complete","id":"0"}`)
	c.send(subscribe("0", "{ echo }"))
	c.expect(`{"id":"0","type":"next"`)
}

func TestSocketPingsKeepTheLivingAndReapTheVanished(t *testing.T) {
	f := newFixture(t, Config{PingInterval: 10 * time.Millisecond, PeerTimeout: 3 * time.Second, Timeout: 2 * time.Second})
	living := f.connect()
	living.send(subscribe("1", "subscription { events }"))
	events := <-f.subscribed
	received := make(chan string, 1)
	go func() { // A client answers pings only while it reads.
		message, _ := living.read()
		received <- message
	}()

	f.connect()
	require.Eventually(t, func() bool { return f.held.Load() == 1 }, patience, time.Millisecond)
	events <- "1"
	assert.Contains(t, <-received, "next")
}

func TestSocketClientThatStopsReadingIsDropped(t *testing.T) {
	f := newFixture(t, Config{PeerTimeout: 200 * time.Millisecond})
	f.connect().send(subscribe("1", "subscription { events }"))
	f.flood(<-f.subscribed)
	f.awaitIdle()
}
