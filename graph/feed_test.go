package graph_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/servertest"
)

func TestBlogsReachTheFeedsOfFollowersAndNobodyElse(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	a, b, c, d := node.User(t, "a"), node.User(t, "b"), node.User(t, "c"), node.User(t, "d")
	a.Act(t, "followUser", b.ID, c.ID, d.ID)
	b.Act(t, "followUser", c.ID, d.ID)
	c.Act(t, "followUser", b.ID)
	d.Act(t, "followUser", c.ID)

	blogs := publish(t, b, 3)

	assert.Equal(t, blogs, d.Blogs(t, b.ID, nil).IDs())
	requireServedBy(t, node, feed.FromInbox, func() {
		assert.Equal(t, blogs, a.Feed(t, nil).IDs())
		assert.Equal(t, blogs, c.Feed(t, nil).IDs())
		assert.Empty(t, d.Feed(t, nil).IDs())
		assert.Empty(t, b.Feed(t, nil).IDs())
		assert.Equal(t, blogs, b.Feed(t, vars{"includeOwn": true}).IDs())
	})
	assert.Equal(t, []string{c.ID, d.ID}, ids(t, a, `{ user(id: %q) { commonFollows { nodes { id } } } }`, b.ID))
}

func TestANewBlogDoesNotShiftLaterPages(t *testing.T) {
	t.Parallel()
	d, node := start(t, manual)
	reader, author := node.User(t, "reader"), node.User(t, "author")
	reader.Act(t, "followUser", author.ID)
	at := map[int64]string{}
	for time := int64(1); time <= 7; time++ {
		stopClock(t, d, time)
		at[time] = author.Publish(t, "a blog")
	}
	byCursor := reader.Feed(t, vars{"first": 3})
	byTime := byCursor
	require.Equal(t, []string{at[7], at[6], at[5]}, byCursor.IDs())

	author.Publish(t, "one more")

	for _, want := range [][]string{{at[4], at[3], at[2]}, {at[1]}} {
		byCursor = reader.Feed(t, vars{"first": 3, "after": byCursor.PageInfo.EndCursor})
		byTime = reader.Feed(t, vars{"first": 3, "minTime": byTime.MinTime, "offset": byTime.Offset})
		assert.Equal(t, want, byCursor.IDs())
		assert.Equal(t, byCursor, byTime)
	}
	assert.False(t, byCursor.PageInfo.HasNextPage)
}

func TestBlogsOfOneMillisecondPageExactly(t *testing.T) {
	t.Parallel()
	d, node := start(t, manual)
	reader, author := node.User(t, "reader"), node.User(t, "author")
	reader.Act(t, "followUser", author.ID)
	stopClock(t, d, 0)
	requireServedBy(t, node, feed.FromInbox, func() { reader.Feed(t, nil) })
	blogs := publish(t, author, 25)
	node.DrainFanOut(t)
	// Redis orders equal scores by their members' bytes, in which 9 is above 10.
	requireServedBy(t, node, feed.FromInbox, func() { assert.Equal(t, blogs[:16], reader.Feed(t, vars{"first": 16}).IDs()) })

	var byTime []string
	for args, more := (vars{"first": 2}), true; more && len(byTime) <= len(blogs); {
		p := reader.Feed(t, args)
		byTime, more = append(byTime, p.IDs()...), p.PageInfo.HasNextPage
		args["minTime"], args["offset"] = p.MinTime, p.Offset
	}
	assert.Equal(t, blogs, byTime)

	var forward []string
	for args, more := (vars{"first": 2}), true; more && len(forward) <= len(blogs); {
		p := reader.Feed(t, args)
		forward, more, args["after"] = append(forward, p.IDs()...), p.PageInfo.HasNextPage, p.PageInfo.EndCursor
		switch len(forward) {
		case 6:
			author.Act(t, "deleteBlog", forward[5])
		case 12:
			flushRedis(t, d)
		}
	}
	assert.Equal(t, blogs, forward)

	blogs = slices.Delete(blogs, 5, 6)
	var backward []string
	for args, more := (vars{"last": 2}), true; more && len(backward) <= len(blogs); {
		p := reader.Feed(t, args)
		backward, more, args["before"] = append(p.IDs(), backward...), p.PageInfo.HasPreviousPage, p.PageInfo.StartCursor
		switch len(backward) {
		case 6:
			author.Act(t, "deleteBlog", backward[0])
		case 12:
			flushRedis(t, d)
		}
	}
	assert.Equal(t, blogs, backward)
}

func TestHasNextPageIsExact(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	reader, author := node.User(t, "reader"), node.User(t, "author")
	reader.Act(t, "followUser", author.ID)
	for count := range 12 {
		for _, p := range []servertest.Page{reader.Feed(t, vars{"first": 10}), reader.Blogs(t, author.ID, vars{"first": 10})} {
			assert.Len(t, p.Edges, min(count, 10))
			assert.Equal(t, count > 10, p.PageInfo.HasNextPage, "%d blogs", count)
		}
		author.Publish(t, "a blog")
	}
}

