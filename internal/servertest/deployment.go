// Package servertest runs whole nodes on real stores, for tests that go through the API.
package servertest

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/graph"
	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/storetest"
	"github.com/tributary-feed/tributary/server"
)

// ServiceKey is every test node's.
const ServiceKey = "a service key for tests, and for nothing else"

// Deployment is the stores that nodes share.
type Deployment struct {
	Stores server.Stores
	// DB is a migrated bulk pool, for arranging and inspecting rows.
	DB *postgres.DB
	// Redis is nil if the deployment was made by On.
	Redis *storetest.RedisServer
}

// New returns an empty database and a Redis of the test's own.
func New(t testing.TB) *Deployment {
	t.Helper()
	redis := storetest.Redis(t)
	d := On(t, server.Stores{DatabaseURL: storetest.Database(t), RedisURL: redis.URL(), RedisMode: inbox.Single})
	d.Redis = redis
	return d
}

// On returns a deployment on stores that the test has started.
func On(t testing.TB, stores server.Stores) *Deployment {
	t.Helper()
	db, err := postgres.OpenBulk(stores.DatabaseURL)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	_, err = db.Migrate(t.Context())
	require.NoError(t, err)
	return &Deployment{Stores: stores, DB: db}
}

// Settings is what a node starts with.
type Settings struct {
	server.Config
	server.Options
}

// Node is a running server.
type Node struct {
	*server.Server
	// URL has no path.
	URL string
	// Backend holds the service key, and Anonymous no credential.
	Backend, Anonymous Caller
	// Stop shuts the node down gracefully. The end of the test does so too.
	Stop func()
}

// Node starts a node with the service key and sign-up on, and rate limits off.
func (d *Deployment) Node(t testing.TB, adjust ...func(*Settings)) *Node {
	t.Helper()
	settings := Settings{
		Config: server.Config{
			ServiceKey: ServiceKey, SignUp: true, SessionTTL: time.Hour,
			ClientWrites: []graph.Area{graph.Profile, graph.Blogs, graph.Relations, graph.Likes},
			Inboxes:      server.Inboxes{InboxSize: 120, InboxTTL: time.Hour},
			PushLimit:    10_000, CacheMB: 64, DatabaseConnections: 8, MaxRequests: 1024,
		},
		Options: server.Options{Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))},
	}
	for _, change := range adjust {
		change(&settings)
	}
	node, err := server.New(t.Context(), d.Stores, settings.Config, settings.Options)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	served := make(chan error)
	go func() { served <- node.Serve(ctx, listener) }()

	url := "http://" + listener.Addr().String()
	backend := client.New(url+"/graphql", ServiceKey)
	stop := sync.OnceFunc(func() {
		backend.HTTP.CloseIdleConnections()
		cancel()
		assert.NoError(t, <-served)
		assert.NoError(t, node.Close())
	})
	t.Cleanup(stop)
	return &Node{Server: node, URL: url, Backend: Caller{Client: backend}, Anonymous: Caller{Client: backend.WithToken("")}, Stop: stop}
}

// Metric returns one series, named as /metrics spells it, or 0 if it has not begun.
func (n *Node) Metric(t testing.TB, series string) int {
	t.Helper()
	page := httptest.NewRecorder()
	n.Metrics().ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if text, ok := strings.CutPrefix(line, series+" "); ok {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			require.NoError(t, err)
			return int(value)
		}
	}
	return 0
}

// Reads returns how many reads of home feeds a source has served.
func (n *Node) Reads(t testing.TB, source feed.Source) int {
	t.Helper()
	return n.Metric(t, `tributary_feed_reads_total{source="`+string(source)+`"}`)
}

// DrainFanOut runs the fan-out of a Manual node until it has pushed everything.
// As in production, a pass that fails, say on a slow Redis, is tried again.
func (n *Node) DrainFanOut(t testing.TB) {
	t.Helper()
	n.Backend.Must(t, `{ __typename }`, nil, nil) // Any request brings the node's head up to date.
	deadline := time.Now().Add(Patience)
	for more, err := n.FanOut.Pass(t.Context()); more || err != nil; more, err = n.FanOut.Pass(t.Context()) {
		require.True(t, time.Now().Before(deadline), "fan-out did not finish; its last error was %v", err)
	}
}
