package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// maxPoll is the most changes worth reading. Further behind, starting over is cheaper.
const maxPoll = 100_000

// Row ids do not follow commit order, so the changes to read are found by their
// transactions: those after the last one read, and those that were still running.
var pollQuery = `
	SELECT ` + stateColumns + `, ARRAY(
		SELECT ARRAY[id, kind, user_id, blog_id, value, xid] FROM changes WHERE xid > $1
		UNION ALL
		SELECT ARRAY[id, kind, user_id, blog_id, value, xid] FROM changes WHERE xid = ANY($2) AND xid <= $1
		LIMIT ` + strconv.Itoa(maxPoll) + `)
	FROM clock k WHERE k.id = 1`

func poll(ctx context.Context, db *postgres.DB, since snapshot) (now state, changes []Change, err error) {
	var numbers []int64
	row := db.QueryRowContext(ctx, pollQuery, since.lastRead, since.running)
	if err := row.Scan(append(now.columns(), postgres.IntoArray(&numbers))...); err != nil {
		return now, nil, fmt.Errorf("poll changes: %w", err)
	}
	now.snapshot.lastRead = since.lastRead
	byID := func(a, b []int64) int { return cmp.Compare(a[0], b[0]) }
	for _, c := range slices.SortedFunc(slices.Chunk(numbers, 6), byID) {
		changes = append(changes, Change{Kind(c[1]), model.UserID(c[2]), model.BlogID(c[3]), c[4]})
		now.snapshot.lastRead = max(now.snapshot.lastRead, c[5])
	}
	return now, changes, nil
}

// CurrentEra returns the era that a node starting now would be in.
func CurrentEra(ctx context.Context, db *postgres.DB) (model.Era, error) {
	head, _, err := start(ctx, db)
	if err != nil {
		return model.Era{}, err
	}
	return head.Era, nil
}

// start reads a head from nothing.
func start(ctx context.Context, db *postgres.DB) (*Head, snapshot, error) {
	// Transaction ids restored from another database may lie in this one's future.
	// Those in its past are left to the pruner, so that a restart deletes nothing.
	const adopt = `
		WITH adopted AS (UPDATE clock SET incarnation = ` + incarnation + `, pruned_below = 0
			WHERE id = 1 AND incarnation <> ` + incarnation + ` RETURNING id)
		DELETE FROM changes WHERE EXISTS (SELECT FROM adopted) AND xid >= ` + currentXmin
	const read = `
		SELECT ` + stateColumns + `, k.incarnation, (SELECT coalesce(max(xid), k.pruned_below - 1) FROM changes),
			ARRAY(SELECT id FROM users WHERE pulled ORDER BY id), ARRAY(SELECT id FROM users WHERE erasing ORDER BY id)
		FROM clock k WHERE k.id = 1`
	var (
		now     state
		head    Head
		adopted digest
	)
	if _, err := db.ExecContext(ctx, adopt); err != nil {
		return nil, snapshot{}, fmt.Errorf("start the change tail: %w", err)
	}
	dest := append(now.columns(), &adopted, &now.snapshot.lastRead, postgres.IntoArray(&head.Pulled), postgres.IntoArray(&head.Erasing))
	if err := db.QueryRowContext(ctx, read).Scan(dest...); err != nil {
		return nil, snapshot{}, fmt.Errorf("start the change tail: %w", err)
	}
	if string(adopted) != now.era.Incarnation {
		return nil, snapshot{}, errors.New("the database was replaced while the change tail started")
	}
	head.Era, head.Newest, head.recentAfter = now.era, now.clock, now.clock.ID
	return &head, now.snapshot, nil
}
