package fanout_test

import (
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fanout"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// rig is a worker, and an author whose followers are numbered from 2.
type rig struct {
	*servertest.Deployment
	*fanout.Worker
	t       *testing.T
	author  servertest.Caller
	polls   *postgres.DB
	tail    *changes.Tail
	inboxes *inbox.Store
	// onQuery runs before each of the worker's queries.
	onQuery func()
}

func newRig(t *testing.T, followers int) *rig {
	t.Helper()
	r := &rig{Deployment: servertest.New(t), t: t, onQuery: func() {}}
	r.author = r.Node(t, func(s *servertest.Settings) { s.Manual, s.PushLimit = true, model.PushEveryone }).User(t, "author")
	r.AddFollowers(t, r.author.ID, followers)

	var err error
	// The timeout is long, so that a busy machine does not pass for an outage.
	r.inboxes, err = inbox.Open(inbox.Config{URL: r.Stores.RedisURL, Size: 20, TTL: time.Hour, Timeout: time.Minute}, slog.Default())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.inboxes.Close()) })
	r.polls = r.open(nil)
	r.tail = changes.NewTail(r.polls)
	r.tail.Listen(deaf{}, deaf{})
	r.Worker = fanout.NewWorker(r.open(func(string) { r.onQuery() }), r.tail, r.inboxes)
	r.pass()
	return r
}

func (r *rig) open(trace func(string)) *postgres.DB {
	r.t.Helper()
	db, err := postgres.Open(r.Stores.DatabaseURL, postgres.Options{MaxConns: 1, Trace: trace})
	require.NoError(r.t, err)
	r.t.Cleanup(func() { assert.NoError(r.t, db.Close()) })
	return db
}

type deaf struct{}

func (deaf) Apply([]changes.Change) {}
func (deaf) Reset()                 {}

func (r *rig) pass() {
	r.t.Helper()
	_, err := r.tail.Sync(r.t.Context())
	require.NoError(r.t, err)
	_, err = r.Pass(r.t.Context())
	require.NoError(r.t, err)
}

// emptyInbox builds an inbox that will hold only what is pushed.
func (r *rig) emptyInbox(reader model.UserID) inbox.Inbox {
	r.t.Helper()
	box := r.inboxes.Inbox(r.tail.Head().Era, reader, 0)
	require.NoError(r.t, box.Build(r.t.Context(), 0, func() ([]page.Position, error) { return nil, nil }))
	return box
}

// assertFilled checks that an inbox has every blog, and that its mark says so.
func (r *rig) assertFilled(box inbox.Inbox, blogs int) {
	r.t.Helper()
	window, mark, err := box.Peek(r.t.Context())
	require.NoError(r.t, err)
	assert.Len(r.t, window.Positions, blogs)
	assert.EqualValues(r.t, blogs, mark)
}

// Not parallel, because it weighs the heap.
func TestMemoryDoesNotGrowWithFollowers(t *testing.T) {
	const followers, blogs = 100_000, 10
	r := newRig(t, followers)
	first, last := r.emptyInbox(2), r.emptyInbox(followers+1)
	for range blogs {
		r.author.Publish(t, "to everyone")
	}
	var heaps []uint64
	r.onQuery = func() {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		heaps = append(heaps, stats.HeapAlloc)
	}
	r.pass()

	r.assertFilled(first, blogs)
	r.assertFilled(last, blogs)
	assert.Greater(t, len(heaps), 10, "queries, each for some of the followers")
	assert.Less(t, slices.Max(heaps)-heaps[0], uint64(8<<20), "bytes of growth")
}

func TestLosingOnePartitionDoesNotUndoThePassForTheRest(t *testing.T) {
	t.Parallel()
	r := newRig(t, 300*inbox.Partitions) // Enough that pushes are sent before the pass ends.
	kept := r.emptyInbox(2)
	r.author.Publish(t, "hello")
	r.onQuery = sync.OnceFunc(func() { r.Redis.Do("DEL", r.Redis.Key("*{0}:mark")) })

	r.pass()
	r.assertFilled(kept, 1)
}

func TestAWorkerCutOffFromPostgreSQLStopsRenewingItsLeases(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.author.Publish(t, "so that a pass is due")
	r.pass()
	mark := r.Redis.Key("*{0}:mark")
	r.Redis.Do("HSET", mark, "deadline", 0)

	require.NoError(t, r.polls.Close())
	_, err := r.Pass(t.Context())
	require.Error(t, err)
	assert.Equal(t, "0", r.Redis.Do("HGET", mark, "deadline").Val())
}
