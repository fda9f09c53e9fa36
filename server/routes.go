package server

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"strconv"

	"github.com/klauspost/compress/gzhttp"
	"github.com/rs/cors"

	"github.com/tributary-feed/tributary/internal/logs"
)

const requestIDHeader = "X-Request-Id"

func (s *Server) routes(origins origins) (http.Handler, error) {
	compress, err := gzhttp.NewWrapper(gzhttp.ExceptContentTypes([]string{"text/event-stream"}))
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/graphql", origins.Handler(withRequestID(s.api)))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", s.ready)
	if s.options.Pages != nil {
		mux.Handle("/", s.options.Pages)
	}
	return compress(mux), nil
}

// ready needs PostgreSQL, and only reports Redis.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	_, err := s.resolver.Tail.Sync(r.Context())
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(map[string]bool{"postgres": err == nil, "redis": s.redis.Up()})
}

func withRequestID(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := strconv.FormatUint(rand.Uint64(), 36)
		w.Header().Set(requestIDHeader, id)
		next.ServeHTTP(w, r.WithContext(logs.WithRequestID(r.Context(), id)))
	})
}

// origins is the browser origins that may call the API, over HTTP and WebSocket alike.
type origins struct{ *cors.Cors }

func newCORS(allowed []string) origins {
	options := cors.Options{
		AllowedOrigins: allowed,
		AllowedMethods: []string{http.MethodGet, http.MethodPost},
		// Credentials are never cookies, so an allowed origin may send any header.
		AllowedHeaders: []string{"*"},
		ExposedHeaders: []string{requestIDHeader, "Retry-After"},
		MaxAge:         2 * 60 * 60,
	}
	if len(allowed) == 0 {
		// To package cors, an empty list means every origin.
		options.AllowOriginFunc = func(string) bool { return false }
	}
	return origins{cors.New(options)}
}

func (o origins) allows(origin string) bool {
	return o.OriginAllowed(&http.Request{Header: http.Header{"Origin": {origin}}})
}
