package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/servertest"
)

// actor is one goroutine of a chaos run. Each of its requests goes to a random node.
type actor struct {
	*chaos
	*rand.Rand
}

func (a actor) caller(user model.UserID) servertest.Caller {
	return a.users[user].At(a.nodes[a.IntN(len(a.nodes))].Node)
}

// again reports whether an outcome calls for another attempt. A fault may cut
// a connection or make a node UNAVAILABLE; any other error fails the run.
func (a actor) again(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil {
		return false
	}
	if coded, ok := errors.AsType[*fault.Error](err); ok && !assert.Equal(a.t, fault.Unavailable, coded.Code, coded.Message) {
		return false
	}
	a.count("attempts repeated", 1)
	time.Sleep(retryPause)
	return true
}

// mutate repeats an idempotent mutation until it is acknowledged.
func (a actor) mutate(user model.UserID, query string, vars client.Vars, result any) {
	for again := true; again; {
		err := a.caller(user).Do(a.t.Context(), query, vars, result)
		// Liking a deleted blog is refused, which is as good as the like going with it.
		again = fault.CodeOf(err) != fault.NotFound && a.again(a.t.Context(), err)
	}
}

var mutations = map[verb]map[bool]string{
	follows: {true: "followUser", false: "unfollowUser"},
	mutes:   {true: "muteUser", false: "unmuteUser"},
	likes:   {true: "likeBlog", false: "unlikeBlog"},
	deleted: {true: "deleteBlog"},
}

func (a actor) toggle(f fact) {
	id := fmt.Sprint("b_", f.object)
	if f.verb == follows || f.verb == mutes {
		id = a.users[model.UserID(f.object)].ID
	}
	a.flip(f, func(on bool) {
		name := mutations[f.verb][on]
		a.mutate(f.user, `mutation($id: ID!) { `+name+`(id: $id) { __typename } }`, client.Vars{"id": id}, nil)
		a.count("write: "+name, 1)
	})
}

func (a actor) publish(author model.UserID) model.BlogID {
	const query = `mutation($key: String) { publishBlog(input: {content: $key}, idempotencyKey: $key) { blog { id } } }`
	var data struct {
		PublishBlog struct{ Blog struct{ ID string } }
	}
	key := fmt.Sprint("key", a.now())
	a.mutate(author, query, client.Vars{"key": key}, &data)
	id := model.ParseBlogID(data.PublishBlog.Blog.ID)
	a.published(id, entry{author, key})
	a.count("write: publishBlog", 1)
	return id
}

// write acts for some users, who are its alone, until ctx ends.
func (a actor) write(ctx context.Context, users []model.UserID) {
	var deletions []fact
	for ctx.Err() == nil {
		user := users[a.IntN(len(users))]
		switch roll := a.IntN(100); {
		case roll < 60 || len(deletions) == 0:
			deletions = append(deletions, fact{deleted, user, int64(a.publish(user))})
		case roll < 70:
			i := max(len(deletions)-1-a.IntN(10), 0)
			a.toggle(deletions[i])
			deletions = slices.Delete(deletions, i, i+1)
		case roll < 90:
			a.toggle(fact{likes, user, max(int64(a.newestBlog())-a.Int64N(20), 1)})
		default:
			others := interests(user)
			a.toggle(fact{[]verb{follows, follows, mutes}[a.IntN(3)], user, int64(others[a.IntN(len(others))])})
		}
	}
}

// pageResult is a page with what the ledger can judge.
type pageResult struct {
	Nodes []struct {
		ID             string
		ViewerHasLiked bool
	}
	PageInfo struct {
		HasNextPage, HasPreviousPage bool
		StartCursor, EndCursor       string
	}
}

// read returns a page as a sighting of the whole feed, for its caller to narrow.
func (a actor) read(ctx context.Context, reader model.UserID, args client.Vars) (s sighting, _ pageResult, ok bool) {
	const query = `query($first: Int, $after: String, $last: Int, $before: String) {
		feed(first: $first, after: $after, last: $last, before: $before) {
			nodes { id viewerHasLiked } pageInfo { hasNextPage hasPreviousPage startCursor endCursor }
		}
	}`
	for {
		var data struct{ Feed pageResult }
		s = sighting{reader: reader, oldest: 1, newest: a.newestBlog(), interval: interval{from: a.now()}}
		err := a.caller(reader).Do(ctx, query, args, &data)
		if a.again(ctx, err) {
			continue
		}
		s.to = a.now()
		for _, node := range data.Feed.Nodes {
			id := model.ParseBlogID(node.ID)
			s.blogs, s.liked, s.newest = append(s.blogs, id), append(s.liked, node.ViewerHasLiked), max(s.newest, id)
		}
		return s, data.Feed, err == nil
	}
}

