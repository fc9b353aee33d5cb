package core

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/storage"
)

// The columns of LateRows after the head that all logs have.
const (
	lateTimeColumn = iota + logTimeColumn + 1
	lateWatermarkColumn
	lateDataColumn
	lateSourceColumn
	lateInputColumn
	lateDiffColumn
)

// A lateRow is a row of an input that a view has left out.
type lateRow struct {
	source, input   catalog.ID
	time, watermark int64
	data            sql.Value
	weight          int64
}

// logLeftOut counts and logs the rows that a node's step has left out. A replay of the journal does so again, alike.
func (s *sequencer) logLeftOut(n *node, all []incremental.LeftOut) error {
	var rows []lateRow
	for _, leftOut := range all {
		input := s.nodes[leftOut.Relation]
		// A row of a view counts against the source or table that its time came from.
		clocks := s.clocksBehind(input)
		if n.backfill == nil || n.backfill.replaces == 0 { // mergeLateRows counts those of a replacement that are new
			for _, weight := range leftOut.Rows.Weights {
				s.countLate(clocks[0], max(weight, -weight))
			}
		}
		if !slices.ContainsFunc(clocks, func(c *node) bool { return !c.policy.DropLate }) {
			continue
		}
		source := input
		if len(clocks) == 1 {
			source = clocks[0]
		}
		more, err := describeLate(source.obj.ID, input.obj, leftOut.Behind)
		if err != nil {
			return err
		}
		rows = append(rows, more...)
	}
	// The order of a step's rows depends on the workers, and the numbers that they get must not.
	slices.SortFunc(rows, func(a, b lateRow) int {
		return cmp.Or(cmp.Compare(a.input, b.input), cmp.Compare(a.time, b.time), cmp.Compare(a.watermark, b.watermark),
			bytes.Compare(a.data.Bytes, b.data.Bytes), cmp.Compare(a.weight, b.weight))
	})
	return s.appendLateRows(n, s.numberLateRows(n, rows))
}

func (s *sequencer) countLate(source *node, rows int64) {
	source.Clock.Late += rows
	s.omissions.addLate(source.obj, int(rows))
}

func describeLate(source catalog.ID, input *catalog.Object, b incremental.Behind) (rows []lateRow, err error) {
	data, err := rowsAsJSON(input, b.Rows)
	if err != nil {
		return nil, err
	}
	columns := slices.Sorted(maps.Keys(b.Frontiers))
	instant := instantsIn(input, columns[0])
	for row, weight := range b.Rows.Weights {
		sealed := func(column int) bool {
			times := b.Rows.Columns[column]
			return !times.IsNull(row) && times.Words[row] < b.Frontiers[column][row].Seal
		}
		column := columns[max(slices.IndexFunc(columns, sealed), 0)]
		late := lateRow{source, input.ID, instant(b.Rows.Columns[column].Words[row]), instant(b.Frontiers[column][row].Close), data.Value(row), 1}
		if weight < 0 {
			late.weight = -1
		}
		rows = append(rows, slices.Repeat([]lateRow{late}, int(max(weight, -weight)))...)
	}
	return rows, nil
}

