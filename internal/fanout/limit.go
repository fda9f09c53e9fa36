package fanout

import (
	"context"

	"github.com/tributary-feed/tributary/ent/user"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// AdoptLimit lets authors who were pulled under another limit be pushed again.
// Inboxes lack their blogs, so if there are any, every inbox is rebuilt.
func AdoptLimit(ctx context.Context, db *postgres.DB, limit model.PushLimit) error {
	clock, err := db.Ent.Clock.Query().Only(ctx)
	if err != nil || clock.PushLimit == int(limit) {
		return err
	}
	return db.Transact(ctx, func(tx postgres.Tx) error {
		if err := tx.ExcludeWriters(ctx); err != nil {
			return err
		}
		released, err := tx.Ent().User.Update().Where(user.Pulled(true)).SetPulled(false).Save(ctx)
		if err == nil && released > 0 {
			err = tx.RaiseGeneration(ctx)
		}
		if err != nil {
			return err
		}
		return tx.Ent().Clock.Update().SetPushLimit(int(limit)).Exec(ctx)
	})
}
