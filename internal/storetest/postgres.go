package storetest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/devstack"
)

// PostgresServer is a PostgreSQL that one test may break.
type PostgresServer struct {
	*Process
	postgres *devstack.Postgres
}

// Postgres starts a server for this test alone, with further settings of the
// form "name=value". It takes about a second; most tests want Database.
func Postgres(t testing.TB, settings ...string) *PostgresServer {
	t.Helper()
	postgres, err := devstack.StartPostgres(t.Context(), t.TempDir(), slices.Concat(postgresSettings, settings)...)
	require.NoError(t, err)
	return &PostgresServer{Process: manage(t, postgres), postgres: postgres}
}

// URL returns the address of the server's default database, which starts empty.
func (s *PostgresServer) URL() string { return s.postgres.URL("postgres") }

// BinDir returns the folder that holds this server's pg_dump, psql and the like.
func (s *PostgresServer) BinDir() string { return s.postgres.BinDir() }
