package transfer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/tributary-feed/tributary/internal/audit"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/transfer"
)

func TestAnExportIsPrivateAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	folder := t.TempDir()
	require.NoError(t, os.Chmod(folder, 0o755))
	written, err := transfer.Export(t.Context(), db.DB, folder)
	require.NoError(t, err)
	require.Len(t, written, 6)
	for _, file := range append(written, transfer.Exported{Path: folder}) {
		info, err := os.Stat(file.Path)
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, file.Path)
	}
	_, err = transfer.Export(t.Context(), db.DB, folder)
	assert.ErrorContains(t, err, "is not empty")
}

func TestAnExportIsOneSnapshot(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	db.load(t, community)
	folder := t.TempDir()
	var (
		running errgroup.Group
		written []transfer.Exported
	)
	require.NoError(t, db.Transact(t.Context(), func(tx postgres.Tx) error {
		_, err := tx.ExecContext(t.Context(), `LOCK likes; DELETE FROM likes`)
		running.Go(func() (err error) {
			written, err = transfer.Export(t.Context(), db.DB, folder)
			return err
		})
		db.awaitBlocked(t)
		assert.NoFileExists(t, filepath.Join(folder, "users.jsonl"), "an unfinished export must not look whole")
		return err
	}))
	require.NoError(t, running.Wait())
	assert.Contains(t, written, transfer.Exported{Path: filepath.Join(folder, "likes.jsonl"), Rows: 1})
}

func TestExportThenImportKeepsEverything(t *testing.T) {
	t.Parallel()
	source, destination, newFolder := newDatabase(t), newDatabase(t), t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		source.empty(t)
		destination.empty(t)
		source.populate(t)
		folder := newFolder()
		_, err := transfer.Export(t.Context(), source.DB, folder)
		require.NoError(t, err)
		load := func(db database) (added int) {
			summary, err := transfer.Import(t.Context(), db.DB, []string{folder}, transfer.Options{OnBadRow: func(row transfer.BadRow) { t.Log(row) }})
			require.NoError(t, err)
			return summary.Total().Added
		}

		load(destination)
		assert.Equal(t, source.visible(t), destination.visible(t))
		destination.assertConsistent(t)
		assert.Zero(t, load(destination), "a second import")
		assert.Zero(t, load(source), "an import into the source")
	})
}

func (db database) empty(t tester) {
	db.exec(t, `DELETE FROM users; DELETE FROM blogs; DELETE FROM likes;
		DELETE FROM follows; DELETE FROM follow_requests; DELETE FROM mutes; DELETE FROM blocks`)
}

// visible is what clients could learn, without the numbers that differ between
// databases. Handles stand for users, and ranks in feed order for blogs.
func (db database) visible(t tester) []string {
	const (
		external = `CASE WHEN NOT starts_with(external_id, '` + model.StandInPrefix + `') THEN external_id END`
		users    = `(SELECT id, handle FROM users WHERE NOT erasing)`
		blogs    = `(SELECT b.*, handle, row_number() OVER (ORDER BY published_at DESC, b.id DESC) AS rank
			FROM blogs b JOIN ` + users + ` u ON u.id = author_id)`
	)
	rows := db.rows(t, external+", handle, handle_key, name, bio, avatar_url, data, is_private, created_at, password_hash", "users WHERE NOT erasing ORDER BY handle")
	rows = append(rows, db.rows(t, external+", handle, title, content, image_urls, data, published_at, edited_at", blogs+" b ORDER BY rank")...)
	rows = append(rows, db.rows(t, "u.handle, rank, created_at",
		"likes JOIN "+users+" u ON u.id = user_id JOIN "+blogs+" b ON b.id = blog_id ORDER BY u.handle, rank")...)
	for _, r := range postgres.Relations {
		rows = append(rows, db.rows(t, r.SQL("'{table}', a.handle, b.handle, created_at"),
			r.SQL("{table} JOIN "+users+" a ON a.id = {from} JOIN "+users+" b ON b.id = {to} ORDER BY a.handle, b.handle"))...)
	}
	return rows
}

