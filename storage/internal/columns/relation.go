package columns

import (
	"bytes"
	"slices"

	"github.com/RaduBerinde/btreemap"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
)

// A relation has stretches that do not overlap, and that are all true of its newest generation.
type relation struct {
	cache      *Cache
	generation uint64
	// stretches is keyed by their lower bounds.
	stretches *btreemap.BTreeMap[[]byte, *stretch]
	// rows counts, by column, the rows that have it.
	rows map[int]int64
}

// A Generation is a relation's stored rows from one checkpoint that changes them to the next. The zero value has no cache.
type Generation struct {
	relation *relation
	number   uint64
}

// Open returns the first generation of a relation.
func (c *Cache) Open() Generation {
	if c.limit == 0 {
		return Generation{}
	}
	return Generation{relation: &relation{cache: c, stretches: btreemap.New[[]byte, *stretch](8, bytes.Compare), rows: map[int]int64{}}}
}

// Enabled reports whether there is a cache. Only Next and Forget may be called if there is none.
func (g Generation) Enabled() bool { return g.relation != nil }

// lock returns the relation, and the function that unlocks it.
func (g Generation) lock() (_ *relation, unlock func()) {
	g.relation.cache.mu.Lock()
	return g.relation, g.relation.cache.mu.Unlock
}

// Changes returns the first position at or after the given one at which some rows have changed, or nil if there is none.
type Changes func(from []byte) []byte

// Next returns the generation that follows some changes, and drops the stretches that they touch.
func (g Generation) Next(all []Changes) Generation {
	if !g.Enabled() {
		return g
	}
	r, unlock := g.lock()
	defer unlock()
	for _, changes := range all {
		for s := r.after(nil); s != nil; {
			changed := changes(s.lo)
			if changed == nil {
				break
			}
			if touched := r.around(changed); touched != nil {
				r.cache.remove(touched)
			}
			s = r.after(changed)
		}
	}
	r.generation++
	return Generation{r, r.generation}
}

// Forget is Next where any row may have changed.
func (g Generation) Forget() Generation {
	everywhere := func(from []byte) []byte { return from }
	return g.Next([]Changes{everywhere})
}

// around returns the stretch that holds a position, or nil.
func (r *relation) around(position []byte) *stretch {
	for _, s := range r.stretches.Descend(btreemap.LE(position), btreemap.Min[[]byte]()) {
		if s.hi == nil || bytes.Compare(position, s.hi) < 0 {
			return s
		}
		break
	}
	return nil
}

// after returns the first stretch that starts after a position, or nil. No stretch starts at the empty one.
func (r *relation) after(position []byte) *stretch {
	for _, s := range r.stretches.Ascend(btreemap.GT(position), btreemap.Max[[]byte]()) {
		return s
	}
	return nil
}

// At returns where the stretch, or the gap between stretches, that holds a position ends. If a stretch of this
// generation starts there, it also returns its rows, which are read-only. Those lack the columns that no scan has wanted.
func (g Generation) At(position []byte) (rows changelog.Batch, end []byte) {
	r, unlock := g.lock()
	defer unlock()
	s := r.around(position)
	switch {
	case s == nil:
		if next := r.after(position); next != nil {
			end = next.lo
		}
		return rows, end
	case s.since <= g.number && bytes.Equal(s.lo, position):
		r.cache.byUse.MoveToFront(s.use)
		rows = changelog.Batch{Columns: s.columns, Weights: s.weights}
	}
	return rows, s.hi
}

// Start returns where the stretch that holds a position starts, or the position if none does.
func (g Generation) Start(position []byte) []byte {
	r, unlock := g.lock()
	defer unlock()
	if s := r.around(position); s != nil {
		return s.lo
	}
	return position
}

// Rows returns how many rows the cache has of a column.
func (g Generation) Rows(column int) int64 {
	r, unlock := g.lock()
	defer unlock()
	return r.rows[column]
}

// ones is the weights of nearly every stretch.
var ones = slices.Repeat([]int64{1}, changelog.BatchRows)

// Add offers a copy of some columns of all the stored rows in [lo, hi), out of so many in the relation.
// It is declined if those columns of all rows would not fit, since each scan would then evict what the next needs.
func (g Generation) Add(lo, hi []byte, b *changelog.Batch, relationRows int64) {
	if len(lo) == 0 || int64(b.Size()/b.Len())*relationRows > g.relation.cache.limit {
		return
	}
	b = b.Clone()
	r, unlock := g.lock()
	defer unlock()
	if g.number != r.generation {
		return
	}
	s, size := r.around(lo), 0
	if s == nil {
		if next := r.after(lo); next != nil && (hi == nil || bytes.Compare(next.lo, hi) < 0) {
			return // Another scan has been here meanwhile.
		}
		s, size = r.insert(lo, hi, b)
	} else if !bytes.Equal(s.lo, lo) || !bytes.Equal(s.hi, hi) {
		return
	}
	columns := slices.Clone(s.columns)
	for i, column := range b.Columns {
		if column != nil && columns[i] == nil {
			columns[i] = column
			size += column.Size() + column.Size()/8 + overhead
			r.rows[i] += int64(b.Len())
		}
	}
	s.columns = columns
	r.cache.grow(s, size)
}

// insert adds a stretch with the weights of a batch and no columns, and returns its size.
func (r *relation) insert(lo, hi []byte, b *changelog.Batch) (_ *stretch, size int) {
	s := &stretch{
		relation: r, lo: bytes.Clone(lo), hi: bytes.Clone(hi), since: r.generation,
		weights: b.Weights, columns: make([]*sql.Vector, len(b.Columns)),
	}
	size = overhead + len(lo) + len(hi) + 8*len(b.Columns)
	if slices.Equal(b.Weights, ones[:min(b.Len(), len(ones))]) {
		s.weights = ones[:b.Len()]
	} else {
		size += 8 * b.Len()
	}
	s.use = r.cache.byUse.PushFront(s)
	r.stretches.ReplaceOrInsert(s.lo, s)
	return s, size
}
