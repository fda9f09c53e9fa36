package cache_test

import (
	"context"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/cache"
)

// table is the rows behind a cache.
type table struct {
	*cache.Cache[string, int]
	rows  map[string]int
	loads [][]string
	// afterRead runs once, between a load's reading of the rows and its return.
	afterRead func() error
}

func newTable(keepAbsent bool) *table {
	t := &table{rows: map[string]int{"a": 1, "b": 1}}
	t.Cache = cache.New(cache.Config[string, int]{
		MaxBytes: 1 << 20, Size: func(int) int { return 8 }, KeepAbsent: keepAbsent, Load: t.load,
	})
	return t
}

func (t *table) load(_ context.Context, keys []string) (rows map[string]int, err error) {
	t.loads, rows = append(t.loads, keys), maps.Clone(t.rows)
	if t.afterRead != nil {
		err, t.afterRead = t.afterRead(), nil
	}
	return rows, err
}

func get(t *testing.T, from *table, keys ...string) []int {
	t.Helper()
	values, err := from.GetAll(t.Context(), keys)
	require.NoError(t, err)
	return values
}

func TestMissesShareOneLoadAndHitsNeedNone(t *testing.T) {
	t.Parallel()
	table := newTable(false)
	get(t, table, "a")

	assert.Equal(t, []int{1, 1, 1, 0}, get(t, table, "b", "a", "b", "absent"))
	assert.Equal(t, [][]string{{"a"}, {"b", "absent"}}, table.loads)
}

func TestAFillThatRacedAChangeIsNotKept(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		announce func(*table)
		reloaded []string
	}{
		"Forget": {func(t *table) { t.Forget("a") }, []string{"a"}},
		"Update": {func(t *table) { t.Update("a", func(int) int { return 2 }) }, []string{"a"}},
		"Clear":  {func(t *table) { t.Clear() }, []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			table := newTable(false)
			table.afterRead = func() error {
				table.rows["a"] = 2
				tc.announce(table)
				return nil
			}

			assert.Equal(t, []int{1, 1}, get(t, table, "a", "b"), "the caller who overlapped the change")
			assert.Equal(t, []int{2, 1}, get(t, table, "a", "b"), "a later caller")
			assert.Equal(t, tc.reloaded, table.loads[len(table.loads)-1])
		})
	}
}

func TestUpdateEditsInPlace(t *testing.T) {
	t.Parallel()
	table := newTable(false)
	get(t, table, "a")
	table.Update("a", func(int) int { return 7 })
	table.Update("b", func(int) int { return 7 })

	assert.Equal(t, []int{7, 1}, get(t, table, "a", "b"))
	assert.Equal(t, [][]string{{"a"}, {"b"}}, table.loads)
}

func TestAbsenceIsKeptOnlyOnRequest(t *testing.T) {
	t.Parallel()
	for keepAbsent, loads := range map[bool]int{true: 1, false: 2} {
		table := newTable(keepAbsent)
		get(t, table, "absent")
		get(t, table, "absent")
		assert.Len(t, table.loads, loads, "KeepAbsent: %t", keepAbsent)
	}
}

func TestAFailedLoadIsNotKept(t *testing.T) {
	t.Parallel()
	table := newTable(true)
	table.afterRead = func() error {
		table.rows["a"] = 2
		return assert.AnError
	}

	_, err := table.GetAll(t.Context(), []string{"a"})
	require.ErrorIs(t, err, assert.AnError)
	assert.Equal(t, []int{2}, get(t, table, "a"))
}
