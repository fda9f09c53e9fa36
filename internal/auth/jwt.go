package auth

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
)

const (
	// clockSkew is allowed on nbf and iat, but not on exp.
	clockSkew = time.Minute

	keyRefresh      = 10 * time.Minute
	keyFetchTimeout = 5 * time.Second
	// unknownKeyRefresh is the shortest time between fetches that tokens can cause.
	unknownKeyRefresh = 10 * time.Second
)

// The algorithms are pinned to the kind of key, so that a public key can never serve as a secret.
var (
	secretAlgorithms = []string{"HS256", "HS384", "HS512"}
	publicAlgorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}
)

// JWTConfig describes an identity provider, by Secret or by KeysURL.
type JWTConfig struct{ Secret, KeysURL, Issuer, Audience string }

// JWTVerifier checks the tokens of one identity provider.
type JWTVerifier struct {
	parser *jwt.Parser
	keys   func(context.Context) jwt.Keyfunc
}

// NewJWTVerifier returns nil if config names no provider. It refreshes the
// provider's keys until ctx ends.
func NewJWTVerifier(ctx context.Context, config JWTConfig, log *slog.Logger) (*JWTVerifier, error) {
	options := []jwt.ParserOption{jwt.WithExpirationRequired(), jwt.WithIssuedAt(), jwt.WithLeeway(clockSkew), jwt.WithIssuer(config.Issuer)}
	if config.Audience != "" {
		options = append(options, jwt.WithAudience(config.Audience))
	}
	switch {
	case config.Secret != "":
		secret := func(*jwt.Token) (any, error) { return []byte(config.Secret), nil }
		parser := jwt.NewParser(append(options, jwt.WithValidMethods(secretAlgorithms))...)
		return &JWTVerifier{parser: parser, keys: func(context.Context) jwt.Keyfunc { return secret }}, nil
	case config.KeysURL != "":
		keys, err := keyfunc.NewDefaultOverrideCtx(ctx, []string{config.KeysURL}, keyfunc.Override{
			HTTPTimeout:       keyFetchTimeout,
			RefreshInterval:   keyRefresh,
			RefreshUnknownKID: rate.NewLimiter(rate.Every(unknownKeyRefresh), 1),
			RateLimitWaitMax:  keyFetchTimeout,
			RefreshErrorHandlerFunc: func(string) func(context.Context, error) {
				return func(_ context.Context, err error) {
					if failed, ok := errors.AsType[*url.Error](err); ok {
						err = failed.Err // The URL may hold a secret.
					}
					log.Warn("could not fetch TRIBUTARY_JWKS_URL", "error", err)
				}
			},
		})
		if err != nil {
			return nil, errors.New("TRIBUTARY_JWKS_URL is not a usable URL")
		}
		return &JWTVerifier{parser: jwt.NewParser(append(options, jwt.WithValidMethods(publicAlgorithms))...), keys: keys.KeyfuncCtx}, nil
	}
	return nil, nil
}

// refusals gives each failure a message of ours, as the library's may quote the token.
var refusals = []struct {
	cause  error
	reason string
}{
	{jwt.ErrTokenSignatureInvalid, "its signature or algorithm is wrong"},
	{jwt.ErrTokenUnverifiable, "it is signed with an unknown key"},
	{jwt.ErrTokenExpired, "it has expired"},
	{jwt.ErrTokenRequiredClaimMissing, "it lacks exp, or the iss or aud that this server requires"},
	{jwt.ErrTokenInvalidIssuer, "its iss is wrong"},
	{jwt.ErrTokenInvalidAudience, "its aud is wrong"},
	{jwt.ErrTokenNotValidYet, "its nbf is in the future"},
	{jwt.ErrTokenUsedBeforeIssued, "its iat is in the future"},
}

func (v *JWTVerifier) verify(ctx context.Context, token string) (*jwt.RegisteredClaims, error) {
	claims := &jwt.RegisteredClaims{}
	_, err := v.parser.ParseWithClaims(token, claims, v.keys(ctx))
	switch {
	case err == nil && !model.IsKey(claims.Subject):
		return nil, refuse("its sub must be text of 1 to 255 characters")
	case err == nil && !time.Now().Before(claims.ExpiresAt.Time):
		return nil, ErrExpired
	case err == nil:
		return claims, nil
	}
	for _, refusal := range refusals {
		if errors.Is(err, refusal.cause) {
			return nil, refuse(refusal.reason)
		}
	}
	return nil, refuse("it is malformed, or its sub is not a string")
}

func refuse(reason string) error {
	return fault.New(fault.Unauthenticated, "this JWT is not accepted: %s", reason)
}
