package server

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tributary-feed/tributary/graph"
	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/inbox"
	"github.com/tributary-feed/tributary/internal/model"
)

const (
	minSecretLength = 32
	// maxInboxSize keeps an inbox within what one Lua call can pass to ZADD.
	maxInboxSize = 2_000
)

// Config is every setting of a server. Each is a flag and an environment variable.
type Config struct {
	Addr           string         `group:"Network" env:"TRIBUTARY_ADDR" default:"127.0.0.1:8080" help:"Address to serve on."`
	MetricsAddr    string         `group:"Network" env:"TRIBUTARY_METRICS_ADDR" placeholder:"ADDR" help:"Address for Prometheus /metrics and pprof. Keep it private."`
	CORSOrigins    []string       `group:"Network" env:"TRIBUTARY_CORS_ORIGINS" name:"cors-origins" placeholder:"ORIGIN" help:"Browser origins that may call the API. Each may hold one * as a wildcard."`
	TrustedProxies []netip.Prefix `group:"Network" env:"TRIBUTARY_TRUSTED_PROXIES" placeholder:"IP" help:"Addresses or CIDR ranges of proxies whose X-Forwarded-For is believed."`

	ServiceKey   string        `group:"Access" env:"TRIBUTARY_SERVICE_KEY" placeholder:"KEY" help:"Key for your own backend, 32 characters or more."`
	SignUp       bool          `group:"Access" env:"TRIBUTARY_SIGNUP" name:"signup" negatable:"" default:"${open=false}" help:"Allow signUp. On by default under dev only."`
	PublicRead   bool          `group:"Access" env:"TRIBUTARY_PUBLIC_READ" negatable:"" default:"${open=false}" help:"Let signed-out clients read public users and blogs. On by default under dev only."`
	JWTSecret    string        `group:"Access" env:"TRIBUTARY_JWT_SECRET" name:"jwt-secret" placeholder:"SECRET" help:"Accept JWTs signed with this secret, 32 characters or more."`
	JWKSURL      string        `group:"Access" env:"TRIBUTARY_JWKS_URL" name:"jwks-url" placeholder:"URL" help:"Accept JWTs signed with the keys at this URL."`
	JWTIssuer    string        `group:"Access" env:"TRIBUTARY_JWT_ISSUER" name:"jwt-issuer" placeholder:"ISS" help:"The iss that JWTs must have. Required with --jwks-url."`
	JWTAudience  string        `group:"Access" env:"TRIBUTARY_JWT_AUDIENCE" name:"jwt-audience" placeholder:"AUD" help:"The aud that JWTs must have. Required with --jwks-url."`
	ClientWrites []graph.Area  `group:"Access" env:"TRIBUTARY_CLIENT_WRITES" default:"profile,blogs,relations,likes" enum:"profile,blogs,relations,likes,none" placeholder:"AREA" help:"What users' own tokens may change: some of ${default}, or none. By default, all."`
	SessionTTL   time.Duration `group:"Access" env:"TRIBUTARY_SESSION_TTL" default:"720h" help:"How long a session lasts."`
	RateLimit    bool          `group:"Access" env:"TRIBUTARY_RATE_LIMIT" negatable:"" default:"true" help:"Limit how fast each user and address may call. On by default."`

	Inboxes             `embed:""`
	PushLimit           model.PushLimit `group:"Tuning" env:"TRIBUTARY_PUSH_LIMIT" default:"10000" help:"Authors with more followers are pulled. 0 pulls everyone; -1 pushes everyone."`
	CacheMB             float64         `group:"Tuning" env:"TRIBUTARY_CACHE_MB" name:"cache-mb" default:"256" help:"Size of the in-process caches, in MiB."`
	DatabaseConnections int             `group:"Tuning" env:"TRIBUTARY_DATABASE_CONNECTIONS" default:"16" help:"Connections for requests. The server takes five more for itself."`
	MaxRequests         int             `group:"Tuning" env:"TRIBUTARY_MAX_REQUESTS" default:"1024" help:"Operations in progress above which more are UNAVAILABLE."`
}

// Inboxes is the settings that `check` needs too, to find a server's keys.
type Inboxes struct {
	InboxSize int           `group:"Tuning" env:"TRIBUTARY_INBOX_SIZE" default:"120" help:"Entries kept in Redis for a reader."`
	InboxTTL  time.Duration `group:"Tuning" env:"TRIBUTARY_INBOX_TTL" default:"168h" help:"A reader who stays away this long stops being pushed to."`
}