func TestHiddenBlogsNeverShortenAPage(t *testing.T) {
	t.Parallel()
	d, node := start(t, inboxSize(400))
	reader, quiet, loud := node.User(t, "reader"), node.User(t, "quiet"), node.User(t, "loud")
	reader.Act(t, "followUser", quiet.ID, loud.ID)
	older := publish(t, quiet, 6)
	seed(t, d, backlog(loud, 300))
	visible := append(publish(t, quiet, 6), older...)

	reader.Act(t, "muteUser", loud.ID)
	assert.Equal(t, visible, reader.WholeFeed(t, 10))

	reader.Act(t, "unmuteUser", loud.ID)
	requireServedBy(t, node, feed.FromInbox, func() { assert.Len(t, reader.WholeFeed(t, 100), 312) })

	// Deleted blogs, unlike muted ones, stay in the inbox.
	node.Backend.Act(t, "deleteUser", loud.ID)
	assert.Equal(t, visible, reader.WholeFeed(t, 10))
}

func TestDeletedBlogsInAnInboxAreSkipped(t *testing.T) {
	t.Parallel()
	_, node := start(t, manual)
	reader, author := node.User(t, "reader"), node.User(t, "author")
	reader.Act(t, "followUser", author.ID)
	blogs := publish(t, author, 40)
	requireServedBy(t, node, feed.FromInbox, func() { reader.Feed(t, nil) })

	author.Act(t, "deleteBlog", blogs[2:37]...)

	requireServedBy(t, node, feed.FromInbox, func() { assert.Equal(t, slices.Concat(blogs[:2], blogs[37:]), reader.WholeFeed(t, 3)) })
}

func TestPushLimitDoesNotChangeAFeed(t *testing.T) {
	t.Parallel()
	for limit, source := range map[model.PushLimit]feed.Source{model.PullEveryone: feed.FromPull, 2: feed.FromInbox, model.PushEveryone: feed.FromInbox} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			t.Parallel()
			d, node := start(t, manual, inboxSize(10), pushLimit(limit))
			reader, small, rising, big := node.User(t, "reader"), node.User(t, "small"), node.User(t, "rising"), node.User(t, "big")
			reader.Act(t, "followUser", small.ID, rising.ID, big.ID)
			small.Act(t, "followUser", rising.ID, big.ID)
			rising.Act(t, "followUser", big.ID)
			requireServedBy(t, node, source, func() { reader.Feed(t, nil) })

			// The big author has more blogs than a node keeps of one author in memory.
			var blogs []string
			for round := range 10 {
				if round == 5 {
					big.Act(t, "followUser", rising.ID)
				}
				blogs = slices.Concat(publish(t, big, 14), blogs)
				blogs = slices.Concat(publish(t, rising, 4), blogs)
				blogs = slices.Concat(publish(t, small, 2), blogs)
				node.DrainFanOut(t)
				requireServedBy(t, node, source, func() { assert.Equal(t, blogs[:8], reader.Feed(t, vars{"first": 8}).IDs()) })
			}

			assert.Equal(t, blogs, d.ExpectedFeed(t, reader.ID))
			assert.Equal(t, blogs, reader.WholeFeed(t, 7))
			assert.Equal(t, blogs, reader.WholeFeed(t, page.MaxSize))
			assert.Equal(t, blogs[197:], reader.Feed(t, vars{"last": 3}).IDs())
			assertAuditPasses(t, d, 10)
		})
	}
}

func TestAFeedIsExactWhileFanOutIsPaused(t *testing.T) {
	t.Parallel()
	d, node := start(t, manual)
	reader := node.User(t, "reader")
	a, b, c, e := node.User(t, "a"), node.User(t, "b"), node.User(t, "c"), node.User(t, "e")
	var newest string
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"publish", func() {}},
		{"follow", func() { reader.Act(t, "followUser", a.ID, b.ID, c.ID, e.ID) }},
		{"unfollow", func() { reader.Act(t, "unfollowUser", a.ID) }},
		{"mute", func() { reader.Act(t, "muteUser", b.ID) }},
		{"unmute", func() { reader.Act(t, "unmuteUser", b.ID) }},
		{"be blocked", func() { c.Act(t, "blockUser", reader.ID) }},
		{"delete", func() { e.Act(t, "deleteBlog", newest) }},
		{"unfollow everyone", func() { reader.Act(t, "unfollowUser", b.ID, e.ID) }},
		{"follow again", func() { reader.Act(t, "followUser", a.ID) }},
		{"resume", func() { node.DrainFanOut(t) }},
	} {
		step.do()
		require.Equal(t, d.ExpectedFeed(t, reader.ID), reader.WholeFeed(t, 3), step.name)
		for _, author := range []caller{a, b, c, e} {
			newest = author.Publish(t, "a blog")
		}
		want := d.ExpectedFeed(t, reader.ID)
		if len(want) > 0 {
			requireServedBy(t, node, feed.FromInbox, func() { require.Equal(t, want, reader.Feed(t, vars{"first": 100}).IDs(), step.name) })
		}
	}
	assert.Len(t, reader.WholeFeed(t, 3), 10)
}

