package cli

import (
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/graph"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/server"
)

// These tests set variables, so none is parallel. They only parse, and connect to nothing.

// settings has a value for each of serve's settings that is not its default.
var settings = []struct{ flag, variable, value string }{
	{"--database-url", "DATABASE_URL", "postgres://db.example/app"},
	{"--redis-url", "REDIS_URL", "redis://cache.example?addr=a:1&addr=b:2"},
	{"--redis-mode", "TRIBUTARY_REDIS_MODE", "cluster"},
	{"--addr", "TRIBUTARY_ADDR", ":80"},
	{"--metrics-addr", "TRIBUTARY_METRICS_ADDR", ":9090"},
	{"--cors-origins", "TRIBUTARY_CORS_ORIGINS", "https://a.example,https://b.example"},
	{"--trusted-proxies", "TRIBUTARY_TRUSTED_PROXIES", "192.0.2.0/24,203.0.113.7,2001:db8::1"},
	{"--service-key", "TRIBUTARY_SERVICE_KEY", "-a,key"},
	{"--signup", "TRIBUTARY_SIGNUP", "true"},
	{"--public-read", "TRIBUTARY_PUBLIC_READ", "true"},
	{"--jwt-secret", "TRIBUTARY_JWT_SECRET", "secret"},
	{"--jwks-url", "TRIBUTARY_JWKS_URL", "https://id.example/keys"},
	{"--jwt-issuer", "TRIBUTARY_JWT_ISSUER", "issuer"},
	{"--jwt-audience", "TRIBUTARY_JWT_AUDIENCE", "audience"},
	{"--client-writes", "TRIBUTARY_CLIENT_WRITES", "relations,likes"},
	{"--session-ttl", "TRIBUTARY_SESSION_TTL", "1h"},
	{"--rate-limit", "TRIBUTARY_RATE_LIMIT", "false"},
	{"--inbox-size", "TRIBUTARY_INBOX_SIZE", "10"},
	{"--inbox-ttl", "TRIBUTARY_INBOX_TTL", "90s"},
	{"--push-limit", "TRIBUTARY_PUSH_LIMIT", "-1"},
	{"--cache-mb", "TRIBUTARY_CACHE_MB", "0.5"},
	{"--database-connections", "TRIBUTARY_DATABASE_CONNECTIONS", "4"},
	{"--max-requests", "TRIBUTARY_MAX_REQUESTS", "8"},
}

var configured = serveCommand{
	Stores: server.Stores{DatabaseURL: "postgres://db.example/app", RedisURL: "redis://cache.example?addr=a:1&addr=b:2", RedisMode: inbox.Cluster},
	Config: server.Config{
		Addr: ":80", MetricsAddr: ":9090", CORSOrigins: []string{"https://a.example", "https://b.example"},
		TrustedProxies: []netip.Prefix{
			netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("203.0.113.7/32"), netip.MustParsePrefix("2001:db8::1/128"),
		},
		ServiceKey: "-a,key", SignUp: true, PublicRead: true,
		JWTSecret: "secret", JWKSURL: "https://id.example/keys", JWTIssuer: "issuer", JWTAudience: "audience",
		ClientWrites: []graph.Area{graph.Relations, graph.Likes}, SessionTTL: time.Hour,
		Inboxes:   server.Inboxes{InboxSize: 10, InboxTTL: 90 * time.Second},
		PushLimit: -1, CacheMB: 0.5, DatabaseConnections: 4, MaxRequests: 8,
	},
}

var defaults = serveCommand{
	Stores: server.Stores{RedisMode: inbox.Single},
	Config: server.Config{
		Addr: defaultAddr, ClientWrites: []graph.Area{graph.Profile, graph.Blogs, graph.Relations, graph.Likes},
		SessionTTL: 720 * time.Hour, RateLimit: true, Inboxes: server.Inboxes{InboxSize: 120, InboxTTL: 168 * time.Hour},
		PushLimit: 10_000, CacheMB: 256, DatabaseConnections: 16, MaxRequests: 1024,
	},
}

func emptyVariables(t *testing.T) {
	t.Helper()
	for _, setting := range settings {
		t.Setenv(setting.variable, "")
	}
}

func parsed(t *testing.T, args ...string) (all commands) {
	t.Helper()
	_, err := all.parse(args, "")
	require.NoError(t, err)
	return all
}

func TestEverySettingIsAVariable(t *testing.T) {
	for _, setting := range settings {
		t.Setenv(setting.variable, setting.value)
	}
	assert.Equal(t, configured, parsed(t, "serve").Serve)
	assert.Equal(t, []graph.Area{"none"}, parsed(t, "serve", "--client-writes=none").Serve.ClientWrites, "a flag wins")
}

func TestEverySettingIsAFlag(t *testing.T) {
	emptyVariables(t)
	args := []string{"serve"}
	for _, setting := range settings {
		if setting.value == "true" || setting.value == "false" {
			args = append(args, setting.flag+"="+setting.value)
		} else {
			args = append(args, setting.flag, setting.value)
		}
	}
	assert.Equal(t, configured, parsed(t, args...).Serve)
}

func TestEmptyAndUnsetVariablesGiveTheDefaults(t *testing.T) {
	emptyVariables(t)
	t.Setenv("TRIBUTARY_LOG_LEVEL", "")
	assert.Equal(t, defaults, parsed(t, "serve").Serve)

	for _, setting := range settings {
		require.NoError(t, os.Unsetenv(setting.variable))
	}
	assert.Equal(t, defaults, parsed(t, "serve").Serve)
}

func TestDevOpensSignUpAndPublicReading(t *testing.T) {
	emptyVariables(t)
	open := defaults.Config
	open.SignUp, open.PublicRead = true, true
	assert.Equal(t, open, parsed(t, "dev").Dev.Config)
	assert.Equal(t, defaults.Config, parsed(t, "dev", "--no-signup", "--no-public-read").Dev.Config)
}

func TestAnUnreadableVariableIsNamed(t *testing.T) {
	for _, bad := range []struct{ variable, value, want string }{
		{"TRIBUTARY_PUSH_LIMIT", "many", "TRIBUTARY_PUSH_LIMIT"},
		{"TRIBUTARY_INBOX_TTL", "7d", "TRIBUTARY_INBOX_TTL"},
		{"TRIBUTARY_SIGNUP", "perhaps", "TRIBUTARY_SIGNUP"},
		{"TRIBUTARY_TRUSTED_PROXIES", "proxy.example", "a range such as"},
		{"TRIBUTARY_CLIENT_WRITES", "everything", "--client-writes must be one of"},
		{"TRIBUTARY_REDIS_MODE", "sharded", "--redis-mode must be one of"},
	} {
		t.Run(strings.ToLower(bad.variable), func(t *testing.T) {
			emptyVariables(t)
			t.Setenv(bad.variable, bad.value)
			_, err := new(commands).parse([]string{"serve"}, "")
			assert.ErrorContains(t, err, bad.want)
		})
	}
}
