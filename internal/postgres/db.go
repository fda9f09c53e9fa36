// Package postgres opens the database, migrates it, and runs transactions.
//
// Every write holds the import lock shared, and takes row locks in the order
// users (by id), blogs, clock.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"github.com/lib/pq"
	"golang.org/x/sync/semaphore"

	"github.com/tributary-feed/tributary/ent"
)

// StatementTimeout bounds every statement of a serving pool.
const StatementTimeout = 10 * time.Second

const (
	connectTimeout = 5 * time.Second
	connLifetime   = 30 * time.Minute
	bulkConns      = 4
)

// servingSettings pin each statement to one plan made of index lookups. Every
// served query is written for an index, and a plan cached while a table was
// small would otherwise go on scanning it as it grows.
var servingSettings = fmt.Sprintf(`
	SET statement_timeout = %[1]d; SET idle_in_transaction_session_timeout = %[1]d;
	SET plan_cache_mode = force_generic_plan; SET jit = off;
	SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off`,
	StatementTimeout.Milliseconds())

// DB is a pool of connections.
type DB struct {
	*sql.DB
	Ent *ent.Client

	// writers keeps half the pool for reads while writes wait on an import.
	writers *semaphore.Weighted
	// writes counts those that are running or waiting, against maxWrites.
	writes    atomic.Int64
	maxWrites int64
}

// Options shape a serving pool.
type Options struct {
	MaxConns int
	// MaxWrites, if set, refuses a write while so many are running or waiting.
	MaxWrites int
	// Trace, if set, sees each statement before it runs.
	Trace func(query string)
}

// Open returns a pool for serving requests. Its statements are prepared, time
// out, and survive the caller's cancellation, which would cost lib/pq the
// connection. It connects on first use.
func Open(url string, options Options) (*DB, error) {
	base, err := newConnector(url)
	if err != nil {
		return nil, err
	}
	base.Dialer(deadlineDialer{silence: StatementTimeout + 2*time.Second})
	db := newDB(sql.OpenDB(servingConnector{Connector: base, trace: options.Trace}), options.MaxConns)
	db.maxWrites = int64(options.MaxWrites)
	return db, nil
}

// OpenBulk returns a pool for migrations, imports and other long work, with
// PostgreSQL's own planner settings and no timeouts.
func OpenBulk(url string) (*DB, error) {
	base, err := newConnector(url)
	if err != nil {
		return nil, err
	}
	return newDB(sql.OpenDB(base), bulkConns), nil
}

func newConnector(url string) (*pq.Connector, error) {
	config, err := pq.NewConfig(url)
	if err != nil {
		// The parser's own message may quote the password.
		return nil, errors.New("DATABASE_URL is not valid; expected postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE, with special characters percent-encoded")
	}
	// Hosting providers add this option of libpq, which lib/pq would send to the server as a setting.
	delete(config.Runtime, "channel_binding")
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.FallbackApplicationName = "tributary"
	return pq.NewConnectorConfig(config)
}

func newDB(pool *sql.DB, conns int) *DB {
	pool.SetMaxOpenConns(conns)
	pool.SetMaxIdleConns(conns)
	pool.SetConnMaxLifetime(connLifetime)
	return &DB{DB: pool, Ent: entOver(pool), writers: semaphore.NewWeighted(int64(max(conns/2, 1)))}
}

func entOver(conn entsql.ExecQuerier) *ent.Client {
	return ent.NewClient(ent.Driver(entsql.NewDriver(dialect.Postgres, entsql.Conn{ExecQuerier: conn})))
}

// Querier is a DB or a Tx.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}
