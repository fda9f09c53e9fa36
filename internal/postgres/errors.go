package postgres

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
)

// IsOutage reports whether err means that the database could not answer in
// time, rather than that it objected to a statement.
func IsOutage(err error) bool {
	if refusal := pq.As(err); refusal != nil {
		switch refusal.Code.Class() {
		case pqerror.ClassConnectionException, pqerror.ClassInsufficientResources,
			pqerror.ClassOperatorIntervention, pqerror.ClassTransactionRollback:
			return true
		}
		// A primary that has just become a standby.
		return refusal.Code == pqerror.ReadOnlySQLTransaction
	}
	_, network := errors.AsType[net.Error](err) // context.DeadlineExceeded is one too.
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrTxDone) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Violates reports whether err is a violation of the named unique index.
func Violates(err error, index string) bool {
	violation := pq.As(err, pqerror.UniqueViolation)
	return violation != nil && violation.Constraint == index
}
