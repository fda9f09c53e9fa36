-- +goose Up
-- create index "blog_published_at_id_author_id" to table: "blogs"
CREATE INDEX "blog_published_at_id_author_id" ON "blogs" ("published_at", "id", "author_id") WHERE (id > 0);

-- +goose Down
-- reverse: create index "blog_published_at_id_author_id" to table: "blogs"
DROP INDEX "blog_published_at_id_author_id";
