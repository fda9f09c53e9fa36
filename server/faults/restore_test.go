package faults

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
)

func runTool(t *testing.T, postgres *storetest.PostgresServer, tool string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(postgres.BinDir(), tool), append(args, "--dbname", postgres.URL())...)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// backUpAndCarryOn dumps the database, and then fills Redis and the node's
// caches with a history that a restore will undo. It returns a user from that history.
func (s *scene) backUpAndCarryOn(postgres *storetest.PostgresServer) (dump string, undone servertest.Caller) {
	s.t.Helper()
	dump = filepath.Join(s.t.TempDir(), "dump")
	runTool(s.t, postgres, "pg_dump", "--format", "custom", "--file", dump)

	undone = s.node.User(s.t, "stranger")
	undone.Publish(s.t, "its id will go to a blog that the reader should see")
	s.publish(1)
	s.awaitFanOut()
	s.awaitInbox(s.reader)
	return dump, undone
}

func (s *scene) assertRestored(undone servertest.Caller) {
	s.t.Helper()
	assert.Equal(s.t, []string{"b_2", "b_1"}, s.reader.WholeFeed(s.t, pageSize))
	assert.Equal(s.t, fault.Unauthenticated, fault.CodeOf(undone.At(s.node).Do(s.t.Context(), `{ viewer { id } }`, nil, nil)))

	s.publish(1)
	reused := s.author.Publish(s.t, "the new history")
	var data struct{ Blog struct{ Content string } }
	s.reader.Must(s.t, `query($id: ID!) { blog(id: $id) { content } }`, client.Vars{"id": reused}, &data)
	assert.Equal(s.t, "the new history", data.Blog.Content)
	s.assertRecovers()
}

func TestARestoreUnderARunningNode(t *testing.T) {
	t.Parallel()
	postgres := storetest.Postgres(t)
	s := newScene(t, deployOn(t, postgres.URL(), storetest.Redis(t)))
	dump, undone := s.backUpAndCarryOn(postgres)

	runTool(t, postgres, "pg_restore", "--clean", "--exit-on-error", dump)
	s.assertRestored(undone)
}

func TestARestoreIntoAnotherCluster(t *testing.T) {
	t.Parallel()
	source, target := storetest.Postgres(t), storetest.Postgres(t)
	s := newScene(t, deployOn(t, source.URL(), storetest.Redis(t)))
	// An old cluster's transaction ids are far ahead of a new one's.
	s.exec(`DO $$ BEGIN FOR i IN 1..5000 LOOP PERFORM pg_current_xact_id(); ROLLBACK; END LOOP; END $$`)
	s.reader.Act(t, "likeBlog", "b_1")
	dump, undone := s.backUpAndCarryOn(source)
	s.node.Stop()

	runTool(t, target, "pg_restore", "--exit-on-error", dump)
	s.Deployment = deployOn(t, target.URL(), s.Redis)
	s.node = s.Node(t, smallInboxes)
	s.reader, s.author = s.reader.At(s.node), s.author.At(s.node)

	// No blog is published here, so only the change itself can tell the caches.
	s.assertExact(s.reader)
	s.reader.Act(t, "muteUser", s.author.ID)
	s.assertExact(s.reader)
	s.reader.Act(t, "unmuteUser", s.author.ID)
	s.assertRestored(undone)
}
