package storage

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
)

// A Spool sums changes that may be too many for memory, in the form in which a relation stores them.
// So a relation can adopt it, and a log or the journal can name it, at no cost for each row.
//
// Any number of goroutines may fill it, but none while it is read. It is reference-counted.
type Spool struct {
	spoolHeader
	store *Store
	id    SpoolID
	refs  atomic.Int64

	mu sync.Mutex
	// runs holds sorted changes, or chunks those of an append-only layout. memory is the size of what is not on disk.
	runs   []*delta.Run
	chunks []chunk
	memory int64
	// parts are on disk. Each is sorted by itself. An append-only layout has one.
	parts  []*disk.Spill
	sealed bool
	// fleeting says that the spool will never be sealed, so that its parts need no names, and may be merged.
	fleeting bool
}

// A SpoolID names a sealed spool, also after a restart.
type SpoolID uint64

// A spoolHeader is stored as JSON with a sealed spool.
type spoolHeader struct {
	Layout Layout `json:"layout"`
	// Rows is the sum of the weights, and Changes that of their magnitudes before any cancel.
	Rows    int64 `json:"rows"`
	Changes int64 `json:"changes"`
	// Bytes is about the size of the changes.
	Bytes    int64 `json:"bytes"`
	Retracts bool  `json:"retracts,omitempty"`
	Parts    int   `json:"parts,omitempty"`
	Chunks   int   `json:"chunks,omitempty"`
}

// NewSpool returns an empty spool, with one reference. Any goroutine may call it.
func (s *Store) NewSpool(layout Layout) *Spool {
	spool := &Spool{spoolHeader: spoolHeader{Layout: layout}, store: s, id: SpoolID(s.spools.lastID.Add(1))}
	spool.Retain()
	return spool
}

// ID returns the name of a sealed spool.
func (s *Spool) ID() SpoolID { return s.id }

// Spilled reports whether any of the changes are on disk.
func (s *Spool) Spilled() bool { return len(s.parts) > 0 }

// Add adds a batch, which it does not keep.
func (s *Spool) Add(b *changelog.Batch) error {
	for from := 0; from < b.Len(); from += pieceRows {
		if err := s.add(piece(b, from)); err != nil {
			return err
		}
	}
	return nil
}

// runBytes is about the most that AddAll sorts at once.
const runBytes = 8 << 20

// AddAll is Add for many batches. It sorts them together, which spares the merging of many short runs.
func (s *Spool) AddAll(batches []*changelog.Batch) error {
	limit := min(runBytes, int(s.store.options.SpillBytes/16))
	for len(batches) > 0 {
		n, size := 1, batches[0].Size()
		for n < len(batches) && size+batches[n].Size() <= limit && s.Layout.space() != disk.Segments {
			n, size = n+1, size+batches[n].Size()
		}
		var err error
		if n == 1 {
			err = s.Add(batches[0])
		} else {
			err = s.add(batches[:n]...)
		}
		if err != nil {
			return err
		}
		batches = batches[n:]
	}
	return nil
}

// add adds one run, or else one batch as a chunk.
func (s *Spool) add(batches ...*changelog.Batch) error {
	var (
		run  *delta.Run
		c    chunk
		size int64
	)
	switch {
	case s.Layout.space() != disk.Segments:
		run = buildRun(&s.Layout, batches...)
		size = run.Size()
	case batches[0].Retracts():
		return errAppendOnly
	default:
		c = newChunk(batches[0])
		size = c.size + chunkOverhead
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if run != nil {
		s.runs = append(s.runs, run)
	} else {
		c.key = binary.BigEndian.AppendUint64(nil, uint64(len(s.chunks)))
		s.chunks = append(s.chunks, c)
	}
	for _, b := range batches {
		s.count(b.Weights)
	}
	s.Bytes += size
	s.memory += size
	s.store.spools.unsealed.Add(size)
	// Spools with a small share of the memory are left alone, since their parts would cost more than they free.
	limit := max(s.store.options.SpillBytes/2, minSpoolBytes)
	if s.store.spools.memory.Add(size) > limit && s.memory > limit/16 {
		return s.flush()
	}
	return nil
}

func (h *spoolHeader) count(weights []int64) {
	for _, weight := range weights {
		h.Rows += weight
		h.Changes += max(weight, -weight)
		h.Retracts = h.Retracts || weight < 0
	}
}

var errAppendOnly = errors.New("a row is retracted from an append-only relation")

// minSpoolBytes is the memory that spools always have.
const minSpoolBytes = 64 << 10

// Flush moves all that has been added to the disk, so that sealing the spool is quick.
func (s *Spool) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.flush()
}

