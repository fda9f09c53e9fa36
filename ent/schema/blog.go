package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"github.com/tributary-feed/tributary/internal/model"
)

// Blog is a post. Its id and time come from the Clock.
type Blog struct{ ent.Schema }

// Fields of a Blog.
func (Blog) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id").GoType(model.BlogID(0)).Annotations(entsql.Annotation{Incremental: new(false)}),
		userID("author_id"),
		key("external_id"),
		field.Text("idempotency_key").Optional().Nillable(),
		field.Text("title").Optional().Nillable(),
		field.Text("content"),
		field.Strings("image_urls").Optional(),
		jsonText("data"),
		field.Int64("published_at").GoType(model.Time(0)),
		field.Int64("edited_at").GoType(model.Time(0)).Optional().Nillable(),
		counter("like_count"),
		field.Bool("pulled").Default(false).Comment("Merged into feeds on read instead of pushed to inboxes."),
	}
}

// Edges of a Blog.
func (Blog) Edges() []ent.Edge {
	return []ent.Edge{edge.From("likers", User.Type).Ref("liked").Through("likes", Like.Type)}
}

// Indexes of a Blog.
func (Blog) Indexes() []ent.Index {
	return []ent.Index{
		// An author's blogs in feed order: every pull reads this index alone.
		index.Fields("author_id", "published_at", "id"),
		// Everyone's blogs in feed order, for sifting. The condition is always true, and
		// keeps the planner from using this index for a query that does not repeat it.
		index.Fields("published_at", "id", "author_id").Annotations(entsql.IndexWhere("id > 0")),
		index.Fields("external_id").Unique().Annotations(entsql.IndexWhere("external_id IS NOT NULL")),
	}
}

// Like is one user's like of one blog.
type Like struct{ ent.Schema }

// Annotations of a Like.
func (Like) Annotations() []schema.Annotation {
	return []schema.Annotation{field.ID("user_id", "blog_id")}
}

// Fields of a Like.
func (Like) Fields() []ent.Field {
	return []ent.Field{userID("user_id"), blogID("blog_id"), createdAt()}
}

// Edges of a Like.
func (Like) Edges() []ent.Edge {
	return []ent.Edge{userEdge("user"), edge.To("blog", Blog.Type).Field("blog_id").Unique().Required()}
}

// Indexes of a Like.
func (Like) Indexes() []ent.Index {
	return []ent.Index{index.Fields("blog_id", "created_at", "user_id")} // Blog.likers
}

// Receipt remembers an idempotency key, even after its blog is edited or deleted.
type Receipt struct{ ent.Schema }

// Fields of a Receipt.
func (Receipt) Fields() []ent.Field {
	return []ent.Field{
		userID("author_id"),
		field.Text("key"),
		field.Bytes("digest").Comment("SHA-256 of the input that the key came with."),
		blogID("blog_id"),
	}
}

// Indexes of a Receipt.
func (Receipt) Indexes() []ent.Index { return []ent.Index{index.Fields("author_id", "key").Unique()} }

// Ranking is the order of a ranked feed, kept while its reader pages through it.
type Ranking struct{ ent.Schema }

// Fields of a Ranking.
func (Ranking) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id").Comment("A hash of the reader and the order.").Annotations(entsql.Annotation{Incremental: new(false)}),
		userID("user_id"),
		// Not BlogIDs, which the second version of encoding/json writes as the API spells them.
		field.JSON("blog_ids", []int64{}),
		field.Time("expires_at"),
	}
}

// Indexes of a Ranking.
func (Ranking) Indexes() []ent.Index { return []ent.Index{index.Fields("expires_at")} } // pruning
