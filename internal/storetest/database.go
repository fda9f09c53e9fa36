package storetest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/devstack"
)

// postgresSettings give up surviving a power cut, for speed. Commits stay
// synchronous, so they still survive a crash of the server.
var postgresSettings = []string{"fsync=off", "full_page_writes=off", "max_connections=500"}

// shared is the test process's one server, as a new one costs about a second.
var shared sharedPostgres

// Database returns the URL of a new, empty database, which is dropped when the
// test ends. A test that stops or freezes its server needs Postgres instead.
func Database(t testing.TB) string {
	t.Helper()
	require.True(t, shared.managed, "storetest.Database needs a TestMain that calls storetest.Main")
	shared.once.Do(func() { shared.err = shared.start() })
	require.NoError(t, shared.err)

	name := fmt.Sprintf("test_%d", shared.databases.Add(1))
	_, err := shared.admin.ExecContext(t.Context(), "CREATE DATABASE "+name)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := shared.admin.ExecContext(context.WithoutCancel(t.Context()), "DROP DATABASE "+name+" WITH (FORCE)")
		assert.NoError(t, err)
	})
	return shared.server.URL(name)
}

type sharedPostgres struct {
	managed   bool // Whether Main will call stop.
	databases atomic.Int64

	once   sync.Once
	err    error
	dir    string
	server *devstack.Postgres
	admin  *sql.DB
}

func (s *sharedPostgres) start() (err error) {
	if s.dir, err = os.MkdirTemp("", "tributary-test-"); err != nil {
		return err
	}
	if s.server, err = devstack.StartPostgres(context.Background(), s.dir, postgresSettings...); err != nil {
		return err
	}
	s.admin, err = sql.Open("postgres", s.server.URL("postgres"))
	return err
}

func (s *sharedPostgres) stop() error {
	var errs []error
	if s.admin != nil {
		errs = append(errs, s.admin.Close())
	}
	if s.server != nil {
		errs = append(errs, s.server.Kill())
	}
	return errors.Join(append(errs, os.RemoveAll(s.dir))...)
}
