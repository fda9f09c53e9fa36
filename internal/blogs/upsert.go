package blogs

import (
	"context"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/ent/blog"
	"github.com/tributary-feed/tributary/ent/user"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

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
			d := &draft{author: author, externalID: &externalID}
			edit(&d.Body)
			if err := d.Validate(); err != nil {
				return err
			}
			err = w.insert(ctx, tx, map[model.UserID]postgres.LockedUser{author: locked}, []*draft{d})
			id = d.id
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
