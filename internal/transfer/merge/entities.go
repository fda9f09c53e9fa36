package merge

import "strings"

const userSequence = `pg_get_serial_sequence('users', 'id')::regclass`

// planUsers numbers users without drawing on the sequence, which a dry run could not give back.
func planUsers() []string {
	const isNew = `s.cause IS NULL AND NOT EXISTS (SELECT FROM known_users k WHERE k.key = s.key)`
	return []string{
		refuseContradictions(Users, "handle", "name", "bio", "avatar_url", "data", "is_private", "created_at", "password_hash"),
		`UPDATE staged_users s SET ` + blame("handle", "coalesce(s.handle, s.handle_key)", "belongs to another user in the database") + `
		FROM users u WHERE u.handle_key = s.handle_key AND ` + isNew,
		`WITH shared AS (
			SELECT handle_key, min(place) AS place FROM staged_users s WHERE ` + isNew + ` GROUP BY handle_key HAVING count(*) > 1
		)
		UPDATE staged_users s SET rival = first.place, ` + blame("handle", "coalesce(s.handle, s.handle_key)", "belongs to an earlier user") + `
		FROM shared JOIN staged_users first USING (place)
		WHERE s.handle_key = first.handle_key AND s.key <> first.key AND ` + isNew,
		numberNew(Users, `coalesce(pg_sequence_last_value(`+userSequence+`), 0)`, "is_private"),
		`INSERT INTO known_users SELECT key, id, is_private FROM new_users; ANALYZE known_users`,
	}
}

func planBlogs() []string {
	return []string{
		refuseUnknown(Blogs, "author", "author_id", Users),
		refuseContradictions(Blogs, "author", "title", "content", "image_urls", "data", "published_at", "edited_at"),
		numberNew(Blogs, `blog_id FROM clock`, "author, published_at"),
		`INSERT INTO known_blogs SELECT key, id FROM new_blogs; ANALYZE known_blogs`,
	}
}

// refuseContradictions refuses a row that has an earlier row's key and differs
// from it, as one of the two would be lost. A mere copy is harmless.
func refuseContradictions(kind Kind, columns ...string) string {
	of := func(alias string) string { return "(" + alias + "." + strings.Join(columns, ", "+alias+".") + ")" }
	return kind.sql(`
		WITH repeated AS MATERIALIZED (
			SELECT min(place) AS place FROM staged_{kind} WHERE cause IS NULL GROUP BY key HAVING count(*) > 1
		)
		UPDATE staged_{kind} s SET rival = first.place, ` + blame("id", "s.key", "is also the id of an earlier row with other values") + `
		FROM repeated JOIN staged_{kind} first USING (place)
		WHERE s.key = first.key AND s.cause IS NULL AND ` + of("s") + ` IS DISTINCT FROM ` + of("first"))
}

// numberNew gives each unknown key the next number after last. They follow the
// files' order, which is what ranks the later of two blogs with equal times as newer.
func numberNew(kind Kind, last, carried string) string {
	return temporary(kind.sql("new_{kind}"), "id, place", kind.sql(`
		SELECT (SELECT {last}) + row_number() OVER (ORDER BY place) AS id, * FROM (
			SELECT DISTINCT ON (key) place, key, {carried} FROM staged_{kind} s
			WHERE cause IS NULL AND NOT EXISTS (SELECT FROM known_{kind} k WHERE k.key = s.key)
			ORDER BY key, place
		) firsts`, "{last}", last, "{carried}", carried))
}
