package changes_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/storetest"
)

// publish stands for the publishing of n blogs by one author.
func (d database) publish(n int) {
	d.t.Helper()
	d.exec(`
		WITH tick AS (UPDATE clock SET blog_id = blog_id + $1, published_at = 1000 RETURNING blog_id)
		INSERT INTO changes (kind, user_id, blog_id, value)
		SELECT $2, 1, generate_series(blog_id - $1 + 1, blog_id), 1000 FROM tick`, n, changes.BlogPublished)
}

func TestChangesThatCommitOutOfOrderAreEachHeardOnce(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Database(t))
	node := db.node()

	commitFirst := db.begin(1)
	db.change(2)
	commitThird := db.begin(3)
	db.exec(`SELECT pg_current_xact_id()`) // Puts the third among the snapshot's running transactions.
	assert.Equal(t, []model.UserID{2}, node.news())

	commitThird()
	assert.Equal(t, []model.UserID{3}, node.news())
	commitFirst()
	assert.Equal(t, []model.UserID{1}, node.news())
	assert.Empty(t, node.news())
}

func TestAWriteInProgressWhenANodeStartsIsHeard(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Database(t))
	db.node()
	commit := db.begin(1)
	db.change(2)
	node := db.node()

	commit()
	assert.Equal(t, []model.UserID{1}, node.news())
}

func TestARequestDoesNotShareAPollThatBeganBeforeIt(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Database(t))
	node := db.node()
	polled, arrived := make(chan struct{}), make(chan struct{})
	node.caches.onApply = sync.OnceFunc(func() {
		close(polled)
		<-arrived
	})
	db.change(1)
	var earlier sync.WaitGroup
	defer earlier.Wait()
	earlier.Go(func() { _, _ = node.Sync(t.Context()) })

	<-polled
	db.publish(1)
	head, err := node.Sync(watched{t.Context(), sync.OnceFunc(func() { close(arrived) })})
	require.NoError(t, err)
	assert.EqualValues(t, 1, head.Newest.ID)
}

// watched reports that somebody has begun to wait on a context.
type watched struct {
	context.Context
	onWait func()
}

func (w watched) Done() <-chan struct{} {
	w.onWait()
	return w.Context.Done()
}

func TestCachesHearBeforeTheHeadMovesAndStreamsAfter(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Database(t))
	node := db.node()
	var heads []model.BlogID
	node.caches.onApply = func() { heads = append(heads, node.Head().Newest.ID) }
	node.streams.onApply = node.caches.onApply

	db.publish(1)
	node.news()
	assert.Equal(t, []model.BlogID{0, 1}, heads)
}

func TestTheTailStartsOverWhenChangesDoNotTellAll(t *testing.T) {
	t.Parallel()
	for name, statement := range map[string]string{
		"an import":              `UPDATE clock SET generation = generation + 1`,
		"a blog with no change":  `UPDATE clock SET blog_id = blog_id + 1`,
		"more than a poll reads": `INSERT INTO changes (kind, user_id, blog_id, value) SELECT 1, 1, 0, 0 FROM generate_series(0, 100000)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := open(t, storetest.Database(t))
			node := db.node()

			db.exec(statement)
			assert.Equal(t, []model.UserID{reset}, node.news())
			db.change(2)
			assert.Equal(t, []model.UserID{2}, node.news())
		})
	}
}

func TestTheHeadSaysHowFarBackItRemembers(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Database(t))
	db.publish(2)
	node := db.node()
	db.publish(1)
	node.news()
	early := node.Head()

	_, remembered := early.After(1)
	assert.False(t, remembered, "blogs from before the node started")

	db.publish(2 * changes.RecentBlogs)
	node.news()
	late := node.Head()
	_, remembered = late.After(2)
	assert.False(t, remembered, "blogs that have been let go")
	recent, _ := late.After(late.Newest.ID - changes.RecentBlogs)
	require.Len(t, recent, changes.RecentBlogs)
	assert.Equal(t, late.Newest, recent[len(recent)-1].Position)

	recent, _ = early.After(2)
	assert.Equal(t, []changes.Published{{Position: early.Newest, Author: 1}}, recent, "a head that a request still holds")
}
