// Package audit finds, and mends, stored data that disagrees with the rows it
// is derived from. Tributary itself never leaves any: the causes are hand edits,
// partial restores and defects. It is safe to run beside serving nodes.
package audit

import (
	"context"
	"fmt"

	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// Auditor checks one deployment.
type Auditor struct {
	DB *postgres.DB
	// Redis may be nil.
	Redis *inbox.Store
}

// Difference is one kind of damage, and how often it was found.
type Difference struct {
	What  string
	Count int
}

func (d Difference) String() string { return fmt.Sprintf("%s: %d", d.What, d.Count) }

// Check returns the differences that it finds.
func (a Auditor) Check(ctx context.Context) ([]Difference, error) {
	var found []Difference
	for _, rule := range rules() {
		difference := Difference{What: rule.broken}
		if err := a.DB.QueryRowContext(ctx, `SELECT count(*) FROM `+rule.table+` t WHERE `+rule.where).Scan(&difference.Count); err != nil {
			return nil, fmt.Errorf("look for %s: %w", rule.broken, err)
		}
		if difference.Count > 0 {
			found = append(found, difference)
		}
	}
	if a.Redis == nil {
		return found, nil
	}
	inRedis, err := a.checkRedis(ctx)
	return append(found, inRedis...), err
}

// Repair mends PostgreSQL while writes wait, and then has every node disown its
// caches and all that is in Redis.
func (a Auditor) Repair(ctx context.Context) error {
	return a.DB.Transact(ctx, func(tx postgres.Tx) error {
		if err := tx.ExcludeWriters(ctx); err != nil {
			return err
		}
		for _, rule := range rules() {
			statement := `DELETE FROM ` + rule.table + ` t WHERE ` + rule.where
			if rule.set != "" {
				statement = `UPDATE ` + rule.table + ` t SET ` + rule.set + ` WHERE ` + rule.where
			}
			if _, err := tx.ExecContext(ctx, statement); err != nil {
				return fmt.Errorf("mend %s: %w", rule.broken, err)
			}
		}
		return tx.RaiseGeneration(ctx)
	})
}
