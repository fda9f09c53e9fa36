package postgres

import "strings"

// Relation describes a table that leads from one user to another, so that the
// SQL for all four is written once.
type Relation struct {
	Table, From, To string
	// FromCount and ToCount are the columns of users that count the rows at
	// each end. ToCount is empty where nothing needs it.
	FromCount, ToCount string
	// ShapesFeed says that a row changes which authors are in From's feed.
	ShapesFeed bool
}

// The relations between users.
var (
	Follows  = Relation{"follows", "follower_id", "followee_id", "following_count", "follower_count", true}
	Requests = Relation{"follow_requests", "follower_id", "followee_id", "requesting_count", "requester_count", false}
	Mutes    = Relation{"mutes", "user_id", "muted_id", "muting_count", "", true}
	Blocks   = Relation{"blocks", "user_id", "blocked_id", "blocking_count", "", false}

	Relations = []Relation{Follows, Requests, Mutes, Blocks}
)

// SQL fills in a statement's {table}, {from}, {to}, {from_count} and {to_count}.
func (r Relation) SQL(template string) string {
	return strings.NewReplacer(
		"{table}", r.Table, "{from}", r.From, "{to}", r.To, "{from_count}", r.FromCount, "{to_count}", r.ToCount,
	).Replace(template)
}

// Reversed returns the same table read from its other end.
func (r Relation) Reversed() Relation {
	return Relation{Table: r.Table, From: r.To, To: r.From, FromCount: r.ToCount, ToCount: r.FromCount}
}

// Likers reads the likes table as a relation from a blog to its likers.
var Likers = Relation{Table: "likes", From: "blog_id", To: "user_id"}
