package auth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/fault"
)

// These tests run on synctest's clock, where sleeping is instant and exact.

const latency = 300 * time.Millisecond

// provider answers fetches in memory, and hangs while it has no answer.
type provider struct {
	answer  atomic.Pointer[string]
	fetches atomic.Int64
}

func (p *provider) RoundTrip(r *http.Request) (*http.Response, error) {
	p.fetches.Add(1)
	var answered <-chan time.Time
	answer := p.answer.Load()
	if answer != nil {
		answered = time.After(latency)
	}
	select {
	case <-answered:
		response := httptest.NewRecorder()
		_, err := response.WriteString(*answer)
		return response.Result(), err
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

func (p *provider) publish(jwks ...string) {
	p.answer.Store(new(`{"keys": [` + strings.Join(jwks, ",") + `]}`))
}

// check returns the code with which a verifier of the provider's tokens refuses one, or "".
type check func(token string) fault.Code

func (p *provider) verifier(t *testing.T) check {
	config := JWTConfig{KeysURL: "https://id.example/keys", Client: &http.Client{Transport: p}}
	verifier := NewJWTVerifier(t.Context(), config, slog.New(slog.DiscardHandler))
	return func(token string) fault.Code {
		_, err := verifier.verify(t.Context(), token)
		return fault.CodeOf(err)
	}
}

// key is a public key as JSON, and a token that it verifies.
type key struct{ jwk, token string }

func newKey(t *testing.T, id string) key {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	return keyOf(t, private, jwt.SigningMethodEdDSA, jwkset.JWKMetadataOptions{KID: id})
}

func keyOf(t *testing.T, private crypto.Signer, method jwt.SigningMethod, about jwkset.JWKMetadataOptions) key {
	t.Helper()
	jwk, err := jwkset.NewJWKFromKey(private.Public(), jwkset.JWKOptions{Metadata: about})
	require.NoError(t, err)
	encoded, err := json.Marshal(jwk.Marshal())
	require.NoError(t, err)
	token := jwt.NewWithClaims(method, jwt.MapClaims{"sub": "ada", "exp": time.Now().AddDate(1, 0, 0).Unix()})
	if about.KID != "" {
		token.Header["kid"] = about.KID
	}
	signed, err := token.SignedString(private)
	require.NoError(t, err)
	return key{string(encoded), signed}
}

func TestWhichKeysOfASetVerifyTokens(t *testing.T) {
	t.Parallel()
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	ecKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	type about = jwkset.JWKMetadataOptions
	for name, test := range map[string]struct {
		key  key
		want fault.Code
	}{
		"RSA":                   {keyOf(t, rsaKey, jwt.SigningMethodRS256, about{KID: "1", ALG: jwkset.AlgRS256, USE: jwkset.UseSig}), ""},
		"elliptic":              {keyOf(t, ecKey, jwt.SigningMethodES256, about{KID: "1"}), ""},
		"without an id":         {newKey(t, ""), ""},
		"for another algorithm": {keyOf(t, rsaKey, jwt.SigningMethodPS256, about{KID: "1", ALG: jwkset.AlgRS256}), fault.Unauthenticated},
		"for encryption":        {keyOf(t, rsaKey, jwt.SigningMethodRS256, about{KID: "1", USE: jwkset.UseEnc}), fault.Unauthenticated},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var p provider
				p.publish(`{"kty": "new", "kid": "2"}`, `{"kty": "RSA", "kid": "3"}`, newKey(t, "4").jwk, test.key.jwk)
				assert.Equal(t, test.want, p.verifier(t)(test.key.token))
			})
		})
	}
}

func TestRequestsWithANewKeyShareOneFetch(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var p provider
		old, rotated := newKey(t, "old"), newKey(t, "new")
		p.publish(old.jwk)
		check := p.verifier(t)
		require.Empty(t, check(old.token))

		p.publish(old.jwk, rotated.jwk)
		var requests sync.WaitGroup
		for range 20 {
			requests.Go(func() { assert.Empty(t, check(rotated.token)) })
		}
		requests.Wait()
		assert.EqualValues(t, 2, p.fetches.Load())
	})
}

func TestUnknownKeysCauseFewFetchesAndDoNotStopRotation(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var p provider
		p.publish()
		check, rotated := p.verifier(t), newKey(t, "new")
		flood := func(length time.Duration) {
			for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
				began := time.Now()
				require.Equal(t, fault.Unauthenticated, check(newKey(t, fmt.Sprint(began)).token))
				require.LessOrEqual(t, time.Since(began), latency, "a token waits for a fetch at most")
			}
		}
		flood(3 * keyRetry)
		assert.EqualValues(t, 1+3, p.fetches.Load())

		p.publish(rotated.jwk)
		flood(keyRetry)
		assert.Empty(t, check(rotated.token))
	})
}

func TestARemovedKeyStopsWorking(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var p provider
		removed := newKey(t, "removed")
		p.publish(removed.jwk)
		check := p.verifier(t)
		require.Empty(t, check(removed.token))

		p.publish()
		time.Sleep(keyRefresh + 2*latency)
		assert.Equal(t, fault.Unauthenticated, check(removed.token))
	})
}

func TestARememberedTokenStillExpires(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const secret = "a secret that is long enough to use"
		verifier := NewJWTVerifier(t.Context(), JWTConfig{Secret: secret}, slog.New(slog.DiscardHandler))
		unsigned := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": "ada", "exp": time.Now().Add(time.Hour).Unix()})
		token, err := unsigned.SignedString([]byte(secret))
		require.NoError(t, err)
		_, err = verifier.verify(t.Context(), token)
		require.NoError(t, err)

		time.Sleep(time.Hour)
		_, err = verifier.verify(t.Context(), token)
		assert.ErrorIs(t, err, ErrExpired)
	})
}

func TestKnownKeysOutliveAnOutage(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]*string{"no answer": nil, "a page": new("<html>"), "an error": new(`{"error": "down"}`)} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var p provider
				known := newKey(t, "known")
				p.publish(known.jwk)
				check := p.verifier(t)
				require.Empty(t, check(known.token))

				p.answer.Store(answer)
				time.Sleep(3 * keyRefresh)
				assert.Empty(t, check(known.token))
				assert.Equal(t, fault.Unavailable, check(newKey(t, "unknown").token))
			})
		})
	}
}

func TestAProviderThatHangsAtTheStartHoldsUpLittle(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var p provider
		began, later := time.Now(), newKey(t, "later")
		check := p.verifier(t)
		assert.Zero(t, time.Since(began), "starting does not wait")
		assert.Equal(t, fault.Unavailable, check(later.token))

		go check(later.token)
		synctest.Wait()
		assert.Equal(t, fault.Unavailable, check(later.token))
		assert.Equal(t, keyFetchTimeout, time.Since(began), "only the request that began the second fetch waits for it")

		p.publish(later.jwk)
		time.Sleep(keyFetchTimeout + keyRetry + 2*latency)
		fetches := p.fetches.Load()
		assert.Empty(t, check(later.token))
		assert.Equal(t, fetches, p.fetches.Load(), "the keys had come without being asked for")
	})
}
