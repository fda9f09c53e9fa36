package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"github.com/tributary-feed/tributary/internal/fault"
)

const (
	// keyRefresh is the longest that a key works after its provider has removed it.
	keyRefresh = 10 * time.Minute
	// keyRetry is the pause after a failed fetch, and between fetches that tokens cause.
	keyRetry        = 10 * time.Second
	keyFetchTimeout = 5 * time.Second
	maxKeySetBytes  = 1 << 20
)

var (
	errUnknownKey = errors.New("no key of the provider fits the token")
	// errNoKeys is not UNAUTHENTICATED, which would make clients throw good tokens away.
	errNoKeys = fault.New(fault.Unavailable, "the identity provider's keys could not be fetched; try again shortly")
)

// keySet is a copy of the public keys at a JWKS URL. While the provider is
// down, the last copy stands.
//
// jwkset's own client will not do. It fetches for an unknown key under that one
// request's deadline, which waiting for its rate limiter has used up, and
// meanwhile refuses every other request that has the new key.
type keySet struct {
	// life ends every fetch. No request's context does, as requests share them.
	life     context.Context
	client   *http.Client
	url      string
	log      *slog.Logger
	onDemand *rate.Limiter
	// version rises with each new copy.
	version *atomic.Int64

	mu     sync.Mutex
	keys   []jwkset.JWK
	failed bool
	// fetching is nil unless a fetch is in flight, and is closed when that ends.
	fetching chan struct{}
	next     *time.Timer
}

// newKeySet starts the first fetch, and keeps the keys fresh until ctx ends.
func newKeySet(ctx context.Context, client *http.Client, url string, version *atomic.Int64, log *slog.Logger) *keySet {
	s := &keySet{life: ctx, client: client, url: url, version: version, log: log, onDemand: rate.NewLimiter(rate.Every(keyRetry), 1)}
	s.refresh()
	return s
}

// find returns the keys that may have signed a token, fetching if it knows none.
func (s *keySet) find(ctx context.Context, token *jwt.Token) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, err := s.fitting(token)
	switch {
	case err == nil:
		return found, nil
	case s.fetching == nil && s.onDemand.Allow():
		s.start()
	case s.fetching == nil, s.failed: // Requests must not pile up behind a provider that hangs.
		return nil, err
	}
	if !s.await(ctx) {
		return nil, errNoKeys
	}
	return s.fitting(token)
}

// await gives up the lock until the fetch in flight ends, or returns false if ctx does first.
func (s *keySet) await(ctx context.Context) bool {
	fetched := s.fetching
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-fetched:
		return true
	case <-ctx.Done():
		return false
	}
}

// fitting looks among the keys in hand. The caller holds the lock.
func (s *keySet) fitting(token *jwt.Token) (found jwt.VerificationKeySet, _ error) {
	id, _ := token.Header["kid"].(string)
	for _, key := range s.keys {
		if about := key.Marshal(); (id == "" || id == about.KID) && (about.ALG == "" || about.ALG.String() == token.Method.Alg()) {
			found.Keys = append(found.Keys, key.Key())
		}
	}
	switch {
	case len(found.Keys) > 0:
		return found, nil
	case s.failed:
		return found, errNoKeys
	}
	return found, errUnknownKey
}

func (s *keySet) refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetching == nil {
		s.start()
	}
}

// start begins a fetch, which schedules the next. The caller holds the lock.
func (s *keySet) start() {
	if s.next != nil {
		s.next.Stop()
	}
	s.fetching = make(chan struct{})
	go func() {
		keys, err := s.fetch()
		s.mu.Lock()
		defer s.mu.Unlock()
		close(s.fetching)
		s.fetching, s.failed = nil, err != nil
		switch {
		case s.life.Err() != nil:
		case err != nil:
			s.log.Warn("could not fetch TRIBUTARY_JWKS_URL", "error", err)
			s.next = time.AfterFunc(keyRetry, s.refresh)
		default:
			s.keys, s.next = keys, time.AfterFunc(keyRefresh, s.refresh)
			s.version.Add(1)
		}
	}()
}

func (s *keySet) fetch() (_ []jwkset.JWK, err error) {
	defer func() {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err // The URL may hold a secret.
		}
	}()
	ctx, cancel := context.WithTimeout(s.life, keyFetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url, http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Close = true // Fetches are minutes apart.
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	return readKeys(io.LimitReader(response.Body, maxKeySetBytes))
}

// readKeys returns the public signing keys of a set. It passes over any others,
// so that one key of a new kind does not lock everyone out.
func readKeys(body io.Reader) (keys []jwkset.JWK, _ error) {
	var set struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(body).Decode(&set); err != nil {
		return nil, fmt.Errorf("read the key set: %w", err)
	}
	if set.Keys == nil {
		return nil, errors.New(`its answer has no "keys"`)
	}
	for _, raw := range set.Keys {
		key, err := jwkset.NewJWKFromRawJSON(raw, jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{})
		if err == nil && key.Marshal().USE != jwkset.UseEnc {
			keys = append(keys, key)
		}
	}
	return keys, nil
}
