// Package ent is the generated client for the tables in ent/schema.
package ent

//go:generate go tool ent generate --feature sql/upsert,sql/lock,sql/versioned-migration ./schema
//go:generate go run ./diff
