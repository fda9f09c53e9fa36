package graph_test

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/servertest"
)

func TestPagingRulesHoldForEveryListOfBlogs(t *testing.T) {
	t.Parallel()
	d, node := start(t, manual)
	reader, author := node.User(t, "reader"), node.User(t, "author")
	reader.Act(t, "followUser", author.ID)
	// The feed reads "abcdefg", at times 8, 6, 6, 6, 6, 6 and 5.
	letters := map[string]string{}
	for i, time := range []int64{5, 6, 6, 6, 6, 6, 8} {
		stopClock(t, d, time)
		letters[author.Publish(t, "a blog")] = "gfedcba"[i : i+1]
	}
	at := map[string]string{}
	for _, edge := range reader.Feed(t, nil).Edges {
		at[letters[edge.Node.ID]] = edge.Cursor
	}
	top, bottom := reader.Feed(t, vars{"first": 0}).PageInfo.StartCursor, page.CursorAbove(page.Bottom).String()

	// A page is drawn with "<" for hasPreviousPage, ">" for hasNextPage, and then its minTime and offset.
	draw := func(p servertest.Page) string {
		var drawn strings.Builder
		if p.PageInfo.HasPreviousPage {
			drawn.WriteString("<")
		}
		for _, id := range p.IDs() {
			drawn.WriteString(letters[id])
		}
		if p.PageInfo.HasNextPage {
			drawn.WriteString(">")
		}
		if p.MinTime != nil {
			fmt.Fprintf(&drawn, " %d,%d", *p.MinTime-future, *p.Offset)
		}
		return drawn.String()
	}
	cases := []struct {
		args vars
		want string
		// echoes is the start and end cursor of an empty page.
		echoes string
	}{
		{args: nil, want: "abcdefg 5,1"},
		{args: vars{"first": nil, "last": nil, "after": nil, "before": nil, "minTime": nil, "offset": nil}, want: "abcdefg 5,1"},
		{args: vars{"first": 7}, want: "abcdefg 5,1"},

		{args: vars{"first": 2}, want: "ab> 6,1"},
		{args: vars{"first": 2, "after": at["b"]}, want: "<cd> 6,3"},
		{args: vars{"first": 2, "after": at["d"]}, want: "<ef> 6,5"},
		{args: vars{"first": 2, "after": at["f"]}, want: "<g 5,1"},
		{args: vars{"first": 2, "after": top}, want: "ab> 6,1"},

		{args: vars{"first": 2, "minTime": future + 6, "offset": 1}, want: "<cd> 6,3"},
		{args: vars{"first": 2, "minTime": future + 6, "offset": 3}, want: "<ef> 6,5"},
		{args: vars{"first": 2, "minTime": future + 6, "offset": 5}, want: "<g 5,1"},
		{args: vars{"first": 2, "minTime": fmt.Sprint(future + 7)}, want: "<bc> 6,2"},
		{args: vars{"first": 2, "minTime": page.MaxTime}, want: "ab> 6,1"},
		{args: vars{"first": 2, "offset": 3}, want: "<de> 6,4"},

		{args: vars{"last": 2}, want: "<fg"},
		{args: vars{"last": 2, "before": at["f"]}, want: "<de>"},
		{args: vars{"last": 2, "before": at["c"]}, want: "ab>"},
		{args: vars{"before": at["d"]}, want: "abc>"},

		{args: vars{"first": 2, "after": at["a"], "before": at["f"]}, want: "<bc> 6,2"},
		{args: vars{"last": 2, "after": at["a"], "before": at["f"]}, want: "<de>"},
		{args: vars{"after": at["c"], "before": at["f"]}, want: "<de 6,4"},

		{args: vars{"first": 0}, want: ">", echoes: top},
		{args: vars{"last": 0}, want: "<", echoes: top},
		{args: vars{"first": 0, "after": at["c"]}, want: "<>", echoes: at["c"]},
		{args: vars{"after": at["g"]}, want: "<", echoes: at["g"]},
		{args: vars{"after": bottom}, want: "<", echoes: bottom},
		{args: vars{"before": at["a"]}, want: ">", echoes: at["a"]},
		{args: vars{"before": top}, want: ">", echoes: top},
		{args: vars{"minTime": 0}, want: "<", echoes: top},
		{args: vars{"offset": page.MaxOffset}, want: "<", echoes: top},
	}
	check := func(list string, read func(vars) servertest.Page) {
		for _, tc := range cases {
			p := read(tc.args)
			require.Equal(t, tc.want, draw(p), "%s with %v", list, tc.args)
			first, last := tc.echoes, tc.echoes
			if n := len(p.Edges); n > 0 {
				first, last = p.Edges[0].Cursor, p.Edges[n-1].Cursor
			}
			require.Equal(t, []string{first, last}, []string{p.PageInfo.StartCursor, p.PageInfo.EndCursor}, "%s with %v", list, tc.args)
		}
	}

	check("a profile", func(args vars) servertest.Page { return reader.Blogs(t, author.ID, args) })
	check("a pushed feed", func(args vars) servertest.Page { return reader.Feed(t, args) })
	requireServedBy(t, node, feed.FromInbox, func() {
		reader.Feed(t, vars{"first": 2, "after": at["b"]})
		reader.Feed(t, vars{"first": 2, "minTime": future + 6, "offset": 3})
		reader.Feed(t, vars{"last": 2, "before": at["c"]})
	})
	pulling := d.Node(t, pushLimit(model.PullEveryone))
	requireServedBy(t, pulling, feed.FromPull, func() {
		check("a pulled feed", func(args vars) servertest.Page { return reader.At(pulling).Feed(t, args) })
	})

	plain, err := base64.RawURLEncoding.DecodeString(at["d"])
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("%d:3:4", future+6), string(plain), "a cursor is minTime, offset and id")
	assert.True(t, get[bool](t, reader, "feed.info.behind", `
		{ feed(after: %q) { ...Paging } }
		fragment Paging on FeedConnection { info: pageInfo { ... on PageInfo { behind: hasPreviousPage } } }`, at["a"]))
}

