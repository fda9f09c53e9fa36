package pages

import (
	"encoding/json"
	"net/http"

	"github.com/tributary-feed/tributary/internal/demo"
)

// demoUsers lists whom the example app offers to sign in as.
func demoUsers(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, map[string]any{"users": demo.Cast, "password": demo.Password})
}

// demoSession signs the playground in, even if the reader's password has been changed.
func demoSession(visitors *demo.Visitors) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token, err := visitors.SignIn(r.Context(), demo.Reader)
		if err != nil {
			http.Error(w, "the demo's reader cannot sign in: "+err.Error(), http.StatusServiceUnavailable)
			return
		}
		writeJSON(w, map[string]string{"token": token})
	}
}

func writeJSON(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // It fails only when the client has gone.
}
