package faults

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/transfer"
)

func TestABigAuthorHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	s := newScene(t, servertest.New(t))
	star := s.node.User(t, "star")
	s.reader.Act(t, "followUser", star.ID)
	s.AddFollowers(t, star.ID, 100_000)
	s.awaitInbox(s.reader)

	for range 10 {
		star.Publish(t, "to everyone")
		s.assertExact(s.reader)
	}
	s.publish(1)
	s.assertExact(s.reader)

	s.awaitFanOut()
	s.awaitInbox(s.reader)
	assert.Equal(t, 10, s.count(`SELECT count(*) FROM blogs WHERE pulled`))
}

func TestAnImportUnderLoad(t *testing.T) {
	t.Parallel()
	s := newScene(t, servertest.New(t))
	other := s.Node(t, smallInboxes)
	// This reader's inbox is not full, so it claims to hold even the oldest blogs.
	quietReader, quietAuthor := s.node.User(t, "quiet-reader"), s.node.User(t, "quiet-author")
	quietReader.Act(t, "followUser", quietAuthor.ID)
	quietAuthor.Publish(t, "live")
	s.awaitInbox(quietReader)
	file := filepath.Join(t.TempDir(), "blogs.csv")
	require.NoError(t, os.WriteFile(file, []byte("id,author_id,published_at,content\n"+
		"1,quiet-author,2020-01-01T00:00:00Z,old\n2,author,2020-01-02T00:00:00Z,old\n"), 0o600))

	var (
		load sync.WaitGroup
		done atomic.Bool
	)
	stop := func() {
		done.Store(true)
		load.Wait()
	}
	defer stop()
	for _, node := range []*servertest.Node{s.node, other} {
		load.Go(func() {
			for !done.Load() {
				_, err := tryPublish(t, s.author.At(node))
				assert.NoError(t, err)
				assert.NoError(t, quietReader.At(node).Do(t.Context(), servertest.FeedQuery, nil, nil))
			}
		})
	}
	_, err := transfer.Import(t.Context(), s.DB, []string{file}, transfer.Options{})
	require.NoError(t, err)
	assert.Len(t, quietReader.At(other).WholeFeed(t, pageSize), 2)
	s.assertExact(quietReader)

	stop()
	s.assertRecovers()
	s.awaitInbox(quietReader)
}

func TestReadsGoOnWhileWritesWaitForAnImport(t *testing.T) {
	t.Parallel()
	const capacity, mayWait = 16, 12
	s := newScene(t, servertest.New(t), func(s *servertest.Settings) { s.MaxRequests = capacity })
	writes := make(chan error, capacity)

	require.NoError(t, s.DB.Transact(t.Context(), func(tx postgres.Tx) error {
		require.NoError(t, tx.ExcludeWriters(t.Context()))
		for range capacity {
			go func() {
				_, err := tryPublish(t, s.author)
				writes <- err
			}()
		}
		for range capacity - mayWait {
			assert.Equal(t, fault.Unavailable, fault.CodeOf(<-writes))
		}
		s.Redis.Do("FLUSHALL") // The read will need a connection too.
		assert.Len(t, s.reader.WholeFeed(t, pageSize), 2)
		return nil
	}))

	for range mayWait {
		assert.NoError(t, <-writes)
	}
	s.assertRecovers()
}

func TestTheCheckCommandExitsWithItsVerdict(t *testing.T) {
	t.Parallel()
	s := newScene(t, servertest.New(t), manual)
	s.exec(`UPDATE users SET follower_count = 9 WHERE handle = 'author'`)
	s.Redis.Do("ZPOPMAX", s.Redis.Key("*feeds:1"))

	for _, step := range []struct {
		args   []string
		status int
		output string
	}{
		{[]string{"check"}, 1, "users with a wrong follower_count: 1\ninboxes that lack or misplace a blog: 1\n"},
		{[]string{"check", "--repair"}, 0, "Repaired."},
		{[]string{"check"}, 0, "No differences."},
	} {
		cmd := command(t, s.Deployment, step.args...)
		output, _ := cmd.CombinedOutput()
		assert.Contains(t, string(output), step.output)
		assert.Equal(t, step.status, cmd.ProcessState.ExitCode(), step.args)
	}
	s.awaitInbox(s.reader)
}
