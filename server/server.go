// Package server puts the parts together into one node, and owns their lifetimes.
// A node is a value, so tests run several in one process.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/tributary-feed/tributary/graph"
	"github.com/tributary-feed/tributary/graph/direct"
	"github.com/tributary-feed/tributary/graph/document"
	"github.com/tributary-feed/tributary/internal/accounts"
	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/blogs"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/chores"
	"github.com/tributary-feed/tributary/internal/discover"
	"github.com/tributary-feed/tributary/internal/fanout"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/live"
	"github.com/tributary-feed/tributary/internal/logs"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/social"
	"github.com/tributary-feed/tributary/internal/view"
	"github.com/tributary-feed/tributary/server/transport"
)

const (
	documentCacheBytes = 32 << 20
	backgroundConns    = 4
)

var errNoSignIn = errors.New("nobody could sign in: set TRIBUTARY_SERVICE_KEY, TRIBUTARY_JWT_SECRET, " +
	"TRIBUTARY_JWKS_URL or TRIBUTARY_SIGNUP=true, or import users with passwords")

// Options is what a program, rather than an operator, decides about a node.
type Options struct {
	Log *slog.Logger
	// Pages serves every path that the API does not.
	Pages http.Handler

	// Manual leaves FanOut and Chores to the caller, who can then hold them at any step.
	Manual bool
	// StockExecutor does without the direct writer, to compare against it.
	StockExecutor bool
	// TraceSQL sees each statement that a request runs, and TraceOwnSQL the
	// node's own: the shared poll and the background work.
	TraceSQL, TraceOwnSQL func(query string)
}

// Server is one node.
type Server struct {
	FanOut *fanout.Worker
	Chores *chores.Runner

	config  Config
	options Options
	log     *slog.Logger

	// Each kind of work has its own pool, so that none can starve another.
	requests, polls, background *postgres.DB
	redis                       *inbox.Store
	stopKeyRefresh              context.CancelFunc

	resolver *graph.Resolver
	pokes    *live.Pokes
	metrics  *metrics
	api      *transport.Handler
	handler  http.Handler
}

// New migrates the database and returns a node that is ready to Serve. Close it afterwards.
func New(ctx context.Context, stores Stores, config Config, options Options) (_ *Server, err error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	s := &Server{config: config, options: options, log: logs.WithRequestIDs(options.Log), metrics: newMetrics()}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if err := s.prepareDatabase(ctx, stores.DatabaseURL); err != nil {
		return nil, err
	}
	if err := s.connect(stores); err != nil {
		return nil, err
	}
	if err := s.assemble(ctx); err != nil {
		return nil, err
	}
	if _, err := s.resolver.Tail.Sync(ctx); err != nil {
		return nil, fmt.Errorf("read the database: %w", errors.Unwrap(err))
	}
	return s, nil
}

// Close releases the node's connections.
func (s *Server) Close() (err error) {
	if s.stopKeyRefresh != nil {
		s.stopKeyRefresh()
	}
	if s.redis != nil {
		err = s.redis.Close()
	}
	for _, db := range []*postgres.DB{s.requests, s.polls, s.background} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return err
}

func (s *Server) prepareDatabase(ctx context.Context, url string) (err error) {
	db, err := postgres.OpenBulk(url)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if _, err := db.Migrate(ctx); err != nil {
		return err
	}
	if !s.config.offersSignIn() {
		if found, err := accounts.AnyPassword(ctx, db); err != nil {
			return err
		} else if !found {
			return errNoSignIn
		}
	}
	return fanout.AdoptLimit(ctx, db, s.config.PushLimit)
}

func (s *Server) connect(stores Stores) error {
	var errs [4]error
	s.requests, errs[0] = postgres.Open(stores.DatabaseURL, postgres.Options{
		MaxConns: s.config.DatabaseConnections, Trace: counted(s.metrics.statements, s.options.TraceSQL),
		// Writes that pile up behind an import must leave room for reads.
		MaxWrites: max(s.config.MaxRequests*3/4, 1),
	})
	s.polls, errs[1] = postgres.Open(stores.DatabaseURL, postgres.Options{MaxConns: 1, Trace: counted(s.metrics.polls, s.options.TraceOwnSQL)})
	s.background, errs[2] = postgres.Open(stores.DatabaseURL, postgres.Options{MaxConns: backgroundConns, Trace: s.options.TraceOwnSQL})
	s.redis, errs[3] = inbox.Open(stores.Redis(s.config.Inboxes), s.log)
	return errors.Join(errs[:]...)
}

func (s *Server) assemble(ctx context.Context) (err error) {
	ctx, s.stopKeyRefresh = context.WithCancel(context.WithoutCancel(ctx))
	jwts := auth.NewJWTVerifier(ctx, s.config.jwt(), s.log)
	db, tail := s.requests, changes.NewTail(s.polls)
	s.pokes = live.NewPokes(tail, s.redis)
	s.FanOut = fanout.NewWorker(s.background, tail, s.redis)
	s.Chores = chores.NewRunner(s.background, changes.NewLog(s.background, s.pokes.Wrote))

	writes := changes.NewLog(db, s.pokes.Wrote)
	views := view.NewStore(db, int64(s.config.CacheMB*(1<<20)))
	feeds := feed.NewReader(db, tail, views, s.redis, s.config.PushLimit)
	users := accounts.NewService(db, writes, s.Chores, s.config.SessionTTL)
	authenticator := auth.New(views, tail, users, s.config.ServiceKey, jwts)
	hub := live.NewHub(tail, views, feeds, authenticator, s.log)
	tail.Listen(views, hub)

	s.resolver = &graph.Resolver{
		Policy: graph.Policy{SignUp: s.config.SignUp, PublicRead: s.config.PublicRead, ClientWrites: s.config.ClientWrites},
		Tail:   tail, Views: views, Feeds: feeds, Hub: hub, Accounts: users,
		Lists:     social.NewLists(db, s.redis),
		Discovery: discover.NewService(db, feeds),
		Relations: social.NewWriter(writes),
		Writer:    blogs.NewWriter(writes, s.config.PushLimit),
	}
	if s.config.RateLimit {
		s.resolver.Throttle = auth.NewThrottle(tail, s.redis)
	}
	s.metrics.watch(s)

	schema, origins := s.resolver.Schema(), newCORS(s.config.CORSOrigins)
	exec := graph.NewExecutor(schema, s.log)
	if !s.options.StockExecutor {
		exec.AroundFields(direct.Middleware)
	}
	s.api = transport.New(transport.Config{
		Executor:    exec,
		Documents:   document.NewCache(schema.Schema(), documentCacheBytes),
		Gate:        &gate{Resolver: s.resolver, auth: authenticator, proxies: s.config.TrustedProxies, capacity: int64(s.config.MaxRequests)},
		AllowOrigin: origins.allows,
		Observe:     s.observe,
	})
	s.handler, err = s.routes(origins)
	return err
}
