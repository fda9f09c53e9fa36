package blogs

import (
	"context"

	"github.com/tributary-feed/tributary/ent/chore"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// inlineLikes is the most likes that one deletion takes with it. The rest are
// left to a chore; with their blog gone, nothing shows them.
const inlineLikes = 5_000

// Delete deletes a blog, and reports whether it was still there.
func (w *Writer) Delete(ctx context.Context, blog *model.Blog) (deleted bool, err error) {
	err = w.log.Write(ctx, func(tx *changes.Tx) error {
		if _, err := tx.LockUsers(ctx, blog.AuthorID); err != nil {
			return err
		}
		count, err := Remove(ctx, tx, blog.AuthorID, []model.BlogID{blog.ID})
		deleted = count > 0
		return err
	})
	return deleted, err
}

// Remove deletes blogs of one locked author, and returns how many there were.
func Remove(ctx context.Context, tx *changes.Tx, author model.UserID, ids []model.BlogID) (int, error) {
	const query = `
		WITH gone AS (
			DELETE FROM blogs WHERE id = ANY(` + lockBlogs + `) RETURNING id, like_count
		), counted AS (
			UPDATE users SET blog_count = blog_count - (SELECT count(*) FROM gone) WHERE id = $2
		)
		SELECT id, like_count FROM gone`
	var (
		inline, later []model.BlogID
		budget        = inlineLikes
		id            model.BlogID
		likes         int
	)
	err := postgres.Each(ctx, tx, query, []any{postgres.Array(ids), author}, []any{postgres.Into(&id), &likes}, func() {
		tx.Record(changes.Change{Kind: changes.BlogDeleted, User: author, Blog: id})
		if likes <= budget {
			inline, budget = append(inline, id), budget-likes
		} else {
			later = append(later, id)
		}
	})
	if err != nil {
		return 0, err
	}
	for _, id := range later {
		if err := tx.Ent().Chore.Create().SetKind(chore.KindDropLikes).SetSubjectID(int64(id)).Exec(ctx); err != nil {
			return 0, err
		}
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM likes WHERE blog_id = ANY($1)`, postgres.Array(inline))
	return len(inline) + len(later), err
}
