package transfer_test

import (
	"compress/gzip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/transfer"
	"github.com/tributary-feed/tributary/internal/transfer/instant"
)

func TestASpreadsheetImportedTwiceAppliesItsGoodRowsOnce(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	sheets := files{
		"Users.csv": "\ufeffMembers, March;;;\r\n;;;\r\nID;Handle;E-mail;Is Private\r\n1;zoë;z@example.com;FALSE\r\n2;bob;;TRUE\r\n;;;\r\n",
		"follows.csv": "\ufeffWho follows whom;;\r\nFollower ID;Followee ID;Remark\r\n" +
			"1;2;\"met; twice\"\r\n1;2;again\r\n2;2;\r\n2;9;\r\n 2 ; 1 ;\r\n",
	}
	bad := []string{
		`follows.csv:5: Followee ID "2" is the same user at both ends`,
		`follows.csv:6: Followee ID "9" is not among the users in these files or in the database`,
	}

	empty := db.dump(t)
	strict := db.try(t, sheets, transfer.Options{})
	require.ErrorIs(t, strict.err, transfer.ErrBadRows)
	assertBad(t, strict.bad, bad...)
	assert.Equal(t, empty, db.dump(t))

	first := db.try(t, sheets, transfer.Options{SkipInvalid: true})
	require.NoError(t, first.err)
	assertBad(t, first.bad, bad...)
	assert.Equal(t, []transfer.Tally{tally("users", 2, 0, 0), tally("follows", 2, 1, 2)}, first.Tallies)
	assert.Contains(t, first.Notes[0], `ignored the columns ["E-mail"]`)
	assert.Equal(t, []string{`"1", "zoë", false`, `"2", "bob", true`}, db.rows(t, "external_id, name, is_private", "users ORDER BY id"))
	assert.Equal(t, []string{`"zoë", "bob"`, `"bob", "zoë"`}, db.pairs(t, postgres.Follows))

	once := db.dump(t)
	second := db.try(t, sheets, transfer.Options{SkipInvalid: true})
	require.NoError(t, second.err)
	assertBad(t, second.bad, bad...)
	assert.Equal(t, []transfer.Tally{tally("users", 0, 2, 0), tally("follows", 0, 3, 2)}, second.Tallies)
	assert.Equal(t, once, db.dump(t))
}

func TestAMySQLDumpLoadsWithMapAndTimezone(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	shanghai, err := instant.ParseZone("Asia/Shanghai")
	require.NoError(t, err)
	o := db.try(t, files{
		"users.csv": `"id","nick_name","icon","create_time"` + "\n" +
			`"1","小鱼同学","/imgs/icons/1.jpg","2021-12-24 10:27:19"` + "\n" + `"2","可可今天不吃肉","","0000-00-00 00:00:00"` + "\n" + `"3",NULL,"NULL",\N`,
		"follows.csv": "id,user_id,follow_user_id,create_time\n1,1,2,NULL\n",
		"blogs.csv": "id,user_id,title,images,content,create_time,edited_at\n" +
			`4,2,NULL,"/imgs/a.jpg,/imgs/b.jpg",生活就是<br/>一半烟火,2021-12-28 19:50:01,NULL` + "\n" + `5,1,"",,"NULL",2021-12-28 19:50:01,\N`,
	}, transfer.Options{
		Times: instant.Parser{Zone: shanghai},
		Map: map[string]string{
			"name": "nick_name", "avatar_url": "icon", "created_at": "create_time", "follower_id": "user_id", "followee_id": "follow_user_id",
			"author_id": "user_id", "image_urls": "images", "blogs.published_at": "create_time",
		},
	})
	require.NoError(t, o.err)

	assert.Equal(t, []string{`"小鱼同学", "/imgs/icons/1.jpg", true`, `"可可今天不吃肉", null, false`, `null, null, false`},
		db.rows(t, "nullif(name, handle), avatar_url, created_at = 1640312839000", "users WHERE handle LIKE 'user-%' ORDER BY id"))
	assert.Equal(t, []string{
		`"4", 2, null, "生活就是<br/>一半烟火", ["/imgs/a.jpg", "/imgs/b.jpg"], 1640692201000, null`,
		`"5", 1, null, "NULL", null, 1640692201000, null`,
	}, db.rows(t, "external_id, author_id, title, content, image_urls, published_at, edited_at", "blogs ORDER BY id"))
	assert.Len(t, db.pairs(t, postgres.Follows), 1)
}

