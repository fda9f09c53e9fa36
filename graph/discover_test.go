package graph_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/discover"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/servertest"
)

const rankedQuery = `query($first: Int, $after: String) {
	rankedFeed(first: $first, after: $after) { edges { cursor node { id } } pageInfo { hasNextPage hasPreviousPage endCursor } }
}`

func ranked(t *testing.T, who caller, args vars) servertest.Page {
	t.Helper()
	var data struct{ RankedFeed servertest.Page }
	who.Must(t, rankedQuery, args, &data)
	return data.RankedFeed
}

func TestRankedFeedFavoursLikedBlogsAndLikedAuthors(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	reader, friend, popular, plain := node.User(t, "reader"), node.User(t, "friend"), node.User(t, "popular"), node.User(t, "plain")
	assert.Empty(t, ranked(t, reader, nil).IDs())
	reader.Act(t, "followUser", friend.ID, popular.ID, plain.ID)
	hit := popular.Publish(t, "a hit")
	byFriend := publish(t, friend, 2)
	newest := plain.Publish(t, "the newest")
	assert.Equal(t, reader.Feed(t, nil).IDs(), ranked(t, reader, nil).IDs(), "without likes, only time counts")

	friend.Act(t, "likeBlog", hit)
	plain.Act(t, "likeBlog", hit)
	assert.Equal(t, []string{hit, newest, byFriend[0], byFriend[1]}, ranked(t, reader, nil).IDs())

	reader.Act(t, "likeBlog", byFriend[1])
	assert.Equal(t, []string{byFriend[1], hit, byFriend[0], newest}, ranked(t, reader, nil).IDs())
}

func TestARankingHoldsWhilePagingOnAnyNode(t *testing.T) {
	t.Parallel()
	d, node := start(t)
	reader, a, b, c := node.User(t, "reader"), node.User(t, "a"), node.User(t, "b"), node.User(t, "c")
	reader.Act(t, "followUser", a.ID, b.ID, c.ID)
	for range 3 {
		for _, author := range []caller{c, b, a} {
			author.Publish(t, "a blog")
		}
	}
	order := ranked(t, reader, nil).IDs() // Its authors are a, b, c, a, b, c, a, b, c.
	first := ranked(t, reader, vars{"first": 2})
	require.Equal(t, order[:2], first.IDs())

	reader.Act(t, "likeBlog", order[8])
	a.Publish(t, "too new")
	a.Act(t, "deleteBlog", order[3])
	b.Act(t, "blockUser", reader.ID)
	flushRedis(t, d)
	require.Equal(t, order[8], ranked(t, reader, nil).IDs()[0], "a new ranking differs")

	second := ranked(t, reader.At(d.Node(t)), vars{"first": 2, "after": first.PageInfo.EndCursor})
	third := ranked(t, reader, vars{"first": 2, "after": second.PageInfo.EndCursor})
	assert.Equal(t, []string{order[2], order[5], order[6], order[8]}, slices.Concat(second.IDs(), third.IDs()))
	assert.True(t, second.PageInfo.HasNextPage)
	assert.True(t, second.PageInfo.HasPreviousPage)
	assert.False(t, third.PageInfo.HasNextPage)

	next := vars{"after": first.PageInfo.EndCursor}
	assertCode(t, fault.CursorExpired, a.Do(t.Context(), rankedQuery, next, nil))
	exec(t, d, `UPDATE rankings SET expires_at = expires_at - interval '1 hour'`)
	assertCode(t, fault.CursorExpired, reader.Do(t.Context(), rankedQuery, next, nil))
	require.NoError(t, discover.PruneRankings(t.Context(), d.DB))
	assert.Zero(t, d.DB.Ent.Ranking.Query().CountX(t.Context()))
	assertCode(t, fault.CursorExpired, reader.Do(t.Context(), rankedQuery, next, nil))
}

func TestRankedFeedHoldsTheNewestFiveHundred(t *testing.T) {
	t.Parallel()
	d, node := start(t)
	reader, author := node.User(t, "reader"), node.User(t, "author")
	reader.Act(t, "followUser", author.ID)
	seed(t, d, backlog(author, 510))
	top := ranked(t, reader, vars{"first": 0})

	var all []string
	for p := top; p.PageInfo.HasNextPage; all = append(all, p.IDs()...) {
		p = ranked(t, reader, vars{"first": 100, "after": p.PageInfo.EndCursor})
	}
	assert.Equal(t, d.ExpectedFeed(t, reader.ID)[:500], all)

	seed(t, d, `DELETE FROM blogs`)
	spent := costOf(t, node, func() { assert.Empty(t, ranked(t, reader, vars{"first": 1, "after": top.PageInfo.EndCursor}).IDs()) })
	assert.Less(t, spent.statements, 25, "blogs that dropped out do not cost a query each")
}

func TestSuggestedUsers(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	user := map[string]caller{}
	for _, name := range []string{"viewer", "a", "b", "twice", "once", "famous", "asked", "muted", "blocked", "blocker"} {
		user[name] = node.User(t, name)
	}
	act := func(who, mutation string, names ...string) {
		for _, name := range names {
			user[who].Act(t, mutation, user[name].ID)
		}
	}
	suggested := func(who caller, first int) string {
		return fmt.Sprint(get[[]struct{ Handle string }](t, who, "suggestedUsers", `{ suggestedUsers(first: %d) { handle } }`, first))
	}
	act("a", "followUser", "once", "twice", "viewer", "b", "asked", "muted", "blocked", "blocker")
	act("b", "followUser", "twice")
	for _, fan := range []string{"asked", "muted", "blocked"} {
		act(fan, "followUser", "famous")
	}
	setPrivate(t, user["asked"], true)
	act("viewer", "followUser", "a", "b", "asked")
	act("viewer", "muteUser", "muted")
	act("viewer", "blockUser", "blocked")
	act("blocker", "blockUser", "viewer")

	assert.Equal(t, "[{twice} {once} {famous}]", suggested(user["viewer"], 100))
	assert.Equal(t, "[{twice}]", suggested(user["viewer"], 1))
	assert.Equal(t, "[]", suggested(user["viewer"], 0))
	assert.Equal(t, "[{famous}]", suggested(node.User(t, "newcomer"), 1))
}
