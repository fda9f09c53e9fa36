// Package blogs publishes, edits, deletes and likes blogs.
package blogs

import (
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
)

// ErrNoBlog is the answer for a blog that does not exist, or is hidden.
var ErrNoBlog = fault.New(fault.NotFound, "there is no such blog")

// Writer changes blogs. Its callers have checked that the viewer may.
type Writer struct {
	log       *changes.Log
	pushLimit model.PushLimit
	// Publishes all wait for the clock, and likes often for one blog.
	publishes *changes.Group[*draft]
	likes     *changes.Group[*vote]
}

// NewWriter returns a writer.
func NewWriter(log *changes.Log, pushLimit model.PushLimit) *Writer {
	w := &Writer{log: log, pushLimit: pushLimit}
	w.publishes = changes.NewGroup(log, w.publishAll)
	w.likes = changes.NewGroup(log, castAll)
	return w
}

// Edit sets the fields of a body that its caller was given.
type Edit func(*model.Body)
