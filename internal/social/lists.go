package social

import (
	"context"
	"slices"

	"github.com/tributary-feed/tributary/internal/batch"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/view"
)

// maxExcerpt bounds one read of a list in which most users are left out.
const maxExcerpt = 2_000

// Lists reads lists of users. gqlgen resolves the items of a page at the same
// time, so the lists nested in them share their queries.
type Lists struct {
	inboxes *inbox.Store

	followers, following, requests, muted, blocked, likers *table
	followSets                                             *batch.Queue[*view.User, model.Users]
}

// NewLists returns the lists in db.
func NewLists(db *postgres.DB, inboxes *inbox.Store) *Lists {
	l := &Lists{
		inboxes:   inboxes,
		followers: newTable(db, page.Followers, postgres.Follows.Reversed(), postgres.NewestFirst),
		following: newTable(db, page.Following, postgres.Follows, postgres.NewestFirst),
		requests:  newTable(db, page.Requests, postgres.Requests.Reversed(), postgres.NewestFirst),
		muted:     newTable(db, page.Muted, postgres.Mutes, postgres.NewestFirst),
		blocked:   newTable(db, page.Blocked, postgres.Blocks, postgres.NewestFirst),
		likers:    newTable(db, page.Likers, postgres.Likers, postgres.OldestFirst),
	}
	l.followSets = batch.New(2, func(ctx context.Context, users []*view.User) ([]model.Users, error) {
		return l.loadFollowSets(ctx, db, users)
	})
	return l
}

// Followers lists who follows a user.
func (l *Lists) Followers(ctx context.Context, user *view.User, args page.Forward) (*Connection, error) {
	return l.followers.read(ctx, listOf(user, user.FollowerCount), args)
}

// Following lists whom a user follows.
func (l *Lists) Following(ctx context.Context, user *view.User, args page.Forward) (*Connection, error) {
	return l.following.read(ctx, listOf(user, user.FollowingCount), args)
}

// Requests lists who is waiting for the viewer's answer.
func (l *Lists) Requests(ctx context.Context, self *view.User, args page.Forward) (*Connection, error) {
	return l.requests.read(ctx, listOf(self, self.RequesterCount), args)
}

// Muted lists whom the viewer mutes.
func (l *Lists) Muted(ctx context.Context, self *view.User, args page.Forward) (*Connection, error) {
	return l.muted.read(ctx, listOf(self, len(self.Viewer.Muting())), args)
}

// Blocked lists whom the viewer blocks: the one list that a block hides nobody from.
func (l *Lists) Blocked(ctx context.Context, self *view.User, args page.Forward) (*Connection, error) {
	blocked := listOf(self, len(self.Viewer.Blocking()))
	blocked.unlisted = self.Viewer.Head.Erasing
	return l.blocked.read(ctx, blocked, args)
}

// Likers lists who likes a blog.
func (l *Lists) Likers(ctx context.Context, blog *view.Blog, args page.Forward) (*Connection, error) {
	viewer := blog.Author.Viewer
	return l.likers.read(ctx, list{viewer, int64(blog.ID), blog.LikeCount, viewer.Unlisted()}, args)
}

// list is the rows of a table that belong to one owner.
type list struct {
	viewer *view.Viewer
	owner  int64
	// rows is the owner's stored count, or 0 if the viewer may not read the list.
	rows     int
	unlisted model.Users
}

func listOf(user *view.User, rows int) list {
	if !user.ViewerCanRead {
		rows = 0
	}
	return list{user.Viewer, int64(user.ID), rows, user.Viewer.Unlisted()}
}

// table reads one kind of list.
type table struct {
	kind     page.Kind
	excerpts *batch.Queue[postgres.Excerpt, []postgres.Entry]
	members  *batch.Queue[postgres.Probe, model.Users]
}

func newTable(db *postgres.DB, kind page.Kind, relation postgres.Relation, order func(postgres.Relation) postgres.Listing) *table {
	listing := order(relation)
	return &table{
		kind: kind,
		excerpts: batch.New(2, func(ctx context.Context, excerpts []postgres.Excerpt) ([][]postgres.Entry, error) {
			return listing.Read(ctx, db, excerpts)
		}),
		members: postgres.Probes[model.UserID](db, relation),
	}
}

func (t *table) read(ctx context.Context, l list, args page.Forward) (*Connection, error) {
	size, after, err := args.Parse(t.kind)
	if err != nil || l.rows == 0 {
		return &Connection{}, err
	}
	hidden, err := t.among(ctx, l, l.unlisted)
	if err != nil {
		return nil, err
	}
	excerpt := postgres.Excerpt{Owner: l.owner, Limit: min(size+1+len(hidden), maxExcerpt)}
	if after != nil {
		excerpt.After = &postgres.Entry{Micros: after.Time, UserID: model.UserID(after.ID)}
	}
	var listed []postgres.Entry
	for more := true; more && len(listed) <= size; {
		entries, err := t.excerpts.Do(ctx, excerpt)
		if err != nil {
			return nil, err
		}
		if more = len(entries) == excerpt.Limit; more {
			excerpt.After = new(entries[len(entries)-1])
		}
		listed = append(listed, slices.DeleteFunc(entries, func(e postgres.Entry) bool { return l.unlisted.Has(e.UserID) })...)
	}
	c, err := connect(ctx, l.viewer, t.kind, listed, size)
	if err != nil {
		return nil, err
	}
	c.TotalCount, c.PageInfo.HasPreviousPage = max(l.rows-len(hidden), 0), after != nil
	return c, nil
}

// among returns those of some users who are in a list, by going through
// whichever of the two is shorter.
func (t *table) among(ctx context.Context, l list, users model.Users) (model.Users, error) {
	switch {
	case l.rows == 0 || len(users) == 0:
		return nil, nil
	case len(users) <= l.rows:
		return t.members.Do(ctx, postgres.Probe{Owner: l.owner, Candidates: postgres.Array(users)})
	}
	entries, err := t.excerpts.Do(ctx, postgres.Excerpt{Owner: l.owner, Limit: 2 * len(users)})
	var found []model.UserID
	for _, entry := range entries {
		if users.Has(entry.UserID) {
			found = append(found, entry.UserID)
		}
	}
	return model.SetOf(found), err
}
