package blogs

import (
	"context"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// draft is a blog on its way in.
type draft struct {
	model.Body
	author     model.UserID
	externalID *string
	// key is the idempotency key, and digest stands for the body that came with it.
	key    *string
	digest string

	// The outcome is an id or a refusal.
	id      model.BlogID
	refusal error
}

// Publish publishes a blog, unless its author has used the idempotency key before.
func (w *Writer) Publish(ctx context.Context, author model.UserID, edit Edit, key *string) (model.BlogID, error) {
	d := &draft{author: author}
	edit(&d.Body)
	if err := d.Validate(); err != nil {
		return 0, err
	}
	if key != nil {
		if err := d.setKey(*key); err != nil {
			return 0, err
		}
	}
	if err := w.publishes.Write(ctx, d); err != nil {
		return 0, err
	}
	return d.id, d.refusal
}

func (w *Writer) publishAll(ctx context.Context, tx *changes.Tx, drafts []*draft) error {
	ids := make([]model.UserID, len(drafts))
	for i, d := range drafts {
		ids[i] = d.author
	}
	// The locks also put retries of one key in a line.
	authors, err := tx.LockUsers(ctx, ids...)
	if err != nil {
		return err
	}
	firsts, err := receipts(ctx, tx, drafts)
	if err != nil {
		return err
	}
	var fresh, retries []*draft
	for _, d := range drafts {
		d.id, d.refusal = 0, nil
		switch _, exists := authors[d.author]; {
		case !exists:
			d.refusal = postgres.ErrNoUser
		case d.key == nil:
			fresh = append(fresh, d)
		case firsts[d.receiptKey()] == nil:
			fresh, firsts[d.receiptKey()] = append(fresh, d), d
		default:
			retries = append(retries, d)
		}
	}
	if err := w.insert(ctx, tx, authors, fresh); err != nil {
		return err
	}
	for _, d := range retries {
		d.repeat(firsts[d.receiptKey()])
	}
	return nil
}
