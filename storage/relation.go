package storage

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage/internal/columns"
	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
)

// A Layout says how a relation's rows are stored. Only Types may change during
// its life, by gaining columns, which are NULL in the older rows, or by
// widening one within its encoding.
type Layout struct {
	Types []sql.Type
	// Key lists the columns that rows are ordered and found by.
	Key []int
	// Unique promises at most one row per key after each step.
	Unique bool
	// AppendOnly promises that no row is retracted. With no Key the rows are then
	// stored as the batches they came in, which costs a small part of sorting them.
	AppendOnly bool
	// KeysAlone stores an empty row under each unique key. The key must have every column, in types that codec.KeyDecodes.
	// Scans and spools take the columns from the key, and a lookup gives the empty row.
	KeysAlone bool `json:",omitempty"`
}

func (l Layout) space() disk.Space {
	switch {
	case l.Unique:
		return disk.Unique
	case l.AppendOnly && len(l.Key) == 0:
		return disk.Segments
	default:
		return disk.Weighted
	}
}

// admits returns an error unless changes that are laid out as other are in the order and form of l.
func (l Layout) admits(other Layout) error {
	if (l.space() == disk.Segments) != (other.space() == disk.Segments) || !slices.Equal(l.Key, other.Key) || l.KeysAlone != other.KeysAlone {
		return fmt.Errorf("changes that are laid out as %+v do not fit %+v", other, l)
	}
	return nil
}

// A version is a relation at one moment: what a view of the disk holds, plus
// runs and spills, or segments. A published version never changes.
type version struct {
	id     changelog.RelationID
	layout Layout
	// stored is set if the view holds any rows.
	stored   bool
	runs     []*delta.Run
	spills   []*disk.Spill // each holds weights to add, as a run does
	segments []chunk       // keyed by serial
	rows     int64
	// cached stands for the stored rows in the cache of columns.
	cached columns.Generation
	// serial is the next segment's.
	serial uint64
	// relation is nil for a spool's. generation grows whenever that publishes other rows.
	relation   *Relation
	generation uint64
}

func (v *version) prefix() []byte { return v.layout.space().Prefix(uint32(v.id)) }

// A Relation is the rows of a table, view or index, as a multiset in order of key.
type Relation struct {
	store *Store

	mu      sync.Mutex
	current version
	// fresh holds the runs that are not yet in current. Its list is private, where
	// current's is shared with snapshots.
	fresh []*delta.Run
	// frozen is the relation at the cut that is being committed. It is zero unless pending is set.
	frozen  version
	pending bool
	// spill takes the segments since the last cut, and frozenSpill has those before. Either may be nil.
	spill, frozenSpill *disk.Spill
	// adopted and frozenAdopted are likewise the spools whose parts the relation reads.
	adopted, frozenAdopted []*Spool
	tab                    tab
	changed                bool
	// bypassed says that some change since the last published version is not among the fresh runs.
	bypassed bool
	mirror   mirror
}

// Relation returns the relation of the given id, which starts empty. A
// snapshot shows only the relations that have been opened. Opening one again
// changes its layout.
func (s *Store) Relation(id changelog.RelationID, layout Layout) (*Relation, error) {
	r := s.relations[id]
	if r == nil {
		r = &Relation{store: s, tab: tab{store: s}, mirror: mirror{mu: &s.mirrors, state: s.State(id)}}
		r.current = version{id: id, cached: s.columns.Open(), relation: r}
		if err := r.load(); err != nil {
			return nil, fmt.Errorf("open relation %d: %w", id, err)
		}
		s.relations[id] = r
	} else if old := r.current.layout; old.space() != layout.space() || !slices.Equal(old.Key, layout.Key) {
		return nil, fmt.Errorf("relation %d cannot change its key from %v to %v", id, old.Key, layout.Key)
	}
	s.Outdate()
	if !slices.Equal(r.current.layout.Types, layout.Types) {
		r.current.cached = r.current.cached.Forget()
	}
	r.current.layout = layout
	r.publish()
	return r, nil
}

func (r *Relation) load() error {
	v := &r.current
	if r.store.dropping(v.id) {
		return nil
	}
	count, err := r.store.view.Get(disk.Count.Prefix(uint32(v.id)))
	if count != nil {
		v.rows, v.serial = int64(binary.BigEndian.Uint64(count)), binary.BigEndian.Uint64(count[8:])
		v.stored = v.rows != 0
	}
	return err
}

// Apply adds the batches' weights to their rows'. The next snapshot shows the
// result, by when no row's weight may be negative; a retraction must match its
// row exactly. Workers may call it at the same time, in any order. It keeps no batch.
func (r *Relation) Apply(batches ...*changelog.Batch) error {
	for _, b := range batches {
		for from := 0; from < b.Len(); from += pieceRows {
			if err := r.apply(piece(b, from)); err != nil {
				return fmt.Errorf("write relation %d: %w", r.current.id, err)
			}
		}
	}
	return nil
}

