package merge

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tributary-feed/tributary/internal/model"
)

// A stand-in is the key of a user or blog without an external id: a prefix that
// no external id may have, its number, and its time of creation. The database
// that it came from finds the row by number, and the time keeps it from
// matching the same number in another, which stores it as the external id.
const standInPattern = `^` + model.StandInPrefix + `([0-9]{1,18})-[0-9]{1,18}$`

var standIn = regexp.MustCompile(standInPattern)

// IsStandIn reports whether key is one that UserKey or BlogKey could have made up.
func IsStandIn(key string) bool { return standIn.MatchString(key) }

// UserKey is SQL for the key by which files know the user in a table alias.
func UserKey(alias string) string { return keyOf(alias, "created_at") }

// BlogKey is UserKey for a blog.
func BlogKey(alias string) string { return keyOf(alias, "published_at") }

func keyOf(alias, born string) string {
	return fmt.Sprintf(`coalesce(%[1]s.external_id, '%[2]s' || %[1]s.id || '-' || %[1]s.%[3]s)`, alias, model.StandInPrefix, born)
}

// findStored fills known_users and known_blogs with the stored ones that the
// files mention. Users who are being erased do not exist, nor do their blogs.
func findStored() []string {
	return []string{
		`ANALYZE staged_users (place, cause, key, handle_key), staged_blogs (place, cause, key, author)`,
		`ANALYZE staged_follows, staged_likes, staged_mutes, staged_blocks`,
		mentioned(Users, "key FROM staged_users", "author FROM staged_blogs", "source FROM staged_likes",
			"source FROM staged_follows", "target FROM staged_follows", "source FROM staged_mutes", "target FROM staged_mutes",
			"source FROM staged_blocks", "target FROM staged_blocks"),
		mentioned(Blogs, "key FROM staged_blogs", "target FROM staged_likes"),
		temporary("known_users", "key", `
			SELECT key, id, is_private FROM (`+stored(Users, UserKey("t"))+`) u WHERE NOT erasing`),
		temporary("known_blogs", "key", `
			SELECT key, id FROM (`+stored(Blogs, BlogKey("t"))+`) b WHERE author_id NOT IN (SELECT id FROM users WHERE erasing)`),
	}
}

// mentioned gathers the keys to look up. A first import, which is the largest, has nowhere to look.
func mentioned(kind Kind, columns ...string) string {
	return temporary(kind.sql("mentioned_{kind}"), "key", kind.sql(`
		SELECT key FROM (SELECT DISTINCT `+strings.Join(columns, " UNION SELECT DISTINCT ")+`) keys WHERE EXISTS (SELECT FROM {kind})`))
}

func stored(kind Kind, key string) string {
	return kind.sql(`
		SELECT m.key, t.* FROM mentioned_{kind} m JOIN {kind} t ON t.external_id = m.key
		UNION ALL
		SELECT m.key, t.* FROM mentioned_{kind} m JOIN {kind} t ON t.id = substring(m.key FROM '{pattern}')::bigint
		WHERE starts_with(m.key, '{prefix}') AND t.external_id IS NULL AND m.key = {key}`,
		"{pattern}", standInPattern, "{prefix}", model.StandInPrefix, "{key}", key)
}

// refuseUnknown refuses the rows in which a staged field, read from the file's
// column, is the key of no user or blog. It tells apart one whose own row was refused.
func refuseUnknown(kind Kind, field, column string, referred Kind) string {
	return kind.sql(`
		WITH unknown AS MATERIALIZED (
			SELECT DISTINCT {field} AS key FROM staged_{kind} s
			WHERE cause IS NULL AND NOT EXISTS (SELECT FROM known_{referred} k WHERE k.key = s.{field})
		), explained AS MATERIALIZED (
			SELECT key, min(r.place) AS place FROM unknown LEFT JOIN staged_{referred} r USING (key) GROUP BY key
		)
		UPDATE staged_{kind} s SET at_fault = '{column}', rival = e.place, cause = to_json(e.key) ||
			CASE WHEN e.place IS NULL THEN ' is not among the {referred} in these files or in the database'
			ELSE ' is the id of a row that was refused' END
		FROM explained e WHERE s.{field} = e.key AND s.cause IS NULL`,
		"{field}", field, "{column}", column, "{referred}", string(referred))
}
