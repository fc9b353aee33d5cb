// Package binlog reads the committed transactions of MySQL's binary log.
//
//	event.go     what a reader gives
//	reader.go    where transactions begin and end, and the position
//	prepared.go  the rows of an XA transaction, which wait for its commit
//	dump.go      the protocol, checksums and compression
package binlog

import (
	"context"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/google/uuid"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/connector/upstream"
)

// A Reader gives the events of the transactions after a position. It reads only when
// it is asked to, and never reconnects. It is for one goroutine, except for Interrupt.
type Reader struct {
	dump    dump
	parser  *replication.BinlogParser
	rows    Rows
	tempDir string
	// layouts has the table maps of the current transaction, by the number of each.
	layouts map[uint64][]byte

	position gtid.Position
	// expected is the position's landmark, which is read again to see that it is the same.
	expected gtid.Landmark
	current  transaction
	// undecided has, by XID, the XA transactions that are prepared.
	undecided map[string]*prepared
}

// A transaction is the one that is being read. It is zero between two.
type transaction struct {
	gtid.Landmark
	// repeated says that it is before the reader's position, and gives no events.
	repeated bool
	// begun says that it has had a BEGIN, and so lasts until a commit.
	begun bool
	// over says that all its events have been given.
	over bool
	// prepares takes its events if it is the first part of an XA transaction.
	prepares *prepared
	// decides is the XA transaction that it commits or rolls back, and replay has the events of that which are left.
	decides *prepared
	replay  io.Reader
}

