package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/tributary-feed/tributary/internal/fault"
)

func TestAnIdempotencyKeyPublishesOnce(t *testing.T) {
	t.Parallel()
	d, node := start(t)
	author, other := node.User(t, "author"), node.User(t, "other")
	devices := []caller{author, author.At(d.Node(t))}
	const publishOnce = `mutation { publishBlog(idempotencyKey: "key", input: {content: %q, data: {a: 1, b: 2}}) { blog { id } } }`

	var (
		retries errgroup.Group
		answers [10]struct {
			PublishBlog struct{ Blog struct{ ID string } }
		}
	)
	for i := range answers {
		retries.Go(func() error { return devices[i%2].Do(t.Context(), fmt.Sprintf(publishOnce, "hello"), nil, &answers[i]) })
	}
	require.NoError(t, retries.Wait())
	blog := []string{answers[0].PublishBlog.Blog.ID}
	for _, answer := range answers {
		assert.Equal(t, answers[0], answer)
	}

	flushRedis(t, d)
	ask(t, author, `mutation { editBlog(id: %q, input: {content: "edited"}) { __typename } }`, blog[0])
	assert.Equal(t, blog, ids(t, author, publishOnce, "hello"))
	assert.Equal(t, blog, author.Blogs(t, author.ID, nil).IDs())
	assertCode(t, fault.Conflict, try(t, author, publishOnce, "other input"))
	assert.NotEqual(t, blog, ids(t, other, publishOnce, "hello"), "a key belongs to its author")

	author.Act(t, "deleteBlog", blog...)
	assertCode(t, fault.NotFound, try(t, author, publishOnce, "hello"))
	assert.Zero(t, get[int](t, author, "viewer.blogCount", `{ viewer { blogCount } }`))
}

func TestAnEditKeepsOmittedFieldsAndItsPlace(t *testing.T) {
	t.Parallel()
	d, node := start(t)
	author := node.User(t, "author")
	reader := node.User(t, "reader").At(d.Node(t))
	reader.Act(t, "followUser", author.ID)
	blog := ids(t, author, `mutation { publishBlog(input: {title: "t", content: "c", imageUrls: ["/a,b", "/\"q\""], data: {k: 1}}) { blog { id } } }`)[0]
	newer := author.Publish(t, "newer")
	edit := func(input string) error {
		return try(t, author, `mutation { editBlog(id: %q, input: %s) { __typename } }`, blog, input)
	}
	editedAt := func() *string { return get[*string](t, reader, "blog.editedAt", `{ blog(id: %q) { editedAt } }`, blog) }

	require.NoError(t, edit(`{content: "c", imageUrls: ["/a,b", "/\"q\""]}`))
	assert.Nil(t, editedAt(), "nothing changed")

	for _, step := range []struct{ input, want string }{
		{`{content: "new"}`, `{"title": "t", "content": "new", "imageUrls": ["/a,b", "/\"q\""], "data": {"k": 1}}`},
		{`{title: null, imageUrls: ["/c"]}`, `{"title": null, "content": "new", "imageUrls": ["/c"], "data": {"k": 1}}`},
		{`{content: null, imageUrls: null}`, `{"title": null, "content": "", "imageUrls": [], "data": {"k": 1}}`},
		{`{title: "back", data: null}`, `{"title": "back", "content": "", "imageUrls": [], "data": null}`},
	} {
		require.NoError(t, edit(step.input))
		assert.JSONEq(t, `{"blog": `+step.want+`}`, ask(t, reader, `{ blog(id: %q) { title content imageUrls data } }`, blog))
	}
	assertBadInput(t, "content", edit(`{title: null}`))
	assert.NotNil(t, editedAt())
	assert.Equal(t, []string{newer, blog}, reader.Feed(t, nil).IDs())
}

func TestOnlyItsAuthorOrTheServiceKeyChangesABlog(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	author, other := node.User(t, "author"), node.User(t, "other")
	blogs := publish(t, author, 2)
	const remove = `mutation { deleteBlog(id: %q) { deletedId author { blogCount } } }`

	assertCode(t, fault.Forbidden, try(t, other, `mutation { editBlog(id: %q, input: {content: "mine"}) { __typename } }`, blogs[0]))
	assertCode(t, fault.Forbidden, try(t, other, remove, blogs[0]))

	assert.JSONEq(t, `{"deleteBlog": {"deletedId": "`+blogs[0]+`", "author": {"blogCount": 1}}}`, ask(t, author, remove, blogs[0]))
	assert.JSONEq(t, `{"deleteBlog": {"deletedId": null, "author": null}}`, ask(t, author, remove, blogs[0]))
	assert.JSONEq(t, `{"deleteBlog": {"deletedId": "`+blogs[1]+`", "author": {"blogCount": 0}}}`, ask(t, node.Backend, remove, blogs[1]))
}

