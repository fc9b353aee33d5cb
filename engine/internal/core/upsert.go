package core

import (
	"bytes"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/storage"
)

// An upserter turns one step's commands for a keyed table into changes of its
// rows. What it retracts is always the stored row, never a message's idea of
// it, so repeats and deletes of absent keys change nothing.
type upserter struct {
	rows  *storage.Snapshot
	table *node
	// touched holds the keys that the step has met, and order lists them.
	touched map[string]*upsert
	order   []*upsert
	// truncated says that the step retracts every stored row, and so no key has one.
	truncated bool
	// each, unless nil, lists every change. The step then takes those, and not their sum.
	each    *changeList
	scratch *changelog.Batch
	keys    changelog.Keys
}

// An upsert is a key's encoded row before the step and now. Nil is none.
type upsert struct{ before, after []byte }

func newUpserter(s *sequencer, table *node) *upserter {
	return &upserter{rows: s.latest(), table: table, each: newChangeList(table)}
}

// apply carries out a chunk's commands on its completed rows. With no commands, each row is an upsert.
func (u *upserter) apply(chunk *connector.Chunk, rows *changelog.Batch) error {
	if u.touched == nil {
		u.touched, u.scratch = map[string]*upsert{}, changelog.NewBatch(u.table.obj.Types(), 1)
	}
	u.keys.Encode(rows, u.table.obj.Key)
	unchanged := chunk.Unchanged
	for i := range rows.Len() {
		command := connector.Upsert
		if len(chunk.Commands) > 0 {
			command = chunk.Commands[i]
		}
		if command == connector.Truncate {
			clear(u.touched)
			u.order, u.truncated = nil, true
			if u.each != nil {
				u.each.truncate()
			}
			continue
		}
		entry, err := u.find(u.keys.At(i))
		if err != nil {
			return err
		}
		n := 0
		for n < len(unchanged) && int(unchanged[n].Row) == i {
			n++
		}
		before := entry.after
		if command == connector.Delete {
			entry.after = nil
		} else {
			entry.after = u.merge(rows, i, unchanged[:n], entry.after)
		}
		if u.each != nil {
			u.each.replace(before, entry.after)
		}
		unchanged = unchanged[n:]
	}
	return nil
}

func (u *upserter) find(key []byte) (*upsert, error) {
	if entry := u.touched[string(key)]; entry != nil {
		return entry, nil
	}
	if u.truncated {
		return u.touch(key, nil), nil
	}
	u.scratch.Reset()
	if err := u.rows.Find(u.table.obj.ID, key, u.scratch); err != nil {
		return nil, err
	}
	var stored []byte
	if u.scratch.Len() > 0 {
		stored = changelog.AppendRow([]byte{}, u.scratch.Columns, 0)
	}
	return u.touch(key, stored), nil
}

func (u *upserter) touch(key, stored []byte) *upsert {
	entry := &upsert{before: stored, after: stored}
	u.touched[string(key)], u.order = entry, append(u.order, entry)
	return entry
}

// merge encodes a row, with its unchanged cells taken from the current one.
func (u *upserter) merge(rows *changelog.Batch, row int, unchanged []connector.Cell, current []byte) []byte {
	if len(unchanged) == 0 {
		return changelog.AppendRow([]byte{}, rows.Columns, row)
	}
	values := rows.Row(row)
	for _, cell := range unchanged {
		values[cell.Column] = changelog.RowValue(current, int(cell.Column), u.table.obj.Columns[cell.Column].Type)
	}
	u.scratch.Reset()
	u.scratch.AppendValues(1, values...)
	return changelog.AppendRow([]byte{}, u.scratch.Columns, 0)
}

// finish adds the step's changes to r.
func (u *upserter) finish(r *record) {
	if u.each != nil {
		u.each.addTo(r)
		return
	}
	if u.truncated {
		r.input(u.table.obj.ID).Truncate = true
	}
	if len(u.order) == 0 {
		return
	}
	b := u.scratch.Empty(0)
	for _, entry := range u.order {
		if bytes.Equal(entry.before, entry.after) {
			continue
		}
		if entry.before != nil {
			b.AppendEncoded(entry.before, -1)
		}
		if entry.after != nil {
			b.AppendEncoded(entry.after, +1)
		}
		if b.Len() >= changelog.BatchRows {
			r.add(u.table.obj.ID, b)
			b = b.Empty(changelog.BatchRows)
		}
	}
	r.add(u.table.obj.ID, b)
}
