package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/scratch"
)

// closeGrace is how long a client has to answer a close frame.
const closeGrace = time.Second

// socket is one WebSocket.
//
// While idle it has a goroutine that reads, one for each subscription, and a
// timer. Stacks shrink only slowly, so no goroutine that has done deep work
// stays to wait: it starts a fresh one and returns.
type socket struct {
	*Handler
	*stream

	conn     *websocket.Conn
	protocol *protocol
	// sever cuts the connection by failing its read.
	sever context.CancelFunc
	// tasks counts all that must finish before the socket has.
	tasks sync.WaitGroup
	// turn is a lock on writing that a cancelled operation can stop waiting for.
	turn chan struct{}

	// connection_init sets these, before any operation starts.
	credentials Credentials
	held        context.Context

	mu      sync.Mutex
	timer   *time.Timer // first for the init timeout, then for pings
	running map[string]*running
}

func (x *exchange) upgrade() {
	if !x.originAllowed() {
		x.turnAway(x.begin(x.r.Context()), listOf(fault.New(fault.Forbidden, "this origin may not open a WebSocket; ask the operator to allow it")))
		return
	}
	stream, err := x.streams.add(context.WithoutCancel(x.r.Context()))
	if err != nil {
		x.turnAway(x.begin(x.r.Context()), listOf(err))
		return
	}
	conn, err := websocket.Accept(x.w, x.r, &websocket.AcceptOptions{
		Subprotocols:       []string{modernProtocol.name, legacyProtocol.name},
		InsecureSkipVerify: true, // The origin was checked above.
	})
	if err != nil { // Accept has answered.
		x.streams.remove(stream)
		return
	}
	conn.SetReadLimit(MaxInitBytes)

	reading, sever := context.WithCancel(context.Background())
	s := &socket{
		Handler: x.Handler, stream: stream, conn: conn, protocol: &modernProtocol, sever: sever,
		turn: make(chan struct{}, 1), credentials: credentialsOf(x.r), running: map[string]*running{},
	}
	switch conn.Subprotocol() {
	case "":
		s.end(closeBadProtocol)
	case legacyProtocol.name:
		s.protocol = &legacyProtocol
	}
	s.schedule(x.config.InitTimeout, func() { s.end(closeInitTimeout) })
	s.tasks.Go(func() { s.readNext(reading) })
	context.AfterFunc(s.ctx, s.close)
}

func (x *exchange) originAllowed() bool {
	origin := x.r.Header.Get("Origin")
	if origin == "" {
		return true
	}
	if parsed, err := url.Parse(origin); err == nil && strings.EqualFold(parsed.Host, x.r.Host) {
		return true
	}
	return x.config.AllowOrigin != nil && x.config.AllowOrigin(origin)
}

// readNext handles one message, and leaves the next to a fresh goroutine.
func (s *socket) readNext(reading context.Context) {
	_, data, err := s.conn.Read(reading)
	if err != nil {
		s.end(errPeerGone)
		return
	}
	if s.ctx.Err() == nil && (s.held == nil || s.held.Err() == nil) {
		s.handle(data)
	}
	s.tasks.Go(func() { s.readNext(reading) })
}

func (s *socket) handle(data []byte) {
	var m message
	if json.Unmarshal(data, &m) != nil || m.Type == "" || len(m.ID) > MaxOperationIDBytes {
		s.end(closeBadMessage)
		return
	}
	switch m.Type {
	case typeInit:
		s.initialise(m.Payload)
	case s.protocol.subscribe:
		s.start(m.ID, m.Payload)
	case s.protocol.unsubscribe:
		s.stop(m.ID)
	case typePing:
		s.signal(typePong, nil)
	case typePong:
	case s.protocol.terminate:
		s.end(closeNormal)
	default:
		s.end(closeBadMessage)
	}
}

func (s *socket) initialise(payload json.RawMessage) {
	if s.held != nil {
		s.end(closeDuplicateInit)
		return
	}
	if !s.credentials.override(payload) {
		s.end(closeBadMessage)
		return
	}
	held, release, errs := s.hold(s.ctx, s.credentials)
	if errs != nil {
		refusal := s.present(s.ctx, errs)[0]
		if s.protocol.connectionError != "" {
			encoded, _ := json.Marshal(refusal) // If it fails, the close frame still says why.
			s.signal(s.protocol.connectionError, encoded)
		}
		s.end(closeFor(refusal))
		return
	}

	s.held = held
	s.tasks.Add(1)
	context.AfterFunc(held, func() {
		defer s.tasks.Done()
		release()
		if s.ctx.Err() == nil {
			s.end(closeFor(s.present(s.ctx, listOf(context.Cause(held)))[0]))
		}
	})
	s.conn.SetReadLimit(MaxRequestBytes)
	s.schedule(s.config.PingInterval, s.ping)
	s.signal(typeAck, nil)
}

// ping uses a control frame, which every client answers under either protocol.
func (s *socket) ping() {
	ctx, cancel := context.WithTimeout(context.Background(), s.config.PeerTimeout)
	defer cancel()
	if s.conn.Ping(ctx) != nil {
		s.end(errPeerGone)
		return
	}
	s.schedule(s.config.PingInterval, s.ping)
}

// schedule replaces the socket's timer, unless the socket has ended.
func (s *socket) schedule(delay time.Duration, f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.timer.Stop()
	}
	if s.ctx.Err() == nil {
		s.timer = time.AfterFunc(delay, f)
	}
}

// signal sends a message that belongs to no operation.
func (s *socket) signal(messageType string, payload []byte) {
	s.send(s.ctx, func(out *bytes.Buffer) {
		out.WriteString(`{"type":"` + messageType + `"`)
		if payload != nil {
			out.WriteString(`,"payload":`)
			out.Write(payload)
		}
		out.WriteByte('}')
	})
}

// send waits for its turn, then composes and writes one message, unless ctx
// has ended. It reports whether the message went.
func (s *socket) send(ctx context.Context, compose func(out *bytes.Buffer)) bool {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return false
	}
	out := scratch.Get()
	defer scratch.Put(out)
	compose(out)

	// A write that is cancelled cuts the connection, so it does not run under ctx.
	writing, cancel := context.WithTimeout(context.Background(), s.config.PeerTimeout)
	defer cancel()
	if s.conn.Write(writing, websocket.MessageText, out.Bytes()) != nil {
		s.end(errPeerGone)
		return false
	}
	return true
}

// close runs once the socket has ended, and tells the client why if it can.
func (s *socket) close() {
	defer s.streams.remove(s.stream)
	defer s.tasks.Wait()
	defer s.sever()
	s.schedule(0, nil) // This only stops the timer, now that the socket has ended.

	cause := context.Cause(s.ctx)
	if errors.Is(cause, errShutdown) {
		cause = closeRestart
	}
	frame, ok := errors.AsType[websocket.CloseError](cause)
	if !ok {
		_ = s.conn.CloseNow()
		return
	}
	defer time.AfterFunc(closeGrace, s.sever).Stop()
	_ = s.conn.Close(frame.Code, frame.Reason) // The connection is closed even if it fails.
}
