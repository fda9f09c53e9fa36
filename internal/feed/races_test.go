package feed_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/view"
)

func TestABlogShowsBeforeItIsPushed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.assertExact(feed.FromBuild)

	r.author.Publish(t, "not pushed")
	r.assertExact(feed.FromInbox)
}

func TestAMarkOlderThanTheNodeRemembersIsNotTrusted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.assertExact(feed.FromBuild)
	r.author.Publish(t, "not pushed")

	r.restart()
	r.assertExact(feed.FromPull)
	r.fanOut()
	r.assertExact(feed.FromInbox)
}

// Showing the later blog alone would put the reader's cursor past the earlier one.
func TestASourceThatIsAheadOfTheHeadIsClipped(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	star := r.node.User(t, "star")
	r.reader.Act(t, "followUser", star.ID)
	r.author.Act(t, "followUser", star.ID)
	star.Publish(t, "pulled")
	viewer, want := r.arrive(r.reader), r.ExpectedFeed(t, r.reader.ID)
	require.Equal(t, want, r.read(viewer, feed.FromBuild))

	r.author.Publish(t, "earlier, and in no source yet")
	star.Publish(t, "later")
	r.views.Reset() // The star's timeline will be loaded afresh.
	assert.Equal(t, want, r.read(viewer, feed.FromInbox))
}

func TestARebuildIncludesBlogsPushedSinceItsRequestArrived(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.fanOut()
	slow, want := r.arrive(r.reader), r.ExpectedFeed(t, r.reader.ID)
	r.author.Publish(t, "pushed while there is no inbox")
	r.fanOut()

	assert.Equal(t, want, r.read(slow, feed.FromBuild))
	r.assertExact(feed.FromInbox)
}

func TestARebuildIncludesBlogsThatAnotherNodePushed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.assertExact(feed.FromBuild) // The author's timeline is now in memory.
	r.Redis.Do("DEL", r.Redis.Key("*feeds:*"))
	slow, want := r.arrive(r.reader), r.ExpectedFeed(t, r.reader.ID)
	r.author.Publish(t, "pushed while there is no inbox, and before this node polls")
	r.another().fanOut()

	assert.Equal(t, want, r.read(slow, feed.FromBuild))
	r.assertExact(feed.FromInbox)
}

func TestARebuildIsStampedWithTheFollowsThatItRead(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	other := r.node.User(t, "other")
	other.Publish(t, "before the follow")
	slow := r.arrive(r.reader)
	r.reader.Act(t, "followUser", other.ID)
	r.assertExact(feed.FromBuild)

	r.read(slow, feed.FromBuild)
	r.assertExact(feed.FromBuild)
	r.assertExact(feed.FromInbox)
}

func TestAnAuthorCrossesThePushLimitBothWays(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.assertExact(feed.FromBuild)
	fan := r.node.User(t, "fan")

	for _, step := range []string{"followUser", "unfollowUser"} {
		fan.Act(t, step, r.author.ID)
		r.author.Publish(t, "after "+step)
		r.fanOut()
		r.assertExact(feed.FromInbox)
	}
	assert.EqualValues(t, 1+2, r.Redis.Do("ZCARD", r.Redis.Key("*feeds:*")).Val(), "the stamp, and all but the pulled blog")
	r.restart()
	r.assertExact(feed.FromInbox)
}

func TestRaisingThePushLimitRebuildsInboxes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.assertExact(feed.FromBuild)
	r.node.User(t, "fan").Act(t, "followUser", r.author.ID)
	r.author.Publish(t, "pulled")
	r.fanOut()

	r.author.At(r.Node(t, manual(model.PushEveryone))).Publish(t, "pushed")
	r.restart()
	r.assertExact(feed.FromBuild)
	assert.Empty(t, r.tail.Head().Pulled)

	r.author.Publish(t, "pulled by a node that still has the old limit")
	r.fanOut()
	r.assertExact(feed.FromInbox)
}

func TestAFlushSendsOnlyAFewReadersToPostgreSQL(t *testing.T) {
	t.Parallel()
	const readers, mayWait = 40, 10
	r := newRig(t)
	var viewers []*view.Viewer
	for i := range readers {
		user := r.node.User(t, "reader"+strconv.Itoa(i))
		user.Act(t, "followUser", r.author.ID)
		viewers = append(viewers, r.arrive(user))
	}
	want := r.read(viewers[0], feed.FromBuild)
	_, err := r.views.Timelines(t.Context(), viewers[0].Following())
	require.NoError(t, err)
	r.Redis.Do("FLUSHALL")

	// Whoever queries the blogs now waits, so those who finish have not.
	lock, err := r.DB.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = lock.ExecContext(t.Context(), `LOCK TABLE blogs`)
	require.NoError(t, err)
	before := r.statements.Load()
	finished := make(chan struct{}, readers)
	var requests sync.WaitGroup
	for _, viewer := range viewers {
		requests.Go(func() {
			blogs, err := r.feeds.Home(viewer, false).Scan(t.Context(), page.Everything, 20)
			assert.NoError(t, err)
			assert.Len(t, blogs, len(want))
			finished <- struct{}{}
		})
	}
	for range readers - mayWait {
		<-finished
	}
	assert.LessOrEqual(t, r.statements.Load()-before, int64(mayWait))
	assert.NoError(t, lock.Rollback())
	requests.Wait()
}