func TestPagesDefaultToTwenty(t *testing.T) {
	t.Parallel()
	d, node := start(t)
	reader, author := node.User(t, "reader"), node.User(t, "author")
	reader.Act(t, "followUser", author.ID)
	top := reader.Feed(t, nil).PageInfo.StartCursor
	seed(t, d, backlog(author, 30))
	all := d.ExpectedFeed(t, reader.ID)

	assert.Equal(t, all[:20], reader.Feed(t, nil).IDs())
	assert.Equal(t, all[10:], reader.Feed(t, vars{"before": top}).IDs(), "polling from an empty feed leaves no gap")
}

func TestCursorsOfBlogsAreInterchangeableAndOutliveEverything(t *testing.T) {
	t.Parallel()
	d, node := start(t)
	reader, author := node.User(t, "reader"), node.User(t, "author")
	reader.Act(t, "followUser", author.ID)
	older := publish(t, author, 2)
	fromPublish := get[string](t, author, "publishBlog.edge.cursor", `mutation { publishBlog(input: {content: "middle"}) { edge { cursor } } }`)
	middle := reader.Feed(t, vars{"first": 1})
	fromProfile := reader.Blogs(t, author.ID, vars{"first": 1}).PageInfo.EndCursor
	newer := publish(t, author, 2)

	author.Act(t, "deleteBlog", middle.IDs()...)
	node.Stop()
	flushRedis(t, d)
	reader = reader.At(d.Node(t))

	for _, cursor := range []string{fromPublish, middle.PageInfo.EndCursor, fromProfile} {
		assert.Equal(t, older, reader.Feed(t, vars{"after": cursor}).IDs())
		assert.Equal(t, newer, reader.Feed(t, vars{"before": cursor}).IDs())
		assert.Equal(t, older, reader.Blogs(t, author.ID, vars{"after": cursor}).IDs())
	}
}

