package faults

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func (s *scene) assertUnavailable() {
	s.t.Helper()
	began := time.Now()
	assert.Equal(s.t, fault.Unavailable, fault.CodeOf(s.reader.Do(s.t.Context(), servertest.FeedQuery, nil, nil)))
	assert.Less(s.t, time.Since(began), servertest.Patience)
}

// awaitPostgres waits until the node and the test have each replaced their dead connections.
func (s *scene) awaitPostgres() {
	s.t.Helper()
	await(s.t, "PostgreSQL", func() bool {
		_, err := tryPublish(s.t, s.author)
		return err == nil && s.DB.PingContext(s.t.Context()) == nil
	})
}

func TestPostgreSQLRestarts(t *testing.T) {
	t.Parallel()
	postgres := storetest.Postgres(t)
	s := newScene(t, deployOn(t, postgres.URL(), storetest.Redis(t)))

	for _, stop := range []func(){postgres.Stop, postgres.Kill} {
		acknowledged := s.author.Publish(t, "just before")
		stop()
		s.assertUnavailable()
		assert.False(t, isReady(t, s.node))
		alive, _ := get(t, s.node, s.node.URL+"/healthz")
		assert.Equal(t, http.StatusOK, alive)

		postgres.Start()
		s.awaitPostgres()
		assert.Contains(t, s.reader.WholeFeed(t, pageSize), acknowledged)
		s.assertRecovers()
	}
}

func TestAFrozenPostgreSQLCostsABoundedWait(t *testing.T) {
	t.Parallel()
	postgres := storetest.Postgres(t)
	var armed atomic.Bool
	midway, frozen := make(chan struct{}), make(chan struct{})
	s := newScene(t, deployOn(t, postgres.URL(), storetest.Redis(t)), func(s *servertest.Settings) {
		s.TraceSQL = func(string) {
			if armed.CompareAndSwap(true, false) {
				close(midway)
				<-frozen
			}
		}
	})

	// A write is past the poll when PostgreSQL freezes, and a read arrives after.
	armed.Store(true)
	written := make(chan error, 1)
	go func() {
		_, err := tryPublish(t, s.author)
		written <- err
	}()
	<-midway
	postgres.Freeze()
	close(frozen)
	s.assertUnavailable()
	await(t, "the write to fail", func() bool { return len(written) > 0 })
	assert.Equal(t, fault.Unavailable, fault.CodeOf(<-written))

	postgres.Thaw()
	s.awaitPostgres()
	s.assertRecovers()
}

func TestExpiredSessionsAndRankingsArePruned(t *testing.T) {
	t.Parallel()
	s := newScene(t, servertest.New(t))
	s.exec(`
		INSERT INTO sessions (token_hash, user_id, expires_at) VALUES ('old', 1, now() - interval '1 second');
		INSERT INTO rankings (id, user_id, blog_ids, expires_at)
		VALUES (1, 1, '[]', now() - interval '1 second'), (2, 1, '[]', now() + interval '1 hour')`)

	s.Node(t) // Pruning begins when a node does.
	await(t, "pruning", func() bool {
		return s.count(`SELECT count(*) FROM (SELECT expires_at FROM sessions UNION ALL SELECT expires_at FROM rankings) t WHERE expires_at < now()`) == 0
	})
	assert.Equal(t, 2, s.count(`SELECT count(*) FROM sessions`))
	assert.Equal(t, 1, s.count(`SELECT count(*) FROM rankings`))
}
