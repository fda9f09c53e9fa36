package inbox

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func TestAReplicaIsLeftAloneUntilItIsPromoted(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(1))
	// Its master is itself, so it stays a replica and keeps its keys.
	host, port, _ := strings.Cut(f.redis.Addr(), ":")
	f.redis.Do("REPLICAOF", host, port)

	_, _, err := f.box.Read(t.Context(), page.MaxTime, 1)
	require.ErrorIs(t, err, ErrDown)
	f.Probe(t.Context())
	assert.False(t, f.Up())

	f.redis.Do("REPLICAOF", "NO", "ONE")
	f.Probe(t.Context())
	window, _ := f.read()
	assert.Equal(t, blogs(1), window.Positions)
}

func TestAWrongPasswordIsAnOutage(t *testing.T) {
	t.Parallel()
	store := open(t, "redis://:wrong@"+storetest.Redis(t).Addr())

	_, _, err := store.Inbox(era, reader, version).Read(t.Context(), page.MaxTime, 1)
	require.ErrorIs(t, err, ErrDown)
	store.Probe(t.Context())
	assert.False(t, store.Up())
}

func TestAFullRedisIsStillRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(1))
	f.redis.Do("CONFIG", "SET", "maxmemory", 1)

	err := f.box.Build(t.Context(), 2, func() ([]page.Position, error) { return blogs(2, 1), nil })
	require.ErrorContains(t, err, "OOM")
	window, _ := f.read()
	assert.Equal(t, blogs(1), window.Positions)
}

func TestForgottenScriptsAreSentAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(1))
	f.read()

	f.redis.Do("SCRIPT", "FLUSH")
	window, _ := f.read()
	assert.Equal(t, blogs(1), window.Positions)
}

func TestABadURLIsRefusedWithoutQuotingIt(t *testing.T) {
	t.Parallel()
	for _, mode := range []Mode{Single, Sentinel, Cluster} {
		_, err := Open(Config{URL: "redis://:secret%zz@localhost", Mode: mode}, nil)
		require.ErrorContains(t, err, "REDIS_URL")
		assert.NotContains(t, err.Error(), "secret")
	}
}
