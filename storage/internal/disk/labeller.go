package disk

import (
	"bytes"
	"slices"
)

// A labeller gives the long keys of one commit their stored form. It reads the labels that are taken,
// so commits that run at the same time must not have long keys with the same head.
type labeller struct {
	db *DB
	// iter is nil until a long key comes.
	iter   iterator
	finder finder
	// deletes are the commit's range deletes, in the stored form.
	deletes []Span
	pieces  pieces
}

func (l *labeller) open() (err error) {
	if l.iter == nil {
		l.iter, err = newIterator(pebbleOf(l.db), nil)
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
	return l.finder.bound(l.iter, key)
}

// store passes on the stored form of a change to a long key, piece by piece. The keys must ascend.
func (l *labeller) store(key []byte, c *Change, apply func(key []byte, piece *Change) error) error {
	if err := l.open(); err != nil {
		return err
	}
	s, err := l.finder.find(l.iter, key)
	if err != nil {
		return err
	}
	head, tail, value := headOf(key), key[headBytes:], c.Value
	start := l.labelOf(head, s).start(head)
	switch {
	case c.Op == Delete:
		tail, value = nil, nil
	case c.Op == Append && s.stored && !l.isDeleted(start):
		value, err = s.appendValue(nil, l.iter)
		value = append(value, c.Value...)
	}
	l.pieces.reset(start, tail, value, countPieces(s.piece.total))
	for piece := l.pieces.next(); piece != nil && err == nil; piece = l.pieces.next() {
		err = apply(piece.Key, piece)
	}
	return err
}

// labelOf returns a slot's own label, or a new one that follows all that this commit has given.
func (l *labeller) labelOf(head []byte, s slot) label {
	if s.stored {
		return s.after
	}
	return between(max(s.before, l.pieces.labelUnder(head)), s.after)
}

func (l *labeller) isDeleted(stored []byte) bool {
	return slices.ContainsFunc(l.deletes, func(s Span) bool {
		return bytes.Compare(s.Lo, stored) <= 0 && bytes.Compare(stored, s.Hi) < 0
	})
}
