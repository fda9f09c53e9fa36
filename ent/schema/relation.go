package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
	"entgo.io/ent/schema/mixin"
)

// Follow is an accepted follow.
type Follow struct{ ent.Schema }

// Mixin of a Follow.
func (Follow) Mixin() []ent.Mixin { return relationOf("follower", "followee") }

// FollowRequest is a follow that waits for a private user's answer.
type FollowRequest struct{ ent.Schema }

// Mixin of a FollowRequest.
func (FollowRequest) Mixin() []ent.Mixin { return relationOf("follower", "followee") }

// Mute keeps an author out of a user's feed.
type Mute struct{ ent.Schema }

// Mixin of a Mute.
func (Mute) Mixin() []ent.Mixin { return relationOf("user", "muted") }

// Block hides two users' blogs from each other.
type Block struct{ ent.Schema }

// Mixin of a Block.
func (Block) Mixin() []ent.Mixin { return relationOf("user", "blocked") }

// relation is the shape of every table that leads from one user to another.
type relation struct {
	mixin.Schema
	from, to string
}

func relationOf(from, to string) []ent.Mixin { return []ent.Mixin{relation{from: from, to: to}} }

func (r relation) Annotations() []schema.Annotation {
	return []schema.Annotation{field.ID(r.from+"_id", r.to+"_id")}
}

func (r relation) Fields() []ent.Field {
	return []ent.Field{userID(r.from + "_id"), userID(r.to + "_id"), createdAt()}
}

func (r relation) Edges() []ent.Edge { return []ent.Edge{userEdge(r.from), userEdge(r.to)} }

// Indexes lets either end page through the other in order of time. Fan-out and
// erasure read the second too.
func (r relation) Indexes() []ent.Index {
	return []ent.Index{
		index.Fields(r.from+"_id", "created_at", r.to+"_id"),
		index.Fields(r.to+"_id", "created_at", r.from+"_id"),
	}
}

func userEdge(name string) ent.Edge {
	return edge.To(name, User.Type).Field(name + "_id").Unique().Required()
}
