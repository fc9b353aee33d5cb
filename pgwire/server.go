// Package pgwire serves an engine over PostgreSQL's wire protocol.
//
// Read it in this order:
//
//	server.go    accepts connections and routes cancel requests
//	startup.go   negotiates the protocol, and opens the session
//	tls.go       starts TLS, on request or directly
//	scram.go     checks passwords
//	conn.go      the message loop and the simple protocol
//	extended.go  Parse, Bind, Describe, Execute, Close
//	output.go    results, COPY and errors as messages
//	watch.go     notices that the client of a waiting statement has gone
package pgwire

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
)

const (
	// maxMessageBytes bounds one message from a client that has logged in.
	maxMessageBytes = 128 << 20
	// maxLoginBytes bounds one message from a client that has not.
	maxLoginBytes = 10_000
	// farewellTime is how long a client gets to read why its connection ends.
	farewellTime = time.Second
	// acceptPause follows a failed accept, which usually means that file descriptors ran out.
	acceptPause = 50 * time.Millisecond

	defaultLoginTimeout = time.Minute
)

var (
	errShutdown   = sql.Errorf(sql.AdminShutdown, "terminating connection due to administrator command")
	errCrowdedOut = sql.Errorf(sql.TooManyConnections, "sorry, too many clients already").
			WithDetail("This connection had not logged in, and a newer one needed its place.")
)

// Options configures Serve. The zero value is usable.
type Options struct {
	// TLS, when set, is offered to clients, and required of those not on loopback.
	TLS *tls.Config
	// LoginTimeout bounds the time from connecting to the first ReadyForQuery. The default is a minute.
	LoginTimeout time.Duration
	Logger       *slog.Logger
}

type server struct {
	Options
	engine *engine.Engine
	// local says that only this machine can reach the listener.
	local bool
	// conns maps a session's process id to its *conn.
	conns sync.Map
}

// Serve answers clients on l until ctx ends. It then closes l, ends every
// connection, and returns when their sessions are closed.
func Serve(ctx context.Context, l net.Listener, e *engine.Engine, options Options) {
	s := &server{Options: options, engine: e, local: IsLoopback(l.Addr())}
	if s.Logger == nil {
		s.Logger = slog.New(slog.DiscardHandler)
	}
	if s.LoginTimeout == 0 {
		s.LoginTimeout = defaultLoginTimeout
	}
	if s.TLS != nil {
		s.TLS = s.TLS.Clone()
		s.TLS.NextProtos = []string{applicationProtocol}
	}
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()

	connCtx, stop := context.WithCancelCause(context.Background())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop(errShutdown)
	for {
		socket, err := l.Accept()
		switch {
		case err == nil:
			running.Go(func() { s.serve(connCtx, socket) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			s.Logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
}

// IsLoopback reports whether only this machine can reach addr.
func IsLoopback(addr net.Addr) bool {
	tcp, ok := addr.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

// cancel stops the running statement of the session that holds the given key.
func (s *server) cancel(processID uint32, secret []byte) {
	entry, _ := s.conns.Load(processID)
	if c, ok := entry.(*conn); ok && subtle.ConstantTimeCompare(c.secret[:], secret) == 1 {
		c.session.Cancel()
	}
}
