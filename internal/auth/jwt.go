package auth

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
)

// clockSkew is allowed on nbf and iat, but not on exp.
const clockSkew = time.Minute

// The algorithms are pinned to the kind of key, so that a public key can never serve as a secret.
var (
	secretAlgorithms = []string{"HS256", "HS384", "HS512"}
	publicAlgorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}
)

// JWTConfig describes an identity provider, by Secret or by KeysURL.
type JWTConfig struct {
	Secret, KeysURL, Issuer, Audience string
	// Client fetches KeysURL.
	Client *http.Client
}

// JWTVerifier checks the tokens of one identity provider.
type JWTVerifier struct {
	parser *jwt.Parser
	keyOf  func(context.Context, *jwt.Token) (any, error)
}

// NewJWTVerifier returns nil if config names no provider. It does not wait for
// the provider's keys, and keeps them fresh until ctx ends.
func NewJWTVerifier(ctx context.Context, config JWTConfig, log *slog.Logger) *JWTVerifier {
	switch {
	case config.Secret != "":
		secret := func(context.Context, *jwt.Token) (any, error) { return []byte(config.Secret), nil }
		return &JWTVerifier{parser: config.parser(secretAlgorithms), keyOf: secret}
	case config.KeysURL != "":
		return &JWTVerifier{parser: config.parser(publicAlgorithms), keyOf: newKeySet(ctx, config.Client, config.KeysURL, log).find}
	}
	return nil
}

func (c JWTConfig) parser(algorithms []string) *jwt.Parser {
	options := []jwt.ParserOption{
		jwt.WithValidMethods(algorithms), jwt.WithExpirationRequired(), jwt.WithIssuedAt(), jwt.WithLeeway(clockSkew), jwt.WithIssuer(c.Issuer),
	}
	if c.Audience != "" {
		options = append(options, jwt.WithAudience(c.Audience))
	}
	return jwt.NewParser(options...)
}

// refusals gives each failure a message of ours, as the library's may quote the token.
var refusals = []struct {
	cause  error
	reason string
}{
	{jwt.ErrTokenSignatureInvalid, "its signature or algorithm is wrong"},
	{jwt.ErrTokenUnverifiable, "it is signed with an unknown key or algorithm"},
	{jwt.ErrTokenExpired, "it has expired"},
	{jwt.ErrTokenRequiredClaimMissing, "it lacks exp, or the iss or aud that this server requires"},
	{jwt.ErrTokenInvalidIssuer, "its iss is wrong"},
	{jwt.ErrTokenInvalidAudience, "its aud is wrong"},
	{jwt.ErrTokenNotValidYet, "its nbf is in the future"},
	{jwt.ErrTokenUsedBeforeIssued, "its iat is in the future"},
}

func (v *JWTVerifier) verify(ctx context.Context, token string) (*jwt.RegisteredClaims, error) {
	claims := &jwt.RegisteredClaims{}
	_, err := v.parser.ParseWithClaims(token, claims, func(token *jwt.Token) (any, error) { return v.keyOf(ctx, token) })
	switch {
	case errors.Is(err, errNoKeys):
		return nil, errNoKeys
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
