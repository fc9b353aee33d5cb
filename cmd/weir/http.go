package main

import (
	"crypto/tls"
	"fmt"
	"log/slog"

	"github.com/weirdb/weir/console"
	"github.com/weirdb/weir/engine/sockets"
)

const defaultHTTP = "127.0.0.1:4567"

// startConsole answers on --http. The default address may be another server's
// on this machine, which is no reason not to start: it then takes a free port.
func (f *serveFlags) startConsole(hasPassword bool, secure *tls.Config, pool *sockets.Pool, logger *slog.Logger) (*console.Server, error) {
	l, err := bind(f.http, hasPassword)
	if err != nil && !f.set.Changed("http") {
		logger.Warn("the console takes another port; set --http", "error", err)
		l, err = bind("127.0.0.1:0", hasPassword)
	}
	if err != nil {
		return nil, fmt.Errorf("--http: %w", err)
	}
	web := console.Start(pool.Listen(l), console.Options{TLS: secure, Hosts: f.httpHosts, Logger: logger})
	f.consoleURL = web.URL()
	return web, nil
}
