package page_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
)

// Few enough that times tie and sources overlap.
const ids, times = 30, 5

func positionOf(id int) page.Position {
	return page.Position{Time: model.Time(id * 3 % times), ID: model.BlogID(id)}
}

func randomSource(random *rand.Rand) []page.Position {
	source := []page.Position{}
	for _, id := range random.Perm(ids)[:random.IntN(ids/2)] {
		source = append(source, positionOf(id))
	}
	slices.SortFunc(source, page.NewestFirst)
	return source
}

func randomWindow(random *rand.Rand, source []page.Position) page.Window {
	size := random.IntN(len(source) + 2)
	return page.Window{Positions: source[:min(size, len(source))], Complete: size > len(source)}
}

func randomSpan(random *rand.Rand) page.Span {
	span := page.Span{Above: page.Bottom, Below: page.Top, OldestFirst: random.IntN(2) == 0}
	for _, end := range []*page.Position{&span.Above, &span.Below} {
		if random.IntN(2) == 0 {
			*end = positionOf(random.IntN(ids))
		}
	}
	return span
}

func TestMergeEqualsSortingEverySource(t *testing.T) {
	t.Parallel()
	for seed := range uint64(5_000) {
		random := rand.New(rand.NewPCG(seed, 0))
		span, limit, through := randomSpan(random), 1+random.IntN(8), model.BlogID(random.IntN(2*ids))
		merge, want := page.NewMerge(span, limit, through), []page.Position{}
		for range random.IntN(5) {
			source := randomSource(random)
			want = append(want, source...)
			// A source that its window claims to settle is not read any further.
			if !merge.AddWindow(randomWindow(random, source)) {
				for _, p := range source {
					merge.Add(p)
				}
			}
		}

		want = slices.DeleteFunc(want, func(p page.Position) bool { return p.ID > through || !span.Contains(p) })
		slices.SortFunc(want, page.NewestFirst)
		if want = slices.Compact(want); span.OldestFirst {
			slices.Reverse(want)
		}
		require.Equal(t, want[:min(limit, len(want))], merge.Positions, "seed %d", seed)
	}
}

func TestWindowStaysTheNewestOfItsSource(t *testing.T) {
	t.Parallel()
	for seed := range uint64(5_000) {
		random := rand.New(rand.NewPCG(seed, 0))
		source := randomSource(random)
		before, added := randomWindow(random, source), positionOf(random.IntN(ids))
		size, shared := len(before.Positions)+random.IntN(2), slices.Clone(before.Positions)

		after := before.With(added, size)

		source = slices.Compact(slices.SortedFunc(slices.Values(append(slices.Clone(source), added)), page.NewestFirst))
		require.Equal(t, source[:len(after.Positions)], after.Positions, "seed %d", seed)
		require.LessOrEqual(t, len(after.Positions), size, "seed %d", seed)
		require.Equal(t, before.Complete && len(after.Positions) == len(source), after.Complete, "seed %d", seed)
		require.Equal(t, shared, before.Positions, "seed %d: readers still hold the old window", seed)
	}
}
