package devstack

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/lib/pq"
)

const (
	superuser = "tributary"

	// Names in the server's folder.
	dataDir      = "data"
	stagingDir   = "data.new"
	passwordFile = "password"
)

// Postgres is a private PostgreSQL server.
type Postgres struct {
	server
	settings []string
	binDir   string
	account  *syscall.Credential
}

// StartPostgres starts a server on the data in dir, which it creates the first
// time, and waits until it answers. Each setting has the form "name=value".
func StartPostgres(ctx context.Context, dir string, settings ...string) (*Postgres, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &Postgres{settings: settings}
	p.server = server{
		name:       "PostgreSQL",
		dir:        dir,
		stopSignal: syscall.SIGINT,
		// SIGKILL would strand its busy backends and its shared memory.
		abortSignal: syscall.SIGQUIT,
		command:     p.prepare,
		probe:       func(ctx context.Context) error { return pingPostgres(ctx, p.URL("postgres")) },
	}
	if err := p.Start(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// URL returns the superuser's address for a database. "postgres" always exists.
func (p *Postgres) URL(database string) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, p.password),
		Host:     p.Addr(),
		Path:     database,
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

// BinDir returns the folder that holds this server's pg_dump, psql and the like.
func (p *Postgres) BinDir() string { return p.binDir }

func (p *Postgres) prepare(ctx context.Context, h *home) (*exec.Cmd, error) {
	version, err := h.ReadFile(filepath.Join(dataDir, "PG_VERSION"))
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return nil, err
	}
	if p.binDir, err = findPostgres(ctx, strings.TrimSpace(string(version))); err != nil {
		return nil, err
	}

	if isNew {
		if err := h.WriteFile(passwordFile, []byte(rand.Text()), 0o600); err != nil {
			return nil, err
		}
	}
	password, err := h.ReadFile(passwordFile)
	if err != nil {
		return nil, err
	}
	if p.password == "" { // On a restart, other goroutines may be calling URL.
		p.password = string(password)
	}

	if p.account, err = postgresAccount(h); err != nil {
		return nil, err
	}
	if p.account != nil {
		if err := h.giveTo(p.account); err != nil {
			return nil, err
		}
	}
	if isNew {
		if err := p.initialize(ctx, h); err != nil {
			return nil, err
		}
	}

	// Holding the folder's lock proves that the last server is gone. PostgreSQL
	// would believe its pid file if that number now belongs to another process.
	if err := h.RemoveAll(filepath.Join(dataDir, "postmaster.pid")); err != nil {
		return nil, err
	}
	args := []string{"-D", p.pathTo(dataDir), "-h", loopback, "-p", strconv.Itoa(p.port), "-c", "unix_socket_directories="}
	for _, setting := range p.settings {
		args = append(args, "-c", setting)
	}
	return p.program("postgres", args...), nil
}

// initialize builds the data folder under another name, so that an interrupted
// attempt is never mistaken for data.
func (p *Postgres) initialize(ctx context.Context, h *home) error {
	if err := h.RemoveAll(stagingDir); err != nil {
		return err
	}
	initdb := p.program("initdb",
		"--pgdata", p.pathTo(stagingDir),
		"--username", superuser,
		"--pwfile", p.pathTo(passwordFile),
		"--auth", "scram-sha-256",
		"--encoding", "UTF8",
		"--locale", "C", // The only one that every machine has.
		"--no-sync", // Saves seconds, at the risk of a power cut just after the first start.
	)
	if err := h.run(ctx, initdb, p.abortSignal); err != nil {
		return fmt.Errorf("initdb: %w", err)
	}
	return h.Rename(stagingDir, dataDir)
}

func (p *Postgres) program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.binDir, name), args...)
	cmd.Dir = "/" // Our own working folder may be closed to its account.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.account}
	return cmd
}

// pathTo returns the path by which PostgreSQL reaches a name in its folder.
// Under another account it may be unable to pass through the folders above,
// such as /root. On Linux the descriptor it inherits leads straight there, so
// no permission has to be loosened.
func (p *Postgres) pathTo(name string) string {
	if p.account != nil && runtime.GOOS == "linux" {
		return filepath.Join("/proc/self/fd/3", name)
	}
	return filepath.Join(p.dir, name)
}

// ensureDatabase creates the database unless it exists.
func (p *Postgres) ensureDatabase(ctx context.Context, name string) error {
	db, err := sql.Open("postgres", p.URL("postgres"))
	if err != nil {
		return err
	}
	defer db.Close()

	var exists bool
	err = db.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)`, name).Scan(&exists)
	if err == nil && !exists {
		_, err = db.ExecContext(ctx, "CREATE DATABASE "+pq.QuoteIdentifier(name))
	}
	if err != nil {
		return fmt.Errorf("create database %s: %w", name, err)
	}
	return nil
}

func pingPostgres(ctx context.Context, databaseURL string) error {
	// lib/pq does not watch the context during its handshake.
	db, err := sql.Open("postgres", fmt.Sprintf("%s&connect_timeout=%.0f", databaseURL, probeTimeout.Seconds()))
	if err != nil {
		return err
	}
	defer db.Close()
	return db.PingContext(ctx)
}
