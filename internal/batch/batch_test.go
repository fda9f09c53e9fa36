package batch

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// doubler is a store whose trips each wait for an outcome from the test.
type doubler struct {
	outcomes chan error
	mu       sync.Mutex
	trips    [][]int
}

func newDoubler(trips int) (*doubler, *Queue[int, int]) {
	d := &doubler{outcomes: make(chan error)}
	return d, New(trips, func(ctx context.Context, inputs []int) (outputs []int, _ error) {
		d.mu.Lock()
		d.trips = append(d.trips, inputs)
		d.mu.Unlock()
		for _, n := range inputs {
			outputs = append(outputs, 2*n)
		}
		return outputs, errors.Join(<-d.outcomes, ctx.Err())
	})
}

// call starts a caller, lets it get as far as it can, and returns its result.
func call(ctx context.Context, q *Queue[int, int], input int) (result func() (int, error)) {
	var (
		output int
		err    error
		done   sync.WaitGroup
	)
	done.Go(func() { output, err = q.Do(ctx, input) })
	synctest.Wait()
	return func() (int, error) {
		done.Wait()
		return output, err
	}
}

func TestCallersShareTheNextTripAndNeverTheOneInFlight(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		store, q := newDoubler(1)
		results := []func() (int, error){call(t.Context(), q, 0), call(t.Context(), q, 1), call(t.Context(), q, 2)}
		close(store.outcomes)

		for input, result := range results {
			output, err := result()
			require.NoError(t, err)
			assert.Equal(t, 2*input, output)
		}
		assert.Equal(t, [][]int{{0}, {1, 2}}, store.trips)
	})
}

func TestCallersGatherWhileAQueueRests(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		store, q := newDoubler(1)
		q.Rest = func(_ time.Duration, callers int) time.Duration { return time.Duration(callers-1) * time.Second }
		for input := range 2 {
			call(t.Context(), q, input)
			store.outcomes <- nil
			synctest.Wait()
		}
		call(t.Context(), q, 2)
		call(t.Context(), q, 3)
		close(store.outcomes)
		synctest.Wait()
		call(t.Context(), q, 4)

		time.Sleep(time.Minute)
		synctest.Wait()
		assert.Equal(t, [][]int{{0}, {1}, {2}, {3, 4}}, store.trips)
	})
}

func TestCallersGiveUpTogetherAndLaterOnesAreServed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		store, q := newDoubler(1)
		q.Patience = time.Second
		began := time.Now()
		for _, result := range []func() (int, error){call(t.Context(), q, 0), call(t.Context(), q, 1)} {
			_, err := result()
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
		assert.Equal(t, q.Patience, time.Since(began))

		later := call(t.Context(), q, 2)
		close(store.outcomes)
		_, err := later()
		require.NoError(t, err)
		assert.Equal(t, [][]int{{0}, {2}}, store.trips, "no trip is made for callers who have gone")
	})
}

func TestTripsAreBoundedInNumberAndSize(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		store, q := newDoubler(2)
		for input := range 2 + maxRound + 1 {
			call(t.Context(), q, input)
		}
		assert.Len(t, store.trips, 2)

		close(store.outcomes)
		synctest.Wait()
		var sizes []int
		for _, trip := range store.trips {
			sizes = append(sizes, len(trip))
		}
		assert.ElementsMatch(t, []int{1, 1, maxRound, 1}, sizes)
	})
}

func TestAFailedTripFailsOnlyItsOwnCallers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		store, q := newDoubler(1)
		first, second := call(t.Context(), q, 1), call(t.Context(), q, 2)
		store.outcomes <- assert.AnError
		store.outcomes <- nil

		_, err := first()
		require.ErrorIs(t, err, assert.AnError)
		_, err = second()
		assert.NoError(t, err)
	})
}

func TestACallerWhoGivesUpDoesNotCancelTheTrip(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		store, q := newDoubler(1)
		call(t.Context(), q, 0)
		ctx, giveUp := context.WithCancel(t.Context())
		impatient, patient := call(ctx, q, 1), call(t.Context(), q, 2)

		giveUp()
		_, err := impatient()
		require.ErrorIs(t, err, context.Canceled)

		close(store.outcomes)
		output, err := patient()
		require.NoError(t, err)
		assert.Equal(t, 4, output)
	})
}
