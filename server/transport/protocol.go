package transport

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/coder/websocket"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/tributary-feed/tributary/internal/fault"
)

// protocol holds the words in which the two WebSocket subprotocols differ.
type protocol struct {
	name string
	// Message types from the client. An empty one does not exist.
	subscribe, unsubscribe, terminate string
	// Message types from the server.
	next, connectionError string
}

var (
	modernProtocol = protocol{name: "graphql-transport-ws", subscribe: "subscribe", unsubscribe: "complete", next: "next"}
	legacyProtocol = protocol{
		name: "graphql-ws", subscribe: "start", unsubscribe: "stop", terminate: "connection_terminate",
		next: "data", connectionError: "connection_error",
	}
)

// The message types that both subprotocols share, or tolerate.
const (
	typeInit     = "connection_init"
	typeAck      = "connection_ack"
	typePing     = "ping"
	typePong     = "pong"
	typeError    = "error"
	typeComplete = "complete"
)

// message is what a client sends.
type message struct {
	Type    string          `json:"type"`
	ID      string          `json:"id"`
	Payload json.RawMessage `json:"payload"`
}

// The graphql-ws client gives up after these, which are its own mistakes.
var (
	closeBadMessage    = websocket.CloseError{Code: 4400, Reason: "Invalid message received"}
	closeUnauthorized  = websocket.CloseError{Code: 4401, Reason: "Unauthorized"}
	closeBadProtocol   = websocket.CloseError{Code: 4406, Reason: "Subprotocol not acceptable"}
	closeDuplicateID   = websocket.CloseError{Code: 4409, Reason: "Subscriber already exists"}
	closeDuplicateInit = websocket.CloseError{Code: 4429, Reason: "Too many initialisation requests"}
)

// It reconnects after these, asking its application for credentials anew.
var (
	closeNormal      = websocket.CloseError{Code: websocket.StatusNormalClosure}
	closeRestart     = websocket.CloseError{Code: websocket.StatusServiceRestart, Reason: errShutdown.Message}
	closeInitTimeout = websocket.CloseError{Code: 4408, Reason: "Connection initialisation timeout"}
)

const (
	statusForbidden websocket.StatusCode = 4403
	// maxReasonBytes is what fits in a close frame.
	maxReasonBytes = 123
)

// errPeerGone ends a socket whose client cannot be told why.
var errPeerGone = errors.New("the peer is gone")

// closeFor words a presented refusal by the Gate as a close frame.
func closeFor(refusal *gqlerror.Error) websocket.CloseError {
	code := codeOf(refusal)
	reason := string(code) + ": " + refusal.Message
	reason = strings.ToValidUTF8(reason[:min(len(reason), maxReasonBytes)], "")
	if code == fault.Unavailable || code == fault.RateLimited || code == fault.Internal {
		return websocket.CloseError{Code: websocket.StatusTryAgainLater, Reason: reason}
	}
	return websocket.CloseError{Code: statusForbidden, Reason: reason}
}

// override replaces credentials with those in a connection_init payload.
func (c *Credentials) override(payload json.RawMessage) (ok bool) {
	var parameters map[string]any
	if payload != nil && json.Unmarshal(payload, &parameters) != nil {
		return false
	}
	for key, value := range parameters {
		var target *string
		switch {
		case strings.EqualFold(key, authorizationHeader):
			target = &c.Authorization
		case strings.EqualFold(key, actAsHeader):
			target, c.HasActAs = &c.ActAs, true
		}
		if target == nil || value == nil || value == "" {
			continue
		}
		if *target, ok = value.(string); !ok {
			return false
		}
	}
	return true
}
