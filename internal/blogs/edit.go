package blogs

import (
	"context"
	"reflect"
	"time"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/ent/blog"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
)

// Edit changes a blog's body. It keeps its place in feeds.
func (w *Writer) Edit(ctx context.Context, id model.BlogID, edit Edit) error {
	return w.log.Write(ctx, func(tx *changes.Tx) error {
		stored, err := tx.Ent().Blog.Query().Where(blog.ID(id)).ForUpdate().Only(ctx)
		if ent.IsNotFound(err) {
			return ErrNoBlog
		} else if err != nil {
			return err
		}
		return update(ctx, tx, stored, edit)
	})
}

// update edits a locked blog. A retry changes nothing, so it is not marked as an edit.
func update(ctx context.Context, tx *changes.Tx, stored *ent.Blog, edit Edit) error {
	before := model.Body{Title: stored.Title, Content: stored.Content, Data: stored.Data}
	if len(stored.ImageUrls) > 0 {
		before.ImageURLs = stored.ImageUrls
	}
	after := before
	edit(&after)
	if err := after.Validate(); err != nil || reflect.DeepEqual(before, after) {
		return err
	}
	editedAt := max(model.TimeOf(time.Now()), stored.PublishedAt)
	change := tx.Ent().Blog.Update().Where(blog.ID(stored.ID)).
		SetContent(after.Content).SetImageUrls(after.ImageURLs).SetEditedAt(editedAt).
		SetNillableTitle(after.Title).SetNillableData(after.Data)
	if after.Title == nil {
		change.ClearTitle()
	}
	if after.ImageURLs == nil {
		change.ClearImageUrls()
	}
	if after.Data == nil {
		change.ClearData()
	}
	tx.Record(changes.Change{Kind: changes.BlogEdited, User: stored.AuthorID, Blog: stored.ID})
	return change.Exec(ctx)
}
