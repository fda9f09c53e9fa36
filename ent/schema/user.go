// Package schema defines every table, and names the query that each index serves.
//
// There are no foreign keys: checking them would double the time of an import
// and make a popular user's row a hot spot. Writers lock the users that they
// refer to instead, and `tributary check` looks for orphans.
package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"github.com/tributary-feed/tributary/internal/model"
)

// User is an account.
type User struct{ ent.Schema }

// Fields of a User.
func (User) Fields() []ent.Field {
	return []ent.Field{
		userID("id"),
		key("external_id"),
		field.Text("handle"),
		key("handle_key"), // The handle under PRECIS case mapping. Null frees it.
		field.Text("name"),
		field.Text("bio").Default(""),
		field.Text("avatar_url").Optional().Nillable(),
		jsonText("data"),
		field.Bool("is_private").Default(false),
		field.Int64("created_at").GoType(model.Time(0)),
		field.Text("read_cursor").Optional().Nillable(),

		field.Text("password_hash").Optional().Sensitive(),
		field.Int64("auth_version").Default(0),
		field.Int64("signed_out_at").GoType(model.Time(0)).Default(0),

		counter("blog_count"),
		counter("follower_count"),
		counter("following_count"),
		counter("requester_count"),
		counter("requesting_count"),
		counter("muting_count"),
		counter("blocking_count"),

		field.Int64("feed_version").Default(0),
		field.Bool("pulled").Default(false).Comment("Some of the user's blogs were not pushed to inboxes."),
		field.Bool("erasing").Default(false).Comment("Deleted, with rows that a chore has yet to remove."),
	}
}

// Edges of a User.
func (User) Edges() []ent.Edge {
	return []ent.Edge{
		edge.To("following", User.Type).StorageKey(edge.Columns("follower_id", "followee_id")).Through("follows", Follow.Type),
		edge.To("requesting", User.Type).StorageKey(edge.Columns("follower_id", "followee_id")).Through("follow_requests", FollowRequest.Type),
		edge.To("muting", User.Type).StorageKey(edge.Columns("user_id", "muted_id")).Through("mutes", Mute.Type),
		edge.To("blocking", User.Type).StorageKey(edge.Columns("user_id", "blocked_id")).Through("blocks", Block.Type),
		edge.To("liked", Blog.Type).StorageKey(edge.Columns("user_id", "blog_id")).Through("likes", Like.Type),
	}
}

// Indexes of a User.
func (User) Indexes() []ent.Index {
	return []ent.Index{
		index.Fields("external_id").Unique(),
		index.Fields("handle_key").Unique(),
		// The most followed users, for suggestions.
		index.Fields("follower_count", "id"),
		// The two sets that a node loads when its tail starts.
		index.Fields("id").StorageKey("user_pulled").Annotations(entsql.IndexWhere("pulled")),
		index.Fields("id").StorageKey("user_erasing").Annotations(entsql.IndexWhere("erasing")),
	}
}
