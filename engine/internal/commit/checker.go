package commit

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/storage"
)

// A checker checks commits against every epoch that has been made, published or not, and
// against the commits before them in their own step.
type checker struct {
	*Committer
	// definitions is the catalog that the step will have.
	definitions *catalog.Catalog
	// accepted and trial give, for the keys that this step's earlier commits and
	// the present one touch, the row that now holds the key: nil for none.
	accepted, trial map[slot][]byte
	found           map[catalog.ID]*changelog.Batch
	fault           error // of the disk
}

// A slot is a key of a table or unique index.
type slot struct {
	relation catalog.ID
	key      string
}

func (c *Committer) newChecker(definitions *catalog.Catalog) *checker {
	return &checker{
		Committer: c, definitions: definitions,
		accepted: map[slot][]byte{}, trial: map[slot][]byte{}, found: map[catalog.ID]*changelog.Batch{},
	}
}

// admit adds a commit's writes to an entry, or returns why not.
func (c *checker) admit(p *Pending, e *machine.Entry) error {
	if err := c.checkTables(p.writes); err != nil {
		return err
	}
	clear(c.trial)
	for _, w := range p.writes {
		if c.conflictsUnchanged(w, p.unchanged) {
			return ErrConflict
		}
	}
	for _, w := range p.writes {
		for _, key := range uniqueKeys(c.definitions, w.Table) {
			if err := c.checkKeys(key, w.Rows); err != nil {
				return err
			}
		}
	}
	if len(c.accepted) == 0 {
		c.accepted, c.trial = c.trial, c.accepted
	} else {
		maps.Copy(c.accepted, c.trial)
	}
	changes := false
	for _, w := range p.writes {
		c.add(w, e)
		changes = changes || change.CountRows(w.Rows) > 0
	}
	// A commit that changes nothing makes no epoch, and no other can have missed anything of it.
	for i := 0; changes && i < len(p.unchanged); i++ {
		c.rewrites.add(p.unchanged[i].at, e.Epoch)
	}
	return nil
}

// checkTables refuses writes whose tables have other definitions by now, or take no input.
func (c *checker) checkTables(writes []Write) error {
	for _, w := range writes {
		if c.definitions.Get(w.Table.ID) != w.Table {
			return ErrConflict.WithDetail("The table %q was altered or dropped.", w.Table.Name)
		}
		if why := c.loop.Gate.HeldBy(c.loop.Machine.Graph.Node(w.Table.ID)); why != nil {
			return why
		}
	}
	return nil
}

// uniqueKeys returns a table, and then its unique indexes.
func uniqueKeys(definitions *catalog.Catalog, table *catalog.Object) []*catalog.Object {
	keys := []*catalog.Object{table}
	for _, index := range definitions.Indexes(table.ID) {
		if index.Unique {
			keys = append(keys, index)
		}
	}
	return keys
}

func (c *checker) add(w Write, e *machine.Entry) {
	if n := c.loop.Machine.Graph.Node(w.Table.ID); n != nil && n.Clock != nil {
		c.fault = errors.Join(c.fault, c.clocks.AdmitTransaction(e, n, w.Rows))
		return
	}
	for _, b := range w.Rows {
		e.Add(w.Table.ID, b)
	}
}

// byRowID reports whether a relation's key is a row id. One is new when it is inserted, or else was retracted just before.
func byRowID(obj *catalog.Object) bool { return len(obj.Key) == 1 && obj.Columns[obj.Key[0]].RowID }

// checkKeys checks consolidated changes, retractions first, against one unique key.
func (c *checker) checkKeys(obj *catalog.Object, batches []*changelog.Batch) error {
	if byRowID(obj) && !slices.ContainsFunc(batches, (*changelog.Batch).Retracts) {
		return nil
	}
	var keys changelog.Keys
	for _, b := range batches {
		keys.Encode(b, obj.Key)
		for i, weight := range b.Weights {
			if changelog.HasNull(b, obj.Key, i) {
				continue
			}
			at := slot{obj.ID, string(keys.At(i))}
			holder, row := c.holder(obj, at), changelog.AppendRow([]byte{}, b.Columns, i)
			switch {
			case weight < 0 && (weight < -1 || holder == nil || !bytes.Equal(holder, row)):
				return ErrConflict
			case weight < 0:
				c.trial[at] = nil
			case weight > 1 || holder != nil:
				return DuplicateKey(obj, b, i)
			default:
				c.trial[at] = row
			}
		}
	}
	return nil
}

// holder returns the row that holds a key, or nil.
func (c *checker) holder(obj *catalog.Object, at slot) []byte {
	if row, ok := c.trial[at]; ok {
		return row
	}
	if row, ok := c.accepted[at]; ok {
		return row
	}
	if c.loop.Machine.Graph.Node(obj.ID) == nil {
		return nil // The step makes the relation.
	}
	if c.found[obj.ID] == nil {
		c.found[obj.ID] = changelog.NewBatch(obj.Types(), 1)
	}
	row, err := storedRow(c.loop.Store.Latest(), obj, []byte(at.key), c.found[obj.ID])
	if err != nil {
		c.fault = err
	}
	return row
}

// storedRow returns the encoded row that has a unique key, or nil. scratch has the relation's columns.
func storedRow(rows *storage.Snapshot, obj *catalog.Object, key []byte, scratch *changelog.Batch) ([]byte, error) {
	scratch.Reset()
	if err := rows.Find(obj.ID, key, scratch); err != nil || scratch.Len() == 0 {
		return nil, err
	}
	return changelog.AppendRow([]byte{}, scratch.Columns, 0), nil
}

// conflictsUnchanged reports whether a row that w leaves unchanged has been written since it was read, or one that it changes has been written back.
func (c *checker) conflictsUnchanged(w Write, unchanged []unchangedRow) (conflicts bool) {
	if c.rewrites.latest[w.Table.ID] > w.Read {
		w.eachKey(func(at slot, b *changelog.Batch, row int) {
			conflicts = conflicts || b.Weights[row] < 0 && c.rewrites.after(at, w.Read)
		})
	}
	return conflicts || slices.ContainsFunc(unchanged, func(u unchangedRow) bool {
		if u.at.relation != w.Table.ID {
			return false
		}
		holder := c.holder(w.Table, u.at)
		return c.rewrites.after(u.at, w.Read) || holder == nil || !bytes.Equal(holder, u.row)
	})
}
