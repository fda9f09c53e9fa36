package feed_test

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fanout"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
	"github.com/tributary-feed/tributary/internal/view"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// rig is the read path with nothing running behind it: it polls and fans out
// only when told to. Writes go through a node that does no fan-out.
type rig struct {
	*servertest.Deployment
	t              *testing.T
	node           *servertest.Node
	reader, author servertest.Caller

	db      *postgres.DB
	inboxes *inbox.Store
	tail    *changes.Tail
	views   *view.Store
	feeds   *feed.Reader
	worker  *fanout.Worker

	statements atomic.Int64
}

func manual(limit model.PushLimit) func(*servertest.Settings) {
	return func(s *servertest.Settings) { s.Manual, s.PushLimit = true, limit }
}

// newRig returns a reader who follows an author of one blog. Authors with a second follower are pulled.
func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{Deployment: servertest.New(t), t: t}
	r.node = r.Node(t, manual(1))
	r.reader, r.author = r.node.User(t, "reader"), r.node.User(t, "author")
	r.reader.Act(t, "followUser", r.author.ID)
	r.author.Publish(t, "first")

	var err error
	r.db, err = postgres.Open(r.Stores.DatabaseURL, postgres.Options{MaxConns: 16, Trace: func(string) { r.statements.Add(1) }})
	require.NoError(t, err)
	// The timeout is long, so that a busy machine does not pass for an outage.
	r.inboxes, err = inbox.Open(inbox.Config{URL: r.Stores.RedisURL, Size: 50, TTL: time.Hour, Timeout: time.Minute}, slog.Default())
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, r.inboxes.Close())
		assert.NoError(t, r.db.Close())
	})
	r.restart()
	return r
}

// restart forgets all that is in memory.
func (r *rig) restart() {
	r.tail, r.views = changes.NewTail(r.db), view.NewStore(r.db, 1<<24)
	r.tail.Listen(r.views, noStreams{})
	r.feeds = feed.NewReader(r.db, r.tail, r.views, r.inboxes, 1)
	r.worker = fanout.NewWorker(r.db, r.tail, r.inboxes)
}

// another returns a second read path on the same stores.
func (r *rig) another() *rig {
	other := &rig{t: r.t, reader: r.reader, db: r.db, inboxes: r.inboxes}
	other.restart()
	return other
}

type noStreams struct{}

func (noStreams) Apply([]changes.Change) {}
func (noStreams) Reset()                 {}

// arrive is the start of a request.
func (r *rig) arrive(user servertest.Caller) *view.Viewer {
	r.t.Helper()
	head, err := r.tail.Sync(r.t.Context())
	require.NoError(r.t, err)
	viewer, err := r.views.Viewer(r.t.Context(), head, view.Identity{ID: model.ParseUserID(user.ID)})
	require.NoError(r.t, err)
	return viewer
}

// fanOut pushes everything.
func (r *rig) fanOut() {
	r.t.Helper()
	r.arrive(r.reader)
	for done := false; !done; done = r.worker.Lag() == 0 {
		_, err := r.worker.Pass(r.t.Context())
		require.NoError(r.t, err)
	}
}

// read is the rest of a request, which the given source must serve.
func (r *rig) read(viewer *view.Viewer, source feed.Source) []string {
	r.t.Helper()
	before := r.feeds.Reads[source].Load()
	blogs, err := r.feeds.Home(viewer, false).Scan(r.t.Context(), page.Everything, 20)
	require.NoError(r.t, err)
	assert.Greater(r.t, r.feeds.Reads[source].Load(), before, "reads from %s", source)
	ids := []string{}
	for _, blog := range blogs {
		id, _ := blog.ID.AppendText(nil)
		ids = append(ids, string(id))
	}
	return ids
}

// assertExact makes a whole request as the reader.
func (r *rig) assertExact(source feed.Source) {
	r.t.Helper()
	assert.Equal(r.t, r.ExpectedFeed(r.t, r.reader.ID), r.read(r.arrive(r.reader), source))
}