func TestTheWordNULLIsNeverLostSilently(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	db.load(t, files{"users.csv": "id\n1\n"})
	blogs := files{"blogs.csv": "id,author_id,published_at,title,content\n1,1,2022-01-01,,NULL\n2,1,2022-01-01,SQL,NULL\n"}

	o := db.try(t, blogs, transfer.Options{})
	assert.Equal(t, []string{"blogs.csv:2: content is empty, and a blog needs a title, content, an image or data; " +
		"if NULL is its text, put it in quotes or pass --null-is-text"}, o.bad)
	assert.Contains(t, o.Notes[0], "read NULL as no text in 2 cell(s)")

	require.NoError(t, db.try(t, blogs, transfer.Options{NullIsText: true}).err)
	assert.Equal(t, []string{`"NULL"`, `"NULL"`}, db.rows(t, "content", "blogs"))
}

func TestBadValuesAreNamedByTheFilesColumns(t *testing.T) {
	t.Parallel()
	o := newDatabase(t).try(t, files{
		"users.csv": strings.Join([]string{
			"id,handle,Picture,is_private,data,password_hash",
			`ok,,,t,"{""a"": 1}","` + passwordHash + `"`,
			"1,no spaces,,,,",
			"2,,javascript:alert(1),,,",
			"3,,,maybe,,",
			"4,,,,[1],",
			"5,,,,,$2y$10$bcrypt",
			`6,,,,,"` + strings.Replace(passwordHash, "19456", "4194304", 1) + `"`,
			`7,,,,,"` + strings.Replace(passwordHash, "t=2", "t=0", 1) + `"`,
			`8,,,,,"` + passwordHash[:strings.LastIndex(passwordHash, "$")+1] + `"`,
			"9,caf\xe9,,,,",
			"1.23457E+17,,,,,",
			"a\x00b,,,,,",
			"tributary-export:mine,,,,,",
			",nobody,,,,",
		}, "\n"),
		"blogs.jsonl": strings.Join([]string{
			`{"id": 1, "author_id": "ok", "published_at": "2999-01-01", "content": "a"}`,
			`{"id": 2, "author_id": "ok", "published_at": "1969-12-31", "content": "a"}`,
			`{"id": 3, "author_id": "ok", "published_at": "01/02/2024", "content": "a"}`,
			`{"id": 4, "author_id": "ok", "content": "a"}`,
			`{"id": 5, "author_id": "ok", "published_at": 1640692201, "content": "\u0000"}`,
			`{"id": 6, "author_id": "ok", "published_at": 1640692201, "imageUrls": ["a.jpg"]}`,
			`{"id": 7, "author_id": 3, "published_at": 1640692201, "content": "a"}`,
			`{"id": 8, "author_id": "ok", "published_at": 1640692201, "imageUrls": "/a.jpg; /b.jpg"}`,
			`{"id": 9, "author_id": "ok", "published_at": 1640692201, "imageUrls": "https://example.com/a.jpg https://example.com/b.jpg"}`,
		}, "\n"),
	}, transfer.Options{Map: map[string]string{"avatar_url": "picture"}})

	require.ErrorIs(t, o.err, transfer.ErrBadRows)
	assertBad(t, o.bad,
		"users.csv:3: handle must be 1 to 40 letters",
		"users.csv:4: Picture must be an http or https URL",
		`users.csv:5: is_private "maybe" is neither true nor false`,
		"users.csv:6: data must be a JSON object",
		"users.csv:7: password_hash is not argon2id",
		"users.csv:8: password_hash costs too much",
		"users.csv:9: password_hash is not argon2id",
		"users.csv:10: password_hash is not argon2id",
		"users.csv:11: handle is not UTF-8; save the file as UTF-8",
		`users.csv:12: id "1.23457E+17" has been turned into a decimal`,
		"users.csv:13: id must not contain the NUL character",
		"users.csv:14: id must not start with",
		"users.csv:15: id has no value",
		`blogs.jsonl:1: published_at "2999-01-01" is in the future`,
		`blogs.jsonl:2: published_at "1969-12-31" is before 1970`,
		`blogs.jsonl:3: published_at "01/02/2024" could have its day or its month first`,
		"blogs.jsonl:4: published_at has no value",
		"blogs.jsonl:5: content must not contain the NUL character",
		"blogs.jsonl:6: imageUrls must be an http or https URL",
		`blogs.jsonl:7: author_id "3" is the id of a row that was refused (users.csv:5)`,
		"blogs.jsonl:8: imageUrls seems to hold several URLs",
		"blogs.jsonl:9: imageUrls seems to hold several URLs",
	)
}

