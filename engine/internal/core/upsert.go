package core

import (
	"fmt"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/policy"
)

// An upserter turns one step's commands for a keyed table into changes of its
// rows. What it retracts is always the stored row, never a message's idea of
// it, so repeats and deletes of absent keys change nothing.
type upserter struct {
	table *node
	feed  *changeFeed
	edits *rowEdits
	keys  messageKeys
	// each, unless nil, lists every change. The step then takes those, and not their sum.
	each *changeList
}

// A refusal says why a command cannot be carried out. The table is as it was before the command.
type refusal struct {
	cause string
	// mayPass says that a message of another partition may yet supply what is missing.
	mayPass bool
}

func (r *refusal) Error() string { return r.cause }

func newUpserter(s *sequencer, table *node) *upserter {
	rows := s.latest()
	return &upserter{
		table: table, feed: &table.source.changes, edits: newRowEdits(rows, table.obj), each: newChangeList(table),
		keys: messageKeys{edits: newRowEdits(rows, messageKeyTable), owner: table.obj.ID},
	}
}

func (u *upserter) truncate() {
	u.edits.truncate()
	u.keys.edits.truncate()
	if u.each != nil {
		u.each.truncate()
	}
}

func (u *upserter) set(edit *rowEdit, row []byte) {
	if u.each != nil {
		u.each.replace(edit.after, row)
	}
	edit.after = row
}

// store carries out the upsert of one row, whose unchanged cells are given.
func (u *upserter) store(key []byte, rows *changelog.Batch, row int, unchanged []connector.Cell, link connector.Link) error {
	edit, err := u.edits.find(key)
	if err != nil {
		return err
	}
	old := edit.after
	var oldKey []byte
	if old == nil && link.MessageKey != (connector.KeyDigest{}) {
		otherKey, other, err := u.onlyRowUnder(link.MessageKey)
		if err != nil {
			return err
		}
		// An entry whose row has expired must not make the message key seem shared.
		if link.Replaces || other == nil {
			oldKey, old = otherKey, other
		}
	}
	stored, err := u.merge(key, rows, row, unchanged, link, old)
	if err != nil {
		return err
	}
	if oldKey != nil {
		if _, err := u.removeKey(oldKey); err != nil {
			return err
		}
	}
	u.set(edit, stored)
	u.feed.lastRemoval = nil
	if link.Half == connector.NewKey {
		u.feed.removed.endChange(link.Change)
	}
	if link.MessageKey == (connector.KeyDigest{}) {
		return nil
	}
	delete(u.feed.removed.byName, string(digestEntry(link.MessageKey)))
	return u.keys.assign(key, link.MessageKey)
}

// onlyRowUnder returns the primary key and the row that were written under a message key, if it stands for one.
func (u *upserter) onlyRowUnder(digest connector.KeyDigest) (key, row []byte, err error) {
	written, err := u.keys.under(digest)
	if written.count == 0 || written.shared {
		return nil, nil, err
	}
	edit, err := u.edits.find(written.only())
	if err != nil {
		return nil, nil, err
	}
	return written.only(), edit.after, nil
}

// A value of this size, in a row of this size, may be one that PostgreSQL stores apart (TOAST). It does so
// with a row's largest values until the row is under 2 kB. The bounds allow for columns that are not declared.
const (
	toastedValueBytes = 128
	toastedRowBytes   = 1024
)

// merge encodes a row, with its unchanged cells taken from the row that it was before. current is the one with its key.
func (u *upserter) merge(key []byte, rows *changelog.Batch, row int, unchanged []connector.Cell, link connector.Link, current []byte) ([]byte, error) {
	if len(unchanged) == 0 {
		return changelog.AppendRow([]byte{}, rows.Columns, row), nil
	}
	old, mayPass := u.formerRow(key, link, current)
	values := rows.Row(row)
	for _, cell := range unchanged {
		column := u.table.obj.Columns[cell.Column]
		u.feed.leavesOut = u.feed.leavesOut || cell.Kind == connector.Kept
		if old == nil && cell.Kind == connector.Kept {
			return nil, &refusal{mayPass: mayPass, cause: fmt.Sprintf("column %q was left out as unchanged, and the table does not have the row as it was before: %s, and take a new snapshot",
				column.Name, connector.WholeRowsAdvice(u.table.obj))}
		}
		if old == nil {
			continue
		}
		value := changelog.RowValue(old, int(cell.Column), column.Type)
		if cell.Kind != connector.NullUnlessLarge {
			values[cell.Column] = value
		} else if len(value.Bytes) >= toastedValueBytes && len(old) >= toastedRowBytes {
			return nil, &refusal{cause: fmt.Sprintf("column %q is null, which Debezium also sends for a large value of its type that has not changed: give the upstream table REPLICA IDENTITY FULL",
				column.Name)}
		}
	}
	return u.edits.encode(values...), nil
}

