package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/maypok86/otter/v2"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
)

const (
	// clockSkew is allowed on nbf and iat, but not on exp.
	clockSkew = time.Minute
	// maxVerified bounds the tokens that are remembered, at 200 to 450 bytes each.
	maxVerified = 50_000
)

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
	// keysVersion rises whenever keyOf may start to answer differently.
	keysVersion atomic.Int64
	// verified spares a token's later requests its signature, which is a fifth of a page's cost.
	verified *otter.Cache[verification, claims]
}

type verification struct {
	token       [sha256.Size]byte
	keysVersion int64
}

// claims is what matters of a token that has been verified.
type claims struct {
	subject   string
	expiresAt time.Time
	// issuedAt is 0 if the token does not say, as it may then be older than anything.
	issuedAt model.Time
}

// NewJWTVerifier returns nil if config names no provider. It does not wait for
// the provider's keys, and keeps them fresh until ctx ends.
func NewJWTVerifier(ctx context.Context, config JWTConfig, log *slog.Logger) *JWTVerifier {
	v := &JWTVerifier{verified: otter.Must(&otter.Options[verification, claims]{MaximumSize: maxVerified})}
	switch {
	case config.Secret != "":
		v.parser = config.parser(secretAlgorithms)
		v.keyOf = func(context.Context, *jwt.Token) (any, error) { return []byte(config.Secret), nil }
	case config.KeysURL != "":
		v.parser = config.parser(publicAlgorithms)
		v.keyOf = newKeySet(ctx, config.Client, config.KeysURL, &v.keysVersion, log).find
	default:
		return nil
	}
	return v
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

func (v *JWTVerifier) verify(ctx context.Context, token string) (_ claims, err error) {
	key := verification{sha256.Sum256([]byte(token)), v.keysVersion.Load()}
	known, ok := v.verified.GetIfPresent(key)
	if !ok {
		if known, err = v.parse(ctx, token); err != nil {
			return claims{}, err
		}
		v.verified.Set(key, known)
	}
	if !time.Now().Before(known.expiresAt) {
		return claims{}, ErrExpired
	}
	return known, nil
}

func (v *JWTVerifier) parse(ctx context.Context, token string) (claims, error) {
	var all jwt.RegisteredClaims
	_, err := v.parser.ParseWithClaims(token, &all, func(token *jwt.Token) (any, error) { return v.keyOf(ctx, token) })
	if err != nil {
		return claims{}, explain(err)
	}
	if !model.IsKey(all.Subject) {
		return claims{}, refuse("its sub must be text of 1 to 255 characters")
	}
	parsed := claims{subject: all.Subject, expiresAt: all.ExpiresAt.Time}
	if all.IssuedAt != nil {
		parsed.issuedAt = model.TimeOf(all.IssuedAt.Time)
	}
	return parsed, nil
}

func explain(err error) error {
	if errors.Is(err, errNoKeys) {
		return errNoKeys
	}
	for _, refusal := range refusals {
		if errors.Is(err, refusal.cause) {
			return refuse(refusal.reason)
		}
	}
	return refuse("it is malformed, or its sub is not a string")
}

func refuse(reason string) error {
	return fault.New(fault.Unauthenticated, "this JWT is not accepted: %s", reason)
}
