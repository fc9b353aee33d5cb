package kafka

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A Link relays connections to an address on loopback, and can be cut.
type Link struct {
	Addr string
	*gate
}

// newLink starts a link at an address, which ends with the test.
func newLink(t testing.TB, address, target string) *Link {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	l := &Link{Addr: listener.Addr().String(), gate: &gate{Listener: listener}}
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for {
			near, err := l.Accept()
			if err != nil {
				return
			}
			far, err := new(net.Dialer).DialContext(t.Context(), "tcp", target)
			if err != nil {
				_ = near.Close()
				continue
			}
			go relay(near, far)
			go relay(far, near)
		}
	}()
	return l
}

func relay(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

// A gate is a listener whose server can be made to seem dead.
type gate struct {
	net.Listener

	mu          sync.Mutex
	cut, silent bool
	conns       []net.Conn
}

// Accept implements net.Listener.
func (g *gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		g.mu.Lock()
		cut, silent := g.cut, g.silent
		g.conns = append(g.conns, conn)
		g.mu.Unlock()
		if !cut {
			return conn, nil
		}
		if !silent {
			_ = conn.Close()
		}
	}
}

// Close implements net.Listener.
func (g *gate) Close() error {
	g.Cut()
	return g.Listener.Close()
}

// Cut closes the present connections, and each new one.
func (g *gate) Cut() { g.set(true, false) }

// Hang closes the present connections, and leaves new ones without an answer.
func (g *gate) Hang() { g.set(true, true) }

// Mend undoes Cut or Hang.
func (g *gate) Mend() { g.set(false, false) }

func (g *gate) set(cut, silent bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, conn := range g.conns {
		_ = conn.Close()
	}
	g.cut, g.silent, g.conns = cut, silent, nil
}
