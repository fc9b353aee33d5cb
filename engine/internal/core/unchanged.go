package core

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
)

// An update that leaves a row as it was cancels out of a commit, but must conflict like any other. Otherwise two
// transactions that each set two rows could leave one row of each, and UPDATE t SET a = a would not guard what follows it.
//
// Such a row must still be as it was read. Since its value cannot show a later commit that it was written, the sequencer remembers that.

// An unchangedRow is a stored row that a transaction has written back as it was.
type unchangedRow struct {
	at  slot
	row []byte
}

// unchangedRows returns the rows that writes retract and that net, which is the same consolidated, does not.
func unchangedRows(writes, net []Write) (rows []unchangedRow) {
	for i, w := range writes {
		if countRows(w.Rows) == countRows(net[i].Rows) {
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

func countRows(batches []*changelog.Batch) (n int) {
	for _, b := range batches {
		n += b.Len()
	}
	return n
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
	if r.recent == nil {
		r.recent, r.latest, r.forgotten = map[slot]changelog.Epoch{}, map[catalog.ID]changelog.Epoch{}, map[catalog.ID]changelog.Epoch{}
	}
	if len(r.recent) == maxRewrites {
		for old, written := range r.older {
			r.forgotten[old.relation] = max(r.forgotten[old.relation], written)
		}
		r.older, r.recent = r.recent, map[slot]changelog.Epoch{}
	}
	r.recent[at], r.latest[at.relation] = epoch, epoch
}

// after reports whether a row may have been written back in a later epoch than read.
func (r *rewrites) after(at slot, read changelog.Epoch) bool {
	return max(r.recent[at], r.older[at], r.forgotten[at.relation]) > read
}

// admitCommit is admit for a client's commit, which may have unchanged rows or meet those of another.
func (j *judge) admitCommit(c *commit, r *record) error {
	for _, w := range c.writes {
		if j.conflictsUnchanged(w, c.unchanged) {
			return errConflict
		}
	}
	if err := j.admit(c.writes, r); err != nil {
		return err
	}
	// A commit that changes nothing makes no epoch, and no other can have missed anything of it.
	if slices.ContainsFunc(c.writes, func(w Write) bool { return countRows(w.Rows) > 0 }) {
		for _, u := range c.unchanged {
			j.rewrites.add(u.at, r.Epoch)
		}
	}
	return nil
}

// conflictsUnchanged reports whether a row that w leaves unchanged has been written since it was read, or one that it changes has been written back.
func (j *judge) conflictsUnchanged(w Write, unchanged []unchangedRow) (conflicts bool) {
	if n := j.nodes[w.Table.ID]; n == nil || n.obj != w.Table {
		return false // admit refuses it
	}
	if j.rewrites.latest[w.Table.ID] > w.Read {
		w.eachKey(func(at slot, b *changelog.Batch, row int) {
			conflicts = conflicts || b.Weights[row] < 0 && j.rewrites.after(at, w.Read)
		})
	}
	clear(j.trial)
	return conflicts || slices.ContainsFunc(unchanged, func(u unchangedRow) bool {
		return u.at.relation == w.Table.ID && (j.rewrites.after(u.at, w.Read) || !sameRow(j.holder(w.Table, u.at), u.row))
	})
}