// pieceRows bounds the rows of a segment and of a new run.
const pieceRows = 4 * changelog.BatchRows

func piece(b *changelog.Batch, from int) *changelog.Batch {
	if b.Len() <= pieceRows {
		return b
	}
	p := b.Empty(pieceRows)
	p.AppendRange(b, from, min(from+pieceRows, b.Len()))
	return p
}

var builders = sync.Pool{New: func() any { return new(delta.Builder) }}

func buildRun(layout *Layout, batches ...*changelog.Batch) *delta.Run {
	builder := builders.Get().(*delta.Builder)
	defer builders.Put(builder)
	return builder.Build(batches, layout.Key, layout.KeysAlone)
}

func (r *Relation) apply(b *changelog.Batch) error {
	var rows int64
	for _, weight := range b.Weights {
		rows += weight
	}
	layout := &r.current.layout
	if layout.space() == disk.Segments {
		if b.Retracts() {
			return errAppendOnly
		}
		r.addSegment(newChunk(b), rows)
		return r.relieve()
	}
	r.addRun(buildRun(layout, b), rows)
	return r.relieve()
}

func (r *Relation) addSegment(c chunk, rows int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.key = binary.BigEndian.AppendUint64(nil, r.current.serial)
	// Snapshots share the list, but none reads past its own length.
	r.current.segments = append(r.current.segments, c)
	r.current.serial++
	r.grow(rows, c.size+chunkOverhead)
}

// addRun merges outside the lock, so that workers share that work too.
func (r *Relation) addRun(run *delta.Run, rows int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.grow(rows, run.Size())
	for {
		r.fresh = append(r.fresh, run)
		keep := len(r.fresh) - delta.Crowded(r.fresh)
		if keep == len(r.fresh) {
			return
		}
		crowd := slices.Clone(r.fresh[keep:])
		r.fresh = slices.Delete(r.fresh, keep, len(r.fresh))
		r.mu.Unlock()
		run = delta.Compact(crowd)
		r.mu.Lock()
		r.tab.add(run.Size()-sizeOf(crowd), 0)
	}
}

func sizeOf(runs []*delta.Run) (size int64) {
	for _, run := range runs {
		size += run.Size()
	}
	return size
}

func (r *Relation) grow(rows, bytes int64) {
	r.current.rows += rows
	r.tab.add(bytes, 0)
	if !r.changed {
		r.changed = true
		r.store.mu.Lock()
		r.store.changed = append(r.store.changed, r)
		r.store.mu.Unlock()
	}
}

// publish makes what was applied part of the next snapshot.
func (r *Relation) publish() {
	switch {
	case r.bypassed:
		r.current.generation = r.mirror.close()
	case len(r.fresh) > 0 && r.current.layout.Unique:
		r.current.generation = r.mirror.follow(r.fresh)
	}
	if len(r.fresh) > 0 {
		r.absorb()
	}
	r.changed, r.bypassed = false, false
	v := r.current
	r.store.versions.ReplaceOrInsert(v.id, &v)
}

// absorb moves the fresh runs into a new list for current. Frozen runs stay apart.
func (r *Relation) absorb() {
	frozen := len(r.frozen.runs)
	runs := append(make([]*delta.Run, 0, len(r.current.runs)+len(r.fresh)), r.current.runs...)
	for _, run := range r.fresh {
		var saved int64
		runs, saved = compactCrowd(append(runs, run), frozen)
		r.tab.add(-saved, 0)
	}
	r.current.runs = runs
	clear(r.fresh)
	r.fresh = r.fresh[:0]
}

// compactCrowd merges the runs at the end of a list, after the first few, until they are not crowded. It returns the memory saved.
func compactCrowd(runs []*delta.Run, first int) (_ []*delta.Run, saved int64) {
	for n := delta.Crowded(runs[first:]); n > 0; n = delta.Crowded(runs[first:]) {
		keep := len(runs) - n
		merged := delta.Compact(runs[keep:])
		saved += sizeOf(runs[keep:]) - merged.Size()
		runs = slices.Replace(runs, keep, len(runs), merged)
	}
	return runs, saved
}

// Passed returns the rows of b that lie behind a scan's resume point. b holds
// changes made after the snapshot that gave that point, and a later snapshot's
// scan from there will see the effect of all its other rows.
func (l Layout) Passed(b *changelog.Batch, resume []byte) []int32 {
	if l.space() == disk.Segments {
		return nil
	}
	var rows []int32
	var position, row []byte
	for i := range b.Len() {
		position = changelog.AppendKey(position[:0], b, l.Key, i)
		if !l.Unique {
			row = changelog.AppendRow(row[:0], b.Columns, i)
			position = append(position, delta.Identity(row)...)
		}
		if string(position) < string(resume) {
			rows = append(rows, int32(i))
		}
	}
	return rows
}
