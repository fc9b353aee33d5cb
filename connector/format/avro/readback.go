package avro

import (
	"encoding/binary"
	"errors"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/sql"
)

var errNotWritten = errors.New("a message is not in the sink's Avro schema")

func (e *encoding) RowOf(value []byte) ([]byte, error) {
	r := skipper{rest: value}
	r.skip(int64(len(e.valueFrame)))
	row := r.rest
	if e.Events {
		r.image(e.Columns)
		row = r.image(e.Columns)
	}
	if r.failed {
		return nil, errNotWritten
	}
	return row, nil
}

// A skipper finds the ends of the values that an encoding wrote.
type skipper struct {
	rest   []byte
	failed bool
}

// image returns the next row of an event as it is written, or nil if it is null.
func (r *skipper) image(columns []encode.Column) []byte {
	if r.long() == 0 {
		return nil
	}
	start := r.rest
	for _, c := range columns {
		r.skipValue(c.Type)
	}
	return start[:len(start)-len(r.rest)]
}

func (r *skipper) skipValue(t sql.Type) {
	if r.long() == 0 {
		return
	}
	if t.Array {
		for count := r.long(); count > 0; count = r.long() {
			for ; count > 0 && !r.failed; count-- {
				r.skipValue(t.Elem())
			}
		}
		return
	}
	if t.IsComposite() {
		for _, f := range t.Fields() {
			r.skipValue(f.Type)
		}
		return
	}
	switch t.Kind {
	case sql.Bool, sql.Int2, sql.Int4, sql.Int8, sql.Date, sql.Time, sql.Timestamp, sql.Timestamptz:
		r.long()
	case sql.Float4:
		r.skip(4)
	case sql.Float8:
		r.skip(8)
	default:
		r.skip(r.long())
	}
}

func (r *skipper) long() int64 {
	value, size := binary.Varint(r.rest)
	if size <= 0 {
		r.rest, r.failed = nil, true
		return 0
	}
	r.rest = r.rest[size:]
	return value
}

func (r *skipper) skip(size int64) {
	if size < 0 || size > int64(len(r.rest)) {
		r.rest, r.failed = nil, true
		return
	}
	r.rest = r.rest[size:]
}
