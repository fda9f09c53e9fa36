package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/tributary-feed/tributary/internal/client"
)

const protocol = "graphql-transport-ws"

// socket is a GraphQL WebSocket that runs one operation at a time.
type socket struct{ *websocket.Conn }

type message struct {
	Type    string          `json:"type"`
	Payload json.RawMessage `json:"payload"`
}

func dial(ctx context.Context, c client.Client) (socket, error) {
	conn, _, err := websocket.Dial(ctx, c.URL, &websocket.DialOptions{Subprotocols: []string{protocol}}) //nolint:bodyclose // Dial's body is not the caller's.
	if err != nil {
		return socket{}, err
	}
	conn.SetReadLimit(-1)
	s := socket{conn}
	err = wsjson.Write(ctx, conn, client.Vars{"type": "connection_init", "payload": client.Vars{"Authorization": "Bearer " + c.Token}})
	if err == nil {
		_, err = s.expect(ctx, "connection_ack")
	}
	return s, err
}

func (s socket) send(ctx context.Context, query string, vars client.Vars) error {
	return wsjson.Write(ctx, s.Conn, client.Vars{"type": "subscribe", "id": "1", "payload": client.Vars{"query": query, "variables": vars}})
}

// Do is client.Client's Do.
func (s socket) Do(ctx context.Context, query string, vars client.Vars, result any) error {
	if err := s.send(ctx, query, vars); err != nil {
		return err
	}
	payload, err := s.expect(ctx, "next")
	if err != nil {
		return err
	}
	var response client.Response
	if err := json.Unmarshal(payload, &response); err != nil {
		return err
	}
	if _, err := s.expect(ctx, "complete"); err != nil {
		return err
	}
	return response.Decode(result)
}

func (s socket) expect(ctx context.Context, kind string) (json.RawMessage, error) {
	for {
		var m message
		if err := wsjson.Read(ctx, s.Conn, &m); err != nil || m.Type == kind {
			return m.Payload, err
		}
		if m.Type != "ping" {
			return nil, fmt.Errorf("expected %s, but got %s %s", kind, m.Type, m.Payload)
		}
		if err := wsjson.Write(ctx, s.Conn, client.Vars{"type": "pong"}); err != nil {
			return nil, err
		}
	}
}
