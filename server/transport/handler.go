// Package transport serves GraphQL over HTTP, server-sent events and WebSocket.
//
// Every operation, however it arrives, goes through one pipeline: the Gate
// admits it, package document checks it, and gqlgen runs it. Results are copied
// to the wire as gqlgen wrote them, never encoded again.
//
// Every error that leaves has a code, and no request is ever logged. Every
// write has a deadline, so a slow client holds up only itself. Once a stream's
// credential has ended, nothing more is sent or accepted on it.
package transport

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/tributary-feed/tributary/graph/document"
)

// The limits that clients must keep to.
const (
	// MaxRequestBytes bounds a request's body, and a WebSocket message.
	MaxRequestBytes = 1 << 20
	// MaxInitBytes bounds a WebSocket message before the client is known.
	MaxInitBytes = 32 << 10
	// MaxSocketOperations bounds the operations running on one WebSocket.
	MaxSocketOperations = 100
	// MaxOperationIDBytes bounds the id of an operation on a WebSocket.
	MaxOperationIDBytes = 128
	// MaxResponseErrors is how many of a result's errors are sent.
	MaxResponseErrors = 100
)

// The defaults of Config's durations.
const (
	DefaultTimeout      = 10 * time.Second
	DefaultPeerTimeout  = 10 * time.Second
	DefaultInitTimeout  = 10 * time.Second
	DefaultPingInterval = 20 * time.Second
)

// Config configures a Handler. Executor, Documents and Gate are required.
type Config struct {
	// Executor runs operations and presents errors. New replaces its query cache.
	Executor  *executor.Executor
	Documents *document.Cache
	Gate      Gate

	// AllowOrigin says which other origins may open a WebSocket. The server's
	// own origin, and a client that names none, always may.
	AllowOrigin func(origin string) bool
	// Observe hears of each operation once it has been refused or executed, or
	// has started if it is a subscription. operationType is "query", "mutation",
	// "subscription", or "unknown" if it was refused before that was known.
	Observe func(ctx context.Context, operationType string, took time.Duration, errs gqlerror.List)

	// Timeout bounds a query, a mutation or the start of a subscription,
	// admission included.
	Timeout time.Duration
	// PeerTimeout is how long a client may take to send a body, to accept a
	// write or to answer a ping.
	PeerTimeout time.Duration
	// InitTimeout is how long a WebSocket may stay unauthenticated.
	InitTimeout time.Duration
	// PingInterval is the time between pings, or between comments on an event
	// stream, which find vanished clients and keep proxies from hanging up.
	PingInterval time.Duration
}

// Handler serves the GraphQL endpoint.
type Handler struct {
	config   Config
	preparer *document.Preparer
	streams  *streams
}

// New returns a Handler. Call Shutdown to end the streams that it opens.
func New(config Config) *Handler {
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	config.PeerTimeout = cmp.Or(config.PeerTimeout, DefaultPeerTimeout)
	config.InitTimeout = cmp.Or(config.InitTimeout, DefaultInitTimeout)
	config.PingInterval = cmp.Or(config.PingInterval, DefaultPingInterval)
	return &Handler{config: config, preparer: config.Documents.Preparer(config.Executor), streams: newStreams()}
}

// ServeHTTP returns as soon as it has upgraded a WebSocket, which lives on.
// Wrappers of w must have an Unwrap method, as http.ResponseController asks.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := exchange{Handler: h, w: w, r: r, accepts: negotiate(r.Header["Accept"])}
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		x.upgrade()
		return
	}
	x.serve()
}

// Shutdown ends every WebSocket and event stream in a way that makes clients
// reconnect, refuses new ones, and waits for them to finish or for ctx to end.
// Call it before http.Server.Shutdown, which would wait for event streams.
func (h *Handler) Shutdown(ctx context.Context) error {
	return h.streams.shutdown(ctx)
}
