package changes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// maxPoll is the most changes worth reading. Further behind, starting over is cheaper.
const maxPoll = 100_000

// incarnation differs whenever history may have been rewritten. The index stands
// for a restore into a live database, which creates it only once the rows are in.
const incarnation = `concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()),
	(SELECT oid FROM pg_database WHERE datname = current_database()), 'clock_pkey'::regclass::oid)`

const stateColumns = `pg_current_snapshot()::text, ` + incarnation + `, k.generation, k.pruned_below, k.published_at, k.blog_id`

// state is the database as one statement saw it.
type state struct {
	snapshot    snapshot
	era         model.Era
	prunedBelow int64
	clock       page.Position
}

// columns returns where to scan stateColumns.
func (s *state) columns() []any {
	return []any{
		&s.snapshot, (*digest)(&s.era.Incarnation), &s.era.Generation, &s.prunedBelow,
		postgres.Into(&s.clock.Time), postgres.Into(&s.clock.ID),
	}
}

// Row ids do not follow commit order, so "since" is a snapshot: the changes to
// read are those of the transactions that it could not see.
var pollQuery = `
	SELECT ` + stateColumns + `, ARRAY(
		SELECT ARRAY[id, kind, user_id, blog_id, value] FROM changes WHERE xid >= $1
		UNION ALL
		SELECT ARRAY[id, kind, user_id, blog_id, value] FROM changes WHERE xid = ANY($2)
		LIMIT ` + strconv.Itoa(maxPoll) + `)
	FROM clock k WHERE k.id = 1`

func poll(ctx context.Context, db *postgres.DB, since snapshot) (now state, changes []Change, err error) {
	var numbers []int64
	row := db.QueryRowContext(ctx, pollQuery, since.xmax, since.running)
	if err := row.Scan(append(now.columns(), postgres.IntoArray(&numbers))...); err != nil {
		return now, nil, fmt.Errorf("poll changes: %w", err)
	}
	byID := func(a, b []int64) int { return cmp.Compare(a[0], b[0]) }
	for _, c := range slices.SortedFunc(slices.Chunk(numbers, 5), byID) {
		changes = append(changes, Change{Kind(c[1]), model.UserID(c[2]), model.BlogID(c[3]), c[4]})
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
	// Transaction ids restored from another database mean nothing in this one.
	const adopt = `
		WITH adopted AS (UPDATE clock SET incarnation = ` + incarnation + `, pruned_below = 0
			WHERE id = 1 AND incarnation <> ` + incarnation + ` RETURNING id)
		DELETE FROM changes WHERE EXISTS (SELECT FROM adopted)`
	const read = `
		SELECT ` + stateColumns + `, k.incarnation,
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
	dest := append(now.columns(), &adopted, postgres.IntoArray(&head.Pulled), postgres.IntoArray(&head.Erasing))
	if err := db.QueryRowContext(ctx, read).Scan(dest...); err != nil {
		return nil, snapshot{}, fmt.Errorf("start the change tail: %w", err)
	}
	if string(adopted) != now.era.Incarnation {
		return nil, snapshot{}, errors.New("the database was replaced while the change tail started")
	}
	head.Era, head.Newest, head.recentAfter = now.era, now.clock, now.clock.ID
	return &head, now.snapshot, nil
}

// snapshot is a pg_snapshot: transactions below xmin had ended, and those from
// xmax on, or in running, had not.
type snapshot struct {
	xmin, xmax int64
	// running is an array literal, ready to send back.
	running string
}

// Scan reads "xmin:xmax:xid,xid".
func (s *snapshot) Scan(src any) error {
	text, _ := src.(string)
	xmin, rest, _ := strings.Cut(text, ":")
	xmax, running, _ := strings.Cut(rest, ":")
	var minErr, maxErr error
	s.xmin, minErr = strconv.ParseInt(xmin, 10, 64)
	s.xmax, maxErr = strconv.ParseInt(xmax, 10, 64)
	s.running = "{" + running + "}"
	return errors.Join(minErr, maxErr)
}

// digest shortens a text column to fit in Redis keys.
type digest string

func (d *digest) Scan(src any) error {
	text, _ := src.(string)
	sum := sha256.Sum256([]byte(text))
	*d = digest(hex.EncodeToString(sum[:8]))
	return nil
}
