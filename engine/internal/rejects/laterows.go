package rejects

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/storage"
)

// A LateRow is a row of an input that a view has left out.
type LateRow struct {
	source, Input   catalog.ID
	time, watermark int64
	data            sql.Value
	weight          int64
}

// Describe returns the rows of an input that a view has left out, which count against the given source.
func Describe(source catalog.ID, input *catalog.Object, b incremental.Behind) (rows []LateRow, err error) {
	data, err := RowsAsJSON(input, b.Rows)
	if err != nil {
		return nil, err
	}
	columns := slices.Sorted(maps.Keys(b.Frontiers))
	instant := eventtime.InstantsIn(input, columns[0])
	for row, weight := range b.Rows.Weights {
		sealed := func(column int) bool {
			times := b.Rows.Columns[column]
			return !times.IsNull(row) && times.Words[row] < b.Frontiers[column][row].Seal
		}
		column := columns[max(slices.IndexFunc(columns, sealed), 0)]
		late := LateRow{source, input.ID, instant(b.Rows.Columns[column].Words[row]), instant(b.Frontiers[column][row].Close), data.Value(row), 1}
		if weight < 0 {
			late.weight = -1
		}
		rows = append(rows, slices.Repeat([]LateRow{late}, int(max(weight, -weight)))...)
	}
	return rows, nil
}

// Sort puts a step's rows in an order that does not depend on the workers, so that a replay numbers them alike.
func Sort(rows []LateRow) {
	slices.SortFunc(rows, func(a, b LateRow) int {
		return cmp.Or(cmp.Compare(a.Input, b.Input), cmp.Compare(a.time, b.time), cmp.Compare(a.watermark, b.watermark),
			bytes.Compare(a.data.Bytes, b.data.Bytes), cmp.Compare(a.weight, b.weight))
	})
}

// Number returns a view's next rows of the log.
func (a *Account) Number(view catalog.ID, now int64, rows []LateRow) *changelog.Batch {
	b := changelog.NewBatch(systable.LateRows.Types(), len(rows))
	for _, r := range rows {
		a.LeftOut++
		b.AppendValues(1, sql.WordValue(int64(view)), sql.WordValue(a.LeftOut), sql.WordValue(now), sql.WordValue(r.time),
			sql.WordValue(r.watermark), r.data, sql.WordValue(int64(r.source)), sql.WordValue(int64(r.Input)), sql.WordValue(r.weight))
	}
	return b
}

// ParseLateRow reads a row of the log.
func ParseLateRow(v []sql.Value) LateRow {
	return LateRow{
		catalog.ID(v[systable.LateSourceColumn].Word), catalog.ID(v[systable.LateInputColumn].Word),
		v[systable.LateTimeColumn].Word, v[systable.LateWatermarkColumn].Word, v[systable.LateDataColumn], v[systable.LateDiffColumn].Word,
	}
}

// LateRowsOf returns the rows that the log has for a view.
func LateRowsOf(rows *storage.Snapshot, view catalog.ID) (late []LateRow, err error) {
	err = systable.Each(rows, systable.LateRows, systable.OwnedBy(view), func(v []sql.Value) { late = append(late, ParseLateRow(v)) })
	return late, err
}

// A LateSet is a multiset of late rows, in which the watermark that a row was behind does not count.
type LateSet map[lateIdentity]int

type lateIdentity struct {
	input        catalog.ID
	time, weight int64
	data         string
}

func (r LateRow) identity() lateIdentity {
	return lateIdentity{r.Input, r.time, r.weight, string(r.data.Bytes)}
}

// NewLateSet returns the set of the given rows.
func NewLateSet(rows []LateRow) LateSet {
	set := LateSet{}
	for _, r := range rows {
		set[r.identity()]++
	}
	return set
}

// Take removes one copy of a row, and reports whether there was one.
func (s LateSet) Take(r LateRow) bool {
	id := r.identity()
	if s[id] == 0 {
		return false
	}
	s[id]--
	return true
}

// RowsAsJSON returns each row as a jsonb object of its visible columns, but those that were not read.
func RowsAsJSON(obj *catalog.Object, rows *changelog.Batch) (*sql.Vector, error) {
	zone, err := obj.Zone()
	if err != nil {
		return nil, err
	}
	objects := sql.NewVector(sql.JSONB.Type(), rows.Len())
	var text []byte
	for row := range rows.Len() {
		text = append(text[:0], '{')
		for i, c := range obj.Columns {
			if c.Hidden || i >= len(rows.Columns) || rows.Columns[i] == nil {
				continue
			}
			if len(text) > 1 {
				text = append(text, ',')
			}
			text = append(codec.AppendJSON(text, sql.Text.Type(), sql.TextValue(c.Name), zone), ':')
			text = appendJSONB(text, c.Type, rows.Columns[i].Value(row), zone)
		}
		text = append(text, '}')
		if codec.ParseInto(objects, text, zone) != nil {
			objects.AppendNull() // the object nests deeper than jsonb may
		}
	}
	return objects, nil
}

// appendJSONB appends a value as JSON that jsonb can hold. A json value that it cannot hold becomes a string.
func appendJSONB(text []byte, t sql.Type, v sql.Value, zone *time.Location) []byte {
	whole := codec.AppendJSON(text, t, v, zone)
	if t.Kind != sql.JSON {
		return whole
	}
	if _, err := codec.ParseText(sql.JSONB.Type(), whole[len(text):], zone); err == nil {
		return whole
	}
	return codec.AppendJSON(text, sql.Text.Type(), sql.TextValue(string(whole[len(text):])), zone)
}
