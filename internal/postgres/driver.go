package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"time"

	"github.com/lib/pq"
)

// maxPrepared bounds a connection's statements. The program has fewer.
const maxPrepared = 256

type servingConnector struct {
	*pq.Connector
	trace func(query string)
}

func (c servingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	base := conn.(pqConn)
	// Set after connecting, because poolers refuse unknown start-up parameters.
	if _, err := base.ExecContext(context.WithoutCancel(ctx), servingSettings, nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &preparingConn{pqConn: base, trace: c.trace, prepared: map[string]pqStmt{}}, nil
}

type pqConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type pqStmt interface {
	driver.StmtExecContext
	driver.StmtQueryContext
}

// preparingConn prepares each statement once. Unprepared, lib/pq spends two
// round trips and a planning on it. Doing this below database/sql serves ent's
// statements too, and never needs a second connection inside a transaction.
type preparingConn struct {
	pqConn
	trace    func(query string)
	prepared map[string]pqStmt
}

func (c *preparingConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	return c.pqConn.BeginTx(context.WithoutCancel(ctx), options)
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.statement(query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(context.WithoutCancel(ctx), args)
}

func (c *preparingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.statement(query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(context.WithoutCancel(ctx), args)
}

// IsValid retires a connection that has prepared too much.
func (c *preparingConn) IsValid() bool { return len(c.prepared) < maxPrepared && c.pqConn.IsValid() }

func (c *preparingConn) statement(query string) (pqStmt, error) {
	if c.trace != nil {
		c.trace(query)
	}
	if stmt, ok := c.prepared[query]; ok {
		return stmt, nil
	}
	stmt, err := c.Prepare(query)
	if err != nil {
		return nil, err
	}
	c.prepared[query] = stmt.(pqStmt)
	return c.prepared[query], nil
}

// deadlineDialer gives up on a server that stays silent. lib/pq sets no socket
// deadline, and a frozen server enforces no statement_timeout.
type deadlineDialer struct{ silence time.Duration }

func (d deadlineDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, connectTimeout)
}

func (d deadlineDialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).Dial(network, address)
	if err != nil {
		return nil, err
	}
	return deadlineConn{Conn: conn, silence: d.silence}, nil
}

type deadlineConn struct {
	net.Conn
	silence time.Duration
}

// Write starts the clock, since every exchange begins with the client's message.
func (c deadlineConn) Write(b []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.silence)); err != nil {
		return 0, err
	}
	return c.Conn.Write(b)
}
