package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/pflag"

	"github.com/weirdb/weir/sql"
)

// registerURL adds the flag that names the server which a command talks to.
func registerURL(flags *pflag.FlagSet, url *string) {
	flags.StringVar(url, "url", "", "the server, such as postgres://root@localhost:4566/dev; PGPASSWORD may give the password")
}

// connect opens a session with the server at a PostgreSQL URL. onNotice may be nil.
func connect(ctx context.Context, url string, onNotice func(*pgconn.Notice)) (*pgconn.PgConn, error) {
	if url == "" {
		return nil, errors.New("--url is required, as in --url postgres://root@localhost:4566/dev")
	}
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("--url: %w", err)
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "weir"
	}
	if onNotice != nil {
		config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { onNotice(n) }
	}
	return pgconn.ConnectConfig(ctx, config)
}

// remoteError turns an error that the server sent into an *sql.Error, whose detail and hint are then printed.
func remoteError(err error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return &sql.Error{Code: sql.Code(e.Code), Message: e.Message, Detail: e.Detail, Hint: e.Hint}
	}
	return err
}