func TestUpsertBlogPublishesAndThenEdits(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	author := node.User(t, "author")
	node.User(t, "other")
	const upsert = `mutation { upsertBlog(externalId: "post-1", authorId: %q, input: {content: %q}) { blog { id } } }`

	blog := ids(t, node.Backend, upsert, "external:author", "first")
	assert.Equal(t, blog, ids(t, node.Backend, upsert, author.ID, "second"))
	assert.Equal(t, "second", get[string](t, node.Backend, "blog.content", `{ blog(id: "external:post-1") { content } }`))

	assertCode(t, fault.Conflict, try(t, node.Backend, upsert, "external:other", "third"))
	assertCode(t, fault.NotFound, try(t, node.Backend, upsert, "external:nobody", "third"))
	assertCode(t, fault.Forbidden, try(t, author, upsert, author.ID, "third"))
}

func TestDataComesBackAsItWasStored(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	author := node.User(t, "author")
	const data = `{"big":12345678901234567890123,"nested":{"list":[null,true,"图"]},"price":1.10}`

	author.Must(t, `mutation($data: JSON) { publishBlog(input: {data: $data}) { __typename } }`, vars{"data": rawJSON(data)}, nil)

	assert.Contains(t, ask(t, author, `{ viewer { blogs { nodes { data } } } }`), data)
}

func TestLikingTwiceCountsOnce(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	author, early, late := node.User(t, "author"), node.User(t, "early"), node.User(t, "late")
	blog := author.Publish(t, "a blog")
	late.Act(t, "likeBlog", blog)
	for _, step := range []struct {
		who            caller
		mutation, want string
	}{
		{early, "likeBlog", `{"likeCount": 2, "viewerHasLiked": true}`},
		{early, "likeBlog", `{"likeCount": 2, "viewerHasLiked": true}`},
		{late, "unlikeBlog", `{"likeCount": 1, "viewerHasLiked": false}`},
		{late, "unlikeBlog", `{"likeCount": 1, "viewerHasLiked": false}`},
		{late, "likeBlog", `{"likeCount": 2, "viewerHasLiked": true}`},
	} {
		got := ask(t, step.who, `mutation { it: %s(id: %q) { blog { likeCount viewerHasLiked } } }`, step.mutation, blog)
		assert.JSONEq(t, `{"it": {"blog": `+step.want+`}}`, got)
	}
	assert.Equal(t, []string{early.ID, late.ID}, ids(t, author, `{ blog(id: %q) { likers { nodes { id } } } }`, blog))
}

func TestLikesOlderThanThoseInMemoryStillShow(t *testing.T) {
	t.Parallel()
	d, node := start(t)
	author, fan := node.User(t, "author"), node.User(t, "fan")
	seed(t, d, backlog(author, 600), `INSERT INTO likes (user_id, blog_id) SELECT u.id, b.id FROM users u, blogs b`)
	oldest := fan.Blogs(t, author.ID, vars{"last": 3}).IDs()

	fan.Act(t, "unlikeBlog", oldest[1])

	assert.JSONEq(t, `[{"viewerHasLiked": true}, {"viewerHasLiked": false}, {"viewerHasLiked": true}]`,
		string(get[rawJSON](t, fan, "user.blogs.nodes", `{ user(id: %q) { blogs(last: 3) { nodes { viewerHasLiked } } } }`, author.ID)))
}

func TestNodesAnswersInOrderWithNullForTheUnknown(t *testing.T) {
	t.Parallel()
	_, node := start(t)
	author := node.User(t, "Author")
	blog := author.Publish(t, "hello")
	const fields = `{ __typename ... on User { handle } ... on Blog { content } }`

	assert.JSONEq(t, `{"nodes": [
		{"__typename": "Blog", "content": "hello"}, null, {"__typename": "User", "handle": "Author"},
		null, null, null, {"__typename": "Blog", "content": "hello"}
	]}`, ask(t, node.Backend, `{ nodes(ids: [%q, %q, %q, "external:Author", "\u0000", 7, %[1]q]) %[4]s }`, blog, noUser, author.ID, fields))
	assert.JSONEq(t, `{"node": {"__typename": "Blog", "content": "hello"}, "user": null, "blog": null, "nodes": [], "byHandle": {"handle": "Author"}}`,
		ask(t, author, `{ node(id: %q) %s user(id: %[1]q) { id } blog(id: %[3]q) { id } nodes(ids: []) { id } byHandle: user(handle: "aUTHOR") { handle } }`, blog, fields, author.ID))

	assert.Len(t, ids(t, author, `{ nodes(ids: [%s]) { id } }`, strings.Repeat(`"`+blog+`"`+" ", 100)), 100)
	assertBadInput(t, "ids", try(t, author, `{ nodes(ids: [%s]) { id } }`, strings.Repeat(`"`+blog+`"`+" ", 101)))
	assertBadInput(t, "id", try(t, author, `{ user { id } }`))
	assertBadInput(t, "id", try(t, author, `{ user(id: %q, handle: "author") { id } }`, author.ID))
}
