package disk

import (
	"bytes"
	"math"
)

// labelledKey is there once every long key is in its stored form. Format 1 gave Pebble all keys as they were.
const labelledKey = MetaPrefix + "labelled"

// LabelLongKeys gives format 1's long keys their stored form, unless that has been done.
// It reads the whole database, and makes one commit. Nothing else may be read or written before.
func (d *DB) LabelLongKeys() error {
	view := d.View()
	defer view.Release()
	done, err := view.Get([]byte(labelledKey))
	if done != nil || err != nil {
		return err
	}
	setting, deleting := view.verbatimCursor(), view.verbatimCursor()
	defer setting.Close()
	defer deleting.Close()
	first, err := (&wholeKeys{cursor: deleting}).Next()
	if err != nil {
		return err
	}
	var changes Stream = &Changes{{Key: []byte(labelledKey), Value: []byte{1}}}
	w := &Write{verbatim: true, Sections: []Section{{Open: func() Stream { return changes }}}}
	if first == nil {
		return d.Commit(w)
	}
	from := bytes.Clone(headOf(first.Key))
	labelled := &labelledKeys{whole: &wholeKeys{cursor: setting, from: from}}
	changes, w.Bytes = Merge(changes, labelled, &wholeKeys{cursor: deleting, from: from}), math.MaxInt64
	if err := d.Commit(w); err != nil {
		return err
	}
	// Pebble holds the whole keys until they have been compacted away.
	d.janitor.reclaim(Span{from, PrefixEnd(nil, headOf(labelled.pieces.start))})
	return nil
}

// wholeKeys yields a deletion of each long key of format 1, with its value.
type wholeKeys struct {
	cursor  *Cursor
	from    []byte
	started bool
	change  Change
}

func (w *wholeKeys) Next() (*Change, error) {
	for w.advance() {
		if isLong(w.cursor.Key()) {
			w.change = Change{Key: w.cursor.Key(), Value: w.cursor.Value(), Op: Delete}
			return &w.change, nil
		}
	}
	return nil, w.cursor.Err()
}

func (w *wholeKeys) advance() bool {
	if w.started {
		return w.cursor.Next()
	}
	w.started = true
	return w.cursor.Seek(w.from, []byte(spillPrefix), false)
}

// labelledKeys yields the stored form of the same keys.
type labelledKeys struct {
	whole  *wholeKeys
	pieces pieces
}

func (l *labelledKeys) Next() (*Change, error) {
	if piece := l.pieces.next(); piece != nil {
		return piece, nil
	}
	c, err := l.whole.Next()
	if c == nil {
		return nil, err
	}
	head := headOf(c.Key)
	l.pieces.reset(between(l.pieces.labelUnder(head), "").start(head), c.Key[headBytes:], c.Value, 0)
	return l.pieces.next(), nil
}
