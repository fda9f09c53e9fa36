package blogs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

var errKeyReused = &fault.Error{
	Code: fault.Conflict, Field: "idempotencyKey", Message: "this idempotencyKey was used with other input; use a new key for a new blog",
}

// receiptKey is an idempotency key, which belongs to its author.
type receiptKey struct {
	author model.UserID
	key    string
}

func (d *draft) receiptKey() receiptKey { return receiptKey{d.author, *d.key} }

func (d *draft) setKey(key string) error {
	if err := model.CheckKey("idempotencyKey", key); err != nil {
		return err
	}
	// Digests are stored, so this spelling must never change.
	input, err := json.Marshal([]any{d.Title, d.Content, d.ImageURLs, d.Data})
	digest := sha256.Sum256(input)
	d.key, d.digest = &key, hex.EncodeToString(digest[:])
	return err
}

// repeat answers a draft whose key has been used.
func (d *draft) repeat(first *draft) {
	if d.digest == first.digest {
		d.id = first.id
	} else {
		d.refusal = errKeyReused
	}
}

// receipts returns what is remembered of the drafts that first used these drafts' keys.
func receipts(ctx context.Context, tx *changes.Tx, drafts []*draft) (map[receiptKey]*draft, error) {
	const query = `
		SELECT k.author_id, k.key, encode(r.digest, 'hex'), r.blog_id FROM unnest($1::bigint[], $2::text[]) k(author_id, key),
		LATERAL (SELECT digest, blog_id FROM receipts WHERE author_id = k.author_id AND key = k.key LIMIT 1) r`
	var (
		authors []model.UserID
		keys    []string
	)
	for _, d := range drafts {
		if d.key != nil {
			authors, keys = append(authors, d.author), append(keys, *d.key)
		}
	}
	firsts := map[receiptKey]*draft{}
	if len(keys) == 0 {
		return firsts, nil
	}
	var (
		key   receiptKey
		first draft
	)
	dest := []any{postgres.Into(&key.author), &key.key, &first.digest, postgres.Into(&first.id)}
	return firsts, postgres.Each(ctx, tx, query, []any{postgres.Array(authors), keys}, dest, func() { firsts[key] = new(first) })
}
