package devstack

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

const (
	loopback = "127.0.0.1"

	// startTimeout allows for crash recovery on a slow disk.
	startTimeout = 2 * time.Minute
	probeTimeout = 5 * time.Second
	pollInterval = 10 * time.Millisecond
)

// A server is the life cycle that Postgres and Redis share. Its methods are not
// safe for concurrent use.
type server struct {
	name     string
	dir      string
	port     int
	password string

	// stopSignal asks for a clean shutdown, and abortSignal for an immediate one.
	stopSignal, abortSignal syscall.Signal
	// command prepares the folder and returns the command that serves from it.
	command func(context.Context, *home) (*exec.Cmd, error)
	// probe returns nil once the server accepts our password.
	probe func(context.Context) error

	child *child // Nil while stopped.
}

// Addr returns the host and port that the server listens on.
func (s *server) Addr() string {
	return net.JoinHostPort(loopback, strconv.Itoa(s.port))
}

// PID returns the id of the server's main process, or 0 while it is stopped.
func (s *server) PID() int {
	if s.child == nil {
		return 0
	}
	return s.child.process.Pid
}

// Start starts a stopped server again, at the same address and on the same
// folder, and waits until it answers. The context bounds only that wait.
func (s *server) Start(ctx context.Context) error {
	if s.child != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := s.start(ctx); err != nil {
		return fmt.Errorf("start %s in %s: %w", s.name, s.dir, err)
	}
	return nil
}

// Stop shuts the server down cleanly and waits for it. It does nothing to a
// stopped server.
func (s *server) Stop() error { return s.end(s.stopSignal) }

// Kill is Stop without the clean shutdown, as in a crash.
func (s *server) Kill() error { return s.end(s.abortSignal) }

func (s *server) start(ctx context.Context) error {
	home, err := openHome(ctx, s.dir)
	if err != nil {
		return err
	}
	defer home.close()

	if s.port == 0 {
		if s.port, err = freePort(ctx); err != nil {
			return err
		}
	}
	cmd, err := s.command(ctx, home)
	if err != nil {
		return err
	}
	child, err := home.start(cmd, s.abortSignal)
	if err != nil {
		return err
	}
	if err := s.awaitReady(ctx, child); err != nil {
		return errors.Join(home.withLog(err), child.stop(s.abortSignal))
	}
	s.child = child
	return nil
}

func (s *server) awaitReady(ctx context.Context, c *child) error {
	for {
		err := s.probe(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-c.exited:
			if c.err != nil {
				return c.err
			}
			return os.ErrProcessDone
		case <-ctx.Done():
			return fmt.Errorf("%w (last attempt to connect: %w)", ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}

func (s *server) end(sig syscall.Signal) error {
	if s.child == nil {
		return nil
	}
	err := s.child.stop(sig)
	s.child = nil
	if err != nil {
		return fmt.Errorf("stop %s: %w", s.name, err)
	}
	return nil
}

// freePort picks a port below the range that kernels give to outgoing
// connections, one of which could otherwise take it while the server is down.
// That holds too for the port 10,000 higher, which a Redis Cluster node needs.
func freePort(ctx context.Context) (int, error) {
	const lowest, count, attempts = 12_000, 10_000, 100

	var err error
	for range attempts {
		port := lowest + rand.IntN(count)
		var listener net.Listener
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback, strconv.Itoa(port)))
		if err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}
