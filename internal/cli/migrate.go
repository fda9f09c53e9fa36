package cli

import (
	"context"
	"fmt"

	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/server"
)

type migrateCommand struct {
	server.Stores `embed:""`
}

func (c *migrateCommand) Run(ctx context.Context) error {
	return withDatabase(c.DatabaseURL, func(db *postgres.DB) error {
		applied, err := db.Migrate(ctx)
		if err == nil {
			fmt.Printf("The database is up to date; migrations applied: %d\n", applied)
		}
		return err
	})
}
