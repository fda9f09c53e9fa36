package blogs

import (
	"context"
	"encoding/json"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// record is a draft as insertQuery reads it.
type record struct {
	// Place counts from 1.
	Place      int         `json:"place"`
	AuthorID   int64       `json:"author_id"`
	Pulled     bool        `json:"pulled"`
	ExternalID *string     `json:"external_id"`
	Key        *string     `json:"key"`
	Digest     string      `json:"digest"`
	Title      *string     `json:"title"`
	Content    string      `json:"content"`
	ImageURLs  []string    `json:"image_urls"`
	Data       *model.JSON `json:"data"`
}

const insertQuery = `
	WITH tick AS (
		UPDATE clock SET blog_id = blog_id + $1,
			published_at = greatest(published_at, floor(extract(epoch FROM clock_timestamp()) * 1000))
		WHERE id = 1 RETURNING blog_id - $1 AS previous_id, published_at
	), drafts AS (
		SELECT previous_id + place AS id, * FROM tick, json_to_recordset($2) d(place bigint, author_id bigint, pulled boolean,
			external_id text, key text, digest text, title text, content text, image_urls jsonb, data text)
	), inserted AS (
		INSERT INTO blogs (id, published_at, author_id, pulled, external_id, idempotency_key, title, content, image_urls, data)
		SELECT id, published_at, author_id, pulled, external_id, key, title, content, image_urls, data FROM drafts
	), remembered AS (
		INSERT INTO receipts (author_id, key, digest, blog_id)
		SELECT author_id, key, decode(digest, 'hex'), id FROM drafts WHERE key IS NOT NULL
	), counted AS (
		UPDATE users SET blog_count = blog_count + a.blogs, pulled = users.pulled OR a.pulled
		FROM (SELECT author_id, count(*) AS blogs, bool_or(pulled) AS pulled FROM drafts GROUP BY 1) a
		WHERE id = a.author_id
	)
	TABLE tick`

// insert gives drafts by locked authors their ids. It takes the clock, which
// every other publish then waits for until the commit. That is what makes feed
// order the order of commits, so it must be the transaction's last work.
func (w *Writer) insert(ctx context.Context, tx *changes.Tx, authors map[model.UserID]postgres.LockedUser, drafts []*draft) error {
	if len(drafts) == 0 {
		return nil
	}
	records := make([]record, len(drafts))
	for i, d := range drafts {
		author := authors[d.author]
		records[i] = record{
			Place: i + 1, AuthorID: int64(d.author), Pulled: w.pushLimit.Pulls(author.Followers),
			ExternalID: d.externalID, Key: d.key, Digest: d.digest,
			Title: d.Title, Content: d.Content, ImageURLs: d.ImageURLs, Data: d.Data,
		}
		if records[i].Pulled && !author.Pulled {
			tx.Record(changes.Change{Kind: changes.AuthorPulled, User: d.author})
		}
	}
	text, err := json.Marshal(records)
	if err != nil {
		return err
	}
	var previousID, publishedAt int64
	if err := tx.QueryRowContext(ctx, insertQuery, len(drafts), string(text)).Scan(&previousID, &publishedAt); err != nil {
		return err
	}
	for i, d := range drafts {
		d.id = model.BlogID(previousID) + model.BlogID(records[i].Place)
		tx.Record(changes.Change{Kind: changes.BlogPublished, User: d.author, Blog: d.id, Value: publishedAt})
	}
	return nil
}
