package session

import (
	"context"
	"sync"
)

// A Pool keeps one connection between short calls, so that polling does not log in each time. It may be used concurrently.
type Pool struct {
	*Config

	mu     sync.Mutex
	idle   *Conn
	closed bool
}

// With lends a connection. The function must leave no transaction open unless it fails.
func (p *Pool) With(ctx context.Context, use func(*Conn) error) error {
	conn, err := p.take(ctx)
	if err != nil {
		return err
	}
	if err := use(conn); err != nil {
		conn.Close()
		return err
	}
	p.keep(conn)
	return nil
}

func (p *Pool) take(ctx context.Context) (*Conn, error) {
	p.mu.Lock()
	conn := p.idle
	p.idle = nil
	p.mu.Unlock()
	if conn == nil {
		return p.Connect(ctx)
	}
	// The server may have restarted since the connection was last used.
	if conn.Exec(ctx, "DO 0") != nil {
		conn.Close()
		return p.Connect(ctx)
	}
	return conn, nil
}

func (p *Pool) keep(conn *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || p.idle != nil {
		conn.Close()
		return
	}
	p.idle = conn
}

// Close ends the connection that is kept, and keeps no other.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.CloseIdle()
}

// CloseIdle ends the connection that is kept.
func (p *Pool) CloseIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle != nil {
		p.idle.Close()
		p.idle = nil
	}
}
