package mysqlcdc

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/binlog"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/column"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/upstream"
)

// A follower turns one table's rows in the log into changes of its replica.
type follower struct {
	replica
	charsets *column.Charsets
	// touched is the last transaction that changed the table.
	touched gtid.ID

	// fields has one for each of the replica's columns. It is for rows with the layout, and is nil if it is not known.
	fields []field
	layout []byte
}

// A field says where a column is in a row image.
type field struct {
	// writer is nil if the column is always NULL.
	writer *column.Writer
	index  int
	isKey  bool
}

// skips reports whether a transaction's changes are not wanted.
func (f *follower) skips(id gtid.ID) bool { return f.SkipOld && f.Described.Has(id) }

// add gives some rows to a builder. It reports false, and gives none, if they cannot be read as rows of the table's shape.
func (f *follower) add(ctx context.Context, log *binlog.Reader, event binlog.Event, b *upstream.Builder) (readable bool, _ error) {
	rows := event.Rows
	// With added columns, the fields also depend on the transaction.
	if !bytes.Equal(rows.Layout, f.layout) || (len(f.Added) > 0 && f.Revised.Has(f.touched)) {
		fields, err := f.findFields(ctx, log, rows)
		if err != nil {
			return false, err
		}
		f.fields, f.layout = fields, rows.Layout
	}
	f.touched = log.Transaction()
	if f.fields == nil || !rows.Whole() {
		return false, nil
	}
	images, err := rows.Images()
	if err != nil {
		return false, err
	}
	size := event.Size / max(len(images), 1)
	for i, image := range images {
		weight := int64(1)
		switch {
		case rows.Inserts():
		case rows.Deletes():
			weight = -1
		case i%2 == 0 && f.sameKey(image, images[i+1]):
			continue
		case i%2 == 0:
			weight = -1
		}
		if err := f.addRow(b.Row(f.index, weight, size), image, weight < 0 && len(f.Key) > 0); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (f *follower) addRow(part *upstream.Part, image []any, keyOnly bool) error {
	for i, field := range f.fields {
		vector := part.Rows.Columns[i]
		if field.writer == nil || (keyOnly && !field.isKey) {
			vector.AppendNull()
		} else if err := field.writer.AppendLogged(vector, image[field.index]); err != nil {
			return f.refuseValue(i, err)
		}
	}
	return nil
}

// sameKey reports whether the table has a key, and two images agree in it to the byte.
func (f *follower) sameKey(old, now []any) bool {
	for _, field := range f.fields {
		if field.isKey && !sameValue(old[field.index], now[field.index]) {
			return false
		}
	}
	return len(f.Key) > 0
}

func sameValue(a, b any) bool {
	if aBytes, ok := a.([]byte); ok {
		bBytes, ok := b.([]byte)
		return ok && bytes.Equal(aBytes, bBytes)
	}
	return a == b
}

// findFields finds the replica's columns by their names. It returns nil if the rows are of another shape than they should be.
func (f *follower) findFields(ctx context.Context, log *binlog.Reader, rows *binlog.Rows) ([]field, error) {
	logged := column.OfTableMap(rows.Table)
	// Rows from before the definition may have had other columns, and narrower ones.
	earlier := f.Revised.Has(log.Transaction())
	if !earlier && !f.hasColumns(logged) {
		return nil, nil
	}
	fields := make([]field, len(f.Table.Columns))
	for i, c := range f.Table.Columns {
		defined := f.Column(c.Name)
		if adder, added := f.Added[c.Name]; defined == nil || (added && !log.Position().Executed.Has(adder)) {
			continue
		}
		index := slices.IndexFunc(logged, func(l column.Logged) bool { return l.Name == c.Name })
		if index < 0 && f.Described.Has(log.Transaction()) && len(logged) > 0 {
			continue
		}
		if index < 0 || !logged[index].Fits(defined) || (!earlier && logged[index].Type() != defined.Type()) {
			return nil, nil
		}
		charset, err := f.charsets.OfCollation(ctx, logged[index].Collation)
		if err != nil {
			return nil, err
		}
		fields[i] = field{writer: column.NewWriter(defined, logged[index], charset), index: index, isKey: slices.Contains(f.Key, c.Name)}
	}
	return fields, nil
}

// hasColumns reports whether the definition has just the columns of a table map.
func (f *follower) hasColumns(logged []column.Logged) bool {
	count := 0
	for _, l := range logged {
		// An index on an expression has a column of its own.
		if strings.HasPrefix(l.Name, "!hidden!") {
			continue
		}
		if f.Column(l.Name) == nil {
			return false
		}
		count++
	}
	return count == len(f.State.Columns)
}
