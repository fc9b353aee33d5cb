package pgcdc

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/weirdb/weir/connector/upstream"
)

// A tuple has the fields of a row, which are valid until the next message.
type tuple []field

type field struct {
	// kind is 'n' for NULL, 't' for text, and 'u' for a large value that has not changed.
	kind byte
	text []byte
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
		if r.short || d.replay != nil || rel.skips(d.commit) {
			rel.partition = 0
			continue
		}
		if rel.fields == nil {
			if err := d.match(ctx, rel); err != nil {
				return err
			}
		}
		if !rel.knowsLabels(d.old) || !rel.knowsLabels(d.new) {
			return d.copyAgain(ctx, rel)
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
	// Each partition is announced by itself, and one look at the catalogs serves for all that was committed before it.
	if d.commit >= rel.checked {
		flushed, err := d.database.flushed(ctx)
		if err != nil {
			return err
		}
		if _, err := d.revise(ctx, rel); err != nil {
			return err
		}
		rel.checked = flushed
	}
	if rel.match(d.commit) {
		return nil
	}
	return d.copyAgain(ctx, rel)
}

// revise returns a table's present definition, unless that differs from its shape.
func (d *decoder) revise(ctx context.Context, rel *relation) (*definition, error) {
	present, err := d.database.revise(ctx, []upstream.Table{*rel.table})
	if altered, ok := errors.AsType[*upstream.Altered](err); ok {
		altered.Revisions[0].Table = rel.index
	}
	if err != nil {
		return nil, err
	}
	return present[0], nil
}

// copyAgain returns the error for a change that a table's shape does not account for. Unless
// the catalogs now do, the table has been through a shape that they no longer show.
func (d *decoder) copyAgain(ctx context.Context, rel *relation) error {
	present, err := d.revise(ctx, rel)
	if err != nil {
		return err
	}
	present.Added, present.Dropped = nil, nil
	return &upstream.Altered{Revisions: []upstream.Revision{{Table: rel.index, Shape: present.shape(), Doubt: upstream.AllValues}}}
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
