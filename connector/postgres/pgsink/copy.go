package pgsink

import (
	"bytes"
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/connector/internal/encode"
)

// copyBytes is how much gathers before it is sent.
const copyBytes = 1 << 20

// escapes maps each byte that COPY would take for more than itself to the letter that follows a backslash instead.
var escapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

// A copyBuffer gathers rows in COPY's text format. PostgreSQL parses text as the type of its column, which may be wider than the sink's.
type copyBuffer struct {
	// data has a tab after each field of the row that is being added.
	data []byte
	// count is the number of whole rows in data.
	count int64
	// text is the memory in which a value is spelled before it is escaped.
	text []byte
}

func (b *copyBuffer) addValues(columns []encode.Column, r encode.Row) {
	for _, c := range columns {
		b.addValue(c, r)
	}
}

func (b *copyBuffer) addValue(c encode.Column, r encode.Row) {
	v := r.Value(c)
	if v.Null {
		b.addNull()
		return
	}
	b.text = encode.AppendText(b.text[:0], c.Type, v, time.UTC)
	start := 0
	for i, char := range b.text {
		if letter := escapes[char]; letter != 0 {
			b.data = append(append(b.data, b.text[start:i]...), '\\', letter)
			start = i + 1
		}
	}
	b.data = append(append(b.data, b.text[start:]...), '\t')
}

func (b *copyBuffer) addNull() { b.data = append(b.data, "\\N\t"...) }

func (b *copyBuffer) addNumber(n int64) { b.data = append(strconv.AppendInt(b.data, n, 10), '\t') }

func (b *copyBuffer) addBool(truth bool) { b.data = append(strconv.AppendBool(b.data, truth), '\t') }

// endRow follows a row's fields, of which there must be at least one.
func (b *copyBuffer) endRow() {
	b.data[len(b.data)-1] = '\n'
	b.count++
}

func (b *copyBuffer) full() bool { return len(b.data) >= copyBytes }

// send copies the rows into a table, whose name may be followed by its columns, and forgets them.
// It returns how many of them the table's triggers dropped.
func (b *copyBuffer) send(ctx context.Context, conn *pgx.Conn, table string) (dropped int64, err error) {
	if len(b.data) == 0 {
		return 0, nil
	}
	tag, err := conn.PgConn().CopyFrom(ctx, bytes.NewReader(b.data), "COPY "+table+" FROM STDIN")
	if err != nil {
		return 0, err
	}
	dropped = b.count - tag.RowsAffected()
	b.data, b.count = b.data[:0], 0
	if cap(b.data) > 2*copyBytes {
		// The memory of one large row is not kept for ever.
		*b = copyBuffer{}
	}
	return dropped, nil
}
