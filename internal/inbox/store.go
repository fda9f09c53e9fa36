// Package inbox is everything that Tributary keeps in Redis: inboxes with their
// marks, sets of follows, attempt counters and pokes.
//
// All of it is disposable. Any method may fail, or find nothing, at any time,
// and its caller must then get the same answer another way.
package inbox

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tributary-feed/tributary/internal/batch"
	"github.com/tributary-feed/tributary/internal/model"
)

// ErrDown is returned at once while Redis is absent or not answering.
var ErrDown = errors.New("redis is down")

// Config describes the Redis to use and what to keep there.
type Config struct {
	// URL may be empty, for a store that is always down.
	URL  string
	Mode Mode
	// Size is the most blogs in an inbox, and TTL how long one outlives its last read.
	Size int
	TTL  time.Duration
	// Timeout bounds a round trip, with its dialing and redirections. Zero is defaultTimeout.
	Timeout time.Duration
}

const defaultTimeout = 500 * time.Millisecond

// Store is a connection to Redis.
type Store struct {
	config Config
	client redis.UniversalClient
	log    *slog.Logger
	// shared pipelines the calls of concurrent requests.
	shared *batch.Queue[call, *redis.Cmd]
	calls  atomic.Int64
	// down is set by the first call that gets no answer, and cleared only by
	// Probe, so that no request ever waits to find out whether Redis is back.
	down atomic.Bool
}

// Open returns a store that connects on first use.
func Open(config Config, log *slog.Logger) (*Store, error) {
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	s := &Store{config: config, log: log}
	s.shared = batch.New(1, s.pipeline)
	if config.URL == "" {
		s.down.Store(true)
		return s, nil
	}
	var err error
	s.client, err = connect(config)
	return s, err
}

// Close ends the store's connections.
func (s *Store) Close() error {
	if s.client == nil {
		return nil
	}
	return s.client.Close()
}

// Up reports whether Redis is believed to be answering.
func (s *Store) Up() bool { return !s.down.Load() }

// Calls returns how many commands requests have made. Each is one round trip at most.
func (s *Store) Calls() int64 { return s.calls.Load() }

// Probe brings the store back into use if Redis answers again.
func (s *Store) Probe(ctx context.Context) {
	if s.client == nil || s.Up() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	// Visiting every master also makes a cluster's client learn of a failover.
	ping := func(ctx context.Context, master redis.UniversalClient) error { return master.Ping(ctx).Err() }
	if eachMaster(ctx, s.client, ping) != nil {
		return
	}
	calls := make([]call, Partitions)
	for partition := range calls {
		calls[partition] = call{script: probeScript, keys: []string{markKey(s.partitionPrefix(model.Era{}, partition))}}
	}
	if _, err := s.send(ctx, calls); err == nil {
		s.down.Store(false)
		s.log.Info("Redis is answering again")
	}
}

// do makes a request's call.
func (s *Store) do(ctx context.Context, c call) (*redis.Cmd, error) {
	if !s.Up() {
		return nil, ErrDown
	}
	s.calls.Add(1)
	return s.shared.Do(ctx, c)
}

// pipeline makes calls in one round trip. Each reply has its own error.
func (s *Store) pipeline(ctx context.Context, calls []call) ([]*redis.Cmd, error) {
	if !s.Up() {
		return nil, ErrDown
	}
	replies, err := s.send(ctx, calls)
	if err != nil {
		if s.down.CompareAndSwap(false, true) {
			s.log.Warn("Redis is not answering; serving from PostgreSQL", "error", err)
		}
		return nil, ErrDown
	}
	return replies, nil
}

// send fails only if Redis is unfit for use.
func (s *Store) send(ctx context.Context, calls []call) ([]*redis.Cmd, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.config.Timeout)
	defer cancel()

	pipe, replies := s.client.Pipeline(), make([]*redis.Cmd, len(calls))
	for i, c := range calls {
		replies[i] = c.queue(ctx, pipe)
	}
	if _, err := pipe.Exec(ctx); err == nil {
		return replies, nil
	}
	// Redis forgets its scripts when it restarts or fails over.
	for i, c := range calls {
		if redis.HasErrorPrefix(replies[i].Err(), "NOSCRIPT") {
			replies[i] = pipe.Eval(ctx, c.script.source, c.keys, c.args...)
		}
	}
	_, _ = pipe.Exec(ctx)
	for _, reply := range replies {
		if err := reply.Err(); err != nil && !answered(err) {
			return nil, err
		}
	}
	return replies, nil
}

// answered reports whether err came from a Redis that can serve other calls,
// unlike one that is silent, loading, read-only or refusing the password.
func answered(err error) bool {
	return errors.Is(err, redis.Nil) || redis.IsOOMError(err) || redis.HasErrorPrefix(err, "WRONGTYPE")
}
