package commit

import (
	"maps"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
)

// An update that leaves a row as it was cancels out of a commit, but must conflict like any other. Otherwise two
// transactions that each set two rows could leave one row of each, and UPDATE t SET a = a would not guard what follows it.
//
// Such a row must still be as it was read. Since its value cannot show a later commit that it was written, the committer remembers that.

// A slot is a key of a table.
type slot struct {
	relation catalog.ID
	key      string
}

// An unchangedRow is a stored row that a transaction has written back as it was.
type unchangedRow struct {
	at  slot
	row []byte
}

// unchangedRows returns the rows that writes retract and that net, which is the same consolidated, does not.
func unchangedRows(writes, net []Write) (rows []unchangedRow) {
	for i, w := range writes {
		if change.CountRows(w.Rows) == change.CountRows(net[i].Rows) {
			continue
		}
		seen := map[slot]bool{}
		net[i].eachKey(func(at slot, _ *changelog.Batch, _ int) { seen[at] = true })
		w.eachKey(func(at slot, b *changelog.Batch, row int) {
			// A key whose first change is an insertion was not stored.
			if !seen[at] && b.Weights[row] < 0 {
				rows = append(rows, unchangedRow{at, changelog.AppendRow([]byte{}, b.Columns, row)})
			}
			seen[at] = true
		})
	}
	return rows
}

// eachKey visits w's changes in order, each with its key in the table.
func (w Write) eachKey(visit func(at slot, b *changelog.Batch, row int)) {
	var keys changelog.Keys
	for _, b := range w.Rows {
		keys.Encode(b, w.Table.Key)
		for row := range b.Len() {
			visit(slot{w.Table.ID, string(keys.At(row))}, b, row)
		}
	}
}

// maxRewrites is the size of one generation of rewrites.
const maxRewrites = 1 << 13

// rewrites remembers in which epoch rows were last written back unchanged. The zero value is ready.
// It need not outlast the process, since no transaction does.
type rewrites struct {
	recent, older map[slot]changelog.Epoch
	// latest and forgotten give, for a table, the epoch of its last such write, and of the last that neither map holds.
	latest, forgotten map[catalog.ID]changelog.Epoch
}

func (r *rewrites) add(at slot, epoch changelog.Epoch) {
	r.ready()
	if len(r.recent) == maxRewrites {
		for old, written := range r.older {
			r.forgotten[old.relation] = max(r.forgotten[old.relation], written)
		}
		r.older, r.recent = r.recent, map[slot]changelog.Epoch{}
	}
	r.recent[at], r.latest[at.relation] = epoch, epoch
}

// conflict reports whether a row may have been written back since w read it, if that matters to w.
func (r *rewrites) conflict(at slot, w Write) bool {
	return !w.IgnoresRewrites && max(r.recent[at], r.older[at], r.forgotten[at.relation]) > w.Read
}

func (r *rewrites) ready() {
	if r.recent == nil {
		r.recent, r.latest, r.forgotten = map[slot]changelog.Epoch{}, map[catalog.ID]changelog.Epoch{}, map[catalog.ID]changelog.Epoch{}
	}
}

// addTable notes that any row of a table may have been written back.
func (r *rewrites) addTable(table catalog.ID, epoch changelog.Epoch) {
	r.ready()
	r.latest[table], r.forgotten[table] = epoch, epoch
}

// clone returns a copy that another goroutine may ask.
func (r *rewrites) clone() rewrites {
	return rewrites{recent: maps.Clone(r.recent), older: r.older, forgotten: maps.Clone(r.forgotten)}
}
