package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"github.com/tributary-feed/tributary/internal/model"
)

// Session is a sign-in. Only its token's hash is stored.
type Session struct{ ent.Schema }

// Fields of a Session.
func (Session) Fields() []ent.Field {
	return []ent.Field{field.Bytes("token_hash").Unique(), userID("user_id"), field.Time("expires_at")}
}

// Indexes of a Session.
func (Session) Indexes() []ent.Index {
	return []ent.Index{
		index.Fields("user_id"),    // signing out everywhere
		index.Fields("expires_at"), // pruning
	}
}

// Tombstone stops a deleted user's old JWTs from creating the user again.
type Tombstone struct{ ent.Schema }

// Fields of a Tombstone.
func (Tombstone) Fields() []ent.Field {
	return []ent.Field{
		field.Bytes("external_id_hash").Unique().Comment("SHA-256, because the id itself may be personal data."),
		field.Int64("deleted_at").GoType(model.Time(0)),
	}
}
