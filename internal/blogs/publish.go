// Package blogs publishes, edits, deletes and likes blogs.
package blogs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/ent/blog"
	"github.com/tributary-feed/tributary/ent/receipt"
	"github.com/tributary-feed/tributary/ent/user"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// ErrNoBlog is the answer for a blog that does not exist, or is hidden.
var ErrNoBlog = fault.New(fault.NotFound, "there is no such blog")

// Writer changes blogs. Its callers have checked that the viewer may.
type Writer struct {
	log       *changes.Log
	pushLimit model.PushLimit
}

// NewWriter returns a writer.
func NewWriter(log *changes.Log, pushLimit model.PushLimit) *Writer {
	return &Writer{log: log, pushLimit: pushLimit}
}

// Edit sets the fields of a body that its caller was given.
type Edit func(*model.Body)

// Publish publishes a blog, unless its author has used the idempotency key before.
func (w *Writer) Publish(ctx context.Context, author model.UserID, edit Edit, key *string) (id model.BlogID, err error) {
	draft := model.Blog{AuthorID: author, RetryKey: key}
	edit(&draft.Body)
	if err := draft.Validate(); err != nil {
		return 0, err
	}
	if key != nil {
		if err := model.CheckKey("idempotencyKey", *key); err != nil {
			return 0, err
		}
	}
	err = w.log.Write(ctx, func(tx *changes.Tx) error {
		// The lock also puts retries of one key in a line.
		locked, err := tx.LockUser(ctx, author)
		switch {
		case err != nil:
		case key == nil:
			id, err = w.insert(ctx, tx, locked, &draft)
		default:
			id, err = w.insertOnce(ctx, tx, locked, &draft)
		}
		return err
	})
	return id, err
}

// Upsert publishes or edits the blog that the application knows by an id.
func (w *Writer) Upsert(ctx context.Context, externalID string, author model.UserID, edit Edit) (id model.BlogID, err error) {
	if err := model.CheckKey("externalId", externalID); err != nil {
		return 0, err
	}
	errOtherAuthor := &fault.Error{Code: fault.Conflict, Field: "authorId", Message: "the blog with this externalId has another author, which cannot change"}
	err = w.log.Write(ctx, func(tx *changes.Tx) error {
		locked, err := tx.LockUser(ctx, author)
		if err != nil {
			return err
		}
		stored, err := lockExternal(ctx, tx, externalID, author)
		switch {
		case err != nil:
			return err
		case stored == nil:
			draft := model.Blog{AuthorID: author, External: &externalID}
			edit(&draft.Body)
			if err := draft.Validate(); err != nil {
				return err
			}
			id, err = w.insert(ctx, tx, locked, &draft)
			return err
		case stored.AuthorID != author:
			return errOtherAuthor
		}
		id = stored.ID
		return update(ctx, tx, stored, edit)
	})
	if postgres.Violates(err, "blog_external_id") {
		return 0, errOtherAuthor
	}
	return id, err
}

// lockExternal returns the blog with an external id, or nil. The blog of a
// deleted user that has yet to be erased gives its id up to the new author.
func lockExternal(ctx context.Context, tx *changes.Tx, externalID string, author model.UserID) (*ent.Blog, error) {
	stored, err := tx.Ent().Blog.Query().Where(blog.ExternalID(externalID)).ForUpdate().Only(ctx)
	if err != nil || stored.AuthorID == author {
		return stored, ent.MaskNotFound(err)
	}
	if deleted, err := tx.Ent().User.Query().Where(user.ID(stored.AuthorID), user.Erasing(true)).Exist(ctx); !deleted {
		return stored, err
	}
	return nil, tx.Ent().Blog.Update().Where(blog.ID(stored.ID)).ClearExternalID().Exec(ctx)
}

func (w *Writer) insertOnce(ctx context.Context, tx *changes.Tx, author postgres.LockedUser, draft *model.Blog) (model.BlogID, error) {
	input, err := json.Marshal([]any{draft.Title, draft.Content, draft.ImageURLs, draft.Data})
	if err != nil {
		return 0, err
	}
	digest, receipts := sha256.Sum256(input), tx.Ent().Receipt
	earlier, err := receipts.Query().Where(receipt.AuthorID(draft.AuthorID), receipt.Key(*draft.RetryKey)).Only(ctx)
	switch {
	case err == nil && bytes.Equal(earlier.Digest, digest[:]):
		return earlier.BlogID, nil
	case err == nil:
		return 0, &fault.Error{Code: fault.Conflict, Field: "idempotencyKey", Message: "this idempotencyKey was used with other input; use a new key for a new blog"}
	case !ent.IsNotFound(err):
		return 0, err
	}
	id, err := w.insert(ctx, tx, author, draft)
	if err != nil {
		return 0, err
	}
	return id, receipts.Create().SetAuthorID(draft.AuthorID).SetKey(*draft.RetryKey).SetDigest(digest[:]).SetBlogID(id).Exec(ctx)
}

// insert takes the clock, which every other publish then waits for until the
// commit. That is what makes feed order the order of commits, so it comes last.
func (w *Writer) insert(ctx context.Context, tx *changes.Tx, author postgres.LockedUser, draft *model.Blog) (id model.BlogID, err error) {
	const query = `
		WITH author AS (
			UPDATE users SET blog_count = blog_count + 1, pulled = pulled OR $2 WHERE id = $1
		), tick AS (
			UPDATE clock SET blog_id = blog_id + 1,
				published_at = greatest(published_at, floor(extract(epoch FROM clock_timestamp()) * 1000))
			WHERE id = 1 RETURNING blog_id, published_at
		)
		INSERT INTO blogs (id, published_at, author_id, pulled, external_id, idempotency_key, title, content, image_urls, data)
		SELECT blog_id, published_at, $1, $2, $3, $4, $5, $6, to_jsonb($7::text[]), $8 FROM tick
		RETURNING id, published_at`
	pulled := w.pushLimit.Pulls(author.Followers)
	if pulled && !author.Pulled {
		tx.Record(changes.Change{Kind: changes.AuthorPulled, User: draft.AuthorID})
	}
	var publishedAt int64
	err = tx.QueryRowContext(ctx, query,
		draft.AuthorID, pulled, draft.External, draft.RetryKey, draft.Title, draft.Content, draft.ImageURLs, draft.Data,
	).Scan(postgres.Into(&id), &publishedAt)
	tx.Record(changes.Change{Kind: changes.BlogPublished, User: draft.AuthorID, Blog: id, Value: publishedAt})
	return id, err
}
