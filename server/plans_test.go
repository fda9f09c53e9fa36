package server_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/audit"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/servertest"
)

// crowd gives the planner a few thousand rows of everything to think about.
const crowd = `
	INSERT INTO users (handle, handle_key, external_id, name, created_at) SELECT 'p' || n, 'p' || n, 'p' || n, '', 0 FROM generate_series(1, 3000) n;
	INSERT INTO follows (follower_id, followee_id) SELECT a, a + d FROM generate_series(1, 2000) a, generate_series(1, 20) d;
	INSERT INTO follows (follower_id, followee_id) SELECT 3000, a FROM generate_series(1, 1500) a;
	INSERT INTO follow_requests (follower_id, followee_id) SELECT a, a + d FROM generate_series(1, 2000) a, generate_series(21, 25) d;
	INSERT INTO mutes (user_id, muted_id) SELECT a, a + d FROM generate_series(1, 2000) a, generate_series(31, 35) d;
	INSERT INTO blocks (user_id, blocked_id) SELECT a, a + d FROM generate_series(1, 2000) a, generate_series(41, 45) d;
	INSERT INTO blogs (id, author_id, content, published_at, external_id) SELECT n, 1 + n % 2000, 'text', n, 'b' || n FROM generate_series(1, 20000) n;
	INSERT INTO blogs (id, author_id, content, published_at) SELECT n, 101 + n % 2, 'text', n - 20000 FROM generate_series(20001, 20400) n;
	INSERT INTO likes (user_id, blog_id) SELECT a, a * d FROM generate_series(1, 2000) a, generate_series(1, 10) d;
	INSERT INTO receipts (author_id, key, digest, blog_id) SELECT author_id, id, '', id FROM blogs;
	INSERT INTO sessions (token_hash, user_id, expires_at) SELECT sha256(handle::bytea), id, now() + interval '1 day' FROM users`

// everyKindOfWork reaches each hot statement, as user 100.
var everyKindOfWork = []string{
	`{ feed { totalCount nodes { likers { totalCount } author { followsViewer requestedViewer commonFollows { totalCount } knownFollowers { totalCount } } } } }`,
	`{ feed(minTime: 100) { nodes { id } } }`,
	`{ rankedFeed { nodes { id } } suggestedUsers(first: 100) { id } followRequests { totalCount } mutedUsers { totalCount } blockedUsers { totalCount } }`,
	`{ user(handle: "p101") { followers { totalCount } following { totalCount } blogPage(page: 2, size: 2) { nodes { id } } } }`,
	`mutation { publishBlog(input: {content: "new"}, idempotencyKey: "k") { blog { id } } likeBlog(id: "b_101") { blog { id } } }`,
	`mutation { editBlog(id: "b_99", input: {content: "changed"}) { blog { id } } deleteBlog(id: "b_99") { deletedId } }`,
	`mutation { acceptFollower(id: "u_79") { user { id } } muteUser(id: "u_101") { user { id } } blockUser(id: "u_102") { user { id } } }`,
	`mutation { updateProfile(input: {isPrivate: false}) { user { id } } signOut(everywhere: true) }`,
}

// pinned names, for a piece of a hot statement's text, the indexes that it must use.
var pinned = map[string][]string{
	"FROM changes WHERE xid > $1":                     {"change_xid", "clock_pkey", "pg_database_datname_index"},
	"ORDER BY b.published_at DESC":                    {"blog_author_id_published_at_id"},
	"WHERE id > 0 AND":                                {"blog_published_at_id_author_id"},
	"SELECT ARRAY[published_at, id]":                  {"blog_author_id_published_at_id"},
	"edited_at, like_count\n":                         {"blogs_pkey"},
	"signed_out_at, read_cursor\n":                    {"users_pkey"},
	"WHERE s.token_hash = ANY($1)":                    {"sessions_token_hash_key", "users_pkey"},
	"FROM likes\n\t\t\tWHERE blog_id = e.owner":       {"like_blog_id_created_at_user_id"},
	"FROM follows\n\t\t\tWHERE followee_id = e.owner": {"follow_followee_id_created_at_follower_id"},
	"FROM follows\n\t\t\tWHERE follower_id = e.owner": {"follow_follower_id_created_at_followee_id"},
	"FROM follows WHERE followee_id = p.owner":        {"follows_pkey"},
	"INSERT INTO likes":                               {"blogs_pkey", "likes_pkey"},
}

