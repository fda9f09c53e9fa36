package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/tributary-feed/tributary/internal/audit"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/server"
)

type checkCommand struct {
	Repair         bool `help:"Mend what differs."`
	anyStores      `embed:""`
	server.Inboxes `embed:""`
}

func (c *checkCommand) Run(ctx context.Context, log *slog.Logger) error {
	return c.with(ctx, func(db *postgres.DB) (err error) {
		auditor := audit.Auditor{DB: db}
		if c.RedisURL == "" {
			fmt.Println("REDIS_URL is not set, so only PostgreSQL is checked.")
		} else {
			config := c.Redis(c.Inboxes)
			config.Timeout = 30 * time.Second // Unlike a request, a check has nothing to fall back on.
			if auditor.Redis, err = inbox.Open(config, log); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, auditor.Redis.Close()) }()
		}
		return c.audit(ctx, auditor)
	})
}

func (c *checkCommand) audit(ctx context.Context, auditor audit.Auditor) error {
	differences, err := auditor.Check(ctx)
	if err != nil {
		return err
	}
	for _, difference := range differences {
		fmt.Println(difference)
	}
	switch {
	case len(differences) == 0:
		fmt.Println("No differences.")
		return nil
	case !c.Repair:
		return errors.New(`there are differences; "tributary check --repair" mends them`)
	}
	if err := auditor.Repair(ctx); err != nil {
		return err
	}
	fmt.Println("Repaired.")
	return nil
}
