package inbox

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const (
	reader   model.UserID = 1
	version  int64        = 7
	testSize int          = 4
	// moment is when every blog is published. It is round, to tempt Redis into an exponent.
	moment model.Time = 1_800_000_000_000
)

var era = model.Era{Incarnation: "first", Generation: 1}

// fixture is a store, and one reader's inbox in it.
type fixture struct {
	*Store
	t     *testing.T
	redis *storetest.RedisServer
	box   Inbox
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	redis := storetest.Redis(t)
	store := open(t, redis.URL())
	return &fixture{Store: store, t: t, redis: redis, box: store.Inbox(era, reader, version)}
}

func open(t *testing.T, url string) *Store {
	t.Helper()
	// The timeout is long, so that a busy machine does not pass for an outage.
	store, err := Open(Config{URL: url, Size: testSize, TTL: time.Hour, Timeout: time.Minute}, slog.New(slog.NewTextHandler(t.Output(), nil)))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func blogs(ids ...model.BlogID) []page.Position {
	positions := []page.Position{}
	for _, id := range ids {
		positions = append(positions, page.Position{Time: moment, ID: id})
	}
	return positions
}

// build fills the inbox, and runs meanwhile after PostgreSQL would have been read.
func (f *fixture) build(loaded []page.Position, meanwhile ...func()) {
	f.t.Helper()
	require.NoError(f.t, f.box.Build(f.t.Context(), loaded[0].ID, func() ([]page.Position, error) {
		for _, event := range meanwhile {
			event()
		}
		return loaded, nil
	}))
}

// claim returns the lease on the reader's partition, or nil.
func (f *fixture) claim(worker string, oldest, newest model.BlogID) *Lease {
	f.t.Helper()
	leases, _, err := f.Claim(f.t.Context(), era, worker, oldest, newest)
	require.NoError(f.t, err)
	return leases[PartitionOf(reader)]
}

// fanOut pushes one blog, and moves the mark to it.
func (f *fixture) fanOut(id model.BlogID) {
	f.t.Helper()
	lease := f.claim("worker", 0, id)
	require.NoError(f.t, lease.Push(f.t.Context(), reader, blogs(id)[0]))
	require.NoError(f.t, lease.Advance(f.t.Context(), id))
}

func (f *fixture) read() (page.Window, model.BlogID) {
	f.t.Helper()
	window, mark, err := f.box.Read(f.t.Context(), page.MaxTime, testSize+1)
	require.NoError(f.t, err)
	return window, mark
}

func (f *fixture) assertUnbuilt(box Inbox) {
	f.t.Helper()
	_, _, err := box.Read(f.t.Context(), page.MaxTime, testSize)
	assert.ErrorIs(f.t, err, ErrUnbuilt)
}

func (f *fixture) inboxKey() string { return f.box.keys[0] }
func (f *fixture) markKey() string  { return f.box.keys[1] }
