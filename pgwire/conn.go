package pgwire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/engine/sockets"
	"github.com/weirdb/weir/sql"
)

// errGone ends a connection that there is nobody left to tell about.
var errGone = sql.Errorf(sql.ConnectionFailure, "connection to client lost")

// A conn is one client. One goroutine owns it.
type conn struct {
	server *server
	// end closes the connection, telling the client the cause.
	end context.CancelCauseFunc
	// ended is closed by end, and when the server stops.
	ended   <-chan struct{}
	socket  net.Conn
	in      *bufio.Reader
	backend *pgproto3.Backend
	// next is a message that has been read ahead, or nil.
	next pgproto3.FrontendMessage
	// out holds the messages that have not been written yet.
	out []byte
	// torn says that a write has failed, perhaps within a message. The client would take anything more for that message's rest.
	torn bool
	// shape is kept for its memory: most clients ask for it at every run of a statement.
	shape pgproto3.RowDescription

	session *engine.Session
	secret  [4]byte
	// skipping says that an extended-protocol message failed, so that the rest are ignored until Sync.
	skipping bool
	// idleDeadline says that the socket has a read deadline to clear.
	idleDeadline bool
	output       output
	watching     chan struct{}
}

// serve runs a connection to its end.
func (s *server) serve(ctx context.Context, socket net.Conn) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	c := &conn{server: s, end: end, ended: ctx.Done()}
	c.output.conn = c
	c.attach(socket)
	sockets.OnEvict(socket, func() { end(errCrowdedOut) })
	defer context.AfterFunc(ctx, func() {
		_ = socket.SetReadDeadline(time.Now())
		_ = socket.SetWriteDeadline(time.Now().Add(farewellTime))
	})()
	defer c.close(ctx)
	defer func() {
		if r := recover(); r != nil {
			s.Logger.Error("connection failed", "panic", r, "stack", string(debug.Stack()))
			end(sql.Errorf(sql.InternalError, "internal error: %v", r))
		}
	}()

	err := c.start(ctx)
	// A message that was read ahead may be the Sync that confirms a commit.
	for err == nil && (ctx.Err() == nil || c.syncIsNext()) {
		err = c.handleNext(ctx)
	}
	end(err)
}

func (c *conn) syncIsNext() bool {
	_, ok := c.next.(*pgproto3.Sync)
	return ok
}

// attach makes socket the connection's transport, and drops whatever was read ahead from the last one.
func (c *conn) attach(socket net.Conn) {
	c.socket = socket
	c.in = bufio.NewReader(socket)
	c.backend = pgproto3.NewBackend(c.in, io.Discard)
	c.backend.SetMaxBodyLen(maxLoginBytes)
}

func (c *conn) close(ctx context.Context) {
	c.stopWatching()
	if c.session != nil {
		c.server.conns.Delete(c.session.ProcessID())
		c.session.Close()
	}
	if cause := context.Cause(ctx); !errors.Is(cause, errGone) {
		c.report("FATAL", cause)
		_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTime))
		_ = c.flush() // the connection ends either way
	}
	_ = c.socket.Close()
}

// receive returns the next message, valid until the next call. An error is fatal.
func (c *conn) receive() (pgproto3.FrontendMessage, error) {
	if message := c.next; message != nil {
		c.next = nil
		return message, nil
	}
	select {
	case <-c.ended:
		// The deadline that would have ended this read may have been cleared.
		return nil, errGone
	default:
	}
	message, err := c.backend.Receive()
	return message, c.readError(err)
}

func (c *conn) readError(err error) error {
	if err == nil {
		return nil
	}
	if big, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return sql.Errorf(sql.ProgramLimitExceeded, "message of %d bytes exceeds the limit of %d",
			big.ActualBodyLen, big.MaxExpectedBodyLen)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		if c.session == nil {
			return sql.Errorf(sql.QueryCanceled, "canceling authentication due to timeout")
		}
		return sql.Errorf(sql.IdleInTransactionTimeout, "terminating connection due to idle-in-transaction timeout")
	}
	if _, ok := errors.AsType[net.Error](err); ok || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errGone
	}
	return sql.Errorf(sql.ProtocolViolation, "invalid message: %v", err)
}

// handleNext answers one message. An error ends the connection.
func (c *conn) handleNext(ctx context.Context) error {
	message, err := c.receive()
	if err != nil {
		return err
	}
	if c.idleDeadline {
		c.idleDeadline = false
		_ = c.socket.SetReadDeadline(time.Time{}) // fails only on a closed socket, as will the next read
	}
	switch message.(type) {
	case *pgproto3.Terminate:
		return errGone
	case *pgproto3.Sync:
		c.skipping = false
		return c.finish(ctx, c.session.Sync(ctx))
	}
	if c.skipping {
		return nil
	}
	return c.handle(ctx, message)
}

func (c *conn) handle(ctx context.Context, message pgproto3.FrontendMessage) error {
	var err error
	switch m := message.(type) {
	case *pgproto3.Query:
		c.output.reset(nil, true)
		return c.finish(ctx, c.session.Query(ctx, m.String, &c.output))
	case *pgproto3.FunctionCall:
		return c.finish(ctx, sql.Unsupported("the function call message"))
	case *pgproto3.Parse:
		err = c.parse(ctx, m)
	case *pgproto3.Bind:
		err = c.bind(m)
	case *pgproto3.Describe:
		err = c.describe(m)
	case *pgproto3.Execute:
		err = c.execute(ctx, m)
	case *pgproto3.Close:
		err = c.closeNamed(m)
	case *pgproto3.Flush:
		return c.flush()
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail:
		// The rest of a COPY that has failed.
	default:
		return sql.Errorf(sql.ProtocolViolation, "unexpected message %T", message)
	}
	if fatal := c.conclude(ctx, err); fatal != nil {
		return fatal
	}
	if err != nil {
		c.skipping = true
		return c.flush()
	}
	return c.flushIfFull()
}

// conclude ends the handling of a message, and tells the session and the client of its error, if it has one.
//
// If the connection is ending, conclude returns the cause in place of telling the client. The FATAL must then
// be the next reply, since a client takes ReadyForQuery with no error before it for success.
func (c *conn) conclude(ctx context.Context, err error) (fatal error) {
	c.stopWatching()
	if err == nil {
		return nil
	}
	c.session.Abort()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.report("ERROR", err)
	return nil
}

// finish concludes a message that is answered with ReadyForQuery.
func (c *conn) finish(ctx context.Context, err error) error {
	if fatal := c.conclude(ctx, err); fatal != nil {
		return fatal
	}
	return c.ready()
}

// ready tells the client that the session awaits its next statement.
func (c *conn) ready() error {
	for name, value := range c.session.ChangedSettings() {
		c.send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
	c.send(&pgproto3.ReadyForQuery{TxStatus: byte(c.session.Status())})
	if limit := c.session.IdleLimit(); limit > 0 {
		c.idleDeadline = true
		_ = c.socket.SetReadDeadline(time.Now().Add(limit)) // fails only on a closed socket, as will the flush
	}
	return c.flush()
}
