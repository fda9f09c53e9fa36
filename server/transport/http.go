package transport

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/scratch"
)

// Header values are shared between responses, to save allocating them.
var (
	noStore                = []string{"no-store"}
	contentJSON            = []string{mediaJSON + "; charset=utf-8"}
	contentGraphQLResponse = []string{mediaGraphQLResponse + "; charset=utf-8"}
	contentEventStream     = []string{mediaEventStream + "; charset=utf-8"}
)

// minFlushBytes is about what net/http buffers. A smaller body leaves in one write unaided.
const minFlushBytes = 3 << 10

var errTooLarge = fault.New(fault.QueryTooCostly, "the request is larger than %d bytes; send less", MaxRequestBytes)

// exchange is one HTTP request and its response, per GraphQL over HTTP.
type exchange struct {
	*Handler

	w       http.ResponseWriter
	r       *http.Request
	accepts accepts
}

func (x *exchange) serve() {
	params, status, err := x.read()
	operation := x.begin(x.r.Context())
	if err != nil {
		x.writeJSON(status, operation.refuse(listOf(err)))
		return
	}
	credentials := credentialsOf(x.r)
	if errs := operation.admit(credentials); errs != nil {
		x.turnAway(operation, errs)
		return
	}
	if errs := operation.prepare(params); errs != nil {
		x.answer(operation.refuse(errs))
		return
	}

	switch {
	case operation.kind == ast.Mutation && x.r.Method != http.MethodPost:
		x.w.Header().Set("Allow", http.MethodPost)
		x.writeJSON(http.StatusMethodNotAllowed, operation.refuse(listOf(badRequest("send mutations by POST"))))
	case operation.kind != ast.Subscription:
		response := operation.execute()
		x.answer(response)
		scratch.Reclaim(response.Data)
	case x.accepts.events:
		x.streamEvents(operation, credentials)
	default:
		x.writeJSON(http.StatusNotAcceptable, operation.refuse(listOf(badRequest("subscribe over a WebSocket, or accept %s", mediaEventStream))))
	}
}

// read returns the request's parameters, or an error and its status.
func (x *exchange) read() (params *graphql.RawParams, status int, err error) {
	switch method := x.r.Method; {
	case method != http.MethodGet && method != http.MethodPost:
		x.w.Header().Set("Allow", "GET, POST")
		return nil, http.StatusMethodNotAllowed, badRequest("use GET or POST")
	case x.accepts.preferred == "":
		return nil, http.StatusNotAcceptable, badRequest("accept %s, %s or %s", mediaGraphQLResponse, mediaJSON, mediaEventStream)
	case method == http.MethodGet:
		params, err = decodeURL(x.r.URL.RawQuery)
		return params, http.StatusBadRequest, err
	case !isJSON(x.r.Header.Get("Content-Type")):
		return nil, http.StatusUnsupportedMediaType, badRequest("send the request as %s in UTF-8", mediaJSON)
	case x.r.ContentLength > MaxRequestBytes:
		return nil, http.StatusRequestEntityTooLarge, errTooLarge
	default:
		return x.readBody()
	}
}

func (x *exchange) readBody() (params *graphql.RawParams, status int, err error) {
	// net/http lifts the deadline when the body ends.
	_ = http.NewResponseController(x.w).SetReadDeadline(x.peerDeadline())
	body := scratch.Get()
	defer scratch.Put(body)
	if _, err := body.ReadFrom(http.MaxBytesReader(x.w, x.r.Body, MaxRequestBytes)); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return nil, http.StatusRequestEntityTooLarge, errTooLarge
		}
		return nil, http.StatusBadRequest, badRequest("the request's body did not arrive whole; send it again")
	}
	params, err = decodeJSON(body.Bytes())
	return params, http.StatusBadRequest, err
}

// answer sends the only response to a well-formed, admitted request.
func (x *exchange) answer(response *graphql.Response) {
	switch {
	case x.accepts.preferred == mediaEventStream:
		x.openEvents().finish(response)
	case x.accepts.preferred == mediaGraphQLResponse && response.Data == nil:
		x.writeJSON(statusOf(response), response)
	default: // Under application/json, clients take any other status for a proxy's.
		x.writeJSON(http.StatusOK, response)
	}
}

// turnAway answers a refusal by the Gate with a status that says why.
func (x *exchange) turnAway(operation *operation, errs gqlerror.List) {
	if refusal, ok := errors.AsType[*fault.Error](errs[0]); ok && refusal.RetryAfter > 0 {
		seconds := (refusal.RetryAfter + time.Second - 1) / time.Second
		x.w.Header().Set("Retry-After", strconv.Itoa(int(seconds)))
	}
	response := operation.refuse(errs)
	status := statusOf(response)
	if status == http.StatusUnauthorized {
		x.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	x.writeJSON(status, response)
}

// statusOf returns the status for a response that has errors and no data.
func statusOf(refusal *graphql.Response) int {
	switch codeOf(refusal.Errors[0]) {
	case fault.Unauthenticated:
		return http.StatusUnauthorized
	case fault.Forbidden:
		return http.StatusForbidden
	case fault.RateLimited:
		return http.StatusTooManyRequests
	case fault.Unavailable:
		return http.StatusServiceUnavailable
	case fault.Internal:
		return http.StatusInternalServerError
	default:
		return http.StatusBadRequest
	}
}

// writeJSON sends the body in one write of known length. Copying it together
// is far cheaper than the system call that each further piece would cost.
func (x *exchange) writeJSON(status int, response *graphql.Response) {
	body := scratch.Get()
	defer scratch.Put(body)
	writeResponse(body, response)

	header := x.w.Header()
	header["Content-Type"] = contentJSON
	if x.accepts.preferred == mediaGraphQLResponse {
		header["Content-Type"] = contentGraphQLResponse
	}
	header["Cache-Control"] = noStore
	header["Content-Length"] = []string{strconv.Itoa(body.Len())}
	controller := http.NewResponseController(x.w)
	_ = controller.SetWriteDeadline(x.peerDeadline())
	inOneWrite(x.r.Context(), func() {
		x.w.WriteHeader(status)
		_, _ = x.w.Write(body.Bytes()) // There is nobody left to tell.
		// A compressed body is not whole until the handler returns.
		if header["Content-Encoding"] == nil && body.Len() > minFlushBytes {
			_ = controller.Flush()
		}
	})
}

func (h *Handler) peerDeadline() time.Time { return time.Now().Add(h.config.PeerTimeout) }
