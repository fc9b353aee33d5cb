package session

import (
	"context"
	"errors"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// codes gives the SQLSTATE of those errors of MySQL's that users or callers tell apart.
var codes = map[uint16]sql.Code{
	mysql.ER_ACCESS_DENIED_ERROR:          sql.InvalidPassword,
	mysql.ER_DBACCESS_DENIED_ERROR:        sql.InsufficientPrivilege,
	mysql.ER_TABLEACCESS_DENIED_ERROR:     sql.InsufficientPrivilege,
	mysql.ER_COLUMNACCESS_DENIED_ERROR:    sql.InsufficientPrivilege,
	mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR: sql.InsufficientPrivilege,
	mysql.ER_BAD_DB_ERROR:                 sql.UndefinedTable,
	mysql.ER_NO_SUCH_TABLE:                sql.UndefinedTable,
	mysql.ER_WRONG_DB_NAME:                sql.UndefinedTable,
	mysql.ER_WRONG_TABLE_NAME:             sql.UndefinedTable,
	mysql.ER_LOCK_WAIT_TIMEOUT:            sql.ObjectInUse,
	mysql.ER_LOCK_DEADLOCK:                sql.ObjectInUse,
	mysql.ER_TABLE_DEF_CHANGED:            sql.SerializationFailure,
	mysql.ER_CON_COUNT_ERROR:              sql.TooManyConnections,
}

// explain gives a failure its SQLSTATE.
func (c *Config) explain(ctx context.Context, err error) *sql.Error {
	if explained, ok := errors.AsType[*sql.Error](err); ok {
		return explained
	}
	if ctx.Err() != nil {
		return sql.Errorf(sql.QueryCanceled, "gave up on MySQL at %s: %v", c.address, context.Cause(ctx))
	}
	answer, answered := errors.AsType[*mysql.MyError](err)
	if !answered {
		return sql.Errorf(sql.ConnectionFailure, "the connection to MySQL at %s has failed: %v", c.address, err)
	}
	if answer.Code == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG && strings.Contains(answer.Message, "anonymous transaction") {
		// The server will never send this transaction, nor any that follows it.
		return upstream.Lost("MySQL has logged a transaction while gtid_mode was not ON").WithDetail("It says: %s", answer.Message)
	}
	code, known := codes[answer.Code]
	if !known {
		code = sql.ConnectionFailure
	}
	return sql.Errorf(code, "MySQL at %s says: %s (error %d)", c.address, answer.Message, answer.Code)
}

// Code returns an error's SQLSTATE, which is empty if it has none.
func Code(err error) sql.Code {
	if e, ok := errors.AsType[*sql.Error](err); ok {
		return e.Code
	}
	return ""
}

// oldest is the first version that commits an XA transaction in the same steps as any other.
const oldest = "8.0.30"

func refuseUnsupported(version string) error {
	if strings.Contains(version, "MariaDB") {
		return sql.Errorf(sql.FeatureNotSupported, "the server is MariaDB, whose GTIDs and binary log are not MySQL's").
			WithHint("Send its changes to Kafka with Debezium, and read them with FORMAT DEBEZIUM.")
	}
	if !atLeast(version, oldest) {
		return sql.Errorf(sql.FeatureNotSupported, "the server has version %s, and MySQL %s or later is needed", version, oldest)
	}
	return nil
}
