// Package web holds the example app and the playground, if npm had built them
// by the time Go was run.
package web

import (
	"embed"
	"io/fs"
)

// A pattern must match something, so this one matches dist.md too.
//
//go:embed all:dist*
var files embed.FS

// Dist returns the built files. It is empty in a binary built by Go alone.
func Dist() fs.FS {
	dist, _ := fs.Sub(files, "dist") // Only a malformed name fails.
	return dist
}
