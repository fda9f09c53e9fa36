package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/server/transport"
)

func withRateLimits(s *settings) { s.RateLimit = true }

// fragmentChain doubles in size with each link.
func fragmentChain(links int) string {
	var query strings.Builder
	query.WriteString(`{ viewer { ...F0 } }`)
	for i := range links {
		fmt.Fprintf(&query, ` fragment F%d on User { ...F%d ...F%[2]d }`, i, i+1)
	}
	return query.String() + fmt.Sprintf(` fragment F%d on User { id }`, links)
}

func nested(depth int, opening, innermost string) string {
	return strings.Repeat(opening, depth) + innermost + strings.Repeat("}", depth*strings.Count(opening, "{"))
}

func TestCostlyOperationsGetASmallCodedRefusal(t *testing.T) {
	t.Parallel()
	const followers = `followers(first: 100) { nodes { `
	ada := servertest.New(t).Node(t).User(t, "ada")
	for name, test := range map[string]struct {
		query string
		want  fault.Code
	}{
		"a huge query":             {`{ viewer { id } } #` + strings.Repeat("x", 500_000), fault.QueryTooCostly},
		"a fragment chain":         {fragmentChain(40), fault.QueryTooCostly},
		"a fragment cycle":         {`{ viewer { ...F } } fragment F on User { ...F }`, "GRAPHQL_VALIDATION_FAILED"},
		"an alias flood":           {`{ viewer { ` + repeated(3_000, "id") + ` } }`, fault.QueryTooCostly},
		"a flood of feeds":         {`{ ` + repeated(150, "feed { minTime }") + ` }`, fault.QueryTooCostly},
		"a flood of sign-ins":      {`mutation { ` + repeated(100, `signIn(handle: "a", password: "b") { token }`) + ` }`, fault.QueryTooCostly},
		"a flood of long texts":    {`{ feed(first: 100) { nodes { ` + repeated(200, "content") + ` } } }`, fault.QueryTooCostly},
		"a flood of overlaps":      {`{ viewer { ` + repeated(200, "knownFollowers(first: 0) { __typename }") + ` } }`, fault.QueryTooCostly},
		"nested long texts":        {`{ viewer { ` + nested(2, `blogs(first: 100) { nodes { imageUrls author { `, "id") + ` } }`, fault.QueryTooCostly},
		"a repeated field":         {`{ viewer { ` + strings.Repeat("id ", 10_000) + ` } }`, fault.QueryTooCostly},
		"unknown fields":           {`{ viewer { ` + repeated(150, "nothing") + ` } }`, "GRAPHQL_VALIDATION_FAILED"},
		"deep brackets":            {nested(5_000, "{ viewer ", ""), fault.QueryTooCostly},
		"nested connections":       {`{ viewer { ` + nested(4, followers, "id") + ` } }`, fault.QueryTooCostly},
		"nested in a subscription": {`subscription { feedUpdated { blog { author { ` + nested(4, followers, "id") + ` } } } }`, fault.QueryTooCostly},
		"nested introspection":     {`{ __schema { types { ` + nested(9, "fields { type { ", "name") + ` } } }`, "GRAPHQL_VALIDATION_FAILED"},
		"a negative first":         {`{ feed(first: -1) { minTime } }`, fault.BadUserInput},
		"a huge first":             {`{ feed(first: 2147483647) { nodes { id } } }`, fault.BadUserInput},
		"a huge offset":            {`{ feed(offset: 2147483647) { nodes { id } } }`, fault.BadUserInput},
	} {
		t.Run(name, func(t *testing.T) {
			for _, via := range []servertest.Transport{servertest.HTTP, servertest.Socket, servertest.SSE} {
				raw, err := ada.Open(t, via, test.query, nil).Read()
				require.NoError(t, err, via)
				require.Less(t, len(raw), 4<<10, via)
				var response client.Response
				require.NoError(t, json.Unmarshal(raw, &response))
				assert.Equal(t, test.want, fault.CodeOf(response.Decode(nil)), "%s: %s", via, raw)
			}
		})
	}
}

func TestAHugeRequestIsRefusedUnread(t *testing.T) {
	t.Parallel()
	ada := servertest.New(t).Node(t).User(t, "ada")
	huge := vars{"padding": strings.Repeat("x", transport.MaxRequestBytes)}
	for _, via := range []servertest.Transport{servertest.HTTP, servertest.SSE} {
		faultOf(t, fault.QueryTooCostly, ada.Open(t, via, `{ __typename }`, huge).Receive(nil))
	}
	assertCut(t, ada.Open(t, servertest.Socket, `{ __typename }`, huge), servertest.Socket, websocket.StatusMessageTooBig)
}

// burst sends an operation n times, fast enough to outrun a limit's refill, and returns the errors.
func burst(t *testing.T, c caller, n int, operation string) []error {
	t.Helper()
	const senders = 25
	return slices.Concat(race(senders, func(int) (errs []error) {
		for range n / senders {
			if err := c.Do(t.Context(), operation, nil, nil); err != nil {
				errs = append(errs, err)
			}
		}
		return errs
	})...)
}

