package pages

import (
	"net/http"

	"github.com/99designs/gqlgen/graphql/playground"

	"github.com/tributary-feed/tributary/internal/demo"
)

// fallbackPlayground is for a binary built by Go alone. It loads GraphiQL from a CDN.
func fallbackPlayground(visitors *demo.Visitors) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		headers := map[string]string{}
		if visitors != nil {
			// If the reader has been deleted, the playground opens signed out.
			if token, err := visitors.SignIn(r.Context(), demo.Reader); err == nil {
				headers["Authorization"] = "Bearer " + token
			}
		}
		playground.Handler("Tributary", "/graphql", playground.WithGraphiqlUiHeaders(headers))(w, r)
	}
}
