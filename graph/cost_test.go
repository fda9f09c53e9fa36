package graph_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/servertest"
)

// cost is what requests have asked of the stores, apart from the shared poll.
type cost struct{ statements, redisCalls, inboxReads int }

func costOf(t *testing.T, node *servertest.Node, requests func()) cost {
	t.Helper()
	read := func() cost {
		return cost{node.Metric(t, "tributary_sql_statements_total"), node.Metric(t, "tributary_redis_calls_total"), node.Reads(t, feed.FromInbox)}
	}
	before := read()
	requests()
	after := read()
	return cost{after.statements - before.statements, after.redisCalls - before.redisCalls, after.inboxReads - before.inboxReads}
}

func TestAWarmFirstPageCostsOneRedisCallAndNoSQL(t *testing.T) {
	t.Parallel()
	d, node := start(t, manual, pushLimit(1))
	reader, pushed, pulled := node.User(t, "reader"), node.User(t, "pushed"), node.User(t, "pulled")
	reader.Act(t, "followUser", pushed.ID, pulled.ID)
	pushed.Act(t, "followUser", pulled.ID)
	requireServedBy(t, node, feed.FromInbox, func() { reader.Feed(t, nil) })
	publish(t, pulled, 12)
	blogs := publish(t, pushed, 12)
	node.DrainFanOut(t)
	const firstPage = `{ feed { edges { cursor node { id content likeCount viewerHasLiked author { name viewerIsFollowing } } } pageInfo { hasNextPage hasPreviousPage } } }`
	want := d.ExpectedFeed(t, reader.ID)[:20]

	retry(t, func() error {
		spent := costOf(t, node, func() { require.Equal(t, want, ids(t, reader, firstPage)) })
		if spent != (cost{redisCalls: 1, inboxReads: 1}) {
			return fmt.Errorf("a warm page cost %+v", spent)
		}
		return nil
	})

	pulled.Act(t, "likeBlog", blogs[0])
	assert.Zero(t, costOf(t, node, func() {
		assert.Equal(t, 1, get[int](t, reader, "blog.likeCount", `{ blog(id: %q) { likeCount } }`, blogs[0]))
	}), "a like updates a cached blog in place")

	redis := redisOf(t, d)
	keys := redis.Keys(t.Context(), fmt.Sprintf("*feeds:%d", model.ParseUserID(reader.ID))).Val()
	require.Len(t, keys, 1)
	publishedAt := reader.Feed(t, vars{"first": 1}).MinTime
	assert.EqualValues(t, *publishedAt, redis.ZRevRangeWithScores(t.Context(), keys[0], 0, 0).Val()[0].Score, "an operator can read the ZSET")
}

func TestNoPageCostsAQueryForEachItem(t *testing.T) {
	t.Parallel()
	const items = 100
	d, node := start(t, manual)
	viewer := node.User(t, "viewer")
	// Everyone follows the viewer and their neighbours. The viewer follows everyone.
	seed(t, d, crowd(items),
		`INSERT INTO follows (follower_id, followee_id) SELECT a.id, b.id FROM users a, users b
		 WHERE a.id <> b.id AND (1 IN (a.id, b.id) OR abs(a.id - b.id) < 3)`,
		`INSERT INTO blogs (id, author_id, content, published_at) SELECT id * 1000 + n, id, 'a blog', n * 1000 + id FROM users, generate_series(0, 130) n`,
		`INSERT INTO likes (user_id, blog_id) SELECT follower_id, followee_id * 1000 + 130 FROM follows`)
	viewer.Act(t, "blockUser", node.User(t, "blocked").ID)

	const users = `{ totalCount nodes { name } }`
	for _, query := range []string{
		`{ feed(first: 100) { totalCount nodes { id viewerHasLiked author { name } } } }`,
		`{ rankedFeed(first: 100) { nodes { id author { name } } } }`,
		`{ feed(first: 100) { nodes { id likers(first: 3) ` + users + ` } } }`,
		`{ feed(first: 100) { nodes { id author { followsViewer requestedViewer } } } }`,
		`{ viewer { following(first: 100) { nodes { id commonFollows(first: 3) ` + users + ` } } } }`,
		`{ viewer { following(first: 100) { nodes { id knownFollowers(first: 3) ` + users + ` } } } }`,
		`{ viewer { followers(first: 100) { nodes { id followers(first: 3) ` + users + ` } } } }`,
		`{ viewer { followers(first: 100) { nodes { id blogs(first: 3) { totalCount nodes { content } } } } } }`,
		`{ viewer { followers(first: 100) { nodes { id blogPage(size: 3) { totalCount nodes { content } } } } } }`,
		`{ viewer { followers(first: 100) { nodes { id blogPage(page: 2, size: 3) { nodes { content } } } } } }`,
		`{ viewer { followers(first: 100) { nodes { id blogs(last: 3) { nodes { content } } } } } }`,
	} {
		// How items fall into shared queries is up to the scheduler, but without
		// sharing no attempt could take fewer queries than there are items.
		retry(t, func() error {
			seed(t, d)
			for _, caches := range []string{"cold", "warm"} {
				spent := costOf(t, node, func() { require.Len(t, ids(t, viewer, "%s", query), items) })
				if spent.statements > items/2 {
					return fmt.Errorf("%s took %d statements when %s", query, spent.statements, caches)
				}
			}
			return nil
		})
	}
}
