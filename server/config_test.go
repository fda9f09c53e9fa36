package server_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/graph"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/server"
)

// start reports whether a node with valid settings, and no way to sign in, starts once they are adjusted.
func start(t *testing.T, stores server.Stores, adjust func(*server.Config, *server.Stores)) error {
	t.Helper()
	config := server.Config{
		SessionTTL: time.Hour, Inboxes: server.Inboxes{InboxSize: 1, InboxTTL: time.Hour},
		CacheMB: 1, DatabaseConnections: 2, MaxRequests: 1,
	}
	adjust(&config, &stores)
	node, err := server.New(t.Context(), stores, config, server.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	return node.Close()
}

func TestANodeStartsOnlyIfSomeoneCouldSignIn(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	publicOnly := func(c *server.Config, _ *server.Stores) { c.PublicRead = true }
	err := start(t, d.Stores, publicOnly)
	for _, setting := range []string{"TRIBUTARY_SERVICE_KEY", "TRIBUTARY_JWT_SECRET", "TRIBUTARY_JWKS_URL", "TRIBUTARY_SIGNUP"} {
		require.ErrorContains(t, err, setting)
	}

	assert.NoError(t, start(t, d.Stores, func(c *server.Config, _ *server.Stores) { c.SignUp = true }))
	assert.NoError(t, start(t, d.Stores, func(c *server.Config, _ *server.Stores) { c.ServiceKey = servertest.ServiceKey }))
	assert.NoError(t, start(t, d.Stores, func(c *server.Config, _ *server.Stores) { c.JWTSecret = jwtSecret }))
	signUp(t, d.Node(t), "ada")
	assert.NoError(t, start(t, d.Stores, publicOnly), "a stored password is a way in")
}

func TestBadSettingsAreNamedButSecretsAreNotQuoted(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	d, keys := servertest.New(t), newProvider(t).URL
	for _, test := range []struct {
		want   string
		adjust func(*server.Config, *server.Stores)
	}{
		{"TRIBUTARY_SERVICE_KEY must have 32", func(c *server.Config, _ *server.Stores) { c.ServiceKey = secret }},
		{"white space", func(c *server.Config, _ *server.Stores) { c.ServiceKey = secret + servertest.ServiceKey + "\n" }},
		{"TRIBUTARY_JWT_SECRET must have 32", func(c *server.Config, _ *server.Stores) { c.JWTSecret = secret }},
		{"not both", func(c *server.Config, _ *server.Stores) { c.JWTSecret, c.JWKSURL = jwtSecret, keys }},
		{"TRIBUTARY_JWT_AUDIENCE", func(c *server.Config, _ *server.Stores) { c.JWKSURL, c.JWTIssuer = keys, issuer }},
		{"TRIBUTARY_JWT_ISSUER", func(c *server.Config, _ *server.Stores) { c.JWKSURL, c.JWTAudience = keys, audience }},
		{"TRIBUTARY_JWKS_URL must be like", func(c *server.Config, _ *server.Stores) { c.JWKSURL = "/keys?token=" + secret }},
		{"TRIBUTARY_CLIENT_WRITES", func(c *server.Config, _ *server.Stores) { c.ClientWrites = []graph.Area{"none", graph.Likes} }},
		{"with no path", func(c *server.Config, _ *server.Stores) { c.CORSOrigins = []string{"https://app.example/"} }},
		{"TRIBUTARY_CORS_ORIGINS", func(c *server.Config, _ *server.Stores) { c.CORSOrigins = []string{"app.example"} }},
		{"TRIBUTARY_PUSH_LIMIT", func(c *server.Config, _ *server.Stores) { c.PushLimit = -2 }},
		{"TRIBUTARY_INBOX_SIZE", func(c *server.Config, _ *server.Stores) { c.InboxSize = 0 }},
		{"TRIBUTARY_INBOX_TTL", func(c *server.Config, _ *server.Stores) { c.InboxTTL = 0 }},
		{"TRIBUTARY_SESSION_TTL", func(c *server.Config, _ *server.Stores) { c.SessionTTL = 0 }},
		{"TRIBUTARY_CACHE_MB", func(c *server.Config, _ *server.Stores) { c.CacheMB = 0 }},
		{"TRIBUTARY_DATABASE_CONNECTIONS", func(c *server.Config, _ *server.Stores) { c.DatabaseConnections = 1 }},
		{"TRIBUTARY_MAX_REQUESTS", func(c *server.Config, _ *server.Stores) { c.MaxRequests = 0 }},
		{"DATABASE_URL", func(_ *server.Config, s *server.Stores) { s.DatabaseURL = "postgres://app:" + secret + "%@:port" }},
		{"REDIS_URL", func(c *server.Config, s *server.Stores) { c.SignUp, s.RedisURL = true, "redis://:"+secret+"%@:port" }},
	} {
		t.Run(test.want, func(t *testing.T) {
			err := start(t, d.Stores, test.adjust)
			require.ErrorContains(t, err, test.want)
			assert.NotContains(t, err.Error(), secret)
		})
	}
}