func TestIdsThatASpreadsheetRewroteAreRefused(t *testing.T) {
	t.Parallel()
	o := newDatabase(t).try(t, files{"users.csv": "id;bio\n1,23457E+17;\n12.00;\n12,0;\n\"12.00\";\n1.5;\n"}, lenient)
	assertBad(t, o.bad, `users.csv:2: id "1,23457E+17" has been turned`, `users.csv:3: id "12.00" has been turned`, `users.csv:4: id "12,0" has been turned`)
}

func TestNoRowAboveTheHeaderIsLostSilently(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	o := db.try(t, files{"users.csv": "uid,handle,language\n1,ann,en\n2,budi,id\n3,chen,zh\n"}, transfer.Options{})
	require.ErrorContains(t, o.err, "the header on line 1")

	sorted := db.load(t, files{"users.csv": "1,ann\n2,budi\nid,handle\n"})
	require.NotEmpty(t, sorted.Notes)
	assert.Contains(t, sorted.Notes[0], "passed over 2 line(s) above the header")
}

func TestAFileWithoutRowsIsNoted(t *testing.T) {
	t.Parallel()
	summary := newDatabase(t).load(t, files{"users.csv": "id\n1\n", "follows.csv": ""})
	require.Len(t, summary.Notes, 1)
	assert.Contains(t, summary.Notes[0], "follows.csv has no rows")
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.String()
}

func TestFilesAreKnownByNameOrByKind(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	summary := db.load(t, files{"users-1.tsv.gz": gzipped(t, "id\thandle\n1\ta\n"), "users (2).jsonl": `{"id": 2}`, "user_roles.csv": "id\n3\n"})
	assert.Equal(t, []transfer.Tally{tally("users", 2, 0, 0)}, summary.Tallies)
	assert.Contains(t, summary.Notes[0], "user_roles.csv was left out")

	path := []string{filepath.Join(files{"people.csv": "id\n4\n"}.write(t), "people.csv")}
	_, err := transfer.Import(t.Context(), db.DB, path, transfer.Options{})
	require.ErrorContains(t, err, "--kind")
	summary, err = transfer.Import(t.Context(), db.DB, path, transfer.Options{Kind: "users"})
	require.NoError(t, err)
	assert.Equal(t, 1, summary.Total().Added)
}

func TestMistakesBeyondOneRowStopEvenALenientImport(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	users, packed := files{"users.csv": "id,nick\n1,a\n"}, gzipped(t, "id\n"+strings.Repeat("1\n", 100_000))
	for want, c := range map[string]struct {
		files
		mapping map[string]string
	}{
		"no file has a column named nik":            {users, map[string]string{"name": "nik"}},
		"no kind of file given has our column nick": {users, map[string]string{"nick": "name"}},
		"has no .csv, .tsv or .jsonl file":          {files: files{"users.xlsx": ""}},
		"unexpected EOF":                            {files: files{"users.csv.gz": packed[:len(packed)-10]}},
	} {
		assert.ErrorContains(t, db.try(t, c.files, transfer.Options{Map: c.mapping, SkipInvalid: true}).err, want)
	}
	assert.Empty(t, db.rows(t, "id", "users"))
}
