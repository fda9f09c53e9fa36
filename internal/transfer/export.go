package transfer

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/transfer/merge"
)

// unfinished ends a file's name until all are written, so that what a killed
// export leaves cannot be imported as if it were whole.
const unfinished = ".partial"

// Exported is one file that Export wrote.
type Exported struct {
	Path string
	Rows int
}

// Export writes one snapshot of a bulk pool's database into a new or empty
// folder, as JSON Lines that only their owner may read. Writers do not wait for it.
func Export(ctx context.Context, db *postgres.DB, folder string) (files []Exported, err error) {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	if _, err := tx.ExecContext(ctx, `SET LOCAL TimeZone = 'UTC'; SET LOCAL statement_timeout = 0`); err != nil {
		return nil, err
	}
	if err := claimFolder(folder); err != nil {
		return nil, err
	}
	for _, kind := range merge.Kinds {
		path := filepath.Join(folder, string(kind)+".jsonl")
		file, err := os.OpenFile(path+unfinished, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return nil, err
		}
		defer os.Remove(file.Name()) // Finds nothing after the rename.
		rows, err := writeRows(ctx, tx, exportQueries[kind], file)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("write %s: %w", path, err)
		}
		files = append(files, Exported{path, rows})
	}
	for _, file := range files {
		if err := os.Rename(file.Path+unfinished, file.Path); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func claimFolder(folder string) error {
	const ownerOnly = 0o700
	if err := os.MkdirAll(folder, ownerOnly); err != nil {
		return err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and export overwrites nothing; name a new folder", folder)
	}
	return os.Chmod(folder, ownerOnly) //nolint:gosec // A folder needs its execute bit.
}

func writeRows(ctx context.Context, tx *sql.Tx, query string, file *os.File) (rows int, err error) {
	out := bufio.NewWriter(file)
	var line sql.RawBytes
	err = postgres.Each(ctx, tx, `SELECT row_to_json(r) FROM (`+query+`) r`, nil, []any{&line}, func() {
		rows++
		// Flush returns the first error of these.
		_, _ = out.Write(line)
		_ = out.WriteByte('\n')
	})
	return rows, errors.Join(err, out.Flush(), file.Sync())
}

// exportQueries select each file's columns. Their joins leave out users who are
// being erased, with all that refers to them, and the likes of deleted blogs.
var exportQueries = map[merge.Kind]string{
	merge.Users: `
		SELECT ` + merge.UserKey("u") + ` AS id, handle, name, bio, avatar_url, is_private, data::json,
			` + timestamp("created_at") + `, nullif(password_hash, '') AS password_hash
		FROM users u WHERE NOT erasing ORDER BY u.id`,
	// An import numbers blogs in the file's order, which keeps their order among equal times.
	merge.Blogs: `
		SELECT ` + merge.BlogKey("b") + ` AS id, ` + merge.UserKey("u") + ` AS author_id, ` + timestamp("published_at") + `,
			title, content, image_urls, b.data::json, ` + timestamp("edited_at") + `
		FROM blogs b JOIN users u ON u.id = b.author_id AND NOT u.erasing ORDER BY b.id`,
	merge.Likes: `
		SELECT ` + merge.UserKey("u") + ` AS user_id, ` + merge.BlogKey("b") + ` AS blog_id, l.created_at
		FROM likes l JOIN users u ON u.id = l.user_id AND NOT u.erasing
		JOIN blogs b ON b.id = l.blog_id JOIN users author ON author.id = b.author_id AND NOT author.erasing
		ORDER BY l.user_id, l.blog_id`,
	merge.Follows: `
		SELECT *, false AS pending FROM (` + pairs(postgres.Follows, "followee_id") + `) accepted UNION ALL
		SELECT *, true FROM (` + pairs(postgres.Requests, "followee_id") + `) waiting`,
	merge.Mutes:  pairs(postgres.Mutes, "target_id"),
	merge.Blocks: pairs(postgres.Blocks, "target_id"),
}

func pairs(r postgres.Relation, targetColumn string) string {
	return r.SQL(`
		SELECT ` + merge.UserKey("a") + ` AS {from}, ` + merge.UserKey("b") + ` AS ` + targetColumn + `, r.created_at
		FROM {table} r JOIN users a ON a.id = r.{from} AND NOT a.erasing JOIN users b ON b.id = r.{to} AND NOT b.erasing
		ORDER BY r.{from}, r.{to}`)
}

func timestamp(millisColumn string) string {
	return fmt.Sprintf(`timestamptz 'epoch' + %[1]s * interval '1 millisecond' AS %[1]s`, millisColumn)
}
