package transport

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	comment   = ":\n\n"
	completed = "event: complete\ndata:\n\n"
)

func (f *fixture) listen(query, authorization string) reply {
	return f.do(call{body: ask(query), headers: headers{"Accept": mediaEventStream, "Authorization": authorization}})
}

func TestSSEDeliversEventsThenCompletes(t *testing.T) {
	f := newFixture(t, Config{})
	reply := f.listen("subscription { events }", "")
	assert.Equal(t, contentEventStream[0], reply.header.Get("Content-Type"))
	assert.Zero(t, f.inFlight.Load(), "a started subscription gives its place back")

	events := <-f.subscribed
	events <- "1"
	events <- "[\r\n2]"
	close(events)
	assert.Equal(t, comment+"event: next\ndata: {\"data\":1}\n\nevent: next\ndata: {\"data\":[  2]}\n\n"+completed, reply.text(t))
}

func TestSSEAnswersOnceAndCompletes(t *testing.T) {
	f := newFixture(t, Config{})
	for query, want := range map[string]string{
		"{ echo(value: 1) }":       `{"data":1}`,
		"{ nothing }":              "GRAPHQL_VALIDATION_FAILED",
		"subscription { refused }": "BAD_USER_INPUT",
	} {
		reply := f.listen(query, "")
		assert.Equal(t, http.StatusOK, reply.status)
		assert.Regexp(t, "^event: next\ndata: .*\\Q"+want+"\\E.*\n\n"+completed+"$", reply.text(t))
	}
}

func TestSSERefusesWithAStatusWhatARetryMayMend(t *testing.T) {
	f := newFixture(t, Config{})
	assert.Equal(t, http.StatusUnauthorized, f.listen("subscription { events }", "expired").status)
	assert.Equal(t, http.StatusTooManyRequests, f.listen("subscription { events }", "crowded").status)
	assert.Equal(t, http.StatusServiceUnavailable, f.listen("subscription { outage }", "").status)
	f.shutdown()
	assert.Equal(t, http.StatusServiceUnavailable, f.listen("subscription { events }", "").status)
	assert.Equal(t, http.StatusOK, f.listen("{ echo }", "").status)
}

func TestSSEIsDroppedWithoutCompleting(t *testing.T) {
	for name, end := range map[string]func(*fixture){
		"credential ends": func(f *fixture) { f.revoke(refusals["expired"]) },
		"server stops":    (*fixture).shutdown,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, Config{})
			reply := f.listen("subscription { events }", "")
			end(f)
			assert.Equal(t, comment, reply.text(t))
			f.awaitIdle()
		})
	}
}

func TestSSEOutlivesTimeoutsAndEndsWithItsClient(t *testing.T) {
	const timeout, interval = 250 * time.Millisecond, 10 * time.Millisecond
	f := newFixture(t, Config{Timeout: timeout, PeerTimeout: timeout, PingInterval: interval})
	reply := f.listen("subscription { events }", "")

	want := strings.Repeat(comment, int(2*timeout/interval))
	got := make([]byte, len(want))
	_, err := io.ReadFull(reply.body, got)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))

	require.NoError(t, reply.body.Close())
	f.awaitIdle()
}

func TestSSEClientThatStopsReadingIsDropped(t *testing.T) {
	f := newFixture(t, Config{PeerTimeout: 200 * time.Millisecond})
	f.listen("subscription { events }", "")
	f.flood(<-f.subscribed)
	f.awaitIdle()
}
