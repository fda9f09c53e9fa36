package devstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	logFile        = "server.log"
	quotedLogLines = 15

	// handoverTimeout is how long the servers of a killed run get to exit.
	handoverTimeout = 15 * time.Second
)

// A home is one server's private folder, locked against other servers.
//
// Children inherit the locked descriptor, so the lock lasts exactly as long as
// any process that could touch the data, and cannot go stale as a pid file can.
type home struct {
	// Root keeps us from following links out of a folder that, when we are the
	// superuser, belongs to a lesser account.
	*os.Root
	locked *os.File
}

func openHome(ctx context.Context, dir string) (*home, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	locked, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	h := &home{Root: root, locked: locked}

	ctx, cancel := context.WithTimeout(ctx, handoverTimeout)
	defer cancel()
	if err := errors.Join(locked.Chmod(0o700), awaitLock(ctx, locked)); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

// close gives up our share of the lock. Running children keep theirs.
func (h *home) close() {
	_ = h.locked.Close()
	_ = h.Close()
}

// start runs cmd with the folder as its descriptor 3 and a fresh log as its output.
func (h *home) start(cmd *exec.Cmd, abort syscall.Signal) (*child, error) {
	log, err := h.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{h.locked}
	// The rest of our environment may hold secrets, or PG* settings meant for
	// another server. PostgreSQL on macOS does not start without a locale.
	cmd.Env = []string{"LC_ALL=C"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return startChild(cmd, abort)
}

// run is start for a command that should finish.
func (h *home) run(ctx context.Context, cmd *exec.Cmd, abort syscall.Signal) error {
	child, err := h.start(cmd, abort)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return errors.Join(ctx.Err(), child.stop(abort))
	case <-child.exited:
		if child.err != nil {
			return h.withLog(child.err)
		}
		return nil
	}
}

// withLog adds the last child's last words to err.
func (h *home) withLog(err error) error {
	log, readErr := h.ReadFile(logFile)
	if readErr != nil || len(log) == 0 {
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	lines = lines[max(0, len(lines)-quotedLogLines):]
	return fmt.Errorf("%w; %s ends:\n\t%s", err, logFile, strings.Join(lines, "\n\t"))
}
