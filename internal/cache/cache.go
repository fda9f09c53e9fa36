// Package cache is an in-process cache that the change tail keeps exact.
//
// Entries never expire. What makes that safe is that a load which overlapped a
// change to its key is handed to its callers but not kept: it may have read the
// row before the change, and nothing would come to correct it.
package cache

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/tributary-feed/tributary/internal/batch"
)

const (
	// entryOverhead is what the cache itself spends on an entry, in bytes.
	entryOverhead = 96
	// concurrentLoads lets one slow load pass without holding up the rest.
	concurrentLoads = 2
)

// Config describes a cache.
type Config[K comparable, V any] struct {
	MaxBytes int64
	// Size estimates a value's bytes.
	Size func(V) int
	// Load reads distinct keys. Those that it leaves out have the zero value.
	Load func(ctx context.Context, keys []K) (map[K]V, error)
	// KeepAbsent remembers keys that Load left out. It needs a change that
	// announces their arrival.
	KeepAbsent bool
}

// Cache holds values, which must not be modified, up to a number of bytes.
type Cache[K comparable, V any] struct {
	config  Config[K, V]
	entries *otter.Cache[K, V]
	loads   *batch.Queue[[]K, map[K]V]

	hits, misses atomic.Int64

	// mu orders changes against the end of loads. Readers never take it.
	mu      sync.Mutex
	running map[*load[K]]struct{}
}

// load holds the keys being read that no change has touched since.
type load[K comparable] struct{ untouched map[K]struct{} }

// New returns an empty cache.
func New[K comparable, V any](config Config[K, V]) *Cache[K, V] {
	c := &Cache[K, V]{config: config, running: map[*load[K]]struct{}{}}
	c.loads = batch.New(concurrentLoads, c.fill)
	c.entries = otter.Must(&otter.Options[K, V]{
		MaximumWeight: uint64(max(config.MaxBytes, 1)),
		Weigher:       func(_ K, value V) uint32 { return uint32(entryOverhead + config.Size(value)) },
	})
	return c
}

// Get returns one value.
func (c *Cache[K, V]) Get(ctx context.Context, key K) (V, error) {
	if value, ok := c.entries.GetIfPresent(key); ok {
		c.hits.Add(1)
		return value, nil
	}
	c.misses.Add(1)
	loaded, err := c.loads.Do(ctx, []K{key})
	return loaded[key], err
}

// GetAll returns a value for each key, with one load for all that are missing.
func (c *Cache[K, V]) GetAll(ctx context.Context, keys []K) ([]V, error) {
	values := make([]V, len(keys))
	var (
		missing []K
		places  []int
	)
	for i, key := range keys {
		var ok bool
		if values[i], ok = c.entries.GetIfPresent(key); !ok {
			missing, places = append(missing, key), append(places, i)
		}
	}
	c.hits.Add(int64(len(keys) - len(missing)))
	if len(missing) == 0 {
		return values, nil
	}
	c.misses.Add(int64(len(missing)))
	loaded, err := c.loads.Do(ctx, missing)
	for _, i := range places {
		values[i] = loaded[keys[i]]
	}
	return values, err
}

// Update replaces a cached value. The value may already reflect the change, or
// a later one, so edit must set a state rather than apply a difference.
func (c *Cache[K, V]) Update(key K, edit func(V) V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.touch(key)
	c.entries.ComputeIfPresent(key, func(old V) (V, otter.ComputeOp) { return edit(old), otter.WriteOp })
}

// Forget drops a key.
func (c *Cache[K, V]) Forget(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.touch(key)
	c.entries.Invalidate(key)
}

// Clear drops everything.
func (c *Cache[K, V]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for running := range c.running {
		clear(running.untouched)
	}
	c.entries.InvalidateAll()
}

// Stats describes a cache's use so far.
type Stats struct{ Hits, Misses, Bytes int64 }

// Stats returns the cache's counters.
func (c *Cache[K, V]) Stats() Stats {
	return Stats{Hits: c.hits.Load(), Misses: c.misses.Load(), Bytes: int64(c.entries.WeightedSize())}
}

func (c *Cache[K, V]) touch(key K) {
	for running := range c.running {
		delete(running.untouched, key)
	}
}

func (c *Cache[K, V]) fill(ctx context.Context, requests [][]K) ([]map[K]V, error) {
	current := &load[K]{untouched: map[K]struct{}{}}
	var keys []K
	for _, request := range requests {
		for _, key := range request {
			if _, seen := current.untouched[key]; !seen {
				current.untouched[key] = struct{}{}
				keys = append(keys, key)
			}
		}
	}
	c.mu.Lock()
	c.running[current] = struct{}{}
	c.mu.Unlock()

	loaded, err := c.config.Load(ctx, keys)

	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.running, current)
	if err != nil {
		return nil, err
	}
	for key := range current.untouched {
		if value, found := loaded[key]; found || c.config.KeepAbsent {
			c.entries.Set(key, value)
		}
	}
	answers := make([]map[K]V, len(requests))
	for i := range answers {
		answers[i] = loaded
	}
	return answers, nil
}
