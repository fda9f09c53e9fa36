package changes

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// incarnation differs whenever history may have been rewritten. The indexes stand
// for a restore into a live database, which creates each only once its table's
// rows are in. Until the last exists every poll fails, so half a restore is never served.
const incarnation = `concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()),
	(SELECT oid FROM pg_database WHERE datname = current_database()),
	'clock_pkey'::regclass::oid, 'changes_pkey'::regclass::oid, 'users_pkey'::regclass::oid,
	'sessions_pkey'::regclass::oid, 'blogs_pkey'::regclass::oid, 'likes_pkey'::regclass::oid,
	'follows_pkey'::regclass::oid, 'follow_requests_pkey'::regclass::oid,
	'mutes_pkey'::regclass::oid, 'blocks_pkey'::regclass::oid)`

const (
	currentXmin  = `pg_snapshot_xmin(pg_current_snapshot())::text::bigint`
	stateColumns = `pg_current_snapshot()::text, ` + incarnation + `, k.generation, k.pruned_below, k.published_at, k.blog_id`
)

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

// snapshot is a pg_snapshot: transactions below xmin had ended, and those from
// xmax on, or in running, had not.
type snapshot struct {
	xmin, xmax int64
	// running is an array literal, ready to send back.
	running string
	// lastRead is the highest transaction whose changes were visible. Polls go on
	// from here rather than from xmax, because after a crash PostgreSQL may hand
	// out again the ids of transactions that had rolled back.
	lastRead int64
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