func TestTotalCountCountsTheWholeFeed(t *testing.T) {
	t.Parallel()
	d, node := start(t)
	reader, author, muted := node.User(t, "reader"), node.User(t, "author"), node.User(t, "muted")
	reader.Act(t, "followUser", author.ID, muted.ID)
	reader.Act(t, "muteUser", muted.ID)
	publish(t, reader, 1)
	publish(t, muted, 2)
	author.Act(t, "deleteBlog", publish(t, author, 4)[0])
	const counts = `{ feed(first: 1) { totalCount } own: feed(first: 0, includeOwn: true) { totalCount } }`
	assert.JSONEq(t, `{"feed": {"totalCount": 3}, "own": {"totalCount": 4}}`, ask(t, reader, counts))

	// With this many authors, the count and the pages come from SQL instead of the caches.
	seed(t, d, crowd(1_001),
		fmt.Sprintf(`INSERT INTO follows (follower_id, followee_id) SELECT %d, id FROM users WHERE name = 'crowd'`, model.ParseUserID(reader.ID)),
		`INSERT INTO blogs (id, author_id, content, published_at) SELECT 100 + id, id, 'old', id % 7 FROM users WHERE name = 'crowd'`)
	assert.JSONEq(t, `{"feed": {"totalCount": 1004}, "own": {"totalCount": 1005}}`, ask(t, reader, counts))
	want := d.ExpectedFeed(t, reader.ID)
	assert.Equal(t, want, reader.WholeFeed(t, 100))
	assert.Equal(t, want[1_001:1_003], reader.Feed(t, vars{"first": 2, "offset": 1_001}).IDs())
}

func TestNewBlogCountCountsFromTheReadCursor(t *testing.T) {
	t.Parallel()
	d, node := start(t)
	reader, author := node.User(t, "reader"), node.User(t, "author")
	elsewhere := reader.At(d.Node(t))
	reader.Act(t, "followUser", author.ID)
	count := func(arguments string) int {
		return get[int](t, elsewhere, "newBlogCount", `{ newBlogCount%s }`, arguments)
	}
	mark := func(cursor string) string {
		return get[string](t, reader, "markFeedRead", `mutation { markFeedRead(cursor: %q) }`, cursor)
	}
	publish(t, author, 3)
	edges := reader.Feed(t, nil).Edges
	assert.JSONEq(t, `{"feedReadCursor": null, "newBlogCount": 3}`, ask(t, elsewhere, `{ feedReadCursor newBlogCount }`))

	assert.Equal(t, edges[1].Cursor, mark(edges[1].Cursor))
	assert.Equal(t, edges[1].Cursor, mark(edges[2].Cursor), "it never moves back")
	assert.Equal(t, edges[1].Cursor, get[string](t, elsewhere, "feedReadCursor", `{ feedReadCursor }`))
	assert.Equal(t, 1, count(""))
	assert.Equal(t, 2, count(fmt.Sprintf(`(since: %q)`, edges[2].Cursor)))

	publish(t, reader, 1)
	assert.Equal(t, 1, count(""))
	assert.Equal(t, 2, count(`(includeOwn: true)`))

	seed(t, d, backlog(author, 150))
	assert.Equal(t, 100, count(""))

	assertBadInput(t, "cursor", try(t, reader, `mutation { markFeedRead(cursor: %q) }`, page.CursorAt(page.Position{Time: future, ID: 1}, 1)))
	assertBadInput(t, "cursor", try(t, reader, `mutation { markFeedRead(cursor: "nonsense") }`))
	assertBadInput(t, "since", try(t, reader, `{ newBlogCount(since: "nonsense") }`))
}

func TestAReaderOfThousandsGetsAnExactFeedHoweverRareTheirAuthors(t *testing.T) {
	t.Parallel()
	d, node := start(t, pushLimit(0))
	reader, stranger := node.User(t, "reader"), node.User(t, "stranger")
	// The followed authors write every other blog, except for a long stretch with none.
	seed(t, d, crowd(1_100),
		`INSERT INTO follows (follower_id, followee_id) SELECT 1, id FROM users WHERE id > 2`,
		`INSERT INTO blogs (id, author_id, content, published_at)
		 SELECT n, CASE WHEN n % 2 = 0 OR n BETWEEN 300 AND 9000 THEN 2 ELSE 3 + n % 1000 END, 'a blog', n / 3 FROM generate_series(1, 9300) n`)
	require.Equal(t, "u_2", stranger.ID)
	want := d.ExpectedFeed(t, reader.ID)

	assert.Equal(t, want, reader.WholeFeed(t, 40))
	var upward []string
	for args, more := (vars{"last": 40}), true; more; {
		page := reader.Feed(t, args)
		upward, args["before"], more = append(page.IDs(), upward...), page.PageInfo.StartCursor, page.PageInfo.HasPreviousPage
	}
	assert.Equal(t, want, upward)
}
