package postgres

import (
	"context"
	"errors"
)

var errSharedSession = errors.New("it leads to a pooler in transaction mode; use the database's direct address, or session mode")

// checkSessions fails if two open connections reach the same backend. Settings,
// locks and prepared statements belong to a session, and in a shared one a
// statement's name could run another connection's statement.
func (db *DB) checkSessions(ctx context.Context) error {
	var backends [2]int
	for i := range backends {
		conn, err := db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close() // Not before both are open.
		if err := conn.QueryRowContext(ctx, `SELECT pg_backend_pid()`).Scan(&backends[i]); err != nil {
			return err
		}
	}
	if backends[0] == backends[1] {
		return errSharedSession
	}
	return nil
}
