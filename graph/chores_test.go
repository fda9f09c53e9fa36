package graph_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/servertest"
)

// startImpatient returns two nodes that do a chore only when the test says so.
func startImpatient(t *testing.T) (d *servertest.Deployment, first, second *servertest.Node) {
	t.Helper()
	d, first = start(t, manual)
	second = d.Node(t, manual)
	first.Chores.Patience, second.Chores.Patience = 0, 0
	return d, first, second
}

// stepChore does one batch of a chore, and reports whether there was one.
func stepChore(t *testing.T, node *servertest.Node) bool {
	t.Helper()
	more, err := node.Chores.Pass(t.Context())
	require.NoError(t, err)
	return more
}

func TestADeletedUserIsGoneAtOnceAndAnyNodeFinishesErasingThem(t *testing.T) {
	t.Parallel()
	d, first, second := startImpatient(t)
	star, fan, friend := first.User(t, "star"), second.User(t, "fan"), second.User(t, "friend")
	byFriend, byStar := friend.Publish(t, "stays"), star.Publish(t, "goes")
	fan.Act(t, "followUser", star.ID, friend.ID)
	star.Act(t, "followUser", friend.ID)
	star.Act(t, "likeBlog", byFriend)
	fan.Act(t, "likeBlog", byStar)
	friend.Act(t, "muteUser", star.ID)
	star.Act(t, "blockUser", second.User(t, "foe").ID)
	ask(t, star, `mutation { publishBlog(input: {title: "t"}, idempotencyKey: "key") { __typename } }`)
	seed(t, d, crowd(1_100), backlog(star, 1_100),
		`INSERT INTO follows (follower_id, followee_id) SELECT id, 1 FROM users WHERE name = 'crowd'`,
		`INSERT INTO likes (user_id, blog_id) SELECT 1, id FROM blogs WHERE author_id = 1`)
	assertCode(t, fault.Forbidden, tryAct(t, fan, "deleteUser", star.ID))

	assert.Equal(t, star.ID, get[string](t, star, "deleteUser.deletedId", `mutation { deleteUser(id: %q) { deletedId } }`, star.ID))

	assertGone := func() {
		assert.JSONEq(t, `{
			"nodes": [null, null],
			"feed": {"totalCount": 1, "nodes": [{"content": "stays", "likers": {"totalCount": 0, "nodes": []}}]},
			"viewer": {"following": {"totalCount": 1, "nodes": [{"handle": "friend", "followers": {"totalCount": 1}}]}}
		}`, ask(t, fan, `{
			nodes(ids: [%q, %q]) { id }
			feed { totalCount nodes { content likers { totalCount nodes { id } } } }
			viewer { following { totalCount nodes { handle followers { totalCount } } } }
		}`, star.ID, byStar))
		assertCode(t, fault.NotFound, tryAct(t, friend, "followUser", star.ID))
		assertCode(t, fault.Unauthenticated, try(t, star.At(second), `{ viewer { id } }`))
	}
	assertGone()
	assert.NotEqual(t, star.ID, first.User(t, "star").ID, "the handle and the external id are free at once")
	require.True(t, stepChore(t, first))
	require.True(t, stepChore(t, first))
	require.Greater(t, d.DB.Ent.Follow.Query().CountX(t.Context()), 100, "the erasure is midway")
	first.Stop()
	for more := true; more; more = stepChore(t, second) {
		assertGone()
	}

	assert.JSONEq(t, `{"viewer": {"followingCount": 1}, "blog": {"likeCount": 0, "author": {"followerCount": 1}}}`,
		ask(t, fan, `{ viewer { followingCount } blog(id: %q) { likeCount author { followerCount } } }`, byFriend))
	assert.Equal(t, 1, d.DB.Ent.Blog.Query().CountX(t.Context()))
	assert.Zero(t, d.DB.Ent.Receipt.Query().CountX(t.Context()))
	assertAuditPasses(t, d, 120)
}

func TestADeletedUsersExternalBlogIDsAreFreeAtOnce(t *testing.T) {
	t.Parallel()
	d, node, _ := startImpatient(t)
	const upsert = `mutation { upsertBlog(externalId: "post", authorId: "external:author", input: {title: "t"}) { blog { id } } }`
	author := node.User(t, "author")
	old := ids(t, node.Backend, upsert)
	node.Backend.Act(t, "deleteUser", author.ID)

	node.User(t, "author")
	fresh := ids(t, node.Backend, upsert)

	assert.NotEqual(t, old, fresh)
	for stepChore(t, node) {
		assert.Equal(t, fresh, ids(t, node.Backend, `{ blog(id: "external:post") { id } }`))
	}
	assertAuditPasses(t, d, 120)
}

func TestGoingPublicAcceptsEveryWaitingRequest(t *testing.T) {
	t.Parallel()
	d, first, second := startImpatient(t)
	star := first.User(t, "star")
	patient, fickle, gone, late := second.User(t, "patient"), second.User(t, "fickle"), second.User(t, "gone"), second.User(t, "late")
	setPrivate(t, star, true)
	blog := star.Publish(t, "a blog")
	seed(t, d, crowd(2_100), `INSERT INTO follow_requests (follower_id, followee_id) SELECT id, 1 FROM users WHERE name = 'crowd'`)
	for _, requester := range []caller{patient, fickle, gone} {
		requester.Act(t, "followUser", star.ID)
	}
	require.Empty(t, patient.WholeFeed(t, 10))

	setPrivate(t, star, false)
	require.True(t, stepChore(t, first))
	require.Equal(t, 1_000, get[int](t, star, "viewer.followerCount", `{ viewer { followerCount } }`))
	first.Stop()
	star = star.At(second)
	fickle.Act(t, "unfollowUser", star.ID)
	gone.Act(t, "deleteUser", gone.ID)
	setPrivate(t, star, true)
	late.Act(t, "followUser", star.ID)
	for stepChore(t, second) {
		assertAuditPasses(t, d, 120)
	}

	assert.Equal(t, 2_101, get[int](t, star, "viewer.followerCount", `{ viewer { followerCount } }`))
	assert.Equal(t, []string{late.ID}, ids(t, star, `{ followRequests { nodes { id } } }`), "who asks after going private again must wait")
	assert.Equal(t, []string{blog}, patient.WholeFeed(t, 10))
	assert.Empty(t, fickle.WholeFeed(t, 10))
}

func TestTheLikesOfAVeryPopularBlogAreDroppedLater(t *testing.T) {
	t.Parallel()
	d, node := start(t, manual)
	author := node.User(t, "author")
	blog := author.Publish(t, "a hit")
	seed(t, d, crowd(5_001), `INSERT INTO likes (user_id, blog_id) SELECT id, 1 FROM users`)

	author.Act(t, "deleteBlog", blog)

	require.NotZero(t, d.DB.Ent.Like.Query().CountX(t.Context()))
	for stepChore(t, node) {
		assertAuditPasses(t, d, 120)
	}
	assert.Zero(t, d.DB.Ent.Like.Query().CountX(t.Context()))
}
