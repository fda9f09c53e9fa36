package transport

import (
	"context"
	"net/http"
	"strings"

	"github.com/vektah/gqlparser/v2/gqlerror"
)

// The headers that carry credentials, and the keys that do so on a WebSocket.
const (
	authorizationHeader = "Authorization"
	actAsHeader         = "Tributary-User"
)

// Credentials is what a client says about itself. None of it has been checked.
type Credentials struct {
	// Authorization is the header's whole value, "Bearer " included.
	Authorization string
	// ActAs is the value of Tributary-User, and HasActAs whether it was sent, even empty.
	ActAs    string
	HasActAs bool
	// RemoteAddr is the host and port of the peer, which may be a proxy.
	RemoteAddr string
	// ForwardedFor holds the hops of X-Forwarded-For, the nearest last.
	ForwardedFor []string
}

// Gate decides who may run operations and keep streams open. The contexts that
// it returns must derive from those it is given, and it should refuse with a
// *fault.Error.
type Gate interface {
	// Admit runs once for every operation on every transport, before the
	// document is parsed, and returns the context for resolvers. Unless it
	// fails, done is called once a query or mutation has been executed or a
	// subscription has started. A subscription keeps only the context's values.
	Admit(ctx context.Context, credentials Credentials) (_ context.Context, done func(), _ error)

	// Hold runs once for each WebSocket, at connection_init, and for each
	// subscription over server-sent events, after Admit. The stream ends when the
	// returned context does, whose cause should be a *fault.Error. Unless Hold
	// fails, release is called when the stream ends.
	Hold(ctx context.Context, credentials Credentials) (_ context.Context, release func(), _ error)
}

func credentialsOf(r *http.Request) Credentials {
	credentials := Credentials{
		Authorization: r.Header.Get(authorizationHeader),
		ActAs:         r.Header.Get(actAsHeader),
		HasActAs:      r.Header[actAsHeader] != nil,
		RemoteAddr:    r.RemoteAddr,
	}
	for _, line := range r.Header["X-Forwarded-For"] {
		for hop := range strings.SplitSeq(line, ",") {
			credentials.ForwardedFor = append(credentials.ForwardedFor, strings.TrimSpace(hop))
		}
	}
	return credentials
}

// hold calls the Gate's Hold. Its errors have yet to be presented.
func (h *Handler) hold(ctx context.Context, credentials Credentials) (held context.Context, release func(), errs gqlerror.List) {
	defer h.rescue(ctx, &errs)
	held, release, err := h.config.Gate.Hold(ctx, credentials)
	if err != nil {
		return nil, nil, listOf(err)
	}
	return held, release, nil
}
