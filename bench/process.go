package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const startTimeout = time.Minute

// start runs a server until stop or the end of the benchmark, and returns once addr answers.
func (r *rig) start(ctx context.Context, addr string, env []string, program string, args ...string) (stop func() error, err error) {
	command := exec.CommandContext(ctx, program, args...)
	command.Env, command.Stderr = append(os.Environ(), env...), os.Stderr
	// A group of its own, so that stopping it stops the peer's workers too.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return nil, err
	}
	stop = sync.OnceValue(func() error {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
		return nil
	})
	r.onClose(stop)
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr); err == nil {
			return stop, conn.Close()
		}
	}
	return nil, fmt.Errorf("%s did not start", program)
}

func freeAddr(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
