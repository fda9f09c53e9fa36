// Package discover helps a viewer find what to read and whom to follow.
package discover

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/ent/ranking"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/view"
)

const (
	rankedBlogs = 500
	rankingTTL  = time.Hour
	// affinityLikes is how many of the viewer's likes, of the newest blogs, say which authors they favour.
	affinityLikes = 500
)

// Service ranks feeds and suggests users.
type Service struct {
	db    *postgres.DB
	feeds *feed.Reader
}

// NewService returns a service.
func NewService(db *postgres.DB, feeds *feed.Reader) *Service { return &Service{db: db, feeds: feeds} }

// RankedFeed reads a page of the viewer's ranked feed. The first page fixes the
// order, in PostgreSQL so that it holds on every node and without Redis.
func (s *Service) RankedFeed(ctx context.Context, viewer *view.Viewer, args page.Forward) (*feed.Connection, error) {
	size, after, err := args.Parse(page.Ranked)
	if err != nil {
		return nil, err
	}
	home := s.feeds.Home(viewer, false)
	var order []model.BlogID
	if after == nil {
		after = &page.Cursor{Kind: page.Ranked}
		after.ID, order, err = s.newRanking(ctx, viewer, home)
	} else {
		order, err = s.storedRanking(ctx, viewer, after.ID)
	}
	if err != nil {
		return nil, err
	}

	c := &feed.Connection{PageInfo: page.Info{HasPreviousPage: after.Offset > 0}}
	// Each round asks for twice as many, or a small page would cost a query for every few blogs that have dropped out.
	for next, ask := int(after.Offset), size+1; next < len(order) && len(c.Edges) <= size; ask *= 2 {
		ids := order[next:min(next+ask, len(order))]
		blogs, err := home.Keep(ctx, ids)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			if next++; len(blogs) > 0 && blogs[0].ID == id {
				c.Edges = append(c.Edges, feed.Edge{Cursor: page.Cursor{Kind: page.Ranked, Offset: int64(next), ID: after.ID}, Node: blogs[0]})
				c.Nodes, blogs = append(c.Nodes, blogs[0]), blogs[1:]
			}
		}
	}
	if len(c.Edges) > size {
		c.Edges, c.Nodes, c.PageInfo.HasNextPage = c.Edges[:size], c.Nodes[:size], true
	}
	c.PageInfo.StartCursor, c.PageInfo.EndCursor = after, after
	if n := len(c.Edges); n > 0 {
		c.PageInfo.StartCursor, c.PageInfo.EndCursor = &c.Edges[0].Cursor, &c.Edges[n-1].Cursor
	}
	return c, nil
}

// PruneRankings deletes the rankings that have expired.
func PruneRankings(ctx context.Context, db *postgres.DB) error {
	return db.DeleteInBatches(ctx, ranking.Table, "expires_at < now()")
}

func (s *Service) newRanking(ctx context.Context, viewer *view.Viewer, home feed.Feed) (int64, []model.BlogID, error) {
	newest, err := home.Scan(ctx, page.Everything, rankedBlogs)
	if err != nil {
		return 0, nil, err
	}
	affinity, err := s.affinity(ctx, viewer.ID)
	if err != nil {
		return 0, nil, err
	}
	blogs := make([]*model.Blog, len(newest))
	for i, blog := range newest {
		blogs[i] = blog.Blog
	}
	order := rank(blogs, affinity)

	// Named by its contents, so that reloading an unchanged feed adds no row.
	sum := sha256.Sum256([]byte(postgres.Array(append([]model.BlogID{model.BlogID(viewer.ID)}, order...))))
	id := int64(binary.BigEndian.Uint64(sum[:]) >> 2)
	return id, order, s.db.Ent.Ranking.Create().
		SetID(id).SetUserID(viewer.ID).SetBlogIds(convert[int64](order)).SetExpiresAt(time.Now().Add(rankingTTL)).
		OnConflictColumns(ranking.FieldID).UpdateExpiresAt().Exec(ctx)
}

func (s *Service) storedRanking(ctx context.Context, viewer *view.Viewer, id int64) ([]model.BlogID, error) {
	stored, err := s.db.Ent.Ranking.Get(ctx, id)
	if ent.IsNotFound(err) || (err == nil && (stored.UserID != viewer.ID || time.Now().After(stored.ExpiresAt))) {
		return nil, &fault.Error{Code: fault.CursorExpired, Field: "after", Message: "this ranking has expired; start again without a cursor"}
	} else if err != nil {
		return nil, err
	}
	return convert[model.BlogID](stored.BlogIds), nil
}

func convert[To, From ~int64](ids []From) []To {
	converted := make([]To, len(ids))
	for i, id := range ids {
		converted[i] = To(id)
	}
	return converted
}

func (s *Service) affinity(ctx context.Context, viewer model.UserID) (map[model.UserID]int, error) {
	const query = `
		SELECT author_id, count(*) FROM blogs
		WHERE id = ANY(ARRAY(SELECT blog_id FROM likes WHERE user_id = $1 ORDER BY blog_id DESC LIMIT $2)) GROUP BY 1`
	var (
		affinity = map[model.UserID]int{}
		author   model.UserID
		likes    int
	)
	dest := []any{postgres.Into(&author), postgres.Into(&likes)}
	return affinity, postgres.Each(ctx, s.db, query, []any{viewer, affinityLikes}, dest, func() { affinity[author] = likes })
}
