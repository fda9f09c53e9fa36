package live

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/accounts"
	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/blogs"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/social"
	"github.com/tributary-feed/tributary/internal/storetest"
	"github.com/tributary-feed/tributary/internal/view"
)

// These tests read a stream's channel themselves, to hold it at a point that a
// socket's buffers would hide. Package server tests the rest through the API.

func TestMain(m *testing.M) { storetest.Main(m) }

// fixture is a hub, and a reader who follows an author.
type fixture struct {
	*Hub
	t      *testing.T
	writes *changes.Log
	reader auth.Caller
	author model.UserID
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	db, err := postgres.OpenBulk(storetest.Database(t))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	_, err = db.Migrate(t.Context())
	require.NoError(t, err)

	tail, views, writes := changes.NewTail(db), view.NewStore(db, 1<<20), changes.NewLog(db, func() {})
	users := accounts.NewService(db, writes, nil, time.Hour)
	f := &fixture{Hub: NewHub(tail, views, nil, auth.New(views, tail, users, "", nil), slog.New(slog.DiscardHandler)), t: t, writes: writes}
	tail.Listen(views, f.Hub)
	f.reader.ID, err = users.Provision(t.Context(), "reader", 0)
	require.NoError(t, err)
	f.author, err = users.Provision(t.Context(), "author", 0)
	require.NoError(t, err)
	f.relate(social.Follow)
	return f
}

func (f *fixture) poll(err error) {
	f.t.Helper()
	require.NoError(f.t, err)
	_, err = f.tail.Sync(f.t.Context())
	require.NoError(f.t, err)
}

func (f *fixture) relate(action social.Action) {
	f.t.Helper()
	f.poll(social.NewWriter(f.writes).Do(f.t.Context(), f.reader.ID, f.author, action))
}

func (f *fixture) publish() model.BlogID {
	f.t.Helper()
	id, err := blogs.NewWriter(f.writes, model.PushEveryone).Publish(f.t.Context(), f.author, func(b *model.Body) { b.Content = "Hello" }, nil)
	f.poll(err)
	return id
}

func (f *fixture) subscribe(ctx context.Context) (<-chan *Event, error) {
	return f.Subscribe(ctx, f.reader, page.CursorAbove(f.tail.Head().Newest), false)
}

// queued counts the changes that the reader's streams have yet to look at.
func (f *fixture) queued() (n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for s := range f.byViewer[f.reader.ID] {
		s.mu.Lock()
		n += len(s.queue)
		s.mu.Unlock()
	}
	return n
}

// untilReset reads up to a RESET, and returns the events before it.
func untilReset(events <-chan *Event) (before []*Event) {
	for event := <-events; event.Kind != Reset; event = <-events {
		before = append(before, event)
	}
	return before
}

func TestAnOverflowingQueueBecomesOneReset(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	edit := changes.Change{Kind: changes.BlogEdited, User: f.author, Blog: f.publish()}
	events, err := f.subscribe(t.Context())
	require.NoError(t, err)

	f.Apply([]changes.Change{edit})
	require.Eventually(t, func() bool { return f.queued() == 0 }, time.Minute, time.Millisecond)
	f.Apply(slices.Repeat([]changes.Change{edit}, 3*maxQueued))
	assert.Equal(t, 1, f.queued())
	assert.Len(t, untilReset(events), 1, "only the event that was already on its way")

	next := f.publish()
	event := <-events
	require.Equal(t, Added, event.Kind)
	assert.Equal(t, next, event.Blog.ID)
}

func TestQueuedBlogsAreCheckedAtDelivery(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	events, err := f.subscribe(t.Context())
	require.NoError(t, err)

	for range 5 {
		f.publish()
	}
	f.relate(social.Block)
	assert.LessOrEqual(t, len(untilReset(events)), 1, "only the event that was already on its way")
}

func TestAStreamOutlivesARestartOfTheTail(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	events, err := f.subscribe(t.Context())
	require.NoError(t, err)

	f.poll(f.writes.Write(t.Context(), func(tx *changes.Tx) error { return tx.RaiseGeneration(t.Context()) }))
	assert.Empty(t, untilReset(events))
	next := f.publish()
	assert.Equal(t, next, (<-events).Blog.ID)
}

func TestAStreamIsIndexedUnderItsPresentAuthors(t *testing.T) {
	t.Parallel()
	hub := NewHub(nil, nil, nil, nil, nil)
	s := &stream{hub: hub, ctx: t.Context()}
	for _, authors := range []model.Users{{2, 4}, {1, 2, 3, 5}, {3, 4}, {3, 4}, {6}, nil} {
		hub.follow(s, authors)
		assert.ElementsMatch(t, authors, slices.Collect(maps.Keys(hub.byAuthor)))
	}
}

func TestSubscriptionsAreCappedAndLeaveNoTrace(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	held, release, err := f.Hold(ctx, f.reader, auth.Client{User: f.reader.ID})
	require.NoError(t, err)
	for range MaxSubscriptions {
		_, err := f.subscribe(held)
		require.NoError(t, err)
	}
	_, err = f.subscribe(held)
	assert.Equal(t, fault.RateLimited, fault.CodeOf(err))

	f.publish()
	release()
	require.Eventually(t, func() bool { return f.Streams() == 0 }, time.Minute, time.Millisecond)
	f.mu.Lock()
	defer f.mu.Unlock()
	assert.Empty(t, f.byAuthor)
	assert.Empty(t, f.byViewer)
	assert.Empty(t, f.holds)
}
