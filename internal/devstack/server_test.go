package devstack

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFailedStartQuotesTheLog(t *testing.T) {
	t.Parallel()
	_, err := StartPostgres(t.Context(), t.TempDir(), "no_such_setting=1")
	require.ErrorContains(t, err, `unrecognized configuration parameter "no_such_setting"`)

	_, err = StartRedis(t.Context(), t.TempDir(), "--no-such-setting", "1")
	require.ErrorContains(t, err, "no-such-setting")
}

func TestAnInterruptedFirstStartLeavesAUsableFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failure := make(chan error, 1)
	go func() {
		_, err := StartPostgres(ctx, dir)
		failure <- err
	}()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.FileExists(c, filepath.Join(dir, stagingDir, "PG_VERSION"))
	}, time.Minute, time.Millisecond)
	cancel()
	require.ErrorIs(t, <-failure, context.Canceled)

	postgres, err := StartPostgres(t.Context(), dir)
	require.NoError(t, err)
	assert.NoError(t, postgres.Stop())
}

func TestAPidFileThatNamesALiveStrangerIsIgnored(t *testing.T) {
	t.Parallel()
	stranger, err := StartPostgres(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stranger.Stop()) })

	dir := t.TempDir()
	postgres, err := StartPostgres(t.Context(), dir)
	require.NoError(t, err)
	require.NoError(t, postgres.Kill())
	pidFile := filepath.Join(dir, dataDir, "postmaster.pid")
	require.NoError(t, os.WriteFile(pidFile, []byte(strconv.Itoa(stranger.PID())+"\n"), 0o600))

	require.NoError(t, postgres.Start(t.Context()))
	assert.NoError(t, postgres.Stop())
}

func TestDataFromAnotherMajorVersionIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	versionFile := filepath.Join(dir, dataDir, "PG_VERSION")
	require.NoError(t, os.Mkdir(filepath.Dir(versionFile), 0o700))
	require.NoError(t, os.WriteFile(versionFile, []byte("99\n"), 0o600))

	_, err := StartPostgres(t.Context(), dir)
	require.ErrorContains(t, err, "needs PostgreSQL 99")
	assert.FileExists(t, versionFile)
}

func TestValkeyWillDo(t *testing.T) {
	program, err := findRedis()
	require.NoError(t, err)
	limitPath(t, map[string]string{"valkey-server": program})

	server, err := StartRedis(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	assert.True(t, strings.HasSuffix(server.program, "valkey-server"))
	assert.NoError(t, pingRedis(t, server.URL()))
}
