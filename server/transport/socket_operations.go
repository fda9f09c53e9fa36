package transport

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/scratch"
)

var errTooManyOperations = fault.New(fault.QueryTooCostly, "a WebSocket may run %d operations at once; complete one first", MaxSocketOperations)

// running is an operation on a socket, from its subscribe to its last message.
type running struct {
	socket *socket
	id     string
	// opening starts each of its messages, up to the type.
	opening string
	ctx     context.Context
	cancel  context.CancelFunc
}

func (s *socket) start(id string, payload json.RawMessage) {
	switch {
	case id == "":
		s.end(closeBadMessage)
		return
	case s.held == nil:
		s.end(closeUnauthorized)
		return
	}
	quotedID, _ := json.Marshal(id) // A string always encodes.
	r := &running{socket: s, id: id, opening: `{"id":` + string(quotedID) + `,"type":"`}
	r.ctx, r.cancel = context.WithCancel(s.held)

	s.mu.Lock()
	_, duplicate := s.running[id]
	full := len(s.running) >= MaxSocketOperations
	if !duplicate && !full {
		s.running[id] = r
	}
	s.mu.Unlock()

	switch {
	case duplicate:
		s.end(closeDuplicateID)
	case full: // The reader answers, so that a flood of these is held back.
		r.finish(s.begin(r.ctx).refuse(listOf(errTooManyOperations)))
	default:
		s.tasks.Go(func() { r.run(payload) })
	}
}

// stop cancels an operation at the client's wish. It may have finished already.
func (s *socket) stop(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.running[id]; r != nil {
		delete(s.running, id)
		r.cancel()
	}
}

func (r *running) run(payload json.RawMessage) {
	operation := r.socket.begin(r.ctx)
	errs := operation.admit(r.socket.credentials)
	if errs == nil {
		if params, err := decodeJSON(payload); err != nil {
			errs = listOf(err)
		} else {
			errs = operation.prepare(params)
		}
	}

	switch {
	case errs != nil:
		r.finish(operation.refuse(errs))
	case operation.kind == ast.Subscription:
		subscription, failure := operation.subscribe(r.ctx)
		if failure != nil {
			r.finish(failure)
			return
		}
		r.socket.tasks.Go(func() { r.finish(subscription.forward(r.next)) })
	default:
		response := operation.execute()
		if response.Data == nil {
			r.finish(response)
			return
		}
		r.next(response)
		scratch.Reclaim(response.Data)
		r.finish(nil)
	}
}

func (r *running) next(response *graphql.Response) bool {
	return r.socket.send(r.ctx, func(out *bytes.Buffer) {
		out.WriteString(r.opening)
		out.WriteString(r.socket.protocol.next)
		out.WriteString(`","payload":`)
		writeResponse(out, response)
		out.WriteByte('}')
	})
}

// finish sends the last message: an error if there is a failure, or complete.
func (r *running) finish(failure *graphql.Response) {
	defer r.cancel()
	r.socket.send(r.ctx, func(out *bytes.Buffer) {
		// The id is freed now: any later, and the client could reuse it first;
		// any sooner, and one that never reads could pile up waiting operations.
		r.forget()
		out.WriteString(r.opening)
		if failure == nil {
			out.WriteString(typeComplete + `"}`)
			return
		}
		out.WriteString(typeError + `","payload":`)
		writeErrors(out, failure.Errors)
		out.WriteByte('}')
	})
}

func (r *running) forget() {
	r.socket.mu.Lock()
	defer r.socket.mu.Unlock()
	if r.socket.running[r.id] == r {
		delete(r.socket.running, r.id)
	}
}
