package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/storetest"
)

func TestImportNamesBadRowsAndExportWritesTheRest(t *testing.T) {
	t.Parallel()
	files, exported := t.TempDir(), filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.WriteFile(filepath.Join(files, "users.csv"), []byte("uid,handle\n1,mei\n2,omar\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(files, "follows.csv"), []byte("follower_id,followee_id\n1,2\n1,9\n"), 0o600))
	database := []string{"DATABASE_URL=" + storetest.Database(t)}

	refused := launch(t, database, "import", "--map", "users.id=uid", files)
	assert.Equal(t, 1, refused.wait())
	assert.Contains(t, refused.output(), "follows.csv:3")

	taken := launch(t, database, "import", "--map", "users.id=uid", "--skip-invalid", files)
	require.Zero(t, taken.wait(), taken.output())
	assert.Regexp(t, `users\s+2\s+0\s+0\s+follows\s+1\s+0\s+1`, taken.output(), "the first attempt added nothing")

	export := launch(t, database, "export", exported)
	require.Zero(t, export.wait(), export.output())
	assert.Contains(t, export.output(), "users.jsonl: 2 rows")
	assert.Contains(t, export.output(), "follows.jsonl: 1 rows")
}
