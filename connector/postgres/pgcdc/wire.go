package pgcdc

import (
	"bufio"
	"encoding/binary"
	"io"
	"time"

	"github.com/weirdb/weir/sql"
)

var errMalformed = sql.Errorf(sql.ProtocolViolation, "the server has sent a message that cannot be read")

// A reader takes the fields of one message. Past the end it gives zeros, and notes that.
type reader struct {
	rest  []byte
	short bool
}

func (r *reader) bytes(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.rest, r.short = nil, true
		return make([]byte, 8)
	}
	field := r.rest[:n]
	r.rest = r.rest[n:]
	return field
}

func (r *reader) byte() byte     { return r.bytes(1)[0] }
func (r *reader) uint16() uint16 { return binary.BigEndian.Uint16(r.bytes(2)) }
func (r *reader) uint32() uint32 { return binary.BigEndian.Uint32(r.bytes(4)) }
func (r *reader) uint64() uint64 { return binary.BigEndian.Uint64(r.bytes(8)) }

// An inbox frames the messages of a replication connection. Unlike pgx's, it can tell whether another has arrived whole.
type inbox struct{ *bufio.Reader }

// frameBytes is the size of a message's kind and length.
const frameBytes = 5

func newInbox(conn io.Reader) inbox {
	return inbox{bufio.NewReaderSize(&pacedReader{Reader: conn}, readBytes)}
}

// next returns a message, whose body is valid until the next call.
func (in inbox) next() (kind byte, body []byte, err error) {
	frame, err := in.Peek(frameBytes)
	if err != nil {
		return 0, nil, err
	}
	kind, size := frame[0], 1+int(binary.BigEndian.Uint32(frame[1:]))
	var whole []byte
	switch {
	case size < frameBytes:
		return 0, nil, errMalformed
	case size > in.Size():
		whole = make([]byte, size)
		_, err = io.ReadFull(in, whole)
	default:
		if whole, err = in.Peek(size); err == nil {
			_, err = in.Discard(size)
		}
	}
	if err != nil {
		return 0, nil, err
	}
	return kind, whole[frameBytes:], nil
}

// ready reports whether next would return at once.
func (in inbox) ready() bool {
	if in.Buffered() < frameBytes {
		return false
	}
	frame, _ := in.Peek(frameBytes)
	return in.Buffered() > int(binary.BigEndian.Uint32(frame[1:]))
}

// A pacedReader lets data gather between two reads. The server sends each change by
// itself, and to wake a reader for every one costs both ends more than decoding it.
type pacedReader struct {
	io.Reader
	// notBefore is zero after a read that has brought much.
	notBefore time.Time
}

const (
	readPause = time.Millisecond
	// amplyBytes is about the least that a connection's window holds.
	amplyBytes = 32 << 10
)

func (p *pacedReader) Read(buffer []byte) (int, error) {
	time.Sleep(time.Until(p.notBefore))
	n, err := p.Reader.Read(buffer)
	p.notBefore = time.Time{}
	if n < min(amplyBytes, len(buffer)) {
		p.notBefore = time.Now().Add(readPause)
	}
	return n, err
}