// rowsAsJSON returns each row as a jsonb object of its visible columns, but those that were not read.
func rowsAsJSON(obj *catalog.Object, rows *changelog.Batch) (*sql.Vector, error) {
	zone, err := zoneOf(obj)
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

// numberLateRows returns a view's next rows of LateRows.
func (s *sequencer) numberLateRows(n *node, rows []lateRow) *changelog.Batch {
	b := changelog.NewBatch(LateRows.Types(), len(rows))
	for _, r := range rows {
		n.LeftOut++
		b.AppendValues(1, sql.WordValue(int64(n.obj.ID)), sql.WordValue(n.LeftOut), sql.WordValue(s.now), sql.WordValue(r.time),
			sql.WordValue(r.watermark), r.data, sql.WordValue(int64(r.source)), sql.WordValue(int64(r.input)), sql.WordValue(r.weight))
	}
	return b
}

// appendLateRows stores a node's new rows of LateRows.
//
// Those of a node that is being built are in no journal, so they are trimmed here. But if
// the log has readers, a new view keeps them all until it enters the catalog and announces them.
func (s *sequencer) appendLateRows(n *node, b *changelog.Batch) error {
	if b.Len() == 0 {
		return nil
	}
	log := s.nodes[LateRows.ID]
	s.account(LateRows.ID, b)
	s.outdate()
	if n.backfill == nil {
		return s.emit(log, changeOf([]*changelog.Batch{b}))
	}
	if err := log.rows.Apply(b); err != nil || n.Logged[LateRows.ID] <= maxLogBytes {
		return err
	}
	if len(log.readers) > 0 && !n.backfill.eager {
		return nil
	}
	var trimmed []*changelog.Batch
	err := s.trimLog(LateRows.ID, n, s.now, func(b *changelog.Batch) { trimmed = append(trimmed, b) })
	if err != nil {
		return err
	}
	for _, b := range trimmed {
		s.account(LateRows.ID, b)
	}
	s.outdate()
	return log.rows.Apply(trimmed...)
}

// lateRowsOf returns the rows that LateRows has for a view.
func (s *sequencer) lateRowsOf(view catalog.ID) (rows []lateRow, err error) {
	_, err = s.latest().Scan(LateRows.ID, storage.Scan{Range: ownedBy(view)}, func(b *changelog.Batch) error {
		for i := range b.Len() {
			v := b.Row(i)
			rows = append(rows, lateRow{
				catalog.ID(v[lateSourceColumn].Word), catalog.ID(v[lateInputColumn].Word),
				v[lateTimeColumn].Word, v[lateWatermarkColumn].Word, v[lateDataColumn], v[lateDiffColumn].Word,
			})
		}
		return nil
	})
	return rows, err
}

// announceLateRows tells the log's readers what a node left out while it was being built.
func (s *sequencer) announceLateRows(n *node) error {
	if n.LeftOut == 0 {
		return nil
	}
	c := change{more: func(yield func([]*changelog.Batch) error) error {
		defer s.outdate() // the step has yet to store other rows
		_, err := s.latest().Scan(LateRows.ID, storage.Scan{Range: ownedBy(n.obj.ID)}, func(b *changelog.Batch) error {
			return yield([]*changelog.Batch{b})
		})
		return err
	}}
	s.tell(s.nodes[LateRows.ID], c, c)
	return nil
}

// mergeLateRows is for the epoch in which a view takes over from the node that was built under another id.
// The view's log becomes that node's, and the log's readers hear only of the rows that are new.
// If operators were kept, then so are the rows that they left out.
func (s *sequencer) mergeLateRows(n *node, built catalog.ID, keptOperators bool) error {
	fresh, err := s.lateRowsOf(built)
	if err != nil {
		return err
	}
	type identity struct {
		input        catalog.ID
		time, weight int64
		data         string
	}
	unmatched := map[identity]int{}
	for _, r := range fresh {
		unmatched[identity{r.input, r.time, r.weight, string(r.data.Bytes)}]++
	}
	stale := changelog.NewBatch(LateRows.Types(), 0)
	_, err = s.latest().Scan(LateRows.ID, storage.Scan{Range: ownedBy(n.obj.ID)}, func(b *changelog.Batch) error {
		for i := range b.Len() {
			v := b.Row(i)
			id := identity{catalog.ID(v[lateInputColumn].Word), v[lateTimeColumn].Word, v[lateDiffColumn].Word, string(v[lateDataColumn].Bytes)}
			if unmatched[id] > 0 {
				unmatched[id]--
			} else if !keptOperators {
				stale.AppendRow(b, i, -1)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	fresh = slices.DeleteFunc(fresh, func(r lateRow) bool {
		id := identity{r.input, r.time, r.weight, string(r.data.Bytes)}
		unmatched[id]--
		return unmatched[id] < 0
	})
	for _, r := range fresh {
		s.countLate(s.clocksBehind(s.nodes[r.input])[0], 1)
	}
	s.account(LateRows.ID, stale)
	if err := cmp.Or(s.forget(LateRows, built), s.nodes[LateRows.ID].rows.Apply(stale)); err != nil {
		return err
	}
	s.outdate()
	return s.appendLateRows(n, s.numberLateRows(n, fresh))
}