func TestEachUserIsRateLimitedButTheServiceKeyIsNot(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	for limit, operation := range map[auth.Limit]string{
		auth.Operations: `{ __typename }`,
		auth.Writes:     `mutation { deleteBlog(id: "x") { deletedId } }`,
	} {
		t.Run(limit.What, func(t *testing.T) {
			node := d.Node(t, withRateLimits)
			ada, ben := node.User(t, "ada"), node.User(t, "ben")
			require.Empty(t, burst(t, ada, limit.Count, operation))
			var refusals []error
			eventually(t, "the user is limited", func() bool {
				refusals = burst(t, ada, limit.Count/4, operation)
				return len(refusals) > 0
			})
			refusal := faultOf(t, fault.RateLimited, refusals[0])
			assert.Contains(t, refusal.Message, limit.What)
			assert.Positive(t, refusal.RetryAfter)

			ben.Must(t, operation, nil, nil)
			assert.Empty(t, burst(t, actingAs(node, ada.ID), limit.Count, operation))
		})
	}
}

// limited sends n aliases of a mutation, and returns how many were rate limited.
func limited(t *testing.T, node *servertest.Node, n int, mutation string, headers ...string) int {
	t.Helper()
	body, err := json.Marshal(vars{"query": "mutation { " + repeated(n, mutation+" { token }") + " }"})
	require.NoError(t, err)
	return strings.Count(send(t, http.MethodPost, node.Anonymous.URL, string(body), headers...).Body, string(fault.RateLimited))
}

// patientWithRedis keeps a stalled machine from passing for an outage, in which each node would count for itself.
func patientWithRedis(t *testing.T) *servertest.Deployment {
	t.Helper()
	d := servertest.New(t)
	d.Stores.RedisTimeout = servertest.Patience
	return d
}

// These are counted and then refused as bad input, which spares the tests a password hash for each.
const (
	cheapSignUp = `signUp(input: {handle: "ada", password: "short"})`
	cheapSignIn = `signIn(handle: %q, password: "\u0000")`
)

func TestSignUpsAreCountedByAliasAcrossNodes(t *testing.T) {
	t.Parallel()
	d := patientWithRedis(t)
	a, b := d.Node(t, withRateLimits), d.Node(t, withRateLimits)
	assert.Zero(t, limited(t, a, auth.SignUps.Count-2, cheapSignUp))
	assert.Equal(t, 3, limited(t, b, 5, cheapSignUp))
	assert.Zero(t, limited(t, b, 1, cheapSignUp, "Authorization", "Bearer "+servertest.ServiceKey))

	d.Redis.Kill()
	assert.Equal(t, 2, limited(t, a, auth.SignUps.Count+2, cheapSignUp), "without Redis, each node counts for itself")
}

func TestSignInsAreCountedByHandleAndByAddressAcrossNodes(t *testing.T) {
	t.Parallel()
	d := patientWithRedis(t)
	a, b := d.Node(t, withRateLimits), d.Node(t, withRateLimits)
	attempts := auth.PasswordAttempts.Count
	assert.Zero(t, limited(t, a, attempts, fmt.Sprintf(cheapSignIn, "ada")))
	assert.Equal(t, 1, limited(t, b, 1, fmt.Sprintf(cheapSignIn, "ADA")))

	for i := attempts + 1; i < auth.SignIns.Count; i++ {
		assert.Zero(t, limited(t, b, 1, fmt.Sprintf(cheapSignIn, fmt.Sprint("user", i))))
	}
	assert.Equal(t, 1, limited(t, a, 1, fmt.Sprintf(cheapSignIn, "another")))
}

func TestForwardedAddressesCountOnlyFromTrustedProxies(t *testing.T) {
	t.Parallel()
	proxies := []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32"), netip.MustParsePrefix("192.0.2.0/24")}
	for name, test := range map[string]struct {
		proxies      []netip.Prefix
		first        string
		same, others []string
	}{
		"without a proxy":       {first: "203.0.113.1", same: []string{"203.0.113.2", ""}},
		"from an unnamed proxy": {proxies: proxies[1:], first: "203.0.113.1", same: []string{"203.0.113.2", "203.0.113.2, 192.0.2.1"}},
		"behind proxies": {
			proxies: proxies, first: "203.0.113.1",
			same:   []string{"198.51.100.7, 203.0.113.1", "203.0.113.1, 192.0.2.1", "203.0.113.1:4711", "::ffff:203.0.113.1"},
			others: []string{"203.0.113.2", "203.0.113.1, 203.0.113.3", "203.0.113.1, unknown"},
		},
		"by IPv6 network": {proxies: proxies, first: "2001:db8::1", same: []string{"2001:db8::2"}, others: []string{"2001:db8:0:1::1"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := patientWithRedis(t).Node(t, withRateLimits, func(s *settings) { s.TrustedProxies = test.proxies })
			require.Zero(t, limited(t, node, auth.SignUps.Count, cheapSignUp, "X-Forwarded-For", test.first))
			for _, hops := range test.same {
				assert.Equal(t, 1, limited(t, node, 1, cheapSignUp, "X-Forwarded-For", hops), hops)
			}
			for _, hops := range test.others {
				assert.Zero(t, limited(t, node, 1, cheapSignUp, "X-Forwarded-For", hops), hops)
			}
		})
	}
}
