package merge

import (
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
	CreatedAt    *time.Time
	PasswordHash *string
}

// Blog is a row of blogs.
type Blog struct {
	Key, Author string
	Title       *string
	Content     string
	ImageURLs   *model.JSON
	Data        *model.JSON
	PublishedAt *time.Time
	EditedAt    *time.Time
}

// Link is a row of follows, likes, mutes or blocks.
type Link struct {
	Source, Target string
	CreatedAt      *time.Time
	Pending        bool
}

func (u User) appendTo(values []any) []any {
	return append(values, u.Key, text(u.Handle), u.HandleKey, text(u.Name), u.Bio,
		text(u.AvatarURL), text(u.Data), u.IsPrivate, millis(u.CreatedAt), text(u.PasswordHash))
}

func (b Blog) appendTo(values []any) []any {
	return append(values, b.Key, b.Author, text(b.Title), b.Content,
		text(b.ImageURLs), text(b.Data), millis(b.PublishedAt), millis(b.EditedAt))
}

func (l Link) appendTo(values []any) []any {
	var createdAt any
	if l.CreatedAt != nil {
		createdAt = *l.CreatedAt
	}
	return append(values, l.Source, l.Target, createdAt, l.Pending)
}

// text and millis return the driver's own types. It would convert pointers by reflection, for every cell.
func text[T ~string](value *T) any {
	if value == nil {
		return nil
	}
	return string(*value)
}

func millis(t *time.Time) any {
	if t == nil {
		return nil
	}
	return int64(model.TimeOf(*t))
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
