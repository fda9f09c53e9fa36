package merge

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tributary-feed/tributary/internal/model"
)

// Place is a row's file and line as one number, which rises through an import.
type Place int64

const lineBits = 40

// PlaceOf returns the place of a line in the file with that index.
func PlaceOf(file, line int) Place { return Place(file)<<lineBits | Place(line) }

// File is the index of the row's file.
func (p Place) File() int { return int(p >> lineBits) }

// Line is where the row starts.
func (p Place) Line() int { return int(p & (1<<lineBits - 1)) }

// Refusal says why a row is bad.
type Refusal struct {
	// Column, if set, is the subject of the sentence that Cause continues.
	Column, Cause string
	// Rival, unless 0, is the earlier row that this one clashes with.
	Rival Place
}

// Row is a User, a Blog or a Link that is valid in itself.
type Row interface {
	// appendTo appends values in the order of the kind's staged columns.
	appendTo(values []any) []any
}

// User is a row of users.
type User struct {
	Key string
	// Handle is nil if it was invented, and then it is the same as HandleKey. Name defaults to the handle.
	Handle, Name *string
	HandleKey    string
	Bio          string
	AvatarURL    *string
	Data         *model.JSON
	IsPrivate    bool
	CreatedAt    *model.Time
	PasswordHash *string
}

// Blog is a row of blogs.
type Blog struct {
	Key, Author string
	Title       *string
	Content     string
	ImageURLs   *model.JSON
	Data        *model.JSON
	PublishedAt *model.Time
	EditedAt    *model.Time
}

// Link is a row of follows, likes, mutes or blocks.
type Link struct {
	Source, Target string
	CreatedAt      *time.Time
	Pending        bool
}

func (u User) appendTo(values []any) []any {
	return append(values, u.Key, u.Handle, u.HandleKey, u.Name, u.Bio, u.AvatarURL, u.Data, u.IsPrivate, u.CreatedAt, u.PasswordHash)
}

func (b Blog) appendTo(values []any) []any {
	return append(values, b.Key, b.Author, b.Title, b.Content, b.ImageURLs, b.Data, b.PublishedAt, b.EditedAt)
}

func (l Link) appendTo(values []any) []any {
	return append(values, l.Source, l.Target, l.CreatedAt, l.Pending)
}

// keyType has the collation of the stored keys, without which their indexes would not serve.
const keyType = ` text COLLATE "C"`

func stagedColumns(kind Kind) []string {
	columns := []string{"place bigint", "rival bigint", "at_fault text", "cause text"}
	switch kind {
	case Users:
		return append(columns, "key"+keyType, "handle text", "handle_key"+keyType, "name text", "bio text",
			"avatar_url text", "data text", "is_private boolean", "created_at bigint", "password_hash text")
	case Blogs:
		return append(columns, "key"+keyType, "author"+keyType, "title text", "content text",
			"image_urls jsonb", "data text", "published_at bigint", "edited_at bigint")
	default:
		return append(columns, "source"+keyType, "target"+keyType, "created_at timestamptz", "pending boolean")
	}
}

func createStaged(kind Kind) string {
	return fmt.Sprintf(`CREATE TEMP TABLE staged_%s (%s) ON COMMIT DROP`, kind, strings.Join(stagedColumns(kind), ", "))
}

// Stager streams rows to PostgreSQL, which stores them while the next are parsed.
type Stager struct {
	send   func(values ...any) error
	values []any
}

// Stage copies the rows that fill adds into a kind's staging table.
func (m Merge) Stage(ctx context.Context, kind Kind, fill func(*Stager) error) error {
	stream, err := m.tx.PrepareContext(ctx, kind.sql(`COPY staged_{kind} FROM STDIN`))
	if err != nil {
		return err
	}
	defer stream.Close()
	send := func(values ...any) error {
		_, err := stream.ExecContext(ctx, values...)
		return err
	}
	if err := fill(&Stager{send: send, values: make([]any, len(stagedColumns(kind)))}); err != nil {
		return err
	}
	return send() // No values end the stream.
}

// Add stages a row.
func (s *Stager) Add(place Place, row Row) error {
	return s.send(row.appendTo(append(s.values[:0], int64(place), nil, nil, nil))...)
}

// Refuse stages a bad row, so that it is reported in its turn among those that
// Plan refuses. Key is a user's or a blog's own, if it has a valid one.
func (s *Stager) Refuse(place Place, key string, refusal Refusal) error {
	clear(s.values)
	copy(s.values, []any{int64(place), nil, refusal.Column, refusal.Cause, key})
	return s.send(s.values...)
}
