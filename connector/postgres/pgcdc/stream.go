package pgcdc

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// statusInterval is how often the server is told what is durable. That also shows it that the reader is alive while it reads nothing.
const statusInterval = 500 * time.Millisecond

// gatherTime is how long a chunk goes on taking transactions while more are arriving.
const gatherTime = 5 * time.Millisecond

// A stream is a connection on which the server sends its log.
type stream struct {
	conn    net.Conn
	inbox   inbox
	decoder *decoder
	// given is the position of the last chunk that had one.
	given pglogrepl.LSN

	confirmed atomic.Uint64
	// replayed says that the log before the stream's position has been checked. To confirm it sooner would hide it from the next check.
	replayed atomic.Bool
	closing  chan struct{}
	reporter sync.WaitGroup
}

func (d *database) Stream(ctx context.Context, position upstream.Position, tables []upstream.Table) (upstream.Stream, error) {
	from := lsnOf(position)
	if _, err := d.checkLog(ctx, from); err != nil {
		return nil, err
	}
	conn, err := d.takeConnection(ctx)
	if err != nil {
		return nil, explain(err)
	}
	s := &stream{conn: conn, inbox: newInbox(conn), given: from, closing: make(chan struct{})}
	if err := s.start(ctx, d, position, tables); err != nil {
		_ = conn.Close()
		return nil, explain(err)
	}
	s.reporter.Go(s.report)
	return s, nil
}

// takeConnection returns the socket of a replication connection, since pgx cannot write to one while it waits to read.
func (d *database) takeConnection(ctx context.Context) (net.Conn, error) {
	conn, found, err := d.connectForReplication(ctx)
	if err != nil {
		return nil, err
	}
	defer hangUp(conn)
	if err := d.state.Server.check(found); err != nil {
		return nil, err
	}
	if err := conn.SyncConn(ctx); err != nil {
		return nil, err
	}
	taken, err := conn.Hijack()
	if err != nil {
		return nil, err
	}
	return taken.Conn, nil
}

// start has the server send its log from where the slot has been confirmed, which may be before the position.
func (s *stream) start(ctx context.Context, d *database, from upstream.Position, tables []upstream.Table) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	defer s.interruptBy(ctx)()
	command := fmt.Sprintf("START_REPLICATION SLOT %s LOGICAL 0/0 (proto_version '1', publication_names %s)",
		quote(d.state.Slot), literal(quote(d.state.Publication)))
	err := s.send(&pgproto3.Query{String: command})
	for kind := byte(0); err == nil && kind != 'W'; {
		kind, _, err = s.receive()
	}
	if err != nil {
		return err
	}
	// Only now can no other reader move the slot.
	confirmed, err := d.checkLog(ctx, lsnOf(from))
	if err != nil {
		return err
	}
	s.decoder, err = newDecoder(d, tables, from, newReplay(confirmed, from))
	return err
}

// interruptBy has reads fail once a context ends, until the function that it returns is called.
func (s *stream) interruptBy(ctx context.Context) func() bool {
	return context.AfterFunc(ctx, func() { _ = s.conn.SetReadDeadline(time.Now()) })
}

func (s *stream) send(m pgproto3.FrontendMessage) error {
	encoded, err := m.Encode(nil)
	if err == nil {
		_, err = s.conn.Write(encoded)
	}
	return err
}

// receive returns the next message, unless that is an error or ends the stream.
func (s *stream) receive() (kind byte, body []byte, err error) {
	kind, body, err = s.inbox.next()
	switch kind {
	case 'E':
		var response pgproto3.ErrorResponse
		if err := response.Decode(body); err != nil {
			return 0, nil, err
		}
		return 0, nil, pgconn.ErrorResponseToPgError(&response)
	case 'c', 'C', 'Z':
		return 0, nil, sql.Errorf(sql.AdminShutdown, "the server has ended the stream, as it does when it shuts down")
	}
	return kind, body, err
}

func (s *stream) Next(ctx context.Context) (*upstream.Chunk, error) {
	defer s.interruptBy(ctx)()
	d, began := s.decoder, time.Now()
	for {
		kind, body, err := s.receive()
		if err == nil && kind == 'd' {
			err = d.take(ctx, body)
		}
		if err == nil && d.replay == nil && !s.replayed.Load() {
			s.replayed.Store(true)
		}
		switch {
		case kind == 0 && hasCode(err, sql.UndefinedObject):
			// Decoding sees the catalogs as they were, and so never gets past a time at which there was no publication.
			return nil, upstream.Lost("the log cannot be decoded any further: %v", explain(err))
		case err != nil:
			return nil, explain(err)
		case d.inTransaction && d.Overfull():
			return d.Take(""), nil
		case !d.inTransaction && d.position > s.given && (d.Full() || !s.inbox.ready() || time.Since(began) > gatherTime):
			if err := d.checkSuspects(ctx); err != nil {
				return nil, err
			}
			s.given = d.position
			return d.Take(d.witness.positionAt(d.position)), nil
		}
	}
}

func (s *stream) Confirm(p upstream.Position) { s.confirmed.Store(uint64(lsnOf(p))) }

// report sends the status until the stream is closed. A failure is left for the next read to find.
func (s *stream) report() {
	ticker := time.NewTicker(statusInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.closing:
			return
		case <-ticker.C:
			if s.sendStatus() != nil {
				return
			}
		}
	}
}

// postgresEpoch is where the protocol's clock starts.
var postgresEpoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// sendStatus gives the confirmed position as written, flushed and applied. It asks for a
// reply, which says how far the server has decoded while it finds nothing to send.
func (s *stream) sendStatus() error {
	status, confirmed := []byte{pglogrepl.StandbyStatusUpdateByteID}, s.confirmed.Load()
	if !s.replayed.Load() {
		confirmed = 0
	}
	for _, field := range []uint64{confirmed, confirmed, confirmed, uint64(time.Since(postgresEpoch).Microseconds())} {
		status = binary.BigEndian.AppendUint64(status, field)
	}
	return s.send(&pgproto3.CopyData{Data: append(status, 1)})
}

// Close gives the server a moment to let go of the slot, which it has once it has closed its end.
func (s *stream) Close() {
	close(s.closing)
	_ = s.conn.SetDeadline(time.Now().Add(closeTimeout / 4))
	s.reporter.Wait()
	if s.sendStatus() == nil && s.send(&pgproto3.Terminate{}) == nil {
		_, _ = io.Copy(io.Discard, s.conn)
	}
	_ = s.conn.Close()
}