// Stores says where the data is.
type Stores struct {
	DatabaseURL string     `group:"Stores" env:"DATABASE_URL" placeholder:"URL" help:"PostgreSQL, as postgres://USER:PASSWORD@HOST/DATABASE."`
	RedisURL    string     `group:"Stores" env:"REDIS_URL" placeholder:"URL" help:"Redis 7 or Valkey, as redis://HOST:PORT. Without it, PostgreSQL serves every page."`
	RedisMode   inbox.Mode `group:"Stores" env:"TRIBUTARY_REDIS_MODE" default:"single" enum:"single,sentinel,cluster" help:"single, sentinel or cluster."`
	// RedisTimeout is not a setting. Zero is the store's default.
	RedisTimeout time.Duration `kong:"-"`
}

// Redis returns the configuration of the Redis store.
func (s Stores) Redis(inboxes Inboxes) inbox.Config {
	return inbox.Config{URL: s.RedisURL, Mode: s.RedisMode, Size: inboxes.InboxSize, TTL: inboxes.InboxTTL, Timeout: s.RedisTimeout}
}

// check reports every setting that is wrong, without quoting any that may be secret.
func (c *Config) check() error {
	var problems []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	isSecret := func(s string) bool { return s == "" || len(s) >= minSecretLength }
	require(isSecret(c.ServiceKey), "TRIBUTARY_SERVICE_KEY must have %d characters or more; try `openssl rand -hex 32`", minSecretLength)
	require(c.ServiceKey == strings.TrimSpace(c.ServiceKey), "TRIBUTARY_SERVICE_KEY must not start or end with white space")
	require(isSecret(c.JWTSecret), "TRIBUTARY_JWT_SECRET must have %d characters or more", minSecretLength)
	require(c.JWTSecret == "" || c.JWKSURL == "", "set TRIBUTARY_JWT_SECRET or TRIBUTARY_JWKS_URL, not both")
	require(c.JWKSURL == "" || isWebURL(c.JWKSURL), "TRIBUTARY_JWKS_URL must be like https://id.example.com/.well-known/jwks.json")
	require(c.JWKSURL == "" || (c.JWTIssuer != "" && c.JWTAudience != ""),
		"TRIBUTARY_JWKS_URL needs TRIBUTARY_JWT_ISSUER and TRIBUTARY_JWT_AUDIENCE, or the provider's tokens for any other app would be accepted")
	require(len(c.ClientWrites) == 1 || !slices.Contains(c.ClientWrites, "none"), "TRIBUTARY_CLIENT_WRITES must be none, or a list without it")
	for _, origin := range c.CORSOrigins {
		require(isOrigin(origin), "TRIBUTARY_CORS_ORIGINS has %q; an origin is like https://app.example.com, with no path", origin)
	}
	require(c.PushLimit >= model.PushEveryone, "TRIBUTARY_PUSH_LIMIT must be -1 or more")
	require(c.InboxSize >= 1 && c.InboxSize <= maxInboxSize, "TRIBUTARY_INBOX_SIZE must be from 1 to %d", maxInboxSize)
	require(c.InboxTTL >= time.Millisecond, "TRIBUTARY_INBOX_TTL must be positive")
	require(c.SessionTTL > 0, "TRIBUTARY_SESSION_TTL must be positive")
	require(c.CacheMB > 0, "TRIBUTARY_CACHE_MB must be positive")
	require(c.DatabaseConnections >= 2, "TRIBUTARY_DATABASE_CONNECTIONS must be 2 or more")
	require(c.MaxRequests >= 1, "TRIBUTARY_MAX_REQUESTS must be 1 or more")
	return errors.Join(problems...)
}

func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") && parsed.Host != ""
}

func isOrigin(origin string) bool {
	// A digit can stand for the wildcard in a host and in a port.
	parsed, err := url.Parse(strings.Replace(origin, "*", "1", 1))
	return origin == "*" || (err == nil && parsed.Scheme != "" && parsed.Host != "" && parsed.Path == "" && !strings.Contains(parsed.Host, "*"))
}

func (c *Config) jwt() auth.JWTConfig {
	return auth.JWTConfig{Secret: c.JWTSecret, KeysURL: c.JWKSURL, Issuer: c.JWTIssuer, Audience: c.JWTAudience, Client: http.DefaultClient}
}

// offersSignIn reports whether the settings alone give someone a way in.
func (c *Config) offersSignIn() bool {
	return c.SignUp || c.ServiceKey != "" || c.JWTSecret != "" || c.JWKSURL != ""
}
