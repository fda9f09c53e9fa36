package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/live"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/servertest"
)

// Events come in order, so these tests show that one was not sent by expecting a later one next.

const editBlog = `mutation($id: ID!) { editBlog(id: $id, input: {content: "Edited"}) { __typename } }`

// follower returns a new user who follows the authors.
func follower(t *testing.T, node *servertest.Node, name string, authors ...caller) caller {
	t.Helper()
	reader := node.User(t, name)
	for _, author := range authors {
		reader.Act(t, "followUser", author.ID)
	}
	return reader
}

// repeated returns n aliases of a field.
func repeated(n int, field string) string {
	var fields strings.Builder
	for i := range n {
		fmt.Fprintf(&fields, "a%d: %s ", i, field)
	}
	return fields.String()
}

func TestEveryKindOfEventCrossesNodesOnEveryTransport(t *testing.T) {
	t.Parallel()
	for name, pushLimit := range map[string]model.PushLimit{"pushed": model.PushEveryone, "pulled": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, limit := servertest.New(t), func(s *settings) { s.PushLimit = pushLimit }
			writes, streams := d.Node(t, limit), d.Node(t, limit)
			ben, chen := writes.User(t, "ben"), writes.User(t, "chen")
			follower(t, writes, "another", ben)
			for _, transport := range servertest.Streaming {
				ada := follower(t, writes, "ada", ben)
				missed := ben.Publish(t, "Before")
				top := ada.Feed(t, nil).PageInfo.StartCursor
				stream := streams.Subscribe(t, ada, transport, nil)

				chen.Publish(t, "Not followed")
				id := ben.Publish(t, "Hello")
				added := stream.Adds(t, id)
				assert.Equal(t, []string{id, added.HeadCursor}, []string{added.Edge.Node.ID, added.Edge.Cursor})
				assert.Equal(t, []string{missed}, ada.Feed(t, vars{"after": added.Edge.Cursor, "first": 1}).IDs())
				streams.Subscribe(t, ada, transport, vars{"since": top}).Adds(t, id)

				ben.Must(t, editBlog, vars{"id": id}, nil)
				edited := stream.Next(t, "EDITED")
				assert.Equal(t, []string{id, "Edited", added.HeadCursor}, []string{edited.Blog.ID, edited.Blog.Content, edited.HeadCursor})

				ben.Act(t, "deleteBlog", id)
				assert.Equal(t, id, stream.Next(t, "REMOVED").RemovedID)

				ada.Act(t, "followUser", chen.ID)
				stream.Next(t, "RESET")
				stream.Adds(t, chen.Publish(t, "Followed now"))
				ada.Act(t, "unfollowUser", chen.ID)
			}
		})
	}
}

func TestIncludeOwnAddsTheViewersBlogs(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ben := node.User(t, "ben")
	ada := follower(t, node, "ada", ben)
	top := ada.Feed(t, nil).PageInfo.StartCursor
	missed := ada.Publish(t, "Mine, and missed")
	with := node.Subscribe(t, ada, servertest.Socket, vars{"since": top, "includeOwn": true})
	without := node.Subscribe(t, ada, servertest.Socket, vars{"since": top})

	own, followed := ada.Publish(t, "Mine"), ben.Publish(t, "His")
	with.Adds(t, missed, own, followed)
	without.Adds(t, followed)
}

func TestNoBlogIsMissedAcrossGaps(t *testing.T) {
	t.Parallel()
	for _, transport := range servertest.Streaming {
		t.Run(string(transport), func(t *testing.T) {
			t.Parallel()
			d := servertest.New(t)
			writes, streams := d.Node(t), d.Node(t)
			ben := writes.User(t, "ben")
			ada := follower(t, writes, "ada", ben)

			top := ada.Feed(t, nil).PageInfo.StartCursor
			afterQuery := ben.Publish(t, "Between the query and its subscription")
			stream := streams.Subscribe(t, ada, transport, vars{"since": top})
			last := stream.Adds(t, afterQuery)
			require.Equal(t, "ben", last.Blog.Author.Name)

			stream.Drop()
			away, deleted := ben.Publish(t, "While disconnected"), ben.Publish(t, "Deleted unseen")
			ben.Act(t, "deleteBlog", deleted)
			stream = streams.Subscribe(t, ada, transport, vars{"since": last.HeadCursor})
			stream.Adds(t, away)

			d.Redis.Kill()
			ben.Must(t, `mutation { updateProfile(input: {name: "Benjamin"}) { __typename } }`, nil, nil)
			assert.Equal(t, "Benjamin", stream.Adds(t, ben.Publish(t, "Without Redis")).Blog.Author.Name)
			d.Redis.Start()
			stream.Adds(t, ben.Publish(t, "With Redis again"))
		})
	}
}

