package devstack

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	redisConfigFile = "redis.conf"
	redisConfig     = `bind %s
port %d
requirepass %[3]s
masterauth %[3]s
save ""
`
)

// Redis is a private Redis or Valkey server.
type Redis struct {
	server
	program string
	args    []string
}

// StartRedis starts a server in dir, with further arguments for redis-server,
// and waits until it answers. It returns ErrNoRedis if none is installed.
func StartRedis(ctx context.Context, dir string, args ...string) (*Redis, error) {
	return startRedis(ctx, dir, rand.Text(), args)
}

// StartPeer is StartRedis for a server that shares r's password, as replicas
// and the nodes of a cluster must.
func (r *Redis) StartPeer(ctx context.Context, dir string, args ...string) (*Redis, error) {
	return startRedis(ctx, dir, r.password, args)
}

func startRedis(ctx context.Context, dir, password string, args []string) (*Redis, error) {
	program, err := findRedis()
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	r := &Redis{program: program, args: args}
	r.server = server{
		name:        "Redis",
		dir:         dir,
		password:    password,
		stopSignal:  syscall.SIGTERM,
		abortSignal: syscall.SIGKILL,
		command:     r.prepare,
		probe:       r.ping,
	}
	if err := r.Start(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// URL returns the server's address, password included.
func (r *Redis) URL() string {
	// Naming the default user makes the URL work with `redis-cli -u` too.
	u := url.URL{Scheme: "redis", User: url.UserPassword("default", r.password), Host: r.Addr()}
	return u.String()
}

func (r *Redis) prepare(_ context.Context, h *home) (*exec.Cmd, error) {
	config := fmt.Appendf(nil, redisConfig, loopback, r.port, r.password)
	if err := h.WriteFile(redisConfigFile, config, 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command(r.program, append([]string{redisConfigFile}, r.args...)...)
	cmd.Dir = r.dir
	return cmd, nil
}

// ping speaks the protocol itself, because go-redis would back off from, and
// log, the refused connections that are normal while a server starts.
func (r *Redis) ping(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", r.Addr())
	if err != nil {
		return err
	}
	defer conn.Close()

	if err := conn.SetDeadline(time.Now().Add(probeTimeout)); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(conn, "AUTH %s\r\nPING\r\n", r.password); err != nil {
		return err
	}
	replies := bufio.NewReader(conn)
	for _, want := range []string{"+OK", "+PONG"} {
		reply, err := replies.ReadString('\n')
		if err != nil {
			return err
		}
		if reply = strings.TrimSpace(reply); reply != want {
			return fmt.Errorf("unexpected reply %q", reply)
		}
	}
	return nil
}
