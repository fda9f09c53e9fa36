package transfer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/transfer"
)

const fourUsers = "id,handle,is_private\na,a,\nb,b,\nc,c,\np,p,true\n"

var lenient = transfer.Options{SkipInvalid: true}

func TestIdsAndHandlesAreUnique(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	db.load(t, files{"users.csv": "id,handle\nold,Zoë\n"})
	users := files{"users.csv": "id,handle\nold,renamed\n1,ZOË\n2,ann\n3,Ann\n2,ann\n2,other\n4,\n4,\n5,other\n"}

	o := db.try(t, users, lenient)
	assert.Equal(t, []string{
		`users.csv:3: handle "ZOË" belongs to another user in the database`,
		`users.csv:5: handle "Ann" belongs to an earlier user (users.csv:4)`,
		`users.csv:7: id "2" is also the id of an earlier row with other values (users.csv:4)`,
	}, o.bad)
	assert.Equal(t, []transfer.Tally{tally("users", 3, 3, 3)}, o.Tallies)
	assert.Equal(t, []string{`1, "old", "Zoë"`, `2, "2", "ann"`, `3, "4", "user"`, `4, "5", "other"`},
		db.rows(t, "id, external_id, split_part(handle, '-', 1)", "users ORDER BY id"))
	assert.Equal(t, []string{"5"}, db.rows(t, "n", "nextval('users_id_seq') n"))
	assert.Zero(t, db.try(t, users, lenient).Total().Added)
}

func TestBlogsTakeTheirNumbersFromTheClock(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	db.exec(t, `UPDATE clock SET blog_id = 40, published_at = 1500000000000`)
	const header = "id,author_id,published_at,content\n"
	db.load(t, files{"users.csv": fourUsers, "blogs.csv": header + "z,a,1600000000,x\ny,b,1600000000,x\n", "likes.csv": "user_id,blog_id\nb,z\n"})
	db.load(t, files{"blogs.csv": header + "z,a,1600000000,edited\nx,a,1400000000,x\n", "likes.csv": "user_id,blog_id\nb,z\nc,z\nc,x\n"})

	assert.Equal(t, []string{`42, "y", "x", 0`, `41, "z", "x", 2`, `43, "x", "x", 1`},
		db.rows(t, "id, external_id, content, like_count", "blogs WHERE NOT pulled ORDER BY published_at DESC, id DESC"))
	assert.Equal(t, []string{"43, 1600000000000, 2"}, db.rows(t, "blog_id, published_at, generation", "clock"))
	assert.Empty(t, db.rows(t, "id", "changes"))
	assert.Equal(t, []string{"3"}, db.rows(t, "reltuples", "pg_class WHERE relname = 'blogs'"), "the table is analyzed")
}

func TestOnlyPrivateUsersHaveRequests(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	const header = "follower_id,followee_id,pending\n"
	db.load(t, files{"users.csv": fourUsers, "follows.csv": header + "a,p,1\na,p,0\nb,p,0\nb,c,1\n"})
	again := db.load(t, files{"follows.csv": header + "a,p,0\nb,p,1\n", "mutes.csv": "user_id,target_id\nc,a\n"})

	assert.Equal(t, []transfer.Tally{tally("follows", 0, 2, 0), tally("mutes", 1, 0, 0)}, again.Tallies)
	assert.Equal(t, []string{`"a", "p"`}, db.pairs(t, postgres.Requests))
	assert.Equal(t, []string{`"b", "c"`, `"b", "p"`}, db.pairs(t, postgres.Follows))
	assert.Equal(t, []string{`"b"`, `"c"`}, db.rows(t, "handle", "users WHERE feed_version > 0 ORDER BY id"))
}

func TestNoFollowCoexistsWithABlock(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	const follows, blocks = "follower_id,followee_id,pending\n", "user_id,target_id\n"
	db.load(t, files{"users.csv": fourUsers, "follows.csv": follows + "a,b,\na,p,1\n", "blocks.csv": blocks + "c,a\n"})

	o := db.try(t, files{"follows.csv": follows + "a,c,\nc,a,\nb,p,1\nb,p,\nb,c,\n", "blocks.csv": blocks + "b,a\na,p\np,b\na,c\n"}, lenient)
	assertBad(t, o.bad,
		`follows.csv:2: followee_id "c" is in a block`, `follows.csv:3: followee_id "a" is in a block`,
		`follows.csv:4: followee_id "p" is in a block`, `follows.csv:5: followee_id "p" is in a block`,
		`blocks.csv:2: target_id "a" is in a follow`, `blocks.csv:3: target_id "p" is in a follow`)
	assert.Equal(t, []string{`"a", "b"`, `"b", "c"`}, db.pairs(t, postgres.Follows))
	assert.Equal(t, []string{`"a", "c"`, `"c", "a"`, `"p", "b"`}, db.pairs(t, postgres.Blocks))
}

func TestFollowsAndRequestsShareALimit(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	const header = "follower_id,followee_id,pending\n"
	var users, follows strings.Builder
	for i := range model.MaxRelations - 2 {
		fmt.Fprintf(&users, "%d,,\n", i)
		fmt.Fprintf(&follows, "a,%d,\n%[1]d,a,\n", i)
	}
	db.load(t, files{"users.csv": fourUsers + users.String(), "follows.csv": header + "a,p,1\n" + follows.String()})

	o := db.try(t, files{"follows.csv": header + "a,0,\na,c,\na,b,\nb,a,\n"}, lenient)
	assert.Equal(t, []string{`follows.csv:4: follower_id "a" would pass the limit of 20000 follows`}, o.bad)
	assert.Equal(t, []transfer.Tally{tally("follows", 2, 1, 1)}, o.Tallies)
}

func TestAUserBeingErasedDoesNotExist(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	const blogs = "id,author_id,published_at,content\n1,a,2022-01-01,x\n"
	db.load(t, files{"users.csv": fourUsers, "blogs.csv": blogs})
	db.exec(t, `UPDATE users SET erasing = true, external_id = NULL, handle_key = NULL WHERE handle = 'a';
		INSERT INTO chores (kind, subject_id) VALUES ('erase_user', 1);
		INSERT INTO tombstones (external_id_hash, deleted_at) VALUES (sha256('a'), 123)`)

	o := db.try(t, files{"follows.csv": "follower_id,followee_id\nb,a\n", "likes.csv": "user_id,blog_id\nb,1\n"}, transfer.Options{})
	require.ErrorIs(t, o.err, transfer.ErrBadRows)
	assertBad(t, o.bad, `follows.csv:2: followee_id "a" is not among the users`, `likes.csv:2: blog_id "1" is not among the blogs`)

	db.load(t, files{"users.csv": fourUsers, "blogs.csv": blogs})
	assert.Equal(t, []string{"5, 123"}, db.rows(t, "u.id, signed_out_at", "blogs b JOIN users u ON u.id = author_id WHERE b.external_id = '1'"))
}
