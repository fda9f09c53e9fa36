package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema/field"

	"github.com/tributary-feed/tributary/internal/model"
)

func userID(name string) ent.Field { return field.Int64(name).GoType(model.UserID(0)) }

func blogID(name string) ent.Field { return field.Int64(name).GoType(model.BlogID(0)) }

func counter(name string) ent.Field { return field.Int(name).Default(0) }

func jsonText(name string) ent.Field {
	return field.Text(name).GoType(model.JSON("")).Optional().Nillable()
}

// createdAt comes from the database's clock, so that nodes agree on the order of a list.
func createdAt() ent.Field {
	return field.Time("created_at").Annotations(entsql.DefaultExpr("clock_timestamp()"))
}

// key is text that is only ever matched. Byte order is faster to index than the
// database's collation, and does not shift when the C library is upgraded.
func key(name string) ent.Field {
	return field.Text(name).Optional().Nillable().Annotations(entsql.Annotation{Collation: "C"})
}