// scroll reads down from the top of random feeds, often past the inbox, until ctx ends.
func (a actor) scroll(ctx context.Context) {
	for ctx.Err() == nil {
		reader, size := model.UserID(1+a.IntN(members)), 1+a.IntN(inboxSize-1)
		args, previous := client.Vars{"first": size}, sighting{}
		for depth := a.IntN(4); depth >= 0; depth-- {
			s, result, ok := a.read(ctx, reader, args)
			if s.moreOlder = result.PageInfo.HasNextPage; !ok || (s.moreOlder && !assert.Len(a.t, s.blogs, size)) {
				return
			}
			if previous.moreOlder {
				s.newest = previous.oldest - 1
			}
			if s.moreOlder {
				s.oldest = s.blogs[size-1]
			} else {
				depth = 0
			}
			s.source = "pages read with after"
			a.saw(s)
			args["after"], previous = result.PageInfo.EndCursor, s
		}
	}
}

// wholeFeed is Caller.WholeFeed for nodes that may still be finding dead connections.
func (a actor) wholeFeed(reader model.UserID) []string {
	ids, args := []string{}, client.Vars{"first": page.MaxSize}
	for more := true; more; {
		_, result, _ := a.read(a.t.Context(), reader, args)
		for _, node := range result.Nodes {
			ids = append(ids, node.ID)
		}
		more, args["after"] = result.PageInfo.HasNextPage, result.PageInfo.EndCursor
	}
	return ids
}

// poll keeps asking one feed for what is new, until ctx ends.
func (a actor) poll(ctx context.Context, reader model.UserID) {
	for cursor := page.CursorAbove(page.Position{}).String(); ; {
		s, result, ok := a.read(ctx, reader, client.Vars{"last": pageSize, "before": cursor})
		if s.moreNewer = result.PageInfo.HasPreviousPage; !ok || (s.moreNewer && !assert.Len(a.t, s.blogs, pageSize)) {
			return
		}
		if s.moreNewer {
			s.newest = s.blogs[0]
		}
		s.source, s.oldest = "pages polled with before", a.blogAt(cursor)+1
		a.saw(s)
		cursor = result.PageInfo.StartCursor
	}
}

// subscribe follows the stream of a reader whose follows never change, resuming
// it whenever it breaks, until it has passed the blog that last reports.
func (a actor) subscribe(ctx context.Context, reader model.UserID, transport servertest.Transport, last func() model.BlogID) {
	// An event may be late, so it is allowed to show any moment of the run.
	began, cursor := a.now(), page.CursorAbove(page.Position{}).String()
	listen := func() error {
		stream, err := a.caller(reader).Dial(ctx, transport, servertest.FeedUpdated, client.Vars{"since": cursor})
		if err != nil {
			return err
		}
		defer stream.Drop()
		for a.blogAt(cursor) < last() {
			var data struct{ FeedUpdated servertest.Event }
			if err := stream.Receive(&data); err != nil {
				return err
			}
			event := data.FeedUpdated
			if id := model.ParseBlogID(event.Blog.ID); event.Kind == "ADDED" {
				a.saw(sighting{
					interval: interval{began, a.now()}, source: "ADDED events", reader: reader,
					blogs: []model.BlogID{id}, oldest: a.blogAt(cursor) + 1, newest: id,
				})
			} else {
				a.count(event.Kind+" events", 1)
			}
			assert.GreaterOrEqual(a.t, a.blogAt(event.HeadCursor), a.blogAt(cursor), "headCursor of %s", event.Kind)
			cursor = event.HeadCursor
		}
		return nil
	}
	for a.again(ctx, listen()) {
		a.count("streams resumed", 1)
	}
	assert.NoError(a.t, ctx.Err(), "a stream stalled at blog %d", a.blogAt(cursor))
}

func (a actor) blogAt(text string) model.BlogID {
	cursor, err := page.ParseCursor("cursor", page.Blogs, &text)
	if !assert.NoError(a.t, err) {
		return 0
	}
	return cursor.Position().ID
}
