package view

import (
	"slices"

	"github.com/tributary-feed/tributary/internal/model"
)

// sight is how much of a user the viewer may see.
type sight int

const (
	// nothing is indistinguishable from a user who does not exist.
	nothing sight = iota
	// profile is the user's own fields and counts.
	profile
	// everything adds their blogs, those blogs' likers, and their lists of follows.
	everything
)

// sightOf is the visibility rule.
func (v *Viewer) sightOf(user *model.User) sight {
	switch {
	case user == nil:
		return nothing
	case user.ID == v.ID, v.IsOperator():
		return everything
	case v.circle.blocking.Has(user.ID):
		// Even in a mutual block, or neither could ever unblock.
		return profile
	case v.circle.blockedBy.Has(user.ID):
		return nothing
	case user.IsPrivate && !v.circle.following.Has(user.ID):
		return profile
	default:
		return everything
	}
}

// Unlisted returns the users whom lists leave out and counts of lists pass
// over: those in a block with the viewer, and those being erased.
func (v *Viewer) Unlisted() model.Users {
	if len(v.circle.blocking) == 0 && len(v.circle.blockedBy) == 0 {
		return v.Head.Erasing
	}
	return model.SetOf(slices.Concat(v.circle.blocking, v.circle.blockedBy, v.Head.Erasing))
}

// IsOperator reports whether this is the service key, acting as nobody.
func (who Identity) IsOperator() bool { return who.Service && who.ID == 0 }

// externalID returns the application's id for something that owner owns, if the
// viewer may know it.
func (v *Viewer) externalID(owner model.UserID, id *string) *string {
	if v.Service || v.ID == owner {
		return id
	}
	return nil
}
