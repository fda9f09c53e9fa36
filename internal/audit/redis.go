package audit

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// checkRedis looks at what a node would trust. The rest is rebuilt before it is read.
func (a Auditor) checkRedis(ctx context.Context) ([]Difference, error) {
	era, err := changes.CurrentEra(ctx, a.DB)
	if err != nil {
		return nil, err
	}
	inboxes, sets := Difference{What: "inboxes that lack or misplace a blog"}, Difference{What: "wrong sets of follows"}
	err = a.Redis.EachReader(ctx, era, func(reader model.UserID) error {
		return inboxes.count(a.inboxDiffers(ctx, era, reader))
	})
	if err != nil {
		return nil, err
	}
	err = a.Redis.EachFollowSet(ctx, era, func(set inbox.FollowSet, members model.Users) error {
		const query = `
			SELECT ARRAY(SELECT followee_id FROM follows WHERE follower_id = u.id ORDER BY 1) <> $3::bigint[]
			FROM users u WHERE id = $1 AND feed_version = $2`
		return sets.count(a.ask(ctx, query, set.User, set.Version, postgres.Array(members)))
	})
	return slices.DeleteFunc([]Difference{inboxes, sets}, func(d Difference) bool { return d.Count == 0 }), err
}

func (a Auditor) inboxDiffers(ctx context.Context, era model.Era, reader model.UserID) (bool, error) {
	var version int64
	if err := a.DB.QueryRowContext(ctx, `SELECT feed_version FROM users WHERE id = $1`, reader).Scan(&version); err != nil {
		return false, ignoreNoRows(err)
	}
	window, mark, err := a.Redis.Inbox(era, reader, version).Peek(ctx)
	switch {
	case errors.Is(err, inbox.ErrDamaged):
		return true, nil
	case errors.Is(err, inbox.ErrUnbuilt):
		return false, nil
	case err != nil:
		return false, err
	}
	var (
		times  []model.Time
		ids    []model.BlogID
		oldest = page.Top
	)
	for _, oldest = range window.Positions {
		times, ids = append(times, oldest.Time), append(ids, oldest.ID)
	}
	if window.Complete {
		oldest = page.Bottom
	}
	const query = `
		WITH entries AS (SELECT * FROM unnest($3::bigint[], $4::bigint[]) e(published_at, id))
		SELECT EXISTS (SELECT FROM entries e JOIN blogs b USING (id) WHERE b.published_at <> e.published_at) OR EXISTS (
			SELECT FROM follows f JOIN blogs b ON b.author_id = f.followee_id JOIN users author ON author.id = b.author_id
			WHERE f.follower_id = u.id AND NOT EXISTS (SELECT FROM mutes WHERE user_id = u.id AND muted_id = b.author_id)
			  AND NOT author.pulled AND NOT author.erasing
			  AND b.id <= $5 AND (b.published_at, b.id) > ($6, $7) AND b.id <> ALL($4))
		FROM users u WHERE id = $1 AND feed_version = $2`
	return a.ask(ctx, query, reader, version, postgres.Array(times), postgres.Array(ids), mark, oldest.Time, oldest.ID)
}

// ask runs a query that has no row if the user has moved on to another version.
func (a Auditor) ask(ctx context.Context, query string, args ...any) (differs bool, err error) {
	err = a.DB.QueryRowContext(ctx, query, args...).Scan(&differs)
	return differs, ignoreNoRows(err)
}

func ignoreNoRows(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

func (d *Difference) count(differs bool, err error) error {
	if differs {
		d.Count++
	}
	return err
}
