package chores

import (
	"context"

	"github.com/tributary-feed/tributary/internal/blogs"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/social"
)

// erase removes one batch of what refers to a deleted user, and last the user.
// No write adds to that meanwhile, because each checks the user's flag under a lock.
func erase(ctx context.Context, tx *changes.Tx, user model.UserID) (bool, error) {
	steps := []func(context.Context, *changes.Tx, model.UserID) (bool, error){eraseRelations, eraseLikes, eraseBlogs, eraseReceipts}
	for _, step := range steps {
		if worked, err := step(ctx, tx, user); worked || err != nil {
			return worked, err
		}
	}
	tx.Record(changes.Change{Kind: changes.UserErased, User: user})
	return false, tx.Ent().User.DeleteOneID(user).Exec(ctx)
}

func eraseRelations(ctx context.Context, tx *changes.Tx, user model.UserID) (bool, error) {
	for _, relation := range postgres.Relations {
		for _, end := range []postgres.Relation{relation, relation.Reversed()} {
			others, err := postgres.Column[model.UserID](ctx, tx, end.SQL(`SELECT {to} FROM {table} WHERE {from} = $1 LIMIT $2`), user, batchSize)
			if err != nil {
				return false, err
			}
			if len(others) == 0 {
				continue
			}
			rows := social.PairsFrom(user, others)
			if end != relation {
				rows = rows.Reversed()
			}
			if _, err := tx.LockUsers(ctx, append(others, user)...); err != nil {
				return false, err
			}
			return true, social.Unlink(ctx, tx, relation, rows)
		}
	}
	return false, nil
}

func eraseLikes(ctx context.Context, tx *changes.Tx, user model.UserID) (bool, error) {
	liked, err := postgres.Column[model.BlogID](ctx, tx, `SELECT blog_id FROM likes WHERE user_id = $1 LIMIT $2`, user, batchSize)
	if len(liked) == 0 {
		return false, err
	}
	return true, blogs.Unlike(ctx, tx, user, liked)
}

func eraseBlogs(ctx context.Context, tx *changes.Tx, user model.UserID) (bool, error) {
	written, err := postgres.Column[model.BlogID](ctx, tx, `SELECT id FROM blogs WHERE author_id = $1 LIMIT $2`, user, batchSize)
	if len(written) == 0 {
		return false, err
	}
	if _, err := tx.LockUsers(ctx, user); err != nil {
		return false, err
	}
	_, err = blogs.Remove(ctx, tx, user, written)
	return true, err
}

func eraseReceipts(ctx context.Context, tx *changes.Tx, user model.UserID) (bool, error) {
	const query = `DELETE FROM receipts WHERE id = ANY(ARRAY(SELECT id FROM receipts WHERE author_id = $1 LIMIT $2))`
	return deleteSome(ctx, tx, query, int64(user))
}
