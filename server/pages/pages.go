// Package pages serves what a person opens in a browser.
package pages

import (
	"net/http"

	"github.com/99designs/gqlgen/graphql/playground"

	"github.com/tributary-feed/tributary/internal/demo"
)

// New returns the pages. visitors is nil except under `dev`.
func New(visitors *demo.Visitors) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/playground", http.StatusFound))
	mux.HandleFunc("GET /playground", func(w http.ResponseWriter, r *http.Request) {
		headers := map[string]string{}
		if visitors != nil {
			if token, err := visitors.SignIn(r.Context(), demo.Reader); err == nil {
				headers["Authorization"] = "Bearer " + token
			}
		}
		playground.Handler("Tributary", "/graphql", playground.WithGraphiqlUiHeaders(headers))(w, r)
	})
	return mux
}
