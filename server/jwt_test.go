package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/servertest"
)

const (
	jwtSecret = "a JWT secret for tests, and for nothing else"
	issuer    = "https://id.example"
	audience  = "tributary"
)

func withJWTSecret(s *settings) {
	s.JWTSecret, s.JWTIssuer, s.JWTAudience = jwtSecret, issuer, audience
}

// claimsOf returns acceptable claims with some changed, or removed by nil.
func claimsOf(subject string, changed vars) jwt.MapClaims {
	claims := jwt.MapClaims{"sub": subject, "iss": issuer, "aud": audience, "iat": in(-time.Minute), "exp": in(time.Hour)}
	maps.Copy(claims, changed)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

func in(d time.Duration) int64 { return time.Now().Add(d).Unix() }

func signed(t *testing.T, claims jwt.MapClaims) string {
	t.Helper()
	return signedWith(t, jwt.NewWithClaims(jwt.SigningMethodHS256, claims), []byte(jwtSecret))
}

func signedWith(t *testing.T, token *jwt.Token, key any) string {
	t.Helper()
	text, err := token.SignedString(key)
	require.NoError(t, err)
	return text
}

// provider is an identity provider that publishes one key at a time.
type provider struct {
	*httptest.Server
	key  atomic.Pointer[signingKey]
	down atomic.Bool
}

type signingKey struct {
	id      string
	public  ed25519.PublicKey
	private ed25519.PrivateKey
}

func newKey(t *testing.T) *signingKey {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	return &signingKey{rand.Text(), public, private}
}

// sign returns a token for the user "ada".
func (k *signingKey) sign(t *testing.T) string {
	t.Helper()
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claimsOf("ada", nil))
	token.Header["kid"] = k.id
	return signedWith(t, token, k.private)
}

func newProvider(t *testing.T) *provider {
	t.Helper()
	p := &provider{}
	p.key.Store(newKey(t))
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if p.down.Load() {
			panic(http.ErrAbortHandler)
		}
		key := p.key.Load()
		jwk := vars{"kty": "OKP", "crv": "Ed25519", "kid": key.id, "x": base64.RawURLEncoding.EncodeToString(key.public)}
		assert.NoError(t, json.NewEncoder(w).Encode(vars{"keys": []vars{jwk}}))
	}))
	t.Cleanup(p.Close)
	return p
}

const providerPassword = "the-provider's-password"

func (p *provider) attach(s *settings) {
	s.JWKSURL, s.JWTIssuer, s.JWTAudience = p.URL+"?key="+providerPassword, issuer, audience
}

func TestJWTClaims(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t, withJWTSecret)
	for name, test := range map[string]struct {
		changed vars
		refusal string
	}{
		"as issued":                    {},
		"without iat":                  {changed: vars{"iat": nil}},
		"for several audiences":        {changed: vars{"aud": []string{"other", audience}}},
		"from a clock that is ahead":   {changed: vars{"iat": in(50 * time.Second), "nbf": in(50 * time.Second)}},
		"just expired":                 {vars{"exp": in(-time.Second)}, "expired"},
		"long expired":                 {vars{"exp": in(-time.Hour)}, "expired"},
		"without exp":                  {vars{"exp": nil}, "lacks exp"},
		"not valid yet":                {vars{"nbf": in(time.Hour)}, "nbf"},
		"issued in the future":         {vars{"iat": in(time.Hour)}, "iat"},
		"from another issuer":          {vars{"iss": "https://other.example"}, "iss"},
		"without an issuer":            {vars{"iss": nil}, "iss"},
		"for another audience":         {vars{"aud": "other"}, "aud"},
		"without an audience":          {vars{"aud": nil}, "aud"},
		"without a subject":            {vars{"sub": nil}, "sub"},
		"with a number as its subject": {vars{"sub": 42}, "sub"},
		"with NUL in its subject":      {vars{"sub": "a\x00"}, "sub"},
	} {
		t.Run(name, func(t *testing.T) {
			err := holder(node, signed(t, claimsOf("ada", test.changed))).Do(t.Context(), `{ feed { minTime } }`, nil, nil)
			if test.refusal == "" {
				assert.NoError(t, err)
			} else {
				assert.Contains(t, faultOf(t, fault.Unauthenticated, err).Message, test.refusal)
			}
		})
	}
}

