package pgcdc

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/weirdb/weir/connector/upstream"
)

// A decoder turns the messages of version 1 of pgoutput's protocol into chunks. That version sends a transaction only once it has committed.
type decoder struct {
	*upstream.Builder
	database *database
	tables   []upstream.Table
	// relations has the tables by their upstream ids.
	relations map[uint32][]*relation

	// position is after the last transaction that has been decoded, or that had nothing to send.
	position      pglogrepl.LSN
	inTransaction bool
	// commit is where the present transaction's commit begins, and id is the transaction's.
	commit pglogrepl.LSN
	id     uint32
	// suspects has the ids of the transactions that may have run DDL, and have not been checked.
	suspects []uint32
	// old and new are the tuples of the present change.
	old, new tuple
}

// A tuple has the fields of a row, which are valid until the next message.
type tuple []field

type field struct {
	// kind is 'n' for NULL, 't' for text, and 'u' for a large value that has not changed.
	kind byte
	text []byte
}

func newDecoder(db *database, tables []upstream.Table, from pglogrepl.LSN) (*decoder, error) {
	d := &decoder{Builder: upstream.NewBuilder(tables), database: db, tables: tables, relations: map[uint32][]*relation{}, position: from}
	for i := range tables {
		t, err := definitionOf(&tables[i])
		if err != nil {
			return nil, err
		}
		d.relations[t.OID] = append(d.relations[t.OID], &relation{index: i, table: &tables[i], definition: t})
	}
	return d, nil
}

// take decodes a keepalive or a message of the log.
func (d *decoder) take(ctx context.Context, data []byte) (err error) {
	r := &reader{rest: data}
	switch r.byte() {
	case pglogrepl.PrimaryKeepaliveMessageByteID:
		if decoded := pglogrepl.LSN(r.uint64()); !d.inTransaction {
			d.position = max(d.position, decoded)
		}
	case pglogrepl.XLogDataByteID:
		r.bytes(3 * 8) // Two positions and a time.
		err = d.takeMessage(ctx, r)
	}
	if r.short {
		return errMalformed
	}
	return err
}

func (d *decoder) takeMessage(ctx context.Context, r *reader) error {
	whole := r.rest
	switch kind := pglogrepl.MessageType(r.byte()); kind {
	case pglogrepl.MessageTypeBegin:
		d.inTransaction, d.commit = true, pglogrepl.LSN(r.uint64())
		r.bytes(8) // The time of the commit.
		d.id = r.uint32()
		d.Begin(func() upstream.Position { return positionOf(d.commit) })
	case pglogrepl.MessageTypeCommit:
		r.bytes(1 + 8) // The flags, and where the commit begins.
		end := pglogrepl.LSN(r.uint64())
		d.inTransaction, d.position = false, max(d.position, end)
		if mayHaveAltered(d.commit, end) {
			d.suspects = append(d.suspects, d.id)
		}
	case pglogrepl.MessageTypeInsert, pglogrepl.MessageTypeUpdate, pglogrepl.MessageTypeDelete:
		return d.takeChange(ctx, kind, r, len(whole))
	case pglogrepl.MessageTypeRelation, pglogrepl.MessageTypeTruncate:
		message, err := pglogrepl.Parse(whole)
		if err != nil {
			return errMalformed
		}
		d.takeRare(message)
	}
	return nil
}

func (d *decoder) takeRare(message pglogrepl.Message) {
	switch m := message.(type) {
	case *pglogrepl.RelationMessage:
		for _, rel := range d.relations[m.RelationID] {
			rel.announced, rel.fields = m, nil
		}
	case *pglogrepl.TruncateMessage:
		for _, id := range m.RelationIDs {
			for _, rel := range d.relations[id] {
				if !rel.skips(d.commit) {
					d.Truncate(rel.index)
				}
			}
		}
	}
}

func (d *decoder) takeChange(ctx context.Context, kind pglogrepl.MessageType, r *reader, size int) error {
	relations := d.relations[r.uint32()]
	if relations == nil {
		return nil
	}
	d.old, d.new = d.old[:0], d.new[:0]
	if r.byte() == 'N' {
		d.new = d.new.read(r)
	} else {
		d.old = d.old.read(r)
		if kind == pglogrepl.MessageTypeUpdate {
			r.byte()
			d.new = d.new.read(r)
		}
	}
	for _, rel := range relations {
		if r.short || rel.skips(d.commit) {
			continue
		}
		if rel.fields == nil {
			if err := d.match(ctx, rel); err != nil {
				return err
			}
		}
		if err := d.addChange(rel, kind, size); err != nil {
			return err
		}
	}
	return nil
}

func (t tuple) read(r *reader) tuple {
	for range r.uint16() {
		f := field{kind: r.byte()}
		if f.kind == 't' {
			f.text = r.bytes(int(r.uint32()))
		}
		t = append(t, f)
	}
	return t
}

// match comes before a table's first change, and the first after anything that may have altered it.
func (d *decoder) match(ctx context.Context, rel *relation) error {
	present, err := d.database.revise(ctx, []upstream.Table{*rel.table})
	if altered, ok := errors.AsType[*upstream.Altered](err); ok {
		altered.Revisions[0].Table = rel.index
	}
	if err != nil || rel.match(d.commit) {
		return err
	}
	// The table has been through a shape that the catalogs no longer show.
	present[0].Added, present[0].Dropped = nil, nil
	return &upstream.Altered{Revisions: []upstream.Revision{{Table: rel.index, Shape: present[0].shape(), Doubt: upstream.AllValues}}}
}

// addChange adds the present change to one table.
func (d *decoder) addChange(rel *relation, kind pglogrepl.MessageType, size int) error {
	width, keyless := len(rel.announced.Columns), rel.keyFields == nil
	needsOld := kind == pglogrepl.MessageTypeDelete || kind == pglogrepl.MessageTypeUpdate && keyless
	if (needsOld || len(d.old) > 0) && len(d.old) != width || kind != pglogrepl.MessageTypeDelete && len(d.new) != width {
		return errMalformed
	}
	// An update has the old key if that has changed or is large, and the whole old row under REPLICA IDENTITY FULL.
	moved := func(f int) bool { return d.new[f].kind != 'u' && !bytes.Equal(d.old[f].text, d.new[f].text) }
	if needsOld || len(d.old) > 0 && slices.ContainsFunc(rel.keyFields, moved) {
		if err := d.addRow(rel, -1, size); err != nil {
			return err
		}
	}
	if kind == pglogrepl.MessageTypeDelete {
		return nil
	}
	return d.addRow(rel, +1, size)
}

// addRow adds the removal of the old row, or the writing of the new one.
func (d *decoder) addRow(rel *relation, weight int64, size int) error {
	part := d.Row(rel.index, weight, size)
	for i, v := range part.Rows.Columns {
		at := rel.fields[i]
		f := field{kind: 'n'}
		switch {
		case at < 0, weight < 0 && !rel.identifies[i]:
		case weight < 0, d.new[at].kind == 'u' && rel.identifies[i] && len(d.old) > 0:
			f = d.old[at]
		default:
			f = d.new[at]
		}
		switch {
		case f.kind == 't':
			if err := upstream.AppendText(v, f.text); err != nil {
				return upstream.RefuseValue(rel.index, rel.table.Columns[i], err)
			}
		case f.kind == 'n':
			v.AppendNull()
		case f.kind == 'u' && !rel.identifies[i]:
			v.AppendNull()
			part.Unchanged = append(part.Unchanged, upstream.Cell{Row: int32(part.Rows.Len() - 1), Column: int32(i)})
		default:
			return errMalformed
		}
	}
	return nil
}
