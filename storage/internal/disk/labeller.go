package disk

import (
	"bytes"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// A labeller gives the long keys of one commit their stored form. It reads the labels that are taken,
// so commits that run at the same time must not have long keys with the same head.
type labeller struct {
	db *DB
	// iter is nil until a long key comes.
	iter *pebble.Iterator
	// deletes are the commit's range deletes, in the stored form.
	deletes []Span
	// last is the stored form of the last long key.
	last   []byte
	change Change
}

func (l *labeller) open() (err error) {
	if l.iter == nil {
		l.iter, err = l.db.pebble.NewIter(nil)
	}
	return err
}

func (l *labeller) close() {
	if l.iter != nil {
		_ = l.iter.Close() // repeats an error that has been returned
	}
}

// setDeletes takes the commit's range deletes.
func (l *labeller) setDeletes(spans []Span) error {
	var stored []Span
	for _, span := range spans {
		lo, err := l.bound(span.Lo)
		if err != nil {
			return err
		}
		hi, err := l.bound(span.Hi)
		if err != nil {
			return err
		}
		stored = append(stored, Span{lo, hi})
	}
	l.deletes = union(stored)
	return nil
}

func (l *labeller) bound(key []byte) ([]byte, error) {
	if !isLong(key) {
		return key, nil
	}
	if err := l.open(); err != nil {
		return nil, err
	}
	return storedBound(l.iter, key)
}

// store passes on the stored form of a change to a long key, unless it changes nothing. The keys must ascend.
func (l *labeller) store(key []byte, c *Change, apply func(*Change) error) error {
	if err := l.open(); err != nil {
		return err
	}
	s, err := findSlot(l.iter, key)
	if err != nil || !s.stored && c.Op == Delete {
		return err
	}
	head := headOf(key)
	if !s.stored {
		s.after = between(l.lastBefore(head, s), s.after)
	}
	l.last = s.bound(head)
	out := &l.change
	out.Key, out.Op = l.last, Set
	switch {
	case c.Op == Delete:
		out.Op = Delete
	case c.Op == Append && s.stored && !l.isDeleted(out.Key):
		out.Value = append(appendLongValue(out.Value[:0], key, s.value), c.Value...)
	default:
		out.Value = appendLongValue(out.Value[:0], key, c.Value)
	}
	return apply(out)
}

// lastBefore returns the label before an empty slot, which may be one that this commit has given.
func (l *labeller) lastBefore(head []byte, s slot) label {
	given, sameHead := bytes.CutPrefix(l.last, head)
	if sameHead && bytes.Compare(given, s.before) > 0 {
		return given
	}
	return s.before
}

func (l *labeller) isDeleted(stored []byte) bool {
	return slices.ContainsFunc(l.deletes, func(s Span) bool {
		return bytes.Compare(s.Lo, stored) <= 0 && bytes.Compare(stored, s.Hi) < 0
	})
}
