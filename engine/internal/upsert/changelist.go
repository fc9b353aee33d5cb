package upsert

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/keyed"
	"github.com/weirdb/weir/engine/internal/machine"
)

// A changeList holds each change that one step's commands make to a keyed table, in order.
type changeList struct {
	table   *graph.Node
	batches []*changelog.Batch
	// truncations gives the number of batches before each truncation.
	truncations []int
	// open is the last batch, if it takes more rows.
	open *changelog.Batch
}

// newChangeList returns an empty list, or nil if nothing reads the table's history.
func newChangeList(table *graph.Node) *changeList {
	if !table.HistoryIsRead() {
		return nil
	}
	return &changeList{table: table}
}

// replace notes that one encoded row has taken the place of another. Nil is none.
func (l *changeList) replace(before, after []byte) {
	if keyed.SameRow(before, after) {
		return
	}
	if l.open == nil || l.open.Len() >= changelog.BatchRows {
		l.open = changelog.NewBatch(l.table.Unit.Layout.Types, 0)
		l.batches = append(l.batches, l.open)
	}
	if before != nil {
		l.open.AppendEncoded(before, -1)
	}
	if after != nil {
		l.open.AppendEncoded(after, +1)
	}
}

// truncate notes that every row has been removed.
func (l *changeList) truncate() {
	l.truncations, l.open = append(l.truncations, len(l.batches)), nil
}

// addTo makes the list the table's input in r.
func (l *changeList) addTo(r *machine.Entry) {
	if len(l.truncations) > 0 {
		in := r.Input(l.table.Object.ID)
		in.Truncate, in.TruncateAfter = true, l.truncations
	}
	for _, b := range l.batches {
		r.Add(l.table.Object.ID, b)
	}
}
