package commit

import (
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/engine/internal/keyed"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/storage"
)

// A checker checks commits against every epoch that has been made, published or not, and
// against the commits before them in their own step.
type checker struct {
	*Committer
	// definitions is the catalog that the step will have.
	definitions *catalog.Catalog
	// edits has, for each table and unique index, what this step's earlier commits and the present one do to its keys.
	edits map[catalog.ID]*keyed.Edits
	// undo lists the present commit's changes to those.
	undo  []formerRow
	keys  changelog.Keys
	fault error // of the disk
}

// A formerRow is what held a key before a change.
type formerRow struct {
	edit *keyed.Edit
	row  []byte
}

func (c *Committer) newChecker(definitions *catalog.Catalog) *checker {
	return &checker{Committer: c, definitions: definitions, edits: map[catalog.ID]*keyed.Edits{}}
}

// admit adds a commit's writes to an entry, or returns why not.
func (c *checker) admit(p *Pending, e *machine.Entry) error {
	c.undo = c.undo[:0]
	if err := c.check(p); err != nil {
		for _, former := range slices.Backward(c.undo) {
			former.edit.After = former.row
		}
		return err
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

func (c *checker) check(p *Pending) error {
	if err := p.condition.Check(c.definitions); err != nil {
		return err
	}
	if err := c.checkTables(p.writes); err != nil {
		return err
	}
	for _, w := range p.writes {
		if c.conflictsUnchanged(w, p.unchanged) {
			return ErrConflict
		}
	}
	for _, w := range p.writes {
		for _, key := range checkedKeys(c.definitions, w) {
			if err := c.checkEntries(key, w.Rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkTables refuses writes whose tables have other definitions by now, or take no input.
func (c *checker) checkTables(writes []Write) error {
	for _, w := range writes {
		if !w.Table.SameDefinition(c.definitions.Get(w.Table.ID)) {
			return ErrConflict.WithDetail("The table %q was altered or dropped.", w.Table.Name)
		}
		if why := c.loop.Gate.HeldBy(c.loop.Machine.Graph.Node(w.Table.ID)); why != nil {
			return why
		}
	}
	return nil
}

// checkedKeys returns a write's table, and then the indexes that it must be checked against.
func checkedKeys(definitions *catalog.Catalog, w Write) []*catalog.Object {
	keys := []*catalog.Object{w.Table}
	for _, index := range definitions.Indexes(w.Table.ID) {
		if indexing.Constrains(index, w.Table) && !slices.Contains(w.Verified, index.ID) {
			keys = append(keys, index)
		}
	}
	return keys
}

func (c *checker) add(w Write, e *machine.Entry) {
	if n := c.loop.Machine.Graph.Node(w.Table.ID); n != nil && n.Clock != nil && !w.Silent {
		c.fault = errors.Join(c.fault, c.clocks.AdmitTransaction(e, n, w.Rows))
		return
	}
	for _, b := range w.Rows {
		e.Add(w.Table.ID, b)
	}
	if w.Silent {
		e.Input(w.Table.ID).Silent = true
	}
}

// byRowID reports whether a relation's key is a row id. One is new when it is inserted, or else was retracted just before.
func byRowID(obj *catalog.Object) bool { return len(obj.Key) == 1 && obj.Columns[obj.Key[0]].RowID }

// checkEntries checks a table's changes against the table or one of its indexes.
func (c *checker) checkEntries(key *catalog.Object, changes []*changelog.Batch) (err error) {
	if !key.IsComputed() {
		return c.checkKeys(key, changes)
	}
	mapper, entries := indexing.NewMapper(key), make([]*changelog.Batch, len(changes))
	for i, b := range changes {
		if entries[i], err = mapper.Entries(b, indexing.Refuse); err != nil {
			return err
		}
	}
	if !key.Unique {
		return nil
	}
	return c.checkKeys(key, entries)
}

// checkKeys checks consolidated changes, retractions first, against one unique key.
func (c *checker) checkKeys(obj *catalog.Object, batches []*changelog.Batch) error {
	if byRowID(obj) && !slices.ContainsFunc(batches, (*changelog.Batch).Retracts) {
		return nil
	}
	edits := c.load(obj, batches)
	for _, b := range batches {
		rows := keyed.EncodeAll(b)
		for i, weight := range b.Weights {
			edit := edits[0]
			edits = edits[1:]
			if edit == nil {
				continue
			}
			holder, row := edit.After, rows[i]
			switch {
			case weight < 0 && (weight < -1 || !keyed.SameRow(holder, row)):
				return ErrConflict
			case weight < 0:
				edit.After = nil
			case weight > 1 || holder != nil:
				return DuplicateKey(obj, b, i)
			default:
				edit.After = row
			}
			c.undo = append(c.undo, formerRow{edit, holder})
		}
	}
	return nil
}

// load returns the edit of each row's key, or nil where a NULL exempts that. It reads their stored rows together.
func (c *checker) load(obj *catalog.Object, batches []*changelog.Batch) []*keyed.Edit {
	all, rows := c.editsOf(obj), change.CountRows(batches)
	all.Reserve(rows)
	edits := make([]*keyed.Edit, 0, rows)
	for _, b := range batches {
		c.keys.Encode(b, obj.Key)
		for i := range b.Len() {
			var edit *keyed.Edit
			if !indexing.Exempt(obj, b, i) {
				edit = all.Want(c.keys.At(i))
			}
			edits = append(edits, edit)
		}
	}
	c.fault = errors.Join(c.fault, all.Load())
	return edits
}

func (c *checker) editsOf(obj *catalog.Object) *keyed.Edits {
	if edits := c.edits[obj.ID]; edits != nil {
		return edits
	}
	var stored *storage.Finder
	if c.loop.Machine.Graph.Node(obj.ID) != nil { // Otherwise the step makes the relation.
		var err error
		stored, err = c.loop.Store.Latest().Finder(obj.ID)
		c.fault = errors.Join(c.fault, err)
	}
	c.edits[obj.ID] = keyed.New(stored, c.loop.Options.Workers)
	return c.edits[obj.ID]
}

// conflictsUnchanged reports whether a row that w leaves unchanged has been written since it was read, or one that it changes has been written back.
func (c *checker) conflictsUnchanged(w Write, unchanged []unchangedRow) (conflicts bool) {
	if c.rewrites.latest[w.Table.ID] > w.Read {
		w.eachKey(func(at slot, b *changelog.Batch, row int) {
			conflicts = conflicts || b.Weights[row] < 0 && c.rewrites.conflict(at, w)
		})
	}
	return conflicts || slices.ContainsFunc(unchanged, func(u unchangedRow) bool {
		if u.at.relation != w.Table.ID {
			return false
		}
		edit, err := c.editsOf(w.Table).Find([]byte(u.at.key))
		c.fault = errors.Join(c.fault, err)
		return c.rewrites.conflict(u.at, w) || !keyed.SameRow(edit.After, u.row)
	})
}