var (
	anyText = rapid.OneOf(
		rapid.SampledFrom([]string{"", " ", "NULL", "null", `\N`, "12.0", "a,b\t\"c\"\r\n", `\u0000`, "<&>\u2028"}),
		rapid.StringN(0, 20, -1).Filter(func(s string) bool { return !strings.Contains(s, "\x00") }))
	anyKey    = rapid.Ptr(anyText.Filter(model.IsKey), true)
	anyData   = rapid.Ptr(rapid.SampledFrom([]string{`{}`, `{"z":1.50,"a":[1e400,12345678901234567890]}`, `{"s":"<\n\\ \u00e9 今"}`}), true)
	anyURL    = rapid.Ptr(rapid.SampledFrom([]string{"/a,b.jpg", "https://example.com/?a=1&b=2", "/ends in a space "}), true)
	anyImages = rapid.Ptr(rapid.SampledFrom([]string{`["/a,b.jpg"]`, `["/a.jpg", "https://example.com/今天.jpg"]`}), true)
	anyMillis = rapid.OneOf(rapid.Int64Range(0, 2), rapid.Int64Range(0, 1_700_000_000_000))
	anyTime   = rapid.Map(rapid.Int64Range(0, 1_700_000_000_000_000), time.UnixMicro)
)

// populate stores what the API could have left, chores unfinished included.
func (db database) populate(t *rapid.T) {
	users, blogs := rapid.IntRange(1, 4).Draw(t, "users"), rapid.IntRange(0, 5).Draw(t, "blogs")
	for id := 1; id <= users; id++ {
		db.exec(t, `
			INSERT INTO users (id, external_id, handle, handle_key, name, bio, avatar_url, data, is_private, created_at, password_hash)
			VALUES ($1, $2, $3, lower($3), $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING`,
			id, anyKey.Draw(t, "key"), fmt.Sprint("User", id), anyText.Draw(t, "name"), anyText.Draw(t, "bio"), anyURL.Draw(t, "avatar"),
			anyData.Draw(t, "data"), rapid.Bool().Draw(t, "private"), anyMillis.Draw(t, "created"), rapid.Ptr(rapid.Just(passwordHash), true).Draw(t, "hash"))
	}
	anyUser := rapid.IntRange(1, users)
	for range blogs {
		db.exec(t, `
			INSERT INTO blogs (id, author_id, external_id, title, content, image_urls, data, published_at, edited_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`,
			rapid.IntRange(8, 12).Draw(t, "id"), anyUser.Draw(t, "author"), anyKey.Draw(t, "key"), rapid.Ptr(anyText, true).Draw(t, "title"),
			anyText.Filter(func(s string) bool { return strings.TrimSpace(s) != "" }).Draw(t, "content"), anyImages.Draw(t, "images"),
			anyData.Draw(t, "data"), anyMillis.Draw(t, "published"), rapid.Ptr(anyMillis, true).Draw(t, "edited"))
	}
	for range rapid.IntRange(0, 10).Draw(t, "relations") {
		db.exec(t, rapid.SampledFrom(postgres.Relations).Draw(t, "relation").SQL(
			`INSERT INTO {table} ({from}, {to}, created_at) SELECT $1::bigint, $2::bigint, $3 WHERE $1::bigint <> $2::bigint ON CONFLICT DO NOTHING`),
			anyUser.Draw(t, "from"), anyUser.Draw(t, "to"), anyTime.Draw(t, "since"))
	}
	db.exec(t, `DELETE FROM follow_requests WHERE followee_id IN (SELECT id FROM users WHERE NOT is_private)`)
	require.NoError(t, audit.Auditor{DB: db.DB}.Repair(t.Context()))

	// Some of these likes are of blogs that are gone.
	for range rapid.IntRange(0, 5).Draw(t, "likes") {
		db.exec(t, `INSERT INTO likes (user_id, blog_id, created_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			anyUser.Draw(t, "liker"), rapid.IntRange(8, 12).Draw(t, "liked"), anyTime.Draw(t, "since"))
	}
	db.exec(t, `UPDATE users SET erasing = true, external_id = NULL, handle_key = NULL WHERE id = $1`, rapid.IntRange(0, 8).Draw(t, "erased"))
}
