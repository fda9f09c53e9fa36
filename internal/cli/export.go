package cli

import (
	"context"
	"fmt"

	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/transfer"
)

type exportCommand struct {
	Folder    string `arg:"" name:"dir" help:"A new or empty folder."`
	anyStores `embed:""`
}

func (c *exportCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(db *postgres.DB) error {
		files, err := transfer.Export(ctx, db, c.Folder)
		for _, file := range files {
			fmt.Printf("%s: %d rows\n", file.Path, file.Rows)
		}
		return err
	})
}
