package servertest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// Caller is a client, and the user whom it is signed in as, if any.
type Caller struct {
	client.Client
	ID string
}

// User creates a user whose handle and external id are both name, and signs them in.
func (n *Node) User(t testing.TB, name string) Caller {
	t.Helper()
	var data struct {
		CreateSession struct {
			Token string
			User  struct{ ID string }
		}
	}
	n.Backend.Must(t, `mutation($name: String!, $id: ID!) {
		upsertUser(externalId: $name, input: {handle: $name}) { user { id } }
		createSession(userId: $id) { token user { id } }
	}`, client.Vars{"name": name, "id": "external:" + name}, &data)
	return Caller{Client: n.Backend.WithToken(data.CreateSession.Token), ID: data.CreateSession.User.ID}
}

// At returns the same caller on another node.
func (c Caller) At(n *Node) Caller {
	c.URL, c.HTTP = n.Backend.URL, n.Backend.HTTP
	return c
}

// Must runs an operation that must succeed.
func (c Caller) Must(t testing.TB, query string, vars client.Vars, result any) {
	t.Helper()
	require.NoError(t, c.Do(t.Context(), query, vars, result), query)
}

// Act runs a mutation that takes only an id, such as followUser or deleteBlog, on each id.
func (c Caller) Act(t testing.TB, mutation string, ids ...string) {
	t.Helper()
	for _, id := range ids {
		c.Must(t, `mutation($id: ID!) { `+mutation+`(id: $id) { __typename } }`, client.Vars{"id": id}, nil)
	}
}

// Publish publishes a blog and returns its id.
func (c Caller) Publish(t testing.TB, content string) string {
	t.Helper()
	var data struct {
		PublishBlog struct{ Blog struct{ ID string } }
	}
	c.Must(t, `mutation($text: String) { publishBlog(input: {content: $text}) { blog { id } } }`, client.Vars{"text": content}, &data)
	return data.PublishBlog.Blog.ID
}

const (
	pageVariables = `$first: Int, $after: String, $last: Int, $before: String, $minTime: Millis, $offset: Int`
	pageArguments = `first: $first, after: $after, last: $last, before: $before, minTime: $minTime, offset: $offset`
	pageSelection = `{ edges { cursor node { id } } pageInfo { hasNextPage hasPreviousPage startCursor endCursor } minTime offset }`
)

// FeedQuery takes each argument of feed as a variable, and selects a Page.
const FeedQuery = `query(` + pageVariables + `, $includeOwn: Boolean) {
	feed(` + pageArguments + `, includeOwn: $includeOwn) ` + pageSelection + `
}`

// Page is a page of blogs.
type Page struct {
	Edges []struct {
		Cursor string
		Node   struct{ ID string }
	}
	PageInfo struct {
		HasNextPage, HasPreviousPage bool
		StartCursor, EndCursor       string
	}
	MinTime, Offset *int64
}

// IDs returns the ids of the page's blogs.
func (p Page) IDs() []string {
	ids := []string{}
	for _, edge := range p.Edges {
		ids = append(ids, edge.Node.ID)
	}
	return ids
}

// Feed reads one page of the caller's feed.
func (c Caller) Feed(t testing.TB, args client.Vars) Page {
	t.Helper()
	var data struct{ Feed Page }
	c.Must(t, FeedQuery, args, &data)
	return data.Feed
}

// Blogs reads one page of an author's blogs.
func (c Caller) Blogs(t testing.TB, author string, args client.Vars) Page {
	t.Helper()
	var data struct{ User struct{ Blogs Page } }
	c.Must(t, `query(`+pageVariables+`) { user(id: "`+author+`") { blogs(`+pageArguments+`) `+pageSelection+` } }`, args, &data)
	return data.User.Blogs
}

// WholeFeed follows endCursor to the end, and fails on a short page before it.
func (c Caller) WholeFeed(t testing.TB, pageSize int) []string {
	t.Helper()
	page := c.Feed(t, client.Vars{"first": pageSize})
	ids := page.IDs()
	for page.PageInfo.HasNextPage {
		require.Len(t, page.Edges, pageSize, "a page before the end")
		page = c.Feed(t, client.Vars{"first": pageSize, "after": page.PageInfo.EndCursor})
		require.NotEmpty(t, page.Edges, "the page that hasNextPage promised")
		ids = slices.Concat(ids, page.IDs())
	}
	return ids
}

// ExpectedFeed returns the ids that the SQL definition of a feed gives for a user.
func (d *Deployment) ExpectedFeed(t testing.TB, user string) []string {
	t.Helper()
	const definition = `
		SELECT 'b_' || b.id FROM blogs b JOIN follows f ON f.followee_id = b.author_id
		WHERE f.follower_id = $1
		  AND NOT EXISTS (SELECT FROM mutes m WHERE m.user_id = $1 AND m.muted_id = b.author_id)
		ORDER BY b.published_at DESC, b.id DESC`
	ids, err := postgres.Column[string](t.Context(), d.DB, definition, model.ParseUserID(user))
	require.NoError(t, err)
	return append([]string{}, ids...)
}
