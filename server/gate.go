package server

import (
	"context"
	"net/netip"
	"slices"
	"sync/atomic"

	"github.com/tributary-feed/tributary/graph"
	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/server/transport"
)

var (
	errOverloaded = fault.New(fault.Unavailable, "the server is overloaded; try again shortly")
	errEmptyActAs = fault.New(fault.Unauthenticated, "Tributary-User is empty; name a user, or leave the header out")
)

// gate is what every operation passes before its document is even parsed.
type gate struct {
	*graph.Resolver
	auth    *auth.Authenticator
	proxies []netip.Prefix

	capacity int64
	running  atomic.Int64
}

// Admit implements transport.Gate.
func (g *gate) Admit(ctx context.Context, credentials transport.Credentials) (_ context.Context, done func(), _ error) {
	leave := func() { g.running.Add(-1) }
	defer func() {
		if done == nil { // Refused, or a panic.
			leave()
		}
	}()
	if g.running.Add(1) > g.capacity {
		return nil, nil, errOverloaded
	}
	request, head, err := g.identify(ctx, credentials)
	if err != nil {
		return nil, nil, err
	}
	if request.Viewer, err = g.Views.Viewer(ctx, head, request.Caller.Identity); err != nil {
		return nil, nil, err
	}
	return graph.WithRequest(ctx, request), leave, nil
}

// Hold implements transport.Gate.
func (g *gate) Hold(ctx context.Context, credentials transport.Credentials) (_ context.Context, release func(), _ error) {
	request, _, err := g.identify(ctx, credentials)
	if err != nil {
		return nil, nil, err
	}
	return g.Hub.Hold(ctx, request.Caller, clientOf(request))
}

// identify catches up with every write that has returned, then checks the
// credentials and the caller's rate.
func (g *gate) identify(ctx context.Context, credentials transport.Credentials) (*graph.Request, *changes.Head, error) {
	if _, err := g.Tail.Sync(ctx); err != nil {
		return nil, nil, err
	}
	caller, err := g.auth.Identify(ctx, credentials.Authorization, credentials.ActAs)
	if err != nil {
		return nil, nil, err
	}
	// A backend that has lost its user's id must not answer them with everything.
	if credentials.HasActAs && caller.IsOperator() {
		return nil, nil, errEmptyActAs
	}
	request := &graph.Request{Caller: caller, Address: g.address(credentials)}
	if !caller.Service {
		err = g.Throttle.OnNode(auth.Operations, clientOf(request))
	}
	return request, g.Tail.Head(), err
}

func clientOf(request *graph.Request) auth.Client {
	if request.Caller.ID != 0 {
		return auth.Client{User: request.Caller.ID}
	}
	return auth.Client{Address: request.Address}
}

// address returns the nearest hop that is not a trusted proxy. Hops beyond it
// are the client's own claims.
func (g *gate) address(credentials transport.Credentials) netip.Prefix {
	client := parseAddress(credentials.RemoteAddr)
	for _, hop := range slices.Backward(credentials.ForwardedFor) {
		trusted := slices.ContainsFunc(g.proxies, func(proxy netip.Prefix) bool { return proxy.Contains(client) })
		if !trusted || !parseAddress(hop).IsValid() {
			break
		}
		client = parseAddress(hop)
	}
	// One IPv6 customer has a whole /64.
	prefix, _ := client.Prefix(min(client.BitLen(), 64))
	return prefix
}

// parseAddress reads an address with or without a port.
func parseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap()
	}
	address, _ := netip.ParseAddr(text)
	return address.Unmap()
}
