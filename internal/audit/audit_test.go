package audit_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/audit"
	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// site is a small deployment with something in every table, and a warm Redis.
type site struct {
	*servertest.Deployment
	auditor  audit.Auditor
	ann, bob servertest.Caller
}

// newSite has ann (1) follow bob (2) and like the first of his three blogs. She
// mutes cat (3), who is private, has a request from bob, and blocks dan (4).
func newSite(t *testing.T) *site {
	t.Helper()
	d := servertest.New(t)
	node := d.Node(t, func(s *servertest.Settings) { s.Manual = true })
	ann, bob, cat, dan := node.User(t, "ann"), node.User(t, "bob"), node.User(t, "cat"), node.User(t, "dan")
	cat.Must(t, `mutation { updateProfile(input: {isPrivate: true}) { __typename } }`, nil, nil)
	ann.Act(t, "followUser", bob.ID)
	ann.Act(t, "muteUser", cat.ID)
	bob.Act(t, "followUser", cat.ID)
	cat.Act(t, "blockUser", dan.ID)
	ann.Act(t, "likeBlog", bob.Publish(t, "one"))
	bob.Publish(t, "two")
	bob.Publish(t, "three")

	// The timeout is long, so that a busy machine does not pass for an outage.
	redis, err := inbox.Open(inbox.Config{URL: d.Stores.RedisURL, Size: 120, Timeout: time.Minute}, slog.Default())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Close()) })
	s := &site{Deployment: d, auditor: audit.Auditor{DB: d.DB, Redis: redis}, ann: ann, bob: bob}
	for deadline := time.Now().Add(servertest.Patience); !s.warm(t); {
		require.True(t, time.Now().Before(deadline), "Redis was never filled")
	}
	require.Empty(t, s.check(t))
	return s
}

// warm reads what is kept in Redis, and reports whether it now is.
func (s *site) warm(t *testing.T) bool {
	t.Helper()
	s.ann.Must(t, `query($id: ID) { feed { nodes { id } } user(id: $id) { commonFollows { totalCount } } }`, client.Vars{"id": s.bob.ID}, nil)
	inboxes := s.Redis.Keys("*feeds:1")
	return len(inboxes) == 1 && s.Redis.Do("ZCARD", inboxes[0]).Val() == int64(1+3) && len(s.Redis.Keys("*follow:1:*")) == 1
}

func (s *site) check(t *testing.T) (found []string) {
	t.Helper()
	differences, err := s.auditor.Check(t.Context())
	require.NoError(t, err)
	for _, difference := range differences {
		found = append(found, difference.String())
	}
	return found
}

// assertRepairs checks that a repair leaves nothing to find, and that the running node shows it.
func (s *site) assertRepairs(t *testing.T) {
	t.Helper()
	require.NoError(t, s.auditor.Repair(t.Context()))
	assert.Empty(t, s.check(t))
	assert.Equal(t, s.ExpectedFeed(t, s.ann.ID), s.ann.WholeFeed(t, 2))
	assert.Empty(t, s.check(t), "once the inbox has been rebuilt")
}

func TestDamagedRowsAreFoundAndMended(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		damage string
		want   []string
	}{
		"every count": {
			`UPDATE users SET blog_count = 9, follower_count = 9, following_count = 9, requester_count = 9,
				requesting_count = 9, muting_count = 9, blocking_count = 9 WHERE id < 3;
			UPDATE blogs SET like_count = 9`,
			[]string{
				"users with a wrong blog_count: 2", "users with a wrong follower_count: 2", "users with a wrong following_count: 2",
				"users with a wrong requester_count: 2", "users with a wrong requesting_count: 2", "users with a wrong muting_count: 2",
				"users with a wrong blocking_count: 2", "blogs with a wrong like_count: 3",
			},
		},
		"an author deleted by hand": {
			`INSERT INTO likes (user_id, blog_id) VALUES (2, 1); DELETE FROM users WHERE id = 2`,
			[]string{
				"blogs without an author: 3", "sessions without a user: 1", "likes without a user: 1", "blogs with a wrong like_count: 1",
				"follows that do not join two users: 1", "follow_requests that do not join two users: 1",
			},
		},
		"a blog deleted by hand": {
			`DELETE FROM blogs WHERE id = 1`,
			[]string{"likes without a blog: 1", "users with a wrong blog_count: 1"},
		},
		"a blog inserted by hand": {
			`INSERT INTO blogs (id, author_id, content, published_at) VALUES (9, 2, 'late', 1)`,
			[]string{"clocks behind the newest blog: 1", "users with a wrong blog_count: 1"},
		},
		"blocks inserted by hand": {
			`INSERT INTO blocks (user_id, blocked_id) VALUES (2, 1), (2, 3)`,
			[]string{"follows across a block: 1", "follow requests across a block: 1", "users with a wrong blocking_count: 1"},
		},
		"a request accepted by hand": {
			`INSERT INTO follows (follower_id, followee_id) VALUES (2, 3)`,
			[]string{
				"follow requests from followers: 1", "users with a wrong following_count: 1", "users with a wrong follower_count: 1",
				"wrong sets of follows: 1",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			_, err := s.DB.ExecContext(t.Context(), tc.damage)
			require.NoError(t, err)

			assert.ElementsMatch(t, tc.want, s.check(t))
			s.assertRepairs(t)
		})
	}
}

func TestDamagedKeysAreFoundAndDisowned(t *testing.T) {
	t.Parallel()
	const badInbox, badSet = "inboxes that lack or misplace a blog: 1", "wrong sets of follows: 1"
	for name, tc := range map[string]struct {
		command, key string
		args         []any
		want         string
	}{
		"a missing blog":    {"ZREMRANGEBYRANK", "*feeds:1", []any{2, 2}, badInbox},
		"a misplaced blog":  {"ZADD", "*feeds:1", []any{5, "00000000500000003"}, badInbox},
		"a wrong score":     {"ZADD", "*feeds:1", []any{6, "00000000500000zzz"}, badInbox},
		"a missing follow":  {"SREM", "*follow:1:*", []any{2}, badSet},
		"a spurious follow": {"SADD", "*follow:1:*", []any{4}, badSet},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.Redis.Do(append([]any{tc.command, s.Redis.Key(tc.key)}, tc.args...)...)

			assert.Equal(t, []string{tc.want}, s.check(t))
			s.assertRepairs(t)
		})
	}
}

func TestWorkInProgressIsNoDifference(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.bob.Publish(t, "not pushed yet")
	assert.Empty(t, s.check(t))

	s.ann.Act(t, "followUser", "u_4")
	assert.Empty(t, s.check(t), "with an inbox and a set that are out of date")
}

func TestAnUnreachableRedisIsNotASoundOne(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Redis.Kill()

	_, err := s.auditor.Check(t.Context())
	assert.ErrorContains(t, err, "Redis")
}