// FlushAside is Flush on a goroutine of its own, beside which more may be added. Nothing else
// may be done with the spool until the function that it returns has been called, which waits for the result.
func (s *Spool) FlushAside() (wait func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	result := make(chan error, 1)
	wait = func() error { return <-result }
	if s.runs == nil || s.store.fits(s.Bytes) != nil {
		result <- s.flush()
		return wait
	}
	part, runs, memory := s.part(len(s.parts)), s.runs, s.memory
	s.parts, s.runs, s.memory = append(s.parts, part), nil, 0
	go func() {
		err := writeRuns(part, runs, memory)
		s.store.spools.memory.Add(-memory)
		if err != nil {
			err = fmt.Errorf("spool rows: %w", err)
		}
		result <- err
	}()
	return wait
}

func writeRuns(part *disk.Spill, runs []*delta.Run, bytes int64) error {
	return part.Add(delta.WeightedChanges(delta.Sum(delta.Ranges(runs, nil, nil)), nil), bytes)
}

// flush moves all that is in memory to the disk. Those who add wait meanwhile, or they would fill the memory that it frees.
func (s *Spool) flush() error {
	if s.memory == 0 {
		return nil
	}
	if err := s.store.fits(s.Bytes); err != nil {
		return err
	}
	if s.runs != nil || s.parts == nil {
		s.parts = append(s.parts, s.part(len(s.parts)))
	}
	var err error
	if part := s.parts[len(s.parts)-1]; s.runs != nil {
		err = writeRuns(part, s.runs, s.memory)
	} else {
		_, err = spillChunks(part, s.chunks)
	}
	if err != nil {
		return fmt.Errorf("spool rows: %w", err)
	}
	s.store.spools.memory.Add(-s.memory)
	s.runs, s.memory = nil, 0
	return nil
}

func spoolPrefix(id SpoolID) []byte {
	return slices.Clip(binary.BigEndian.AppendUint64([]byte(disk.SpoolsPrefix), uint64(id)))
}

// headerKey follows a spool's prefix. Its parts are under numbers from one.
var headerKey = []byte{0, 0, 0, 0}

func (s *Spool) part(i int) *disk.Spill {
	if s.fleeting {
		return s.store.db.NewSpill()
	}
	return s.store.db.SpillAt(slices.Clip(binary.BigEndian.AppendUint32(spoolPrefix(s.id), uint32(i+1))))
}

// Seal ends the adding, and makes the spool durable. It then outlasts its last reference until the next checkpoint.
func (s *Spool) Seal() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sealed {
		return nil
	}
	if err := s.flush(); err != nil {
		return err
	}
	s.Parts, s.Chunks = len(s.parts), len(s.chunks)
	header, err := json.Marshal(s.spoolHeader)
	if err != nil {
		return err
	}
	w := new(disk.Write)
	w.Add(spoolPrefix(s.id), disk.Changes{{Key: headerKey, Value: header}})
	if err := s.store.db.Commit(w); err != nil {
		return fmt.Errorf("spool rows: %w", err)
	}
	s.sealed = true
	s.store.spools.unsealed.Add(-s.Bytes)
	s.store.spools.register(s)
	return nil
}

// Read gives yield the net changes, retractions first, in batches that it may keep.
func (s *Spool) Read(yield func(*changelog.Batch) error) error {
	if s.Retracts {
		if err := s.read(-1, yield); err != nil {
			return err
		}
	}
	return s.read(+1, yield)
}

// ReadByKey is Read in order of key alone, so that the changes of one key come together.
func (s *Spool) ReadByKey(yield func(*changelog.Batch) error) error { return s.read(eitherSign, yield) }

func (s *Spool) read(sign int64, yield func(*changelog.Batch) error) error {
	view := s.store.db.View()
	defer view.Release()
	v := &version{layout: s.Layout, runs: s.runs, spills: s.parts, segments: s.chunks}
	r := reading{version: v, snapshot: &Snapshot{view: view, spills: view}, yield: yield, sign: sign}
	_, err := r.read()
	return err
}

// Retain adds a reference.
func (s *Spool) Retain() { s.refs.Add(1) }

// Release drops a reference.
func (s *Spool) Release() {
	if s.refs.Add(-1) > 0 {
		return
	}
	if s.sealed {
		s.store.spools.retire(s)
		return
	}
	s.store.spools.memory.Add(-s.memory)
	s.store.spools.unsealed.Add(-s.Bytes)
	switch {
	case s.fleeting:
		discardAll(s.parts)
	case len(s.parts) > 0:
		s.store.db.Discard(disk.PrefixSpan(spoolPrefix(s.id)))
	}
}
