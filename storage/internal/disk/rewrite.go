package disk

import (
	"bytes"
	"slices"
)

// rewriteBytes is about how much a Rewrite commits at a time.
const rewriteBytes = 4 << 20

// A Rewrite changes any number of keys in bounded memory, each at most once, by as many commits as that takes.
type Rewrite struct {
	DB      *DB
	changes Changes
	bytes   int
}

// Add copies changes under a prefix, which may come in any order. They will be committed together.
func (r *Rewrite) Add(prefix []byte, streams ...Stream) error {
	for _, s := range streams {
		for {
			c, err := s.Next()
			if err != nil {
				return err
			}
			if c == nil {
				break
			}
			r.changes = append(r.changes, Change{Key: slices.Concat(prefix, c.Key), Value: bytes.Clone(c.Value), Op: c.Op})
			r.bytes += len(c.Key) + len(c.Value)
		}
	}
	if r.bytes < rewriteBytes {
		return nil
	}
	return r.Flush()
}

// Flush commits what has been added.
func (r *Rewrite) Flush() error {
	if r.changes == nil {
		return nil
	}
	slices.SortFunc(r.changes, func(a, b Change) int { return bytes.Compare(a.Key, b.Key) })
	w := new(Write)
	w.Add(nil, r.changes)
	r.changes, r.bytes = nil, 0
	return r.DB.Commit(w)
}
