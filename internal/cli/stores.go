package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/tributary-feed/tributary/internal/devstack"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/server"
)

var errNoDatabase = errors.New(`set DATABASE_URL, or run "tributary dev" for a private database`)

// devDir is where `dev` keeps its stores.
type devDir struct {
	Dir string `env:"TRIBUTARY_DIR" default:".tributary" help:"Folder of the stores that dev runs."`
}

// anyStores is the flags of a command that works on a deployment's stores or on dev's.
type anyStores struct {
	server.Stores `embed:""`
	devDir        `embed:""`
}

// with runs work on the migrated database. Without DATABASE_URL that is dev's,
// and s then names dev's Redis too.
func (s *anyStores) with(ctx context.Context, work func(*postgres.DB) error) (err error) {
	if s.DatabaseURL == "" {
		if _, err := os.Stat(s.Dir); err != nil {
			return errNoDatabase
		}
		stack, attachErr := devstack.Attach(ctx, s.Dir)
		if attachErr != nil {
			return attachErr
		}
		defer func() { err = errors.Join(err, stack.Close()) }()
		fmt.Fprintf(os.Stderr, "Using the stores in %s\n", s.Dir)
		s.Stores = storesOf(stack)
	}
	return withDatabase(s.DatabaseURL, func(db *postgres.DB) error {
		if _, err := db.Migrate(ctx); err != nil {
			return err
		}
		return work(db)
	})
}

func storesOf(stack *devstack.Stack) server.Stores {
	return server.Stores{DatabaseURL: stack.DatabaseURL, RedisURL: stack.RedisURL, RedisMode: inbox.Single}
}

func withDatabase(url string, work func(*postgres.DB) error) error {
	if url == "" {
		return errNoDatabase
	}
	db, err := postgres.OpenBulk(url)
	if err != nil {
		return err
	}
	return errors.Join(work(db), db.Close())
}
