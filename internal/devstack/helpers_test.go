package devstack

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// ownerDirVariable makes the test binary stand in for `tributary dev`.
const ownerDirVariable = "DEVSTACK_TEST_OWNER_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(ownerDirVariable); dir != "" {
		if err := runOwner(dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

// runOwner opens dir, prints its servers' pids, and holds it until its input ends.
func runOwner(dir string) error {
	stack, err := Open(context.Background(), dir)
	if err != nil {
		return err
	}
	fmt.Println(stack.postgres.PID(), stack.redis.PID())
	_, _ = io.Copy(io.Discard, os.Stdin)
	return stack.Close()
}

// An owner is another process that has a stack open.
type owner struct {
	cmd                   *exec.Cmd
	postgresPID, redisPID int
}

func startOwner(t *testing.T, cmd *exec.Cmd, dir string) *owner {
	t.Helper()
	cmd.Env = append(os.Environ(), ownerDirVariable+"="+dir)
	cmd.Stderr = t.Output()
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = cmd.Wait() // The test may have killed it.
	})

	o := &owner{cmd: cmd}
	_, err = fmt.Fscanln(bufio.NewReader(stdout), &o.postgresPID, &o.redisPID)
	require.NoError(t, err)
	return o
}

func (o *owner) kill(t *testing.T) {
	t.Helper()
	require.NoError(t, o.cmd.Process.Kill())
	require.Error(t, o.cmd.Wait())
}

func testBinary(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}

// A process is a row of ps.
type process struct{ pid, parent int }

// liveProcesses leaves out zombies, which a container without an init never reaps.
func liveProcesses(ctx context.Context, t require.TestingT) []process {
	out, err := exec.CommandContext(ctx, "ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=").Output()
	require.NoError(t, err)
	var processes []process
	for line := range strings.Lines(string(out)) {
		var p process
		var state string
		_, err := fmt.Sscan(line, &p.pid, &p.parent, &state)
		require.NoError(t, err)
		if !strings.HasPrefix(state, "Z") {
			processes = append(processes, p)
		}
	}
	return processes
}

func descendants(processes []process, ancestor int) []int {
	var pids []int
	for _, p := range processes {
		if p.parent == ancestor {
			pids = append(append(pids, p.pid), descendants(processes, p.pid)...)
		}
	}
	return pids
}

func commandLine(t *testing.T, pid int) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "ps", "-ww", "-o", "args=", "-p", strconv.Itoa(pid)).Output()
	require.NoError(t, err)
	return string(out)
}

func open(t *testing.T, dir string) *Stack {
	t.Helper()
	stack, err := Open(t.Context(), dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stack.Close()) })
	return stack
}

func attach(t *testing.T, dir string) *Stack {
	t.Helper()
	stack, err := Attach(t.Context(), dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stack.Close()) })
	return stack
}

// query returns the one value that a statement yields.
func query(t *testing.T, databaseURL, statement string) string {
	t.Helper()
	db, err := sql.Open("postgres", databaseURL)
	require.NoError(t, err)
	defer db.Close()
	var value string
	require.NoError(t, db.QueryRowContext(t.Context(), statement).Scan(&value))
	return value
}

const note = "支流"

func writeNote(t *testing.T, s *Stack) {
	t.Helper()
	query(t, s.DatabaseURL, `CREATE TABLE notes (body text); INSERT INTO notes VALUES ('`+note+`') RETURNING body`)
}

func readNote(t *testing.T, s *Stack) string {
	t.Helper()
	return query(t, s.DatabaseURL, `SELECT body FROM notes`)
}

func pingRedis(t *testing.T, redisURL string) error {
	t.Helper()
	options, err := redis.ParseURL(redisURL)
	require.NoError(t, err)
	client := redis.NewClient(options)
	defer client.Close()
	return client.Ping(t.Context()).Err()
}

// limitPath leaves on PATH only the given names, each a link to a real program.
func limitPath(t *testing.T, programs map[string]string) {
	t.Helper()
	dir := t.TempDir()
	for name, target := range programs {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	t.Setenv("PATH", dir)
}
