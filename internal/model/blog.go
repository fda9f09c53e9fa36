package model

import (
	"cmp"
	"strings"

	"github.com/tributary-feed/tributary/internal/fault"
)

// MaxImages is how many images a blog may have.
const MaxImages = 20

// Blog is a blog as stored, before any viewer's rules apply.
type Blog struct {
	ID       BlogID
	AuthorID UserID
	Body
	// External is the application's id for the blog. Not everyone may see it.
	External *string
	// RetryKey is the idempotency key it was published with. Only its author may see it.
	RetryKey    *string
	PublishedAt Time
	EditedAt    *Time
	LikeCount   int
}

// Body is the part of a blog that its author writes.
type Body struct {
	Title     *string
	Content   string
	ImageURLs []string
	Data      *JSON
}

// Validate reports the first field that breaks a rule.
func (b *Body) Validate() error {
	var title string
	if b.Title != nil {
		title = *b.Title
	}
	if err := cmp.Or(checkText("title", title, MaxTitle), checkText("content", b.Content, MaxContent), b.Data.validate()); err != nil {
		return err
	}
	if len(b.ImageURLs) > MaxImages {
		return fault.Invalid("imageUrls", "has %d images; the limit is %d", len(b.ImageURLs), MaxImages)
	}
	for _, image := range b.ImageURLs {
		if err := checkURL("imageUrls", image); err != nil {
			return err
		}
	}
	if strings.TrimSpace(title) == "" && strings.TrimSpace(b.Content) == "" && len(b.ImageURLs) == 0 && b.Data == nil {
		return fault.Invalid("content", "is empty, and a blog needs a title, content, an image or data")
	}
	return nil
}

// PushLimit is the most followers that an author may have and still be pushed to their inboxes.
type PushLimit int64

// The two ends of the scale.
const (
	// PullEveryone does without inboxes.
	PullEveryone PushLimit = 0
	PushEveryone PushLimit = -1
)

// Pulls reports whether inboxes go without the blogs of an author with so many
// followers. Under PullEveryone they do not, as the only inboxes are those of
// nodes with another limit.
func (l PushLimit) Pulls(followers int64) bool { return l > 0 && followers > int64(l) }
