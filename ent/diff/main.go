// Command diff writes a migration for whatever ent/schema has that the
// existing migrations lack. It writes nothing when they agree.
package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"os"

	"ariga.io/atlas/sql/migrate"
	"ariga.io/atlas/sql/sqltool"
	"entgo.io/ent/dialect"
	"entgo.io/ent/dialect/sql/schema"
	_ "github.com/lib/pq"

	tables "github.com/tributary-feed/tributary/ent/migrate"
	"github.com/tributary-feed/tributary/internal/devstack"
)

func main() {
	if err := diff(context.Background(), cmp.Or(os.Getenv("MIGRATION"), "changes")); err != nil {
		log.Fatal(err)
	}
}

func diff(ctx context.Context, name string) (err error) {
	migrations, err := sqltool.NewGooseDir("../internal/postgres/migrations")
	if err != nil {
		return err
	}
	// Migrations may be edited before their release, so the checksums follow the files.
	sums, err := migrations.Checksum()
	if err != nil {
		return err
	}
	if err := migrate.WriteSumFile(migrations, sums); err != nil {
		return err
	}

	scratch, err := os.MkdirTemp("", "tributary-diff-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	server, err := devstack.StartPostgres(ctx, scratch)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	return tables.NamedDiff(ctx, server.URL("postgres"), name,
		schema.WithDir(migrations),
		schema.WithFormatter(sqltool.GooseFormatter),
		schema.WithMigrationMode(schema.ModeReplay),
		schema.WithDialect(dialect.Postgres),
		schema.WithForeignKeys(false),
		schema.WithDropColumn(true),
		schema.WithDropIndex(true),
		schema.WithIndent("  "),
	)
}
