package postgres

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Migrate brings a bulk pool's database up to date, and returns how many
// migrations that took. Any number of processes may call it at once.
func (db *DB) Migrate(ctx context.Context) (int, error) {
	if err := db.checkSessions(ctx); err != nil {
		return 0, fmt.Errorf("connect to PostgreSQL at DATABASE_URL: %w", err)
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return 0, err
	}
	const retrySeconds, retries = 1, 600
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(retrySeconds, retries))
	if err != nil {
		return 0, err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db.DB, files,
		goose.WithSessionLocker(locker), goose.WithTableName("tributary_migrations"))
	if err != nil {
		return 0, err
	}
	applied, err := provider.Up(ctx)
	if err != nil {
		return 0, fmt.Errorf("migrate (Tributary needs a database of its own): %w", err)
	}
	return len(applied), nil
}
