package graph_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/model"
)

// wholeList pages a list of users to its end. The query has LIST for the field's arguments and selection.
func wholeList(t *testing.T, who caller, path, query string, size int) []string {
	t.Helper()
	type userPage struct {
		Nodes      []struct{ ID string }
		TotalCount int
		PageInfo   struct {
			HasNextPage, HasPreviousPage bool
			EndCursor                    string
		}
	}
	listed := []string{}
	for after := "null"; ; {
		list := fmt.Sprintf(`(first: %d, after: %s) { nodes { id } totalCount pageInfo { hasNextPage hasPreviousPage endCursor } }`, size, after)
		p := get[userPage](t, who, path, "%s", strings.Replace(query, "LIST", list, 1))
		require.Equal(t, len(listed) > 0, p.PageInfo.HasPreviousPage, path)
		require.Len(t, p.Nodes, min(size, p.TotalCount-len(listed)), path)
		for _, user := range p.Nodes {
			listed = append(listed, user.ID)
		}
		require.Equal(t, len(listed) < p.TotalCount, p.PageInfo.HasNextPage, path)
		if !p.PageInfo.HasNextPage {
			return listed
		}
		after = fmt.Sprintf("%q", p.PageInfo.EndCursor)
	}
}

func TestListsOfUsersPagePastThoseInABlock(t *testing.T) {
	t.Parallel()
	d, node := start(t)
	viewer, star := node.User(t, "viewer"), node.User(t, "star")
	blog := star.Publish(t, "a blog")
	// More are in a block than one read of a list takes, and all rows have the same time.
	seed(t, d, crowd(2_200),
		`INSERT INTO follows (follower_id, followee_id, created_at) SELECT id, 2, now() FROM users WHERE id > 2`,
		`INSERT INTO follows (follower_id, followee_id, created_at) SELECT 2, id, now() FROM users WHERE id > 2`,
		`INSERT INTO likes (user_id, blog_id, created_at) SELECT id, 1, now() FROM users WHERE id > 2`,
		`INSERT INTO blocks (user_id, blocked_id) SELECT 1, id FROM users WHERE id BETWEEN 6 AND 100`,
		`INSERT INTO blocks (user_id, blocked_id) SELECT id, 1 FROM users WHERE id BETWEEN 101 AND 2200`)
	visible := []string{"u_3", "u_4", "u_5", "u_2201", "u_2202"}
	viewer.Act(t, "followUser", visible...)
	ofStar := func(field string) []string {
		return wholeList(t, viewer, "user."+field, `{ user(handle: "star") { `+field+` LIST } }`, 2)
	}

	assert.Equal(t, visible, wholeList(t, viewer, "blog.likers", `{ blog(id: "`+blog+`") { likers LIST } }`, 2))
	assert.Equal(t, visible, ofStar("commonFollows"))
	assert.Equal(t, visible, ofStar("knownFollowers"))
	slices.Reverse(visible)
	assert.Equal(t, visible, ofStar("followers"))
	assert.Equal(t, visible, ofStar("following"))
	assert.Len(t, wholeList(t, viewer, "blockedUsers", `{ blockedUsers LIST }`, 40), 95)
	assert.JSONEq(t, `{"user": {"followerCount": 2200, "followers": {"totalCount": 5, "nodes": [], "pageInfo": {"hasNextPage": true}}}}`,
		ask(t, viewer, `{ user(handle: "star") { followerCount followers(first: 0) { totalCount nodes { id } pageInfo { hasNextPage } } } }`))
}

func TestKnownFollowersAreThoseWhomTheViewerFollows(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	viewer, subject := node.User(t, "viewer"), node.User(t, "subject")
	known, stranger, aloof, asked := node.User(t, "known"), node.User(t, "stranger"), node.User(t, "aloof"), node.User(t, "asked")
	setPrivate(t, asked, true)
	viewer.Act(t, "followUser", known.ID, aloof.ID, asked.ID)
	for _, follower := range []caller{known, stranger, asked, viewer} {
		follower.Act(t, "followUser", subject.ID)
	}
	assert.Equal(t, []string{known.ID}, ids(t, viewer, `{ user(id: %q) { knownFollowers { nodes { id } } } }`, subject.ID))
}

func TestCommonFollowsComeFromRedisButDoNotNeedIt(t *testing.T) {
	t.Parallel()
	d, node := start(t, manual)
	viewer, other := node.User(t, "viewer"), node.User(t, "other")
	a, b, c := node.User(t, "a"), node.User(t, "b"), node.User(t, "c")
	viewer.Act(t, "followUser", a.ID, b.ID)
	common := func() []string {
		return ids(t, viewer, `{ user(id: %q) { commonFollows { nodes { id } } } }`, other.ID)
	}
	requireSINTER := func(want ...string) {
		t.Helper()
		retry(t, func() error {
			spent := costOf(t, node, func() { require.Equal(t, append([]string{}, want...), common()) })
			if spent.statements != 0 || spent.redisCalls != 1 {
				return fmt.Errorf("wanted one call to Redis and no SQL, not %+v", spent)
			}
			return nil
		})
	}

	requireSINTER()
	other.Act(t, "followUser", b.ID, c.ID)
	requireSINTER(b.ID)
	viewer.Act(t, "followUser", c.ID)
	requireSINTER(b.ID, c.ID)
	other.Act(t, "unfollowUser", b.ID)
	requireSINTER(c.ID)

	redis := redisOf(t, d)
	assert.Contains(t, redis.Info(t.Context(), "commandstats").Val(), "cmdstat_sinter:")
	// To SINTER, an evicted set looks like an empty one.
	theirs := redis.Keys(t.Context(), fmt.Sprintf("*:follow:%d:*", model.ParseUserID(other.ID))).Val()
	require.NoError(t, redis.Del(t.Context(), theirs...).Err())
	assert.Equal(t, []string{c.ID}, common())

	d.Redis.Kill()
	assert.Equal(t, []string{c.ID}, common())
}
