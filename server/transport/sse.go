package transport

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"github.com/tributary-feed/tributary/internal/scratch"
)

// streamEvents serves a subscription in graphql-sse's distinct connections mode.
//
// Only a subscription that ends by itself is completed. When the credential or
// the server ends, the stream is dropped, which makes the client reconnect.
func (x *exchange) streamEvents(operation *operation, credentials Credentials) {
	stream, err := x.streams.add(x.r.Context())
	if err != nil {
		x.turnAway(operation, listOf(err))
		return
	}
	defer x.streams.remove(stream)

	inTime := context.AfterFunc(operation.ctx, func() { stream.end(errTimeout) })
	held, release, errs := x.hold(stream.ctx, credentials)
	inTime()
	if errs != nil {
		x.turnAway(operation, errs)
		return
	}
	defer release()

	subscription, failure := operation.subscribe(held)
	if failure != nil && statusOf(failure) == http.StatusServiceUnavailable {
		x.writeJSON(http.StatusServiceUnavailable, failure) // The client retries this, but not an event.
		return
	}
	events := x.openEvents()
	if failure == nil {
		stop := events.keepAlive(x.config.PingInterval)
		failure = subscription.forward(func(event *graphql.Response) bool {
			return held.Err() == nil && events.next(event)
		})
		stop()
	}
	if held.Err() == nil {
		events.finish(failure)
	}
}

// eventWriter writes server-sent events.
type eventWriter struct {
	w       http.ResponseWriter
	timeout time.Duration

	mu sync.Mutex // orders writes
}

func (x *exchange) openEvents() *eventWriter {
	header := x.w.Header()
	header["Content-Type"] = contentEventStream
	header["Cache-Control"] = noStore
	header.Set("X-Accel-Buffering", "no") // nginx would otherwise hold events back.
	return &eventWriter{w: x.w, timeout: x.config.PeerTimeout}
}

// keepAlive writes a comment now, which sends the headers, and at each interval
// until stop returns. A failed write makes net/http end the request's context.
func (e *eventWriter) keepAlive(interval time.Duration) (stop func()) {
	var (
		mu      sync.Mutex
		timer   *time.Timer
		stopped bool
		beat    func()
	)
	beat = func() {
		mu.Lock()
		defer mu.Unlock()
		if !stopped && e.write([]byte(":\n\n")) {
			timer = time.AfterFunc(interval, beat)
		}
	}
	beat()
	return func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		if timer != nil {
			timer.Stop()
		}
	}
}

// next sends a response, and reports whether the client took it.
func (e *eventWriter) next(response *graphql.Response) bool {
	const prefix = "event: next\ndata: "
	event := scratch.Get()
	defer scratch.Put(event)
	event.WriteString(prefix)
	writeResponse(event, response)
	flatten(event.Bytes()[len(prefix):])
	event.WriteString("\n\n")
	return e.write(event.Bytes())
}

// finish sends a last response, if there is one, and completes the stream.
func (e *eventWriter) finish(last *graphql.Response) {
	if last == nil || e.next(last) {
		e.write([]byte("event: complete\ndata:\n\n"))
	}
}

func (e *eventWriter) write(text []byte) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	controller := http.NewResponseController(e.w)
	_ = controller.SetWriteDeadline(time.Now().Add(e.timeout))
	if _, err := e.w.Write(text); err != nil || controller.Flush() != nil {
		return false
	}
	// On HTTP/2, a deadline left standing would reset the idle stream.
	_ = controller.SetWriteDeadline(time.Time{})
	return true
}

// flatten replaces line breaks, which would end an event early. In JSON they
// are only ever white space, as a stored JSON scalar may have.
func flatten(json []byte) {
	for i, c := range json {
		if c == '\n' || c == '\r' {
			json[i] = ' '
		}
	}
}