func TestBadPagingArgumentsNameTheirField(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	reader, author := node.User(t, "reader"), node.User(t, "author")
	reader.Act(t, "followUser", author.ID)
	author.Publish(t, "a blog")
	cursors := strings.NewReplacer(
		"BLOG", strconv.Quote(reader.Feed(t, nil).PageInfo.EndCursor),
		"RANKED", strconv.Quote(get[string](t, reader, "rankedFeed.pageInfo.endCursor", `{ rankedFeed { pageInfo { endCursor } } }`)),
		"FOLLOWING", strconv.Quote(get[string](t, reader, "viewer.following.pageInfo.endCursor", `{ viewer { following { pageInfo { endCursor } } } }`)),
	)

	for arguments, field := range map[string]string{
		`first: -1`:                 "first",
		`first: 101`:                "first",
		`last: -1`:                  "last",
		`last: 101`:                 "last",
		`first: 1, last: 1`:         "last",
		`after: BLOG, minTime: 5`:   "minTime",
		`before: BLOG, minTime: 5`:  "minTime",
		`after: BLOG, offset: 0`:    "offset",
		`before: BLOG, offset: 1`:   "offset",
		`offset: -1`:                "offset",
		`offset: 10001`:             "offset",
		`minTime: -1`:               "minTime",
		`minTime: 1.5`:              "minTime",
		`minTime: "yesterday"`:      "minTime",
		`minTime: 9007199254740992`: "minTime",
		`after: ""`:                 "after",
		`after: "nonsense"`:         "after",
		`after: RANKED`:             "after",
		`before: FOLLOWING`:         "before",
	} {
		assertBadInput(t, field, try(t, reader, `{ feed(%s) { offset } }`, cursors.Replace(arguments)))
		assertBadInput(t, field, try(t, reader, `{ viewer { blogs(%s) { offset } } }`, cursors.Replace(arguments)))
	}
	for selection, field := range map[string]string{
		`rankedFeed(after: BLOG) { __typename }`:                   "after",
		`rankedFeed(first: 101) { __typename }`:                    "first",
		`suggestedUsers(first: 101) { id }`:                        "first",
		`mutedUsers(first: -1) { totalCount }`:                     "first",
		`viewer { following(after: BLOG) { totalCount } }`:         "after",
		`viewer { followers(after: FOLLOWING) { totalCount } }`:    "after",
		`viewer { commonFollows(after: FOLLOWING) { totalCount }}`: "after",
		`viewer { blogPage(page: 0) { pageCount } }`:               "page",
		`viewer { blogPage(size: 101) { pageCount } }`:             "size",
	} {
		assertBadInput(t, field, try(t, reader, `{ %s }`, cursors.Replace(selection)))
	}
}

func TestBlogPageNumbersAProfile(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	author := node.User(t, "author")
	blogs := publish(t, author, 6)
	author.Act(t, "deleteBlog", blogs[0])

	for arguments, want := range map[string]struct {
		blogs []string
		pages int
	}{
		`page: 1`:                     {blogs[1:], 1},
		`page: 1, size: 2`:            {blogs[1:3], 3},
		`page: 2, size: 2`:            {blogs[3:5], 3},
		`page: 3, size: 2`:            {blogs[5:], 3},
		`page: 4, size: 2`:            {[]string{}, 3},
		`page: 2147483647, size: 100`: {[]string{}, 1},
		`size: 0`:                     {[]string{}, 0},
	} {
		data := ask(t, author, `{ viewer { blogPage(%s) { totalCount pageCount nodes { id } } } }`, arguments)
		assert.Equal(t, want.blogs, idsIn(data), arguments)
		assert.Contains(t, data, fmt.Sprintf(`"totalCount":5,"pageCount":%d,`, want.pages), arguments)
	}
}