func TestResubscribingAmidWritesGivesEachBlogOnceInOrder(t *testing.T) {
	t.Parallel()
	const authors, blogsEach = 4, 20
	d := servertest.New(t)
	nodes := []*servertest.Node{d.Node(t), d.Node(t)}
	var writers []caller
	for i := range authors {
		writers = append(writers, nodes[i%2].User(t, fmt.Sprint("author", i)))
	}
	ada := follower(t, nodes[0], "ada", writers...)
	since := ada.Feed(t, nil).PageInfo.StartCursor

	written := make(chan []fault.Code, 1)
	go func() {
		written <- race(authors, func(i int) fault.Code {
			return codeOf(t, writers[i], "mutation { "+repeated(blogsEach, `publishBlog(input: {content: "Hello"}) { __typename }`)+" }", nil)
		})
	}()
	var got []string
	for turn := 0; len(got) < authors*blogsEach; turn++ {
		stream := ada.At(nodes[turn%2]).Open(t, servertest.Streaming[turn%3], servertest.FeedUpdated, vars{"since": since})
		for range 5 {
			event := stream.Next(t, "ADDED")
			got, since = append(got, event.Blog.ID), event.HeadCursor
		}
		stream.Drop()
	}
	assert.Equal(t, make([]fault.Code, authors), <-written)
	slices.Reverse(got)
	assert.Equal(t, d.ExpectedFeed(t, ada.ID), got)
}

func TestTooManyMissedBlogsBecomeAReset(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	node := d.Node(t)
	ben := node.User(t, "ben")
	ada := follower(t, node, "ada", ben)
	top := ada.Feed(t, nil).PageInfo.StartCursor
	for range live.MaxMissed / 20 {
		ben.Must(t, "mutation { "+repeated(20, `publishBlog(input: {content: "Hello"}) { __typename }`)+" }", nil, nil)
	}
	missed := d.ExpectedFeed(t, ada.ID)
	slices.Reverse(missed)
	node.Subscribe(t, ada, servertest.SSE, vars{"since": top}).Adds(t, missed...)

	ben.Publish(t, "One too many")
	stream := node.Subscribe(t, ada, servertest.SSE, vars{"since": top})
	reset := stream.Next(t, "RESET")
	next := ben.Publish(t, "The stream goes on")
	stream.Adds(t, next)
	node.Subscribe(t, ada, servertest.SSE, vars{"since": reset.HeadCursor}).Adds(t, next)
}

func TestSinceMustBeACursorOfBlogs(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ada := node.User(t, "ada")
	for _, transport := range servertest.Streaming {
		err := ada.Open(t, transport, servertest.FeedUpdated, vars{"since": "yesterday"}).Receive(nil)
		assert.Equal(t, "since", faultOf(t, fault.BadUserInput, err).Field)
	}
}

func TestEventsTellNothingOfHiddenBlogs(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	writes, streams := d.Node(t), d.Node(t)
	hugo, ben := writes.User(t, "hugo"), writes.User(t, "ben")
	hugo.Must(t, `mutation { updateProfile(input: {isPrivate: true}) { __typename } }`, nil, nil)

	for name, shutOut := range map[string]func(*testing.T, caller){
		"stranger":   nil,
		"waiting":    nil,
		"removed":    func(t *testing.T, reader caller) { hugo.Act(t, "removeFollower", reader.ID) },
		"blocked":    func(t *testing.T, reader caller) { hugo.Act(t, "blockUser", reader.ID) },
		"blocking":   func(t *testing.T, reader caller) { reader.Act(t, "blockUser", hugo.ID) },
		"muting":     func(t *testing.T, reader caller) { reader.Act(t, "muteUser", hugo.ID) },
		"unfollowed": func(t *testing.T, reader caller) { reader.Act(t, "unfollowUser", hugo.ID) },
	} {
		t.Run(name, func(t *testing.T) {
			reader := follower(t, writes, name, ben)
			if name != "stranger" {
				reader.Act(t, "followUser", hugo.ID)
			}
			if shutOut != nil {
				hugo.Act(t, "acceptFollower", reader.ID)
			}
			top := reader.Feed(t, nil).PageInfo.StartCursor
			stream := streams.Subscribe(t, reader, servertest.Socket, nil)
			if shutOut != nil {
				stream.Adds(t, hugo.Publish(t, "Seen while a follower"))
				shutOut(t, reader)
				stream.Next(t, "RESET")
			}

			hugo.Must(t, editBlog, vars{"id": hugo.Publish(t, "Secret")}, nil)
			hugo.Act(t, "deleteBlog", hugo.Publish(t, "Deleted secret"))
			public := ben.Publish(t, "Public")
			stream.Adds(t, public)
			streams.Subscribe(t, reader, servertest.Socket, vars{"since": top}).Adds(t, public)
		})
	}
}

func TestDeletingAnAuthorResetsTheirFollowers(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ben := node.User(t, "ben")
	ben.Publish(t, "Hello")
	stream := node.Subscribe(t, follower(t, node, "ada", ben), servertest.Socket, nil)
	ben.Act(t, "deleteUser", ben.ID)
	stream.Next(t, "RESET")
}
