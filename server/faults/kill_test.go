package faults

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/servertest"
)

// publishUntilItFails has an author publish over several connections. It returns
// once they are under way, with a function that waits for the acknowledged ids.
func publishUntilItFails(t *testing.T, author servertest.Caller) (acknowledged func() []string) {
	t.Helper()
	var (
		writers sync.WaitGroup
		mu      sync.Mutex
		ids     []string
	)
	for range 4 {
		writers.Go(func() {
			for id, err := tryPublish(t, author); err == nil; id, err = tryPublish(t, author) {
				mu.Lock()
				ids = append(ids, id)
				mu.Unlock()
			}
		})
	}
	await(t, "some blogs", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(ids) > 2*inboxSize
	})
	return func() []string {
		writers.Wait()
		return ids
	}
}

// awaitIdle waits until PostgreSQL has committed or rolled back what a killed node left.
func (s *scene) awaitIdle() {
	s.t.Helper()
	s.exec(`SELECT FROM clock FOR UPDATE`)
}

func TestANodeIsKilledUnderWrites(t *testing.T) {
	t.Parallel()
	s := newScene(t, servertest.New(t), manual)
	victim := startProcess(t, s.Deployment)
	await(t, "the victim to lease the partitions", func() bool { return len(s.Redis.Keys("*:mark")) > 1 })
	acknowledged := publishUntilItFails(t, s.author.At(victim.Node))

	victim.kill()
	ids := acknowledged()
	s.awaitIdle()
	assert.Subset(t, s.reader.WholeFeed(t, pageSize), ids)
	s.assertExact(s.reader)

	s.node = s.Node(t, smallInboxes) // It must take over the leases.
	s.assertRecovers()
	victim.start()
	s.assertExact(s.reader.At(victim.Node))
}

func TestANodeIsKilledWhileErasingAUser(t *testing.T) {
	t.Parallel()
	const fans = 5_000
	s := newScene(t, servertest.New(t), manual)
	doomed := s.node.User(t, "doomed")
	s.reader.Act(t, "followUser", doomed.ID)
	s.reader.Act(t, "likeBlog", doomed.Publish(t, "soon gone"))
	doomed.Act(t, "likeBlog", "b_1")
	s.AddFollowers(t, doomed.ID, fans)

	// The erasure stops at the batch that has this follower.
	obstacle, err := s.DB.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = obstacle.ExecContext(t.Context(), `SELECT FROM users WHERE handle = $1 FOR UPDATE`, "fan"+strconv.Itoa(fans/2))
	require.NoError(t, err)
	victim := startProcess(t, s.Deployment)
	var request sync.WaitGroup
	request.Go(func() {
		_ = victim.Backend.Do(t.Context(), `mutation($id: ID!) { deleteUser(id: $id) { deletedId } }`, client.Vars{"id": doomed.ID}, nil)
	})
	await(t, "the erasure to be under way", func() bool { return s.count(`SELECT count(*) FROM follows`) < fans })
	victim.kill()
	request.Wait()
	require.NoError(t, obstacle.Rollback())

	require.Equal(t, 1, s.count(`SELECT count(*) FROM users WHERE erasing`))
	assert.Equal(t, []string{"b_2", "b_1"}, s.reader.WholeFeed(t, pageSize), "half erased is already invisible")
	assertSound(t, s.Deployment)

	s.node = s.Node(t, smallInboxes)
	await(t, "another node to finish", func() bool { return s.count(`SELECT count(*) FROM chores`) == 0 })
	assert.Equal(t, 2+fans, s.count(`SELECT count(*) FROM users`))
	assert.Zero(t, s.count(`SELECT count(*) FROM likes`))
	s.assertRecovers()
}
