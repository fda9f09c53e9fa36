package social

import (
	"context"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/view"
)

// Connection is a page of users. It is the API's UserConnection.
type Connection struct {
	Edges      []Edge
	Nodes      []*view.User
	PageInfo   page.Info
	TotalCount int
}

// Edge is a user with their cursor.
type Edge struct {
	Cursor page.Cursor
	Node   *view.User
}

// connect makes a page of the first size entries. One more means that there is a next page.
func connect(ctx context.Context, viewer *view.Viewer, kind page.Kind, entries []postgres.Entry, size int) (*Connection, error) {
	c := &Connection{PageInfo: page.Info{HasNextPage: len(entries) > size}}
	entries = entries[:min(len(entries), size)]
	ids := make([]model.UserID, len(entries))
	for i, entry := range entries {
		ids[i] = entry.UserID
	}
	users, err := viewer.Users(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i, user := range users {
		// Only a deletion that overlaps the request leaves a user out here.
		if user != nil {
			cursor := page.Cursor{Kind: kind, Time: entries[i].Micros, ID: int64(user.ID)}
			c.Edges, c.Nodes = append(c.Edges, Edge{cursor, user}), append(c.Nodes, user)
		}
	}
	if n := len(c.Edges); n > 0 {
		c.PageInfo.StartCursor, c.PageInfo.EndCursor = &c.Edges[0].Cursor, &c.Edges[n-1].Cursor
	}
	return c, nil
}
