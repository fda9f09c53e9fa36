package pages

import (
	"io/fs"
	"net/http"
)

// contentPolicy keeps a page to its own origin, but for the images that blogs and users
// link to. GraphiQL's editor writes inline styles, and the bundler inlines small images and fonts.
const contentPolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src * data:; font-src 'self' data:; " +
	"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

func document(dist fs.FS, name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		http.ServeFileFS(w, r, dist, name)
	}
}

// assets serves the files that documents load. Each has a hash of its content in its name.
func assets(dist fs.FS) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := "assets/" + r.PathValue("name")
		if !isFile(dist, name) {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		http.ServeFileFS(w, r, dist, name)
	}
}

func isFile(dist fs.FS, name string) bool {
	info, err := fs.Stat(dist, name)
	return err == nil && !info.IsDir()
}
