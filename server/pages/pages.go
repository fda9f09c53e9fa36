// Package pages serves what a person opens in a browser: the playground, and
// under `dev` the example app and its demo users.
package pages

import (
	"io/fs"
	"net/http"

	"github.com/tributary-feed/tributary/internal/demo"
	"github.com/tributary-feed/tributary/web"
)

const (
	appFile        = "index.html"
	playgroundFile = "playground.html"
)

// appPaths are the routes of web/app/Shell.tsx.
var appPaths = []string{"/{$}", "/top", "/people", "/users/"}

// New returns the pages. visitors is nil except under `dev`.
func New(visitors *demo.Visitors) http.Handler { return routes(web.Dist(), visitors) }

// HasApp reports whether the example app was built into this binary.
func HasApp() bool { return isFile(web.Dist(), appFile) }

func routes(dist fs.FS, visitors *demo.Visitors) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /assets/{name}", assets(dist))

	if isFile(dist, playgroundFile) {
		mux.Handle("GET /playground", document(dist, playgroundFile))
	} else {
		mux.Handle("GET /playground", fallbackPlayground(visitors))
	}

	if visitors != nil && isFile(dist, appFile) {
		for _, path := range appPaths {
			mux.Handle("GET "+path, document(dist, appFile))
		}
	} else {
		mux.Handle("GET /{$}", http.RedirectHandler("/playground", http.StatusFound))
	}

	if visitors != nil {
		mux.HandleFunc("GET /demo/users", demoUsers)
		mux.Handle("POST /demo/session", http.NewCrossOriginProtection().Handler(demoSession(visitors)))
	}
	return withSafeDefaults(mux)
}

func withSafeDefaults(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY")
		next.ServeHTTP(w, r)
	})
}
