// Package sockets bounds the connections that a server's listeners hold open,
// so that clients cannot take the file descriptors that the store needs.
//
// When a connection arrives at a full pool, the one that has been without a
// session for longest is ended to make room. Refusing the new one would let
// sockets that never log in shut out every client, cancel request and probe.
package sockets

import (
	"container/list"
	"net"
	"sync"
)

// A Pool counts the connections of one or more listeners. It is safe for concurrent use.
type Pool struct {
	limit int

	mu sync.Mutex
	// changed is signalled when a connection closes or loses its last session.
	changed sync.Cond
	// open counts the connections that hold a descriptor, and ending those of them that have been evicted.
	open, ending int
	// evictable holds each *conn that has no session, the oldest first.
	evictable list.List
}

// NewPool returns a pool of at most limit connections. The limit must exceed the number of sessions.
func NewPool(limit int) *Pool {
	p := &Pool{limit: limit}
	p.changed.L = &p.mu
	return p
}

// Listen returns a listener whose connections count towards the pool's limit.
// It holds one more descriptor while it waits for room.
func (p *Pool) Listen(l net.Listener) net.Listener { return listener{l, p} }

type listener struct {
	net.Listener
	pool *Pool
}

func (l listener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.pool.add(socket), nil
}

// A conn is a connection in a pool. The pool's lock guards its fields.
type conn struct {
	net.Conn
	pool *Pool
	// end closes the connection soon.
	end      func()
	sessions int
	// entry is the connection's place among the evictable, or nil.
	entry           *list.Element
	evicted, closed bool
}

// add waits until the pool has room for socket.
func (p *Pool) add(socket net.Conn) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.open >= p.limit {
		if p.ending > 0 || p.evictable.Len() == 0 {
			p.changed.Wait()
			continue
		}
		oldest := p.evictable.Front().Value.(*conn)
		oldest.evicted = true
		oldest.updateEntry()
		p.ending++
		go oldest.end()
	}
	c := &conn{Conn: socket, pool: p}
	c.end = func() { _ = c.Close() }
	c.updateEntry()
	p.open++
	return c
}

// updateEntry adds c to the evictable connections or removes it, as its state says.
func (c *conn) updateEntry() {
	evictable := c.sessions == 0 && !c.evicted && !c.closed
	switch {
	case evictable && c.entry == nil:
		c.entry = c.pool.evictable.PushBack(c)
	case !evictable && c.entry != nil:
		c.pool.evictable.Remove(c.entry)
		c.entry = nil
	}
}

// change runs f under the pool's lock, and tells the listeners that wait.
func (c *conn) change(f func()) {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	f()
	c.updateEntry()
	c.pool.changed.Broadcast()
}

func (c *conn) Close() error {
	err := c.Conn.Close()
	c.change(func() {
		if c.closed {
			return
		}
		c.closed = true
		c.pool.open--
		if c.evicted {
			c.pool.ending--
		}
	})
	return err
}

// CloseWrite lets net/http end a reply cleanly when it has not read the whole request.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

// pooled returns the pool's connection that is socket or lies under it, as under TLS. It is nil if there is none.
func pooled(socket net.Conn) *conn {
	switch s := socket.(type) {
	case *conn:
		return s
	case interface{ NetConn() net.Conn }:
		return pooled(s.NetConn())
	}
	return nil
}

// OnEvict has the pool call end in place of closing socket, so that the client can be told why.
// end must lead to Close within moments. It does nothing to a socket that is in no pool.
func OnEvict(socket net.Conn, end func()) {
	if c := pooled(socket); c != nil {
		c.change(func() { c.end = end })
	}
}

// Keep says that socket has a session, and must not be evicted until release is called.
func Keep(socket net.Conn) (release func()) {
	c := pooled(socket)
	if c == nil {
		return func() {}
	}
	c.change(func() { c.sessions++ })
	return func() { c.change(func() { c.sessions-- }) }
}
