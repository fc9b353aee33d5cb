package pgwire

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// flushBytes is how much output is held before it is written.
const flushBytes = 32 << 10

// send queues a message.
func (c *conn) send(message pgproto3.BackendMessage) {
	out, err := message.Encode(c.out)
	if err != nil {
		c.end(sql.Errorf(sql.ProgramLimitExceeded, "cannot send the reply: %v", err))
		return
	}
	c.out = out
}

func (c *conn) flush() error {
	if c.torn {
		return errGone
	}
	if len(c.out) == 0 {
		return nil
	}
	_, err := c.socket.Write(c.out)
	if c.out = c.out[:0]; cap(c.out) > 2*flushBytes {
		c.out = nil
	}
	if err != nil {
		c.torn = true
		c.end(errGone)
		return errGone
	}
	return nil
}

func (c *conn) flushIfFull() error {
	if len(c.out) < flushBytes {
		return nil
	}
	return c.flush()
}

// report queues an error.
func (c *conn) report(severity string, err error) {
	e, ok := errors.AsType[*sql.Error](err)
	if !ok {
		e = sql.Errorf(sql.InternalError, "%v", err)
	}
	c.send(errorResponse(severity, e))
}

func (c *conn) notice(severity string, e *sql.Error) {
	c.send((*pgproto3.NoticeResponse)(errorResponse(severity, e)))
}

func errorResponse(severity string, e *sql.Error) *pgproto3.ErrorResponse {
	return &pgproto3.ErrorResponse{
		Severity:            severity,
		SeverityUnlocalized: severity,
		Code:                string(e.Code),
		Message:             cString(e.Message),
		Detail:              cString(e.Detail),
		Hint:                cString(e.Hint),
		Position:            int32(e.Position),
	}
}

// cString makes s safe to send as a field that a zero byte ends. Messages quote users' input.
func cString(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", `\0`), "\uFFFD")
}

// An output sends the results of one Query or Execute message. It implements engine.Output.
type output struct {
	conn *conn
	// binary says which columns are sent in binary; nil means none.
	binary []bool
	// simple says that results must describe themselves.
	simple bool
	types  []sql.Type
}

func (o *output) reset(binary []bool, simple bool) { o.binary, o.simple = binary, simple }

func (o *output) Start(columns []engine.Column) {
	o.types = o.types[:0]
	for _, column := range columns {
		o.types = append(o.types, column.Type)
	}
	if o.simple {
		o.conn.describeRows(columns, nil)
	}
}

// Rows writes DataRow messages in place, which spares a copy and an allocation per value.
func (o *output) Rows(b *changelog.Batch) error {
	c := o.conn
	for row := range b.Len() {
		start := len(c.out) + 1
		out := binary.BigEndian.AppendUint16(append(c.out, 'D', 0, 0, 0, 0), uint16(len(o.types)))
		for i, t := range o.types {
			out = binary.BigEndian.AppendUint32(out, math.MaxUint32) // NULL's length, -1
			value, at := b.Columns[i].Value(row), len(out)
			switch {
			case value.Null:
				continue
			case o.binary != nil && o.binary[i]:
				out = codec.AppendBinary(out, t, value)
			default:
				out = c.session.AppendText(out, t, value)
				if err := codec.CheckTextSize(t, out[at:]); err != nil {
					return err
				}
			}
			binary.BigEndian.PutUint32(out[at-4:], uint32(len(out)-at))
		}
		binary.BigEndian.PutUint32(out[start:], uint32(len(out)-start))
		c.out = out
		if err := c.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

func (o *output) Complete(tag string) {
	if tag == "" {
		o.conn.send(&pgproto3.EmptyQueryResponse{})
		return
	}
	o.conn.send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
}

func (o *output) Idle() error {
	o.conn.watch()
	return o.conn.flush()
}

func copyFormats(binary bool, columns int) (overall byte, each []uint16) {
	if binary {
		overall = pgproto3.BinaryFormat
	}
	return overall, slices.Repeat([]uint16{uint16(overall)}, columns)
}

func (o *output) CopyIn(binary bool, columns int) (io.Reader, error) {
	o.conn.stopWatching()
	overall, each := copyFormats(binary, columns)
	o.conn.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return &copyReader{conn: o.conn}, o.conn.flush()
}

func (o *output) CopyOut(binary bool, columns int) (io.WriteCloser, error) {
	overall, each := copyFormats(binary, columns)
	o.conn.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return copyWriter{o.conn}, nil
}

// A copyReader reads the data of COPY FROM STDIN.
type copyReader struct {
	conn *conn
	data []byte
	err  error
}

func (r *copyReader) Read(p []byte) (int, error) {
	for len(r.data) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.data, r.err = r.next()
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}

func (r *copyReader) next() ([]byte, error) {
	message, err := r.conn.receive()
	if err != nil {
		r.conn.end(err)
		return nil, err
	}
	switch m := message.(type) {
	case *pgproto3.CopyData:
		return m.Data, nil
	case *pgproto3.CopyDone:
		return nil, io.EOF
	case *pgproto3.CopyFail:
		return nil, sql.Errorf(sql.QueryCanceled, "COPY from stdin failed: %s", m.Message)
	case *pgproto3.Flush, *pgproto3.Sync:
		// Drivers send these after every Execute, not knowing that it was a COPY.
		return nil, nil
	default:
		return nil, sql.Errorf(sql.ProtocolViolation, "unexpected message %T during COPY from stdin", message)
	}
}

// A copyWriter sends each write as one CopyData message.
type copyWriter struct{ conn *conn }

func (w copyWriter) Write(p []byte) (int, error) {
	w.conn.send(&pgproto3.CopyData{Data: p})
	return len(p), w.conn.flushIfFull()
}

func (w copyWriter) Close() error {
	w.conn.send(&pgproto3.CopyDone{})
	return nil
}
