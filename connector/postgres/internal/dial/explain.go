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
	if sent, ok := errors.AsType[*pgconn.PgError](err); ok {
		return &sql.Error{Code: sql.Code(sent.Code), Message: sent.Message, Detail: sent.Detail, Hint: sent.Hint}
	}
	if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		// There is a line for each attempt, and those with and without TLS often fail alike.
		attempts := slices.Compact(strings.Split(failed.Unwrap().Error(), "\n"))
		return sql.Errorf(sql.ConnectionFailure, "could not connect to PostgreSQL: %s", strings.Join(attempts, "; "))
	}
	return sql.Errorf(sql.ConnectionFailure, "the connection to PostgreSQL failed: %v", err)
}
