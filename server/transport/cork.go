package transport

import (
	"bytes"
	"context"
	"net"

	"github.com/tributary-feed/tributary/internal/scratch"
)

// Corking returns a listener on whose connections a response leaves in one
// write. Left alone, net/http sends the first 4 KiB and then the rest, and the
// second system call and packet are a twentieth of a feed page's whole cost.
// Its http.Server must use ConnContext.
func Corking(listener net.Listener) net.Listener { return corkingListener{listener} }

// ConnContext is for http.Server's field of that name.
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

type connKey struct{}

type corkingListener struct{ net.Listener }

func (l corkingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &corkedConn{TCPConn: tcp}, nil
	}
	return conn, err
}

// corkedConn needs no lock, because HTTP/1 writes one response at a time.
type corkedConn struct {
	*net.TCPConn
	held *bytes.Buffer
}

func (c *corkedConn) Write(p []byte) (int, error) {
	if c.held != nil {
		return c.held.Write(p)
	}
	return c.TCPConn.Write(p)
}

// inOneWrite sends together all that write sends on the request's connection.
func inOneWrite(ctx context.Context, write func()) {
	conn, ok := ctx.Value(connKey{}).(*corkedConn)
	if !ok {
		write()
		return
	}
	held := scratch.Get()
	defer scratch.Put(held)
	conn.held = held
	write()
	conn.held = nil
	if _, err := held.WriteTo(conn.TCPConn); err != nil {
		_ = conn.Close() // net/http believes that the response was sent.
	}
}
