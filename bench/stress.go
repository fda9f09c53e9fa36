package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tributary-feed/tributary/internal/client"
)

const (
	likesPerSecond   = 500
	followsPerSecond = 100
	// memoryBound is what docs/performance.md promises for a node with the default caches.
	memoryBound = 768
	mebibyte    = 1 << 20
)

// smallCaches compares the peer with a node whose caches hold a tenth of what first pages use.
func (r *rig) smallCaches(ctx context.Context) error {
	if err := r.startPeer(ctx); err != nil {
		return err
	}
	// Building inboxes fills caches that reading them does not use.
	builder, err := r.ours.serve(ctx)
	if err != nil {
		return err
	}
	if err := builder.stop(); err != nil {
		return err
	}
	roomy, err := r.ours.serve(ctx)
	if err != nil {
		return err
	}
	workingSet, err := roomy.metric(ctx, "tributary_cache_bytes")
	if err != nil {
		return err
	}
	if err := roomy.stop(); err != nil {
		return err
	}
	cramped, err := r.ours.serve(ctx, fmt.Sprintf("TRIBUTARY_CACHE_MB=%f", workingSet/10/mebibyte))
	if err != nil {
		return err
	}
	requests := r.draw(r.firstPage)
	results, err := race(ctx, r.hammer(&cramped.target, requests), r.hammer(r.peer, requests))
	if err != nil {
		return err
	}
	r.report.add("First page, with caches a tenth of the working set",
		fmt.Sprintf("%s with %.1f MiB; peer %s", results[0], workingSet/10/mebibyte, results[1]),
		results[0].over(results[1]), atLeast(1, "%.2f× the peer"))
	return cramped.stop()
}

// underWrites compares first pages with and without the readers liking and following.
func (r *rig) underWrites(ctx context.Context) error {
	ours, err := r.ours.serve(ctx)
	if err != nil {
		return err
	}
	// The blogs on first pages, since liking those is what disturbs the caches.
	readers := r.readerIDs()
	pages := make([]struct {
		Feed struct{ Nodes []struct{ ID string } }
	}, len(readers))
	err = inParallel(ctx, len(readers), func(ctx context.Context, i int) error {
		return ours.as(readers[i]).Do(ctx, `{ feed { nodes { id } } }`, nil, &pages[i])
	})
	if err != nil {
		return err
	}
	like := func(ctx context.Context) error {
		i := rand.IntN(len(readers))
		blogs := pages[i].Feed.Nodes
		return ours.as(readers[i]).Do(ctx, `mutation($id: ID!) { likeBlog(id: $id) { blog { likeCount } } }`,
			client.Vars{"id": blogs[rand.IntN(len(blogs))].ID}, nil)
	}
	// As in an app, a reader follows someone whose profile has been looked at.
	profiles := make([]struct{ User struct{ ID string } }, len(readers))
	strangers := slices.DeleteFunc(r.random.Perm(r.Users), func(index int) bool { return slices.Contains(r.readers, index+1) })
	err = inParallel(ctx, len(profiles), func(ctx context.Context, i int) error {
		return ours.Do(ctx, `query($h: String) { user(handle: $h) { id } }`, client.Vars{"h": fmt.Sprint("user", strangers[i]+1)}, &profiles[i])
	})
	if err != nil {
		return err
	}
	follow := func(ctx context.Context) error {
		return ours.as(readers[rand.IntN(len(readers))]).Do(ctx, `mutation($id: ID!) { followUser(id: $id) { user { followerCount } } }`,
			client.Vars{"id": profiles[rand.IntN(len(profiles))].User.ID}, nil)
	}

	// The writers share the machine, and a second thread would mostly spin looking for work.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var landed, seconds float64
	quiet := r.hammer(&ours.target, r.draw(r.firstPage))
	busy := func(ctx context.Context) (s sample, err error) {
		var (
			writers errgroup.Group
			count   atomic.Int64
		)
		start, reading := time.Now(), make(chan struct{})
		writers.Go(func() error { return steadily(ctx, likesPerSecond, reading, &count, like) })
		writers.Go(func() error { return steadily(ctx, followsPerSecond, reading, &count, follow) })
		writers.Go(func() (err error) {
			defer close(reading)
			s, err = quiet(ctx)
			landed, seconds = landed+float64(count.Load()), seconds+time.Since(start).Seconds()
			return err
		})
		return s, writers.Wait()
	}
	results, err := race(ctx, busy, quiet)
	if err != nil {
		return err
	}
	r.report.add("First page, while 500 likes and 100 follows a second land",
		fmt.Sprintf("%s with %.0f writes a second; quiet %s", results[0], landed/seconds, results[1]),
		100*results[0].over(results[1]), atLeast(70, "%.0f%% of quiet"))
	return ours.stop()
}

// steadily starts writes on schedule, however long earlier ones take, and counts those that finish.
func steadily(ctx context.Context, perSecond int, until <-chan struct{}, count *atomic.Int64, write func(context.Context) error) error {
	var writes errgroup.Group
	for next := time.Now(); ; next = next.Add(time.Second / time.Duration(perSecond)) {
		select {
		case <-until:
			return writes.Wait()
		case <-time.After(time.Until(next)):
		}
		writes.Go(func() error {
			defer count.Add(1)
			return write(ctx)
		})
	}
}

// tenTimes compares first pages on the usual dataset and on one ten times its size.
func (r *rig) tenTimes(ctx context.Context) error {
	large, err := r.newDeployment(ctx, "large")
	if err != nil {
		return err
	}
	took, err := large.load(ctx, "tenfold", socialGraph(10*r.Users, r.random))
	if err != nil {
		return err
	}
	r.report.add("Import of ten times the data", fmt.Sprintf("%.0f s", took.Seconds()), took.Seconds()/r.importTime.Seconds(), noTarget("%.1f× the time"))
	onLarge, err := large.serve(ctx)
	if err != nil {
		return err
	}
	onUsual, err := r.ours.serve(ctx)
	if err != nil {
		return err
	}
	requests := r.draw(r.firstPage)
	results, err := race(ctx, r.hammer(&onLarge.target, requests), r.hammer(&onUsual.target, requests))
	if err != nil {
		return err
	}
	memory, err := onLarge.metric(ctx, "process_resident_memory_bytes")
	if err != nil {
		return err
	}
	r.report.add("First page, on ten times the data", fmt.Sprintf("%s; usual %s", results[0], results[1]),
		100*results[0].over(results[1]), atLeast(80, "%.0f%% of usual"))
	r.report.add("A node's memory, on ten times the data", "resident", memory/mebibyte, atMost(memoryBound, "%.0f MiB"))
	_ = onLarge.stop()
	return onUsual.stop()
}