// readWhole is the indexes that may be read without a condition: they are tiny, or read up to a limit.
var readWhole = []string{"clock_pkey", "chores_pkey", "user_pulled", "user_erasing", "user_follower_count_id"}

func TestEveryStatementLooksUpOnlyWhatItNeeds(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	_, err := d.DB.ExecContext(t.Context(), crowd)
	require.NoError(t, err)
	require.NoError(t, audit.Auditor{DB: d.DB}.Repair(t.Context()), "which fills in the counts and the clock")
	_, err = d.DB.ExecContext(t.Context(), `VACUUM ANALYZE`)
	require.NoError(t, err)

	statements := statementsOfEveryKindOfWork(t, d)
	serving, err := postgres.Open(d.Stores.DatabaseURL, postgres.Options{MaxConns: 1})
	require.NoError(t, err)
	defer serving.Close()

	unseen := maps.Clone(pinned)
	for i, statement := range statements {
		var indexes []string
		explain(t, serving, fmt.Sprint("statement", i), statement).walk(func(p plan) {
			assert.NotEqual(t, "Seq Scan", p.Type, statement)
			if p.Index != "" {
				indexes = append(indexes, p.Index)
				// Newer PostgreSQL finds max(xid) at the index's end without a condition.
				isMax := p.Index == "change_xid" && p.Limited && p.Condition == ""
				assert.True(t, isMax || slices.Contains(readWhole, p.Index) || strings.Contains(p.Condition, leadingColumn(t, d, p.Index)),
					"all of %s is read by %s", p.Index, statement)
			}
		})
		for piece, expected := range pinned {
			if strings.Contains(statement, piece) {
				delete(unseen, piece)
				assert.Equal(t, expected, slices.Compact(slices.Sorted(slices.Values(indexes))), statement)
			}
		}
	}
	assert.Empty(t, unseen, "pinned statements that never ran")
}

func statementsOfEveryKindOfWork(t *testing.T, d *servertest.Deployment) []string {
	var (
		mu   sync.Mutex
		seen = map[string]bool{}
	)
	trace := func(query string) {
		mu.Lock()
		defer mu.Unlock()
		seen[query] = true
	}
	node := d.Node(t, func(s *settings) { s.Manual, s.TraceSQL, s.TraceOwnSQL = true, trace, trace })
	user := node.User(t, "p100")
	for _, operation := range everyKindOfWork {
		user.Must(t, operation, nil, nil)
	}
	node.User(t, "p3000").Feed(t, nil)
	node.DrainFanOut(t)
	node.Backend.Act(t, "deleteUser", user.ID)
	node.Stop()
	return slices.Sorted(maps.Keys(seen))
}

type plan struct {
	Type      string `json:"Node Type"`
	Index     string `json:"Index Name"`
	Condition string `json:"Index Cond"`
	Filter    string
	Plans     []plan
	// Limited says that the scan stops after a number of entries.
	Limited bool `json:"-"`
}

func (p plan) walk(visit func(plan)) {
	visit(p)
	for _, child := range p.Plans {
		child.Limited = p.Type == "Limit" && child.Filter == ""
		child.walk(visit)
	}
}

// explain returns the one plan that a serving connection has for a statement, whatever its parameters.
func explain(t *testing.T, serving *postgres.DB, name, statement string) plan {
	_, err := serving.ExecContext(t.Context(), `PREPARE `+name+` AS `+statement)
	require.NoError(t, err, statement)
	var nulls string
	require.NoError(t, serving.QueryRowContext(t.Context(), `
		SELECT coalesce('(' || nullif(rtrim(repeat('NULL,', cardinality(parameter_types)), ','), '') || ')', '')
		FROM pg_prepared_statements WHERE name = $1`, name).Scan(&nulls))
	var text []byte
	require.NoError(t, serving.QueryRowContext(t.Context(), `EXPLAIN (FORMAT JSON) EXECUTE `+name+nulls).Scan(&text), statement)
	var explained []struct{ Plan plan }
	require.NoError(t, json.Unmarshal(text, &explained))
	return explained[0].Plan
}

func leadingColumn(t *testing.T, d *servertest.Deployment, index string) (column string) {
	require.NoError(t, d.DB.QueryRowContext(t.Context(), `SELECT pg_get_indexdef($1::regclass, 1, true)`, index).Scan(&column))
	return "(" + column
}
