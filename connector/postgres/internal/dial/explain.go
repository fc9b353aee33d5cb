package dial

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/sql"
)

// Explain returns what a user is told of an error from a connection, or nil for none. An error that PostgreSQL sent keeps
// its SQLSTATE, message, detail and hint, and one of Weir's is returned as it is. Any other is a fault of the connection.
func Explain(err error) *sql.Error {
	if err == nil {
		return nil
	}
	if own, ok := errors.AsType[*sql.Error](err); ok {
		return own
	}
	if sent := mostTelling(err); sent != nil {
		return &sql.Error{Code: sql.Code(sent.Code), Message: sent.Message, Detail: sent.Detail, Hint: sent.Hint}
	}
	if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		// There is a line for each attempt, and those with and without TLS often fail alike.
		attempts := slices.Compact(strings.Split(failed.Unwrap().Error(), "\n"))
		return sql.Errorf(sql.ConnectionFailure, "could not connect to PostgreSQL: %s", strings.Join(attempts, "; "))
	}
	return sql.Errorf(sql.ConnectionFailure, "the connection to PostgreSQL failed: %v", err)
}

// mostTelling returns an error that PostgreSQL sent, or nil. Where a connection was tried with and without TLS, pg_hba.conf
// may have turned the first attempt away, and then the second has the real reason, such as a wrong password.
func mostTelling(err error) *pgconn.PgError {
	const turnedAway = "28000"
	first, _ := errors.AsType[*pgconn.PgError](err)
	var attempts interface{ Unwrap() []error }
	if first == nil || first.Code != turnedAway || !errors.As(err, &attempts) {
		return first
	}
	for _, attempt := range attempts.Unwrap() {
		if sent, ok := errors.AsType[*pgconn.PgError](attempt); ok && sent.Code != turnedAway {
			return sent
		}
	}
	return first
}
