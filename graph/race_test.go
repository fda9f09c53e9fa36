package graph_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/servertest"
)

func TestPollingWithBeforeSeesEveryBlogOnce(t *testing.T) {
	t.Parallel()
	const authors, blogsEach = 20, 5
	d, node := start(t, inboxSize(10))
	nodes := []*servertest.Node{node, d.Node(t, inboxSize(10))}
	reader := node.User(t, "reader")
	var writers []caller
	for i := range authors {
		writers = append(writers, nodes[i%2].User(t, fmt.Sprint("author", i)))
		reader.Act(t, "followUser", writers[i].ID)
	}
	cursor := reader.Feed(t, nil).PageInfo.StartCursor

	var publishing errgroup.Group
	for _, author := range writers {
		publishing.Go(func() (err error) {
			for i := 0; i < blogsEach && err == nil; i++ {
				err = try(t, author, `mutation { publishBlog(input: {content: "a blog"}) { __typename } }`)
			}
			return err
		})
	}
	finished := make(chan error, 1)
	go func() { finished <- publishing.Wait() }()

	var seen []string
	for poll, more := 0, true; more; poll++ {
		more = len(finished) == 0
		p := reader.At(nodes[poll%2]).Feed(t, vars{"last": 7, "before": cursor})
		seen, cursor, more = append(p.IDs(), seen...), p.PageInfo.StartCursor, more || p.PageInfo.HasPreviousPage
	}
	require.NoError(t, <-finished)
	assert.Len(t, seen, authors*blogsEach)
	assert.Equal(t, d.ExpectedFeed(t, reader.ID), seen)
}

func TestRacingWritesLeaveCountsEqualToLists(t *testing.T) {
	t.Parallel()
	const people, workers, writesEach = 5, 8, 50
	d, node := start(t)
	nodes := []*servertest.Node{node, d.Node(t)}
	var (
		users []caller
		blogs []string
	)
	for i := range people {
		users = append(users, node.User(t, fmt.Sprint("user", i)))
		blogs = append(blogs, users[i].Publish(t, "a blog"))
	}
	setPrivate(t, users[people-1], true)
	relations := []string{"followUser", "followUser", "unfollowUser", "acceptFollower", "removeFollower", "blockUser", "unblockUser", "unblockUser"}
	// What a write may hear after losing a race. A deadlock would be UNAVAILABLE.
	outcomes := []fault.Code{"", fault.NotFound, fault.Forbidden, fault.Unauthenticated}

	const doomed = 2
	var racing errgroup.Group
	for worker := range workers {
		random := rand.New(rand.NewPCG(uint64(worker), 0))
		racing.Go(func() error {
			for write := range writesEach {
				pair := random.Perm(people)
				who, mutation, id := users[pair[0]], pick(random, relations), users[pair[1]].ID
				switch {
				case write == writesEach*2/3:
					who, mutation, id = node.Backend, "deleteUser", users[worker%doomed].ID
				case random.IntN(3) == 0:
					mutation, id = pick(random, []string{"likeBlog", "likeBlog", "unlikeBlog"}), blogs[pair[1]]
				}
				if err := tryAct(t, who.At(pick(random, nodes)), mutation, id); !slices.Contains(outcomes, fault.CodeOf(err)) {
					return fmt.Errorf("%s: %w", mutation, err)
				}
			}
			return nil
		})
	}
	require.NoError(t, racing.Wait())

	retry(t, func() error {
		if left := d.DB.Ent.Chore.Query().CountX(t.Context()); left > 0 {
			return fmt.Errorf("%d chores are left", left)
		}
		return nil
	})
	assertAuditPasses(t, d, 120)
	for _, n := range nodes {
		for i := doomed; i < people; i++ {
			assert.Equal(t, d.ExpectedFeed(t, users[i].ID), users[i].At(n).WholeFeed(t, 10))
			for _, list := range []struct{ node, count, field string }{
				{users[i].ID, "... on User { n: followerCount }", "... on User { followers { nodes { id } } }"},
				{users[i].ID, "... on User { n: followingCount }", "... on User { following { nodes { id } } }"},
				{blogs[i], "... on Blog { n: likeCount }", "... on Blog { likers { nodes { id } } }"},
			} {
				const query = `{ node(id: %q) { %s } }`
				assert.Len(t, ids(t, n.Backend, query, list.node, list.field), get[int](t, n.Backend, "node.n", query, list.node, list.count))
			}
		}
	}
}
