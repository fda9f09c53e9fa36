package storetest

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// server is what devstack's Postgres and Redis have in common.
type server interface {
	Addr() string
	PID() int
	Start(context.Context) error
	Stop() error
	Kill() error
}

// Process makes faults in a server that belongs to one test. Each method does
// nothing if the server is in that state already. They are not safe for
// concurrent use.
type Process struct {
	t      testing.TB
	server server
	frozen []int
}

func manage(t testing.TB, s server) *Process {
	p := &Process{t: t, server: s}
	t.Cleanup(p.Kill)
	return p
}

// Addr returns the server's host and port, for a proxy to forward to.
func (p *Process) Addr() string { return p.server.Addr() }

// Stop shuts the server down cleanly.
func (p *Process) Stop() {
	p.t.Helper()
	p.Thaw()
	require.NoError(p.t, p.server.Stop())
}

// Kill ends the server as a crash would.
func (p *Process) Kill() {
	p.t.Helper()
	p.Thaw()
	require.NoError(p.t, p.server.Kill())
}

// Start starts the server again, at the same address and on the same files.
func (p *Process) Start() {
	p.t.Helper()
	// Cleanup functions may call this after the test's context has ended.
	require.NoError(p.t, p.server.Start(context.WithoutCancel(p.t.Context())))
}

// Freeze suspends the server: connections stay open, new ones are accepted by
// the kernel, and nothing answers.
func (p *Process) Freeze() {
	p.t.Helper()
	if p.frozen != nil {
		return
	}
	pid := p.server.PID()
	require.NotZero(p.t, pid, "cannot freeze a stopped server")

	// The parent goes first, so that it starts no children that we would miss.
	p.frozen = []int{pid}
	p.signal(pid, syscall.SIGSTOP)
	for _, child := range p.children(pid) {
		p.frozen = append(p.frozen, child)
		p.signal(child, syscall.SIGSTOP)
	}
}

// Thaw lets a frozen server carry on.
func (p *Process) Thaw() {
	p.t.Helper()
	// The parent goes last: until it runs, no child's pid can be reused.
	for _, pid := range slices.Backward(p.frozen) {
		p.signal(pid, syscall.SIGCONT)
	}
	p.frozen = nil
}

func (p *Process) signal(pid int, sig syscall.Signal) {
	p.t.Helper()
	if err := syscall.Kill(pid, sig); !errors.Is(err, syscall.ESRCH) {
		assert.NoError(p.t, err)
	}
}

// children finds PostgreSQL's backends, which leave their parent's process
// group and so must be signaled one by one.
func (p *Process) children(parent int) []int {
	p.t.Helper()
	out, err := exec.CommandContext(p.t.Context(), "pgrep", "-P", strconv.Itoa(parent)).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil // No match.
	}
	require.NoError(p.t, err)

	var pids []int
	for field := range strings.FieldsSeq(string(out)) {
		pid, err := strconv.Atoi(field)
		require.NoError(p.t, err)
		pids = append(pids, pid)
	}
	return pids
}
