package pgwire

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
)

const (
	// applicationProtocol is the protocol's name in TLS's ALPN extension.
	applicationProtocol = "postgresql"
	// handshakeRecord is the first byte of a TLS handshake. No startup packet is long enough to begin with it.
	handshakeRecord = 0x16
)

func (c *conn) encrypted() bool {
	_, ok := c.socket.(*tls.Conn)
	return ok
}

// startTLS answers a request for TLS.
func (c *conn) startTLS(ctx context.Context) error {
	if c.server.TLS == nil || c.encrypted() {
		return c.answer('N')
	}
	if err := c.answer('S'); err != nil {
		return err
	}
	return c.handshake(ctx, tls.Server(c.socket, c.server.TLS))
}

// startDirectTLS serves a client that begins with a handshake, as under sslnegotiation=direct.
// Such a client must name the protocol, so that one which meant to reach another service is not taken in.
func (c *conn) startDirectTLS(ctx context.Context) error {
	first, err := c.in.Peek(1)
	if err != nil || first[0] != handshakeRecord {
		return c.readError(err)
	}
	if c.server.TLS == nil {
		c.server.Logger.Info("a client began with TLS, which is off", "client", c.socket.RemoteAddr())
		return errGone
	}
	socket := tls.Server(bufferedConn{c.socket, c.in}, c.server.TLS)
	if err := c.handshake(ctx, socket); err != nil {
		return err
	}
	if socket.ConnectionState().NegotiatedProtocol != applicationProtocol {
		c.server.Logger.Info("a client began with TLS, and did not name the protocol by ALPN", "client", c.socket.RemoteAddr())
		return errGone
	}
	return nil
}

func (c *conn) handshake(ctx context.Context, socket *tls.Conn) error {
	if err := socket.HandshakeContext(ctx); err != nil {
		c.server.Logger.Info("TLS handshake failed", "client", c.socket.RemoteAddr(), "error", err)
		return errGone
	}
	c.attach(socket)
	return nil
}

// A bufferedConn is a connection of which some bytes have been read into a buffer.
type bufferedConn struct {
	net.Conn
	in *bufio.Reader
}

func (b bufferedConn) Read(p []byte) (int, error) { return b.in.Read(p) }

// NetConn returns the connection beneath, as that of a tls.Conn does.
func (b bufferedConn) NetConn() net.Conn { return b.Conn }
