package devstack

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDataOutlivesARunInAnAwkwardFolder(t *testing.T) {
	t.Parallel()
	closed := filepath.Join(t.TempDir(), "closed")
	require.NoError(t, os.Mkdir(closed, 0o700))
	dir := filepath.Join(closed, "it's 我的 folder", strings.Repeat("long", 40))

	first := open(t, dir)
	writeNote(t, first)
	require.NoError(t, first.Close())

	second := open(t, dir)
	assert.Equal(t, note, readNote(t, second))
	assert.Equal(t, "UTF8", query(t, second.DatabaseURL, `SHOW server_encoding`))
	assert.NoError(t, pingRedis(t, second.RedisURL))
}

func TestAFolderHasOneOwnerButStacksRunSideBySide(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := open(t, dir)

	_, err := Open(t.Context(), dir)
	require.ErrorIs(t, err, ErrInUse)
	require.ErrorContains(t, err, dir)

	// Each can create the table, so they share nothing.
	writeNote(t, open(t, t.TempDir()))
	writeNote(t, first)
}

func TestAttachUsesTheOwnersStoresOrElseStartsThem(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dev := open(t, dir)

	guest := attach(t, dir)
	assert.Equal(t, dev.RedisURL, guest.RedisURL)
	writeNote(t, guest)
	require.NoError(t, guest.Close())
	assert.Equal(t, note, readNote(t, dev))
	require.NoError(t, dev.Close())

	alone := attach(t, dir)
	assert.Equal(t, note, readNote(t, alone))

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := Attach(ctx, dir)
	require.ErrorIs(t, err, ErrInUse, "stores that may vanish are offered to nobody")

	require.NoError(t, alone.Close())
	assert.Error(t, pingPostgres(t.Context(), alone.DatabaseURL))
}

func TestOtherUsersCannotReachTheStores(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	stack := open(t, dir)

	withoutPassword := func(address string) string {
		u, err := url.Parse(address)
		require.NoError(t, err)
		u.User = url.User(u.User.Username())
		return u.String()
	}
	require.ErrorContains(t, pingPostgres(t.Context(), withoutPassword(stack.DatabaseURL)), "password authentication failed")
	require.ErrorContains(t, pingRedis(t, withoutPassword(stack.RedisURL)), "NOAUTH")

	assert.Equal(t, loopback, query(t, stack.DatabaseURL, `SHOW listen_addresses`))
	assert.Empty(t, query(t, stack.DatabaseURL, `SHOW unix_socket_directories`))
	for _, s := range []*server{&stack.postgres.server, &stack.redis.server} {
		assert.NotContains(t, commandLine(t, s.PID()), s.password)
	}

	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, "%s is open to others", entry.Name())
	}
}

func TestNothingSurvivesAKilledOwner(t *testing.T) {
	t.Parallel()
	dev := startOwner(t, exec.Command(testBinary(t)), t.TempDir())
	family := descendants(liveProcesses(t.Context(), t), dev.cmd.Process.Pid)
	require.Subset(t, family, []int{dev.postgresPID, dev.redisPID})

	// Not even a server that cannot act on a signal.
	require.NoError(t, syscall.Kill(dev.postgresPID, syscall.SIGSTOP))
	dev.kill(t)

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		for _, p := range liveProcesses(t.Context(), c) {
			assert.NotContains(c, family, p.pid)
		}
	}, time.Minute, pollInterval)
}

func TestARunStraightAfterAKilledOneRecovers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dev := startOwner(t, exec.Command(testBinary(t)), dir)
	writeNote(t, attach(t, dir))

	dev.kill(t)
	assert.Equal(t, note, readNote(t, open(t, dir)))
}

func TestAnOrdinaryUserKeepsTheFolderAfterRootHasUsedIt(t *testing.T) {
	t.Parallel()
	// Unlike t.TempDir, this has no parent that is closed to other users.
	base, err := os.MkdirTemp("/tmp", "tributary-test-") //nolint:usetesting // See above.
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(base)) })

	// If we wrote the copy ourselves, a parallel test's fork could hold it open
	// for writing, and it would not run.
	require.NoError(t, exec.CommandContext(t.Context(), "install", testBinary(t), filepath.Join(base, "owner")).Run())

	// Without root there is one user to be, and this is a plain restart.
	var ordinary *syscall.Credential
	if os.Geteuid() == 0 {
		ordinary = &syscall.Credential{Uid: 65534, Gid: 65534}
		require.NoError(t, os.Chown(base, int(ordinary.Uid), int(ordinary.Gid)))
	}
	const dir = "my data" // Relative, and with a space.
	startAsOrdinary := func() *owner {
		cmd := exec.Command(filepath.Join(base, "owner"))
		cmd.Dir = base
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: ordinary}
		return startOwner(t, cmd, dir)
	}

	startAsOrdinary().kill(t)
	asRoot := open(t, filepath.Join(base, dir))
	writeNote(t, asRoot)
	require.NoError(t, asRoot.Close())

	startAsOrdinary()
	assert.Equal(t, note, readNote(t, attach(t, filepath.Join(base, dir))))
}

func TestWithoutRedisTheStackIsPostgresAlone(t *testing.T) {
	binDir, err := findPostgres(t.Context(), "")
	require.NoError(t, err)
	limitPath(t, map[string]string{"postgres": filepath.Join(binDir, "postgres")})

	dir := t.TempDir()
	for _, stack := range []*Stack{open(t, dir), attach(t, dir)} {
		assert.Empty(t, stack.RedisURL)
		require.ErrorIs(t, stack.RedisErr, ErrNoRedis)
		require.NoError(t, pingPostgres(t.Context(), stack.DatabaseURL))
	}
}