// formerRow returns what an upsert's row was before it, or nil and whether that may yet become known.
func (u *upserter) formerRow(key []byte, link connector.Link, current []byte) (row []byte, mayPass bool) {
	var first *removal
	switch link.Half {
	case connector.NewKeyAtOnce:
		first = u.feed.lastRemoval
	case connector.NewKey:
		first = u.feed.removed.firstHalf(link.Change)
		if first == nil && u.feed.lastMayBeHalf && len(u.table.source.reader.Status().Partitions) == 1 {
			first = u.feed.lastRemoval
		}
		if first == nil {
			return current, link.Change != 0
		}
	}
	if first != nil && first.row != nil {
		return first.row, false
	}
	// What remains is a repeat, whose row is there or has been removed since.
	if removed := u.feed.removed.byName[string(rowEntry(key))]; current == nil && removed != nil {
		return removed.row, false
	}
	return current, false
}

// remove carries out a delete.
func (u *upserter) remove(key []byte, link connector.Link) error {
	key, err := u.keyToRemove(key, link)
	if key == nil {
		return err
	}
	row, err := u.removeKey(key)
	if err != nil || (row == nil && link.Naming != connector.ByValue) {
		return err
	}
	u.feed.lastRemoval, u.feed.lastMayBeHalf = &removal{change: link.Change, row: row}, link.Half == connector.OldKey
	if row != nil && u.feed.leavesOut {
		u.feed.lastRemoval.name = string(rowEntry(key))
	}
	if u.feed.lastRemoval.name != "" || link.Change != 0 {
		u.feed.removed.add(u.feed.lastRemoval)
	}
	return nil
}

// removeKey removes the row with a primary key, if there is one, and returns it.
func (u *upserter) removeKey(key []byte) (row []byte, err error) {
	edit, err := u.edits.find(key)
	if err != nil {
		return nil, err
	}
	row = edit.after
	u.set(edit, nil)
	digest, err := u.keys.digestOf(key)
	if err != nil || digest == (connector.KeyDigest{}) {
		return row, err
	}
	u.feed.removed.add(&removal{name: string(digestEntry(digest))})
	return row, u.keys.assign(key, connector.KeyDigest{})
}

// keyToRemove returns the primary key that a delete is about, given the one that it names. It is nil if there is none.
func (u *upserter) keyToRemove(named []byte, link connector.Link) ([]byte, error) {
	if link.MessageKey == (connector.KeyDigest{}) {
		return named, nil
	}
	written, err := u.keys.under(link.MessageKey)
	if err != nil {
		return nil, err
	}
	namedUnder, err := u.keys.digestOf(named)
	if err != nil {
		return nil, err
	}
	followsDelete := link.Redundant || u.feed.removed.byName[string(digestEntry(link.MessageKey))] != nil
	var cause string
	switch {
	case written.count == 1 && !written.shared:
		// This comes before the value, in which Debezium has zeros for the columns of the old row that it was not told of.
		return written.only(), nil
	case link.Naming == connector.ByValue:
		return named, nil
	case written.count == 1 && !followsDelete:
		return written.only(), nil
	case written.count > 0:
		cause = fmt.Sprintf("%d rows with different primary keys were written under the message's key, and the delete does not say which it means", written.count)
	case link.Naming == connector.Unnamed:
		cause = "no row is known to have been written under the message's key, and the delete has no primary key: " + link.Cause
	case link.Naming == connector.ByBareKey && namedUnder != (connector.KeyDigest{}):
		cause = "no row was written under the tombstone's key, and the row that has it as its primary key was written under another"
	default:
		return named, nil
	}
	if followsDelete {
		return nil, nil
	}
	if written.count == 0 && u.expires() {
		// If the table follows such keys, the row has expired and its entry has been swept.
		if follows, err := u.keys.inUse(); follows || err != nil {
			return nil, err
		}
	}
	return nil, &refusal{cause: cause}
}

func (u *upserter) expires() bool { return u.table.obj.Options[policy.TTL] != "" }

// finish adds the step's changes to r.
func (u *upserter) finish(s *sequencer, r *record) (err error) {
	if u.expires() {
		u.feed.sweptTo, err = u.keys.sweep(u.edits, u.feed.sweptTo)
		if err != nil {
			return err
		}
	}
	if u.edits.truncated {
		err := s.retractWhile(messageKeyTable.ID, ownedBy(u.table.obj.ID), func(b *changelog.Batch) { r.add(messageKeyTable.ID, b) }, everyRow)
		if err != nil {
			return err
		}
	}
	u.keys.edits.addTo(r)
	if u.each != nil {
		u.each.addTo(r)
		return nil
	}
	if u.edits.truncated {
		r.input(u.table.obj.ID).Truncate = true
	}
	u.edits.addTo(r)
	return nil
}
