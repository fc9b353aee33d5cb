package pgsink

import (
	"context"
	"fmt"
	"time"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// appendComparable appends a value of a column's stored type as bytes that are the same for equal values, since a column may give 1.5 back as 1.50.
func appendComparable(dst []byte, c encode.Column, v sql.Value) []byte {
	if v.Null {
		return append(dst, 0)
	}
	return codec.AppendKey(append(dst, 1), storedType(c.Type), v)
}

func (d *destination) Render(r encode.Row) (encode.Record, error) {
	d.rendered = d.rendered[:0]
	for _, c := range d.Columns {
		v, err := storedValue(c.Type, r.Value(c))
		if err != nil {
			return encode.Record{}, err
		}
		d.rendered = appendComparable(d.rendered, c, v)
	}
	return encode.Record{Row: d.rendered}, nil
}

// ReadBack finds the rows after a receipt by xmin, the low 32 bits of the id of the transaction that wrote each.
// That also finds rows which others have written or updated since, as the caller sees from their number.
func (d *destination) ReadBack(ctx context.Context, after progress.Receipt, visit func(commit uint64, r encode.Record) error) error {
	values := list(d.Columns, func(c encode.Column) string { return quotedName(c) + "::" + storedType(c.Type).Base().Declared() })
	query := "SELECT " + values + " FROM " + d.stored.ownRows
	if after.Transaction != 0 {
		query += fmt.Sprintf(" WHERE (xmin::text::bigint - %[1]d) & 4294967295 BETWEEN 1 AND %[2]d - %[1]d", after.Transaction, d.lastTransaction)
	}
	rows := d.conn.PgConn().ExecParams(ctx, query, nil, nil, nil, nil)
	var row []byte
	for rows.NextRow() {
		var err error
		if row, err = d.appendParsed(row[:0], rows.Values()); err != nil {
			return err
		}
		if err := visit(after.Commit+1, encode.Record{Row: row}); err != nil {
			return err
		}
	}
	_, err := rows.Close()
	return d.endOn(err)
}

// appendParsed is Render for a row of the table, whose values are text.
func (d *destination) appendParsed(dst []byte, texts [][]byte) (_ []byte, err error) {
	for i, c := range d.Columns {
		v := sql.Value{Null: true}
		if texts[i] != nil {
			v, err = codec.ParseText(storedType(c.Type).Base(), texts[i], time.UTC)
		}
		if err != nil {
			return nil, fmt.Errorf("read column %q of table %s back: %w", c.Name, d.table, err)
		}
		dst = appendComparable(dst, c, v)
	}
	return dst, nil
}

// Retains has nothing to go by, as a table keeps no trace of the rows that are deleted.
func (d *destination) Retains(context.Context, progress.Receipt) (bool, error) { return true, nil }