func TestJWTAlgorithmsArePinnedToTheKindOfKey(t *testing.T) {
	t.Parallel()
	d, provider := servertest.New(t), newProvider(t)
	bySecret, byKeys := d.Node(t, withJWTSecret), d.Node(t, provider.attach)
	key, claims := provider.key.Load(), claimsOf("ada", nil)

	ofSecret, ofKey := signed(t, claims), key.sign(t)
	assert.Equal(t, viewerID(t, holder(bySecret, ofSecret)), viewerID(t, holder(byKeys, ofKey)))
	assertRefused(t, holder(bySecret, ofKey), holder(byKeys, ofSecret))

	impostor := newKey(t)
	impostor.id = key.id
	for _, token := range []string{
		signedWith(t, jwt.NewWithClaims(jwt.SigningMethodNone, claims), jwt.UnsafeAllowNoneSignatureType),
		signedWith(t, jwt.NewWithClaims(jwt.SigningMethodHS256, claims), []byte(key.public)),
		impostor.sign(t),
	} {
		assertRefused(t, holder(bySecret, token), holder(byKeys, token))
	}
}

func TestConcurrentFirstRequestsCreateOneUser(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	nodes := []*servertest.Node{d.Node(t, withJWTSecret), d.Node(t, withJWTSecret)}
	token := signed(t, claimsOf("ada@mail.example", nil))

	answers := race(12, func(i int) string { return answer(t, holder(nodes[i%2], token), `{ viewer { id handle name } }`, nil) })
	require.Len(t, slices.Compact(answers), 1)
	assert.NotContains(t, answers[0], "mail", "the external id is not public")
	assert.Contains(t, answers[0], viewerID(t, actingAs(nodes[0], "external:ada@mail.example")))
}

func TestJWTsFromBeforeASignOutOrADeletionStayEnded(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	a, b := d.Node(t, withJWTSecret), d.Node(t, withJWTSecret)
	for subject, end := range map[string]func(*testing.T, caller){
		"signed out": func(t *testing.T, c caller) { c.Must(t, `mutation { signOut(everywhere: true) }`, nil, nil) },
		"deleted":    func(t *testing.T, c caller) { c.Act(t, "deleteUser", viewerID(t, c)) },
		"deleted and upserted": func(t *testing.T, _ caller) {
			a.Backend.Act(t, "deleteUser", "external:deleted and upserted")
			a.Backend.Must(t, upsertUser, vars{"id": "deleted and upserted", "input": vars{}}, nil)
		},
	} {
		t.Run(subject, func(t *testing.T) {
			issuedAt := func(iat any) caller { return holder(b, signed(t, claimsOf(subject, vars{"iat": iat}))) }
			old, undated := issuedAt(in(0)), issuedAt(nil)
			require.NotEmpty(t, viewerID(t, old))

			end(t, old.At(a))
			assertRefused(t, old, undated)
			assert.NotEmpty(t, viewerID(t, issuedAt(in(time.Second))), "a newer token works")
			assertRefused(t, old, undated)
		})
	}
}

// Nothing limits the rate of a refused credential, so it must not take a writer's place.
func TestADeletedUsersJWTIsRefusedWithoutAWrite(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	ada := holder(d.Node(t, withJWTSecret), signed(t, claimsOf("ada", nil)))
	ada.Act(t, "deleteUser", viewerID(t, ada))

	require.NoError(t, d.DB.Transact(t.Context(), func(tx postgres.Tx) error {
		require.NoError(t, tx.ExcludeWriters(t.Context()))
		assertRefused(t, ada)
		return nil
	}))
}

func TestARotatedKeyWorksAtOnceAndTheOldOneStops(t *testing.T) {
	t.Parallel()
	provider := newProvider(t)
	node := servertest.New(t).Node(t, provider.attach)
	old := holder(node, provider.key.Load().sign(t))
	id := viewerID(t, old)

	provider.key.Store(newKey(t))
	rotated := holder(node, provider.key.Load().sign(t))
	assert.Equal(t, slices.Repeat([]string{id}, 8), race(8, func(int) string { return viewerID(t, rotated) }))
	assertRefused(t, old)
}

func TestANodeServesWhileItsProviderIsDown(t *testing.T) {
	t.Parallel()
	var log logBook
	provider := newProvider(t)
	provider.down.Store(true)
	node := servertest.New(t).Node(t, provider.attach, log.attach)
	eventually(t, "the failure is logged", func() bool { return strings.Contains(log.String(), "TRIBUTARY_JWKS_URL") })
	assert.NotContains(t, log.String(), providerPassword)
	ada := node.User(t, "ada")

	provider.down.Store(false)
	assert.Equal(t, ada.ID, viewerID(t, holder(node, provider.key.Load().sign(t))))
}
