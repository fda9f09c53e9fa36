package model

import (
	"cmp"
	"crypto/rand"
	"strings"
	"unicode"

	"golang.org/x/text/secure/precis"
	"golang.org/x/text/unicode/norm"

	"github.com/tributary-feed/tributary/internal/fault"
)

// MaxRelations is how many follows (requests included), mutes and blocks a
// user may have of each.
const MaxRelations = 20_000

// User is an account as stored, before any viewer's rules apply.
type User struct {
	ID UserID
	Profile
	// HandleKey is the form in which the handle is unique.
	HandleKey string
	// External is the application's id for the user. Not everyone may see it.
	External  *string
	CreatedAt Time

	BlogCount      int
	FollowerCount  int
	FollowingCount int
	RequesterCount int

	// FeedVersion rises whenever the set of authors in the user's feed changes.
	FeedVersion int64
	// AuthVersion rises whenever one of the user's sessions ends.
	AuthVersion int64
	// SignedOutAt is when the user last signed out everywhere.
	SignedOutAt Time
	ReadCursor  *string
}

// Profile is the part of an account that its owner writes.
type Profile struct {
	Handle    string
	Name      string
	Bio       string
	AvatarURL *string
	Data      *JSON
	IsPrivate bool
}

// Validate reports the first field that breaks a rule, and otherwise returns
// the handle's key.
func (p *Profile) Validate() (handleKey string, err error) {
	handleKey, err = HandleKey(p.Handle)
	err = cmp.Or(err, checkText("name", p.Name, MaxName), checkText("bio", p.Bio, MaxBio), p.Data.validate())
	if err == nil && p.AvatarURL != nil {
		err = checkURL("avatarUrl", *p.AvatarURL)
	}
	return handleKey, err
}

// handleProfile is precis.UsernameCaseMapped without its Bidi Rule, which refuses
// a handle such as "1陈" or "zoë_" for how it starts or ends, although it lets
// "1chen" and "zoe_" pass.
var handleProfile = precis.NewIdentifier(precis.FoldWidth, precis.LowerCase(), precis.Norm(norm.NFC))

// HandleKey validates a handle and returns the form in which it is unique.
func HandleKey(handle string) (string, error) {
	if err := checkText("handle", handle, MaxHandle); err != nil {
		return "", err
	}
	key, err := handleProfile.String(handle)
	if err != nil || key == "" || !hasOnlyHandleRunes(handle) {
		return "", fault.Invalid("handle", "must be 1 to %d letters, digits, '_', '.' or '-'", MaxHandle)
	}
	return key, nil
}

func hasOnlyHandleRunes(handle string) bool {
	for i, r := range handle {
		// Many scripts, and decomposed accents, spell a letter with marks.
		continuesLetter := i > 0 && unicode.IsMark(r)
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r) && !continuesLetter {
			return false
		}
	}
	return true
}

// NewHandle invents a handle for a user who arrives without one. It is random
// because an external id, which might be an email address, is not public.
func NewHandle() string { return "user-" + strings.ToLower(rand.Text()[:12]) }
