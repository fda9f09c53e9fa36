package devstack

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// watchdogScript waits for the end of its input, then sends signal $1 to its
// process group. CONT follows because a stopped process handles no signal.
const watchdogScript = `trap '' HUP INT QUIT TERM; read -r _; kill -"$1" 0; kill -CONT 0`

// stopTimeout is how long a child may take to obey a signal before it is killed.
const stopTimeout = 30 * time.Second

// A child is a process that cannot outlive this one.
//
// It joins the process group of a watchdog shell, which reads from a pipe that
// only we can write to. The kernel closes that pipe when we die, even of
// SIGKILL, and the watchdog then ends the group. Unlike Linux's parent-death
// signal, this works on macOS and does not depend on which thread forked.
//
// The separate group also keeps a terminal's Ctrl-C from the stores, so that
// their clients can finish first.
type child struct {
	process *os.Process
	exited  chan struct{}
	err     error // How the process ended; set before exited is closed.
}

// startChild starts cmd, which will be sent abort if this process dies.
func startChild(cmd *exec.Cmd, abort syscall.Signal) (*child, error) {
	// The watchdog starts first, so that the child is never unguarded.
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript, "tributary-watchdog", strconv.Itoa(int(abort)))
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watchdog.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("start watchdog: %w", err)
	}
	if err := watchdog.Start(); err != nil {
		return nil, fmt.Errorf("start watchdog: %w", err)
	}
	dismissWatchdog := func() {
		_ = lifeline.Close()
		_ = watchdog.Wait() // It may die of its own signal.
	}

	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.SysProcAttr.Pgid = watchdog.Process.Pid
	if err := cmd.Start(); err != nil {
		dismissWatchdog()
		return nil, err
	}

	c := &child{process: cmd.Process, exited: make(chan struct{})}
	go func() {
		c.err = cmd.Wait()
		dismissWatchdog()
		close(c.exited)
	}()
	return c, nil
}

// stop sends sig and waits for the process to end.
func (c *child) stop(sig syscall.Signal) error {
	// These fail only if the process has ended already.
	_ = c.process.Signal(sig)
	_ = c.process.Signal(syscall.SIGCONT)

	select {
	case <-c.exited:
		return nil
	case <-time.After(stopTimeout):
		_ = c.process.Kill()
		<-c.exited
		return errors.New("killed, as it did not stop within " + stopTimeout.String())
	}
}
