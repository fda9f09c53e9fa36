package pages

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/demo"
)

func TestRoutes(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, map[string]any{"data": map[string]any{"createSession": map[string]string{"token": "fresh-token"}}})
	}))
	defer api.Close()
	visitors := demo.NewVisitors(client.New(api.URL, "key"))

	var built, unbuilt fs.FS = fstest.MapFS{
		appFile:           {Data: []byte("the app")},
		playgroundFile:    {Data: []byte("the playground")},
		"assets/a-123.js": {Data: []byte("a script")},
	}, fstest.MapFS{}
	dev, serve, goAlone := routes(built, visitors), routes(built, nil), routes(unbuilt, visitors)

	for _, tc := range []struct {
		name    string
		pages   http.Handler
		request string
		status  int
		// want is in the response's headers or body.
		want string
	}{
		{"dev opens the app", dev, "GET /", http.StatusOK, "the app"},
		{"a link into the app survives a reload", dev, "GET /users/a.b/followers", http.StatusOK, "the app"},
		{"other paths are not the app", dev, "GET /metrics", http.StatusNotFound, ""},
		{"dev lists its users", dev, "GET /demo/users", http.StatusOK, `"handle":"ada"`},
		{"dev signs the playground in", dev, "POST /demo/session", http.StatusOK, "fresh-token"},
		{"a token is not cached", dev, "POST /demo/session", http.StatusOK, "Cache-Control: no-store"},

		{"serve leads to the playground", serve, "GET /", http.StatusFound, "Location: /playground"},
		{"serve has the playground", serve, "GET /playground", http.StatusOK, "the playground"},
		{"serve has no app", serve, "GET /people", http.StatusNotFound, ""},
		{"serve lists no users", serve, "GET /demo/users", http.StatusNotFound, ""},
		{"serve hands out no token", serve, "POST /demo/session", http.StatusNotFound, ""},
		{"a page keeps to its origin", serve, "GET /playground", http.StatusOK, "default-src 'self'"},
		{"a blog's images may be anywhere", dev, "GET /", http.StatusOK, "img-src *"},
		{"an asset is cached for good", serve, "GET /assets/a-123.js", http.StatusOK, "immutable"},
		{"a missing asset is not", serve, "GET /assets/b.js", http.StatusNotFound, "Cache-Control: no-store"},

		{"Go alone leads to the playground", goAlone, "GET /", http.StatusFound, "Location: /playground"},
		{"Go alone signs gqlgen's playground in", goAlone, "GET /playground", http.StatusOK, "Bearer fresh-token"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			method, path, _ := strings.Cut(tc.request, " ")
			response := httptest.NewRecorder()
			tc.pages.ServeHTTP(response, httptest.NewRequest(method, path, nil))

			var got strings.Builder
			if err := response.Result().Write(&got); err != nil {
				t.Fatal(err)
			}
			if response.Code != tc.status || !strings.Contains(got.String(), tc.want) {
				t.Errorf("want status %d with %q, got:\n%s", tc.status, tc.want, &got)
			}
		})
	}
}
