package inbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
)

func TestAnInboxIsTheNewestWindowAndCompleteUntilFull(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(9, 8))
	f.fanOut(10)
	window, mark := f.read()
	assert.Equal(t, page.Window{Positions: blogs(10, 9, 8), Complete: true}, window)
	assert.EqualValues(t, 10, mark)

	f.fanOut(11)
	f.fanOut(12)
	window, _ = f.read()
	assert.Equal(t, page.Window{Positions: blogs(12, 11, 10, 9)}, window)
}

func TestAnInboxIsReadOnlyUnderItsOwnStamp(t *testing.T) {
	t.Parallel()
	for name, other := range map[string]func(*fixture) Inbox{
		"version": func(f *fixture) Inbox { return f.Inbox(era, reader, version+1) },
		"generation": func(f *fixture) Inbox {
			return f.Inbox(model.Era{Incarnation: era.Incarnation, Generation: era.Generation + 1}, reader, version)
		},
		"incarnation": func(f *fixture) Inbox {
			return f.Inbox(model.Era{Incarnation: "second", Generation: era.Generation}, reader, version)
		},
		"epoch": func(f *fixture) Inbox {
			f.redis.Do("DEL", f.markKey())
			f.claim("worker", 0, 5)
			return f.box
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.build(blogs(1))
			f.read()
			f.assertUnbuilt(other(f))
		})
	}
}

func TestAPushDuringARebuildIsKept(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(2, 1), func() { f.fanOut(3) })

	window, mark := f.read()
	assert.Equal(t, blogs(3, 2, 1), window.Positions)
	assert.EqualValues(t, 3, mark)
}

func TestARebuildDropsTheOldEntries(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(1))
	f.build(blogs(9))

	window, _ := f.read()
	assert.Equal(t, blogs(9), window.Positions)
}

func TestARebuildIsVoidIfItsKeyOrMarkWasLost(t *testing.T) {
	t.Parallel()
	for name, key := range map[string]func(*fixture) string{"inbox": (*fixture).inboxKey, "mark": (*fixture).markKey} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.build(blogs(1), func() { f.redis.Do("DEL", key(f)) }, func() { f.fanOut(2) })
			f.assertUnbuilt(f.box)
		})
	}
}

func TestAnInboxBeingBuiltIsNeverRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(1), func() { f.fanOut(2) }, func() { f.assertUnbuilt(f.box) })

	err := f.box.Build(t.Context(), 2, func() ([]page.Position, error) { return nil, assert.AnError })
	require.ErrorIs(t, err, assert.AnError)
	f.assertUnbuilt(f.box)
	assert.Positive(t, f.redis.Do("TTL", f.inboxKey()).Val(), "an abandoned build expires")
}

func TestANodeBehindOnTheGenerationDisturbsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.build(blogs(2, 1))
	past := model.Era{Incarnation: era.Incarnation, Generation: era.Generation - 1}

	require.Error(t, f.Inbox(past, reader, version).Build(t.Context(), 1, func() ([]page.Position, error) { return blogs(1), nil }))
	leases, _, err := f.Claim(t.Context(), past, "behind", 0, 1)
	require.NoError(t, err)
	assert.NotContains(t, leases, PartitionOf(reader))
	window, _ := f.read()
	assert.Equal(t, blogs(2, 1), window.Positions)
}

func TestKeysThatSomethingElseWroteToAreReplaced(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(*fixture){
		"a string for an inbox": func(f *fixture) { f.redis.Do("SET", f.inboxKey(), "junk") },
		"a string for a mark":   func(f *fixture) { f.redis.Do("SET", f.markKey(), "junk") },
		"a word for an id":      func(f *fixture) { f.redis.Do("ZADD", f.inboxKey(), 5, "junk") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.build(blogs(1))
			damage(f)
			f.assertUnbuilt(f.box)

			f.fanOut(2)
			f.build(blogs(2, 1))
			window, _ := f.read()
			assert.Equal(t, blogs(2, 1), window.Positions)
		})
	}
}

func TestAMissingFollowSetIsNotAnEmptyOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	mine, theirs := FollowSet{era, 1, 1}, FollowSet{era, 2, 1}
	f.StoreFollows(t.Context(), map[FollowSet]model.Users{mine: {3, 4}})
	_, stored := f.Intersect(t.Context(), mine, theirs)
	assert.False(t, stored)

	f.StoreFollows(t.Context(), map[FollowSet]model.Users{theirs: {4, 5}})
	both, stored := f.Intersect(t.Context(), mine, theirs)
	assert.True(t, stored)
	assert.Equal(t, model.Users{4}, both)
}