// Open starts to read on a connection, which then belongs to the reader. Large XA transactions are kept in tempDir.
// The log must have every transaction after the position, its Last, and those that it has Prepared.
func Open(ctx context.Context, conn *session.Conn, serverID uint32, from gtid.Position, tempDir string) (*Reader, error) {
	r := &Reader{
		dump:      dump{conn: conn},
		parser:    replication.NewBinlogParser(),
		tempDir:   tempDir,
		layouts:   map[uint64][]byte{},
		position:  gtid.Position{Executed: from.Executed.Clone(), Last: from.Last, Prepared: from.Prepared.Clone()},
		expected:  from.Last,
		undecided: map[string]*prepared{},
	}
	r.parser.SetTimestampStringLocation(time.UTC)
	r.parser.SetRenderJSONAsMySQLText(true)
	r.parser.SetRowsEventDecodeFunc(func(event *replication.RowsEvent, body []byte) error {
		start, err := event.DecodeHeader(body)
		r.rows = Rows{Table: event.Table, Layout: r.layouts[event.TableID], event: event, body: body, start: start}
		return err
	})
	defer context.AfterFunc(ctx, r.Interrupt)()
	except := from.Executed.Without(from.Prepared).Without(gtid.Of(from.Last.ID))
	if err := r.dump.start(ctx, serverID, except); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Position returns the place after the last Commit. It is valid until the next event is read.
func (r *Reader) Position() gtid.Position { return r.position }

// Transaction returns the one that is being read.
func (r *Reader) Transaction() gtid.ID { return r.current.ID }

// HasMore reports whether the server has sent more than has been read.
func (r *Reader) HasMore() bool { return r.dump.conn.HasPacket() }

// Interrupt makes Next fail. The caller of Next arranges for that when its context ends.
func (r *Reader) Interrupt() { r.dump.conn.Close() }

// Close frees all that the reader holds.
func (r *Reader) Close() {
	r.Interrupt()
	r.current.prepares.close()
	r.current.decides.close()
	for _, p := range r.undecided {
		p.close()
	}
}

// Next waits for an event. After an error, the reader can only be closed.
func (r *Reader) Next(ctx context.Context) (event Event, err error) {
	defer func() {
		// The library trusts the lengths in an event.
		if fault := recover(); fault != nil {
			err = corrupt(fault)
		}
	}()
	for !r.current.over {
		raw, err := r.read(ctx)
		if err == io.EOF {
			break
		}
		if err != nil {
			return Event{}, err
		}
		event, err := r.interpret(raw)
		if err != nil {
			return Event{}, err
		}
		if event.Kind != nothing && !r.current.repeated {
			event.Size = len(raw)
			return event, nil
		}
	}
	r.advance()
	return Event{Kind: Commit}, nil
}

// read returns io.EOF after the last event of an XA transaction.
func (r *Reader) read(ctx context.Context) ([]byte, error) {
	if r.current.replay != nil {
		return readEvent(r.current.replay)
	}
	return r.dump.next(ctx)
}

// advance moves the position past the current transaction.
func (r *Reader) advance() {
	t := r.current
	r.current = transaction{}
	clear(r.layouts)
	if !t.repeated || t.ID == r.position.Last.ID {
		r.position.Executed.Add(t.ID)
		r.position.Last = t.Landmark
	}
	if t.prepares != nil {
		// A transaction that is read again only as the landmark may have been decided since.
		if t.repeated && !r.position.Prepared.Has(t.ID) {
			t.prepares.close()
			return
		}
		r.undecided[t.prepares.xid] = t.prepares
		r.position.Prepared.Add(t.ID)
	}
	if t.decides != nil {
		r.position.Prepared = r.position.Prepared.Without(gtid.Of(t.decides.id))
		t.decides.close()
	}
}

// interpret returns what an event of the log means, which is often nothing.
func (r *Reader) interpret(raw []byte) (Event, error) {
	switch typeOf(raw) {
	case replication.HEARTBEAT_EVENT, replication.HEARTBEAT_LOG_EVENT_V2:
		return Event{Kind: Heartbeat}, nil
	case replication.ROTATE_EVENT, replication.STOP_EVENT, replication.PREVIOUS_GTIDS_EVENT, replication.ROWS_QUERY_EVENT,
		replication.IGNORABLE_EVENT, replication.VIEW_CHANGE_EVENT, replication.TRANSACTION_CONTEXT_EVENT,
		replication.INTVAR_EVENT, replication.RAND_EVENT, replication.USER_VAR_EVENT:
		return Event{}, nil
	case replication.ANONYMOUS_GTID_EVENT:
		return Event{}, upstream.Lost("MySQL has logged a transaction while gtid_mode was not ON")
	case replication.INCIDENT_EVENT:
		if r.position.Executed.Has(r.current.ID) {
			r.current.over = true
			return Event{}, nil
		}
		return Event{}, upstream.Lost("MySQL's binary log says that some changes are missing from it")
	case replication.XID_EVENT:
		r.current.over = true
		return Event{}, nil
	case replication.XA_PREPARE_LOG_EVENT:
		return r.endPrepare(raw)
	}
	if r.current.prepares != nil {
		return Event{}, r.current.prepares.add(raw, r.tempDir)
	}
	parsed, err := r.parser.Parse(raw)
	if err != nil {
		return Event{}, corrupt(err)
	}
	switch e := parsed.Event.(type) {
	case *replication.FormatDescriptionEvent:
		return Event{}, nil
	case *replication.GTIDEvent:
		return r.begin(e)
	case *replication.GtidTaggedLogEvent:
		return r.begin(&e.GTIDEvent)
	case *replication.TableMapEvent:
		r.layouts[e.TableID] = raw[replication.EventHeaderSize:]
		return Event{}, nil
	case *replication.RowsEvent:
		return Event{Kind: Changes, Rows: &r.rows}, nil
	case *replication.QueryEvent:
		return r.query(parsed.Header, e)
	}
	if parsed.Header.Flags&replication.LOG_EVENT_IGNORABLE_F != 0 {
		return Event{}, nil
	}
	return Event{Kind: Opaque}, nil
}

func (r *Reader) begin(e *replication.GTIDEvent) (Event, error) {
	if r.current.ID.Number != 0 {
		return Event{}, upstream.Lost("transaction %s has no end in MySQL's binary log", r.current.ID)
	}
	id := gtid.ID{Server: uuid.UUID(e.SID), Tag: e.Tag, Number: e.GNO}
	if id == r.expected.ID && r.expected.Committed != 0 && r.expected.Committed != e.OriginalCommitTimestamp {
		return Event{}, upstream.Lost("transaction %s is not the one that was read under that GTID: MySQL has been reset or restored, or has lost commits", id)
	}
	r.current.Landmark = gtid.Landmark{ID: id, Committed: e.OriginalCommitTimestamp}
	r.current.repeated = r.position.Executed.Has(id)
	return Event{Kind: Begin}, nil
}

// query interprets a statement. The server writes those that control a transaction itself, always in one spelling.
func (r *Reader) query(header *replication.EventHeader, e *replication.QueryEvent) (Event, error) {
	t, text := &r.current, string(e.Query)
	if xid, ok := strings.CutPrefix(text, "XA START "); ok {
		t.prepares = &prepared{xid: xid, id: t.ID}
		return Event{}, nil
	}
	if xid, ok := strings.CutPrefix(text, "XA COMMIT "); ok {
		return r.commitPrepared(r.decide(xid))
	}
	if xid, ok := strings.CutPrefix(text, "XA ROLLBACK "); ok {
		t.decides, t.over = r.decide(xid), true
		return Event{}, nil
	}
	switch {
	case text == "BEGIN":
		t.begun = true
	case text == "COMMIT":
		t.over = true
	case text == "ROLLBACK":
		t.over = true
		return Event{Kind: Undo}, nil
	case strings.HasPrefix(text, "ROLLBACK TO "):
		return Event{Kind: Undo}, nil
	case strings.HasPrefix(text, "SAVEPOINT "), strings.HasPrefix(text, "XA END "):
	case !t.begun:
		t.over = true
		return Event{Kind: Definition, Statement: newStatement(header, e)}, nil
	case strings.HasPrefix(text, "CREATE TABLE "), strings.HasPrefix(text, "DROP TEMPORARY TABLE "):
		// The first comes before the rows of a CREATE TABLE … SELECT. Neither changes a table that was there.
	case housekeeping.MatchString(text):
	default:
		return Event{Kind: Opaque}, nil
	}
	return Event{}, nil
}

// housekeeping matches the statements that Amazon RDS logs every few minutes for its own tables, whatever the binlog_format.
var housekeeping = regexp.MustCompile(`^(?i:INSERT INTO|DELETE FROM) mysql\.rds_\w+[ (]`)

// endPrepare ends the events of an XA transaction. The first byte of its last one says whether it commits in one phase.
func (r *Reader) endPrepare(raw []byte) (Event, error) {
	if onePhase := raw[replication.EventHeaderSize] != 0; !onePhase {
		r.current.over = true
		return Event{}, nil
	}
	p := r.current.prepares
	r.current.prepares = nil
	return r.commitPrepared(p)
}

// decide returns the prepared transaction with an XID, or nil, and forgets it.
func (r *Reader) decide(xid string) *prepared {
	if r.current.repeated {
		return nil
	}
	p := r.undecided[xid]
	delete(r.undecided, xid)
	return p
}

// commitPrepared gives the events of an XA transaction as those of the current one.
func (r *Reader) commitPrepared(p *prepared) (_ Event, err error) {
	if p == nil {
		r.current.over = true
		return Event{Kind: Opaque}, nil
	}
	r.current.decides, r.current.begun = p, true
	r.current.replay, err = p.events()
	return Event{}, err
}
