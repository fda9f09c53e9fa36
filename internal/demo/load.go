// Package demo is the invented community that `tributary dev` starts with.
package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tributary-feed/tributary/internal/accounts"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/transfer"
)

const (
	// Reader is the demo user whom the playground signs in as.
	Reader = "ada"
	// Password is every demo user's.
	Password = "tributary"

	history = 14 * 24 * time.Hour
)

type row = map[string]any

// LoadOnce imports the demo, unless something has been imported before.
func LoadOnce(ctx context.Context, db *postgres.DB) (err error) {
	if _, err := db.Migrate(ctx); err != nil {
		return err
	}
	clock, err := db.Ent.Clock.Query().Only(ctx)
	if err != nil || clock.Generation > 0 {
		return err
	}
	hash, err := accounts.HashPassword(Password)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "tributary-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	for name, rows := range files(time.Now(), hash) {
		var lines []byte
		for _, r := range rows {
			line, err := json.Marshal(r)
			if err != nil {
				return err
			}
			lines = append(append(lines, line...), '\n')
		}
		if err := os.WriteFile(filepath.Join(folder, name+".jsonl"), lines, 0o600); err != nil {
			return err
		}
	}
	_, err = transfer.Import(ctx, db, []string{folder}, transfer.Options{})
	return err
}

// externalID keeps the demo's ids apart from any that a developer imports.
func externalID(handle string) string { return "demo-" + handle }

func files(now time.Time, passwordHash string) map[string][]row {
	random := rand.New(rand.NewPCG(1, 2))
	ago := func(most time.Duration) string {
		return now.Add(-time.Minute - time.Duration(random.Int64N(int64(most)))).UTC().Format(time.RFC3339)
	}
	rows := map[string][]row{
		"follows": {{"follower_id": externalID("emil"), "followee_id": externalID("hugo"), "pending": true}},
	}
	for _, p := range Cast {
		id := externalID(p.Handle)
		rows["users"] = append(rows["users"], row{
			"id": id, "handle": p.Handle, "name": p.Name, "bio": p.Bio, "is_private": p.private,
			"password_hash": passwordHash, "created_at": now.Add(-2 * history).UTC().Format(time.RFC3339),
		})
		for _, followee := range p.follows {
			rows["follows"] = append(rows["follows"], row{"follower_id": id, "followee_id": externalID(followee), "created_at": ago(history)})
		}
		for n := range p.blogs() {
			blogID := fmt.Sprintf("%s-%d", id, n)
			rows["blogs"] = append(rows["blogs"], row{"id": blogID, "author_id": id, "content": p.blog(n), "published_at": ago(history)})
			for _, fan := range Cast {
				if slices.Contains(fan.follows, p.Handle) && random.IntN(3) == 0 {
					rows["likes"] = append(rows["likes"], row{"user_id": externalID(fan.Handle), "blog_id": blogID})
				}
			}
		}
	}
	return rows
}
