package faults

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/audit"
	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
	"github.com/tributary-feed/tributary/server"
)

const (
	inboxSize = 12
	pageSize  = 5
	// retryPause spaces out the attempts of whatever waits for a fault to pass.
	retryPause = 20 * time.Millisecond
)

// scene is a node, and a reader who follows an author and is served by their inbox.
type scene struct {
	*servertest.Deployment
	t              *testing.T
	node           *servertest.Node
	reader, author servertest.Caller
}

func smallInboxes(s *servertest.Settings) { s.InboxSize = inboxSize }

// manual leaves fan-out and chores to the test.
func manual(s *servertest.Settings) { s.Manual = true }

func newScene(t *testing.T, d *servertest.Deployment, adjust ...func(*servertest.Settings)) *scene {
	t.Helper()
	s := &scene{Deployment: d, t: t, node: d.Node(t, append(adjust, smallInboxes)...)}
	s.reader, s.author = s.node.User(t, "reader"), s.node.User(t, "author")
	s.reader.Act(t, "followUser", s.author.ID)
	s.publish(2)
	s.awaitInbox(s.reader)
	return s
}

// deployOn returns a deployment on a database and a Redis that the test has started.
func deployOn(t *testing.T, databaseURL string, redis *storetest.RedisServer) *servertest.Deployment {
	t.Helper()
	d := servertest.On(t, server.Stores{DatabaseURL: databaseURL, RedisURL: redis.URL(), RedisMode: inbox.Single})
	d.Redis = redis
	return d
}

// await repeats a step until it reports success. Unlike with Eventually, the
// step runs on the test's goroutine, so it may fail the test outright.
func await(t *testing.T, what string, step func() bool) {
	t.Helper()
	for deadline := time.Now().Add(servertest.Patience); !step(); time.Sleep(retryPause) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

func (s *scene) publish(blogs int) {
	s.t.Helper()
	for range blogs {
		s.author.Publish(s.t, "news")
	}
}

func (s *scene) assertExact(reader servertest.Caller) {
	s.t.Helper()
	require.Equal(s.t, s.ExpectedFeed(s.t, reader.ID), reader.WholeFeed(s.t, pageSize))
}

// awaitInbox waits until Redis serves a reader's first page. Every page on the way must be right.
func (s *scene) awaitInbox(reader servertest.Caller) {
	s.t.Helper()
	want := s.ExpectedFeed(s.t, reader.ID)
	await(s.t, "a page from the inbox", func() bool {
		before := s.node.Reads(s.t, feed.FromInbox)
		require.Equal(s.t, want[:min(len(want), pageSize)], reader.At(s.node).Feed(s.t, client.Vars{"first": pageSize}).IDs())
		return s.node.Reads(s.t, feed.FromInbox) > before
	})
}

// awaitFanOut waits until every blog has been pushed.
func (s *scene) awaitFanOut() {
	s.t.Helper()
	s.node.Backend.Must(s.t, `{ __typename }`, nil, nil) // Any request brings the node's head up to date.
	await(s.t, "fan-out", func() bool { return s.node.FanOut.Lag() == 0 })
}

// assertRecovers checks that new blogs are pushed, that Redis serves them, and that nothing is amiss.
func (s *scene) assertRecovers() {
	s.t.Helper()
	s.assertExact(s.reader)
	s.awaitInbox(s.reader)
	s.publish(1)
	s.awaitFanOut()
	s.awaitInbox(s.reader)
	s.assertExact(s.reader)
	assertSound(s.t, s.Deployment)
}

func assertSound(t *testing.T, d *servertest.Deployment) {
	t.Helper()
	config := d.Stores.Redis(server.Inboxes{InboxSize: inboxSize})
	config.Timeout = servertest.Patience
	redis, err := inbox.Open(config, slog.Default())
	require.NoError(t, err)
	defer redis.Close()
	differences, err := audit.Auditor{DB: d.DB, Redis: redis}.Check(t.Context())
	require.NoError(t, err)
	assert.Empty(t, differences)
}

func (s *scene) exec(statement string) {
	s.t.Helper()
	_, err := s.DB.ExecContext(s.t.Context(), statement)
	require.NoError(s.t, err)
}

func (s *scene) count(query string) (n int) {
	s.t.Helper()
	require.NoError(s.t, s.DB.QueryRowContext(s.t.Context(), query).Scan(&n))
	return n
}

// tryPublish is for a write that may fail, or that runs off the test's goroutine.
func tryPublish(t *testing.T, author servertest.Caller) (id string, err error) {
	var data struct {
		PublishBlog struct{ Blog struct{ ID string } }
	}
	err = author.Do(t.Context(), `mutation { publishBlog(input: {content: "news"}) { blog { id } } }`, nil, &data)
	return data.PublishBlog.Blog.ID, err
}
