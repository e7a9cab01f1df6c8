package pgvector

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
)

// isTransient reports whether an error is a lost connection or a temporary refusal. A wrong password or
// a missing database is neither.
func isTransient(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// These SQLSTATE classes are connection errors, rollbacks, exhausted resources and shutdowns.
		// The two codes are a lock that timed out and a primary that has become a replica.
		switch refusal.Code[:min(2, len(refusal.Code))] {
		case "08", "40", "53", "57":
			return true
		default:
			return refusal.Code == "55P03" || refusal.Code == "25006"
		}
	}
	var network net.Error
	return errors.As(err, &network) || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
