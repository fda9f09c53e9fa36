package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"github.com/tributary-feed/tributary/internal/model"
)

// Change tells every node what a transaction did. See package changes.
type Change struct{ ent.Schema }

// Fields of a Change.
func (Change) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("xid").Annotations(entsql.DefaultExpr("((pg_current_xact_id())::text)::bigint")),
		field.Int16("kind"),
		userID("user_id"),
		blogID("blog_id"),
		field.Int64("value"),
	}
}

// Indexes of a Change.
func (Change) Indexes() []ent.Index { return []ent.Index{index.Fields("xid")} } // the poll, and pruning

// Clock is the one row that every publish takes, which makes feed order the
// order of commits. It also holds what all nodes must agree on.
type Clock struct{ ent.Schema }

// Annotations of the Clock.
func (Clock) Annotations() []schema.Annotation { return []schema.Annotation{entsql.Table("clock")} }

// Fields of the Clock.
func (Clock) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("blog_id").GoType(model.BlogID(0)).Default(0).Comment("The highest id handed out."),
		field.Int64("published_at").GoType(model.Time(0)).Default(0).Comment("No blog is later than this."),
		field.Int64("generation").Default(0).Comment("Raising it makes every node drop its caches and inboxes."),
		field.Int("push_limit").Default(0).Comment("The limit under which users were marked as pulled."),
		field.Text("incarnation").Default("").Comment("The database whose transaction ids are in changes."),
		field.Int64("pruned_below").Default(0).Comment("Changes of older transactions may be gone."),
	}
}

// Chore is work too large for one transaction. See package chores.
type Chore struct{ ent.Schema }

// Fields of a Chore.
func (Chore) Fields() []ent.Field {
	return []ent.Field{
		field.Enum("kind").Values("erase_user", "accept_requests", "drop_likes"),
		field.Int64("subject_id").Comment("The user, or for drop_likes the blog."),
		createdAt(),
	}
}
