// Package changes tells every node what every transaction did.
//
// A write adds rows to the changes table in its own transaction. Each request
// waits for a poll of that table that began after it arrived, so it sees every
// mutation that has returned, on any node, without trusting Redis or a clock.
package changes

import (
	"context"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// Kind says what happened. The numbers are stored, and read by nodes of other
// releases: add to them, never change them.
type Kind int16

// The kinds of change. User is the author wherever a blog is concerned, except
// in Liked and Unliked.
const (
	// UserChanged covers anything in the user's row, and the row's creation.
	UserChanged Kind = 1
	// CircleChanged covers the user's row and their relations to others.
	CircleChanged Kind = 2
	// FeedChanged is CircleChanged where the authors in the user's feed differ.
	FeedChanged Kind = 3
	// SignedOut says that some of the user's credentials have ended.
	SignedOut Kind = 4
	// UserErasing starts a deletion, and UserErased ends it.
	UserErasing Kind = 5
	UserErased  Kind = 6
	// AuthorPulled comes before the user's first blog that is not pushed.
	AuthorPulled Kind = 7
	// BlogPublished has the blog's time as its Value.
	BlogPublished Kind = 8
	BlogEdited    Kind = 9
	BlogDeleted   Kind = 10
	// Liked and Unliked have the blog's new count as their Value.
	Liked   Kind = 11
	Unliked Kind = 12
)

// Change is one row of the changes table.
type Change struct {
	Kind  Kind
	User  model.UserID
	Blog  model.BlogID
	Value int64
}

// Log runs writes and records their changes.
type Log struct {
	db    *postgres.DB
	wrote func()
}

// NewLog returns a log that calls wrote, which must not block, after each commit.
func NewLog(db *postgres.DB, wrote func()) *Log { return &Log{db: db, wrote: wrote} }

// Tx is a write in progress.
type Tx struct {
	postgres.Tx
	kinds, users, blogs, values []int64
}

// Record adds a change to the transaction. Changes get their order just before
// the commit, under the locks of the rows that they describe.
func (tx *Tx) Record(c Change) {
	tx.kinds = append(tx.kinds, int64(c.Kind))
	tx.users = append(tx.users, int64(c.User))
	tx.blogs = append(tx.blogs, int64(c.Blog))
	tx.values = append(tx.values, c.Value)
}

// Write commits what work does together with the changes that it records. work
// may run more than once, and must not call Redis.
func (l *Log) Write(ctx context.Context, work func(*Tx) error) error {
	return l.db.CountWrite(func() error { return l.commit(ctx, work) })
}

func (l *Log) commit(ctx context.Context, work func(*Tx) error) error {
	const insert = `
		INSERT INTO changes (kind, user_id, blog_id, value)
		SELECT * FROM unnest($1::smallint[], $2::bigint[], $3::bigint[], $4::bigint[])`
	err := l.db.Write(ctx, func(base postgres.Tx) error {
		tx := &Tx{Tx: base}
		if err := work(tx); err != nil || len(tx.kinds) == 0 {
			return err
		}
		_, err := tx.ExecContext(ctx, insert,
			postgres.Array(tx.kinds), postgres.Array(tx.users), postgres.Array(tx.blogs), postgres.Array(tx.values))
		return err
	})
	if err == nil {
		l.wrote()
	}
	return err
}
