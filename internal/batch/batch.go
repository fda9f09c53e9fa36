// Package batch lets concurrent callers share one trip to a store.
//
// On an idle queue a caller's trip starts at once, and callers who arrive during
// it share the next. A caller never joins a trip that began before it called, so
// its answer is at least as fresh as its own would be.
package batch

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

// maxRound bounds the size of one trip.
const maxRound = 256

// Func makes one trip, and returns an output for each input, in order. No
// caller's cancellation reaches it, so it must bound its own time.
type Func[In, Out any] func(ctx context.Context, inputs []In) ([]Out, error)

// Queue gathers inputs into rounds, and runs a limited number at once.
type Queue[In, Out any] struct {
	// Rest, if set before first use, returns the pause after a trip, which makes
	// trips fewer and fuller. callers counts those on the trip and those for the next.
	Rest func(trip time.Duration, callers int) time.Duration
	// Patience, if set before first use, is how long a round's callers wait from
	// when the first of them called. One timer is cheaper than a context for each.
	Patience time.Duration

	run Func[In, Out]

	mu      sync.Mutex
	idle    int
	waiting []*round[In, Out]
}

type round[In, Out any] struct {
	inputs  []In
	outputs []Out
	err     error
	done    chan struct{}
	// late is nil without Patience.
	late  chan struct{}
	timer *time.Timer
}

// New returns a queue with at most the given number of trips in flight.
func New[In, Out any](trips int, run Func[In, Out]) *Queue[In, Out] {
	return &Queue[In, Out]{run: run, idle: trips}
}

// Do adds input to the next trip and waits for its output.
func (q *Queue[In, Out]) Do(ctx context.Context, input In) (output Out, err error) {
	joined, place := q.join(input)
	select {
	case <-joined.done:
		if joined.err != nil {
			return output, joined.err
		}
		return joined.outputs[place], nil
	case <-joined.late:
		return output, context.DeadlineExceeded
	case <-ctx.Done():
		return output, ctx.Err()
	}
}

func (q *Queue[In, Out]) join(input In) (joined *round[In, Out], place int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if n := len(q.waiting); n == 0 || len(q.waiting[n-1].inputs) == maxRound || q.waiting[n-1].isLate() {
		q.waiting = append(q.waiting, q.newRound())
		if q.idle > 0 {
			q.idle--
			go q.work()
		}
	}
	joined = q.waiting[len(q.waiting)-1]
	joined.inputs = append(joined.inputs, input)
	return joined, len(joined.inputs) - 1
}

func (q *Queue[In, Out]) newRound() *round[In, Out] {
	r := &round[In, Out]{done: make(chan struct{})}
	if q.Patience > 0 {
		r.late = make(chan struct{})
		r.timer = time.AfterFunc(q.Patience, func() { close(r.late) })
	}
	return r
}

func (r *round[In, Out]) isLate() bool {
	select {
	case <-r.late:
		return true
	default:
		return false
	}
}

func (q *Queue[In, Out]) work() {
	for {
		// Callers that are already runnable get to join. With none, this costs nothing.
		runtime.Gosched()
		next := q.take()
		if next == nil {
			return
		}
		began := time.Now()
		next.outputs, next.err = q.run(context.Background(), next.inputs)
		if next.timer != nil {
			next.timer.Stop()
		}
		var pause time.Duration
		if q.Rest != nil {
			pause = q.Rest(time.Since(began), len(next.inputs)+q.queued())
		}
		close(next.done)
		time.Sleep(pause)
	}
}

// queued returns how many callers the next trip has so far.
func (q *Queue[In, Out]) queued() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return 0
	}
	return len(q.waiting[0].inputs)
}

// take returns the oldest round that has not given up, or retires the worker.
func (q *Queue[In, Out]) take() *round[In, Out] {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.DeleteFunc(q.waiting, (*round[In, Out]).isLate)
	if len(q.waiting) == 0 {
		q.idle++
		return nil
	}
	next := q.waiting[0]
	q.waiting[0], q.waiting = nil, q.waiting[1:]
	return next
}
