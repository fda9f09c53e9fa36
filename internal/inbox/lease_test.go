package inbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/model"
)

// pushAtOnce fills a batch, so that it is sent before the mark moves.
func (f *fixture) pushAtOnce(lease *Lease, id model.BlogID) {
	f.t.Helper()
	for range maxPush {
		require.NoError(f.t, lease.Push(f.t.Context(), reader, blogs(id)[0]))
	}
}

func TestTheStepCatchesARollbackBetweenPushAndAdvance(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(1))
	lease := f.claim("worker", 0, 2)
	rollBack := f.redis.Snapshot()
	f.pushAtOnce(lease, 2)
	rollBack()

	require.ErrorIs(t, lease.Advance(t.Context(), 2), ErrLeaseLost)
	window, mark := f.read()
	assert.Equal(t, blogs(1), window.Positions)
	assert.EqualValues(t, 1, mark)
}

func TestTheTokenCatchesARollbackToAnEarlierLease(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(1))
	f.claim("worker", 0, 1)
	rollBack := f.redis.Snapshot()
	f.fanOut(2)
	lease := f.claim("worker", 0, 3)
	rollBack()

	require.NoError(t, lease.Push(t.Context(), reader, blogs(3)[0]))
	require.ErrorIs(t, lease.Advance(t.Context(), 3), ErrLeaseLost)
	_, mark := f.read()
	assert.EqualValues(t, 1, mark)
}

func TestAMarkCannotPassAPushThatRedisRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(1))
	lease := f.claim("worker", 0, 2)
	require.NoError(t, lease.Push(t.Context(), reader, blogs(2)[0]))

	f.redis.Do("CONFIG", "SET", "maxmemory", 1)
	require.ErrorContains(t, lease.Advance(t.Context(), 2), "OOM")
	f.redis.Do("CONFIG", "SET", "maxmemory", 0)

	assert.ErrorIs(t, lease.Advance(t.Context(), 2), ErrLeaseLost)
}

func TestALeasePassesOnOnlyOnceItHasLapsed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.claim("first", 0, 1)

	f.redis.Do("HSET", f.markKey(), "deadline", int64(1)<<52)
	assert.Nil(t, f.claim("second", 0, 2))

	f.redis.Do("HSET", f.markKey(), "deadline", 0)
	second := f.claim("second", 0, 2)
	require.NotNil(t, second)
	assert.EqualValues(t, 1, second.Mark)
	assert.ErrorIs(t, first.Advance(t.Context(), 2), ErrLeaseLost)
}

func TestAMarkThatIsTooOldBeginsAnEpoch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(5))
	assert.EqualValues(t, 5, f.claim("worker", 5, 100).Mark)
	f.read()

	assert.EqualValues(t, 101, f.claim("worker", 6, 101).Mark)
	f.assertUnbuilt(f.box)
}

func TestAPushDoesNotCreateAnInbox(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.fanOut(1)
	assert.Empty(t, f.redis.Keys("*feeds:*"))
}
