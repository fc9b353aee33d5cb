package storage

import (
	"fmt"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/disk"
)

// A chunk is a batch in its stored form that no checkpoint holds yet. Logs and
// append-only relations are lists of them, in order of key.
type chunk struct {
	key  []byte
	size int64
	// data is nil once the batch has moved to spill, where it is under spillKey.
	data     []byte
	spill    *disk.Spill
	spillKey []byte
}

func newChunk(b *changelog.Batch) chunk {
	data := changelog.AppendBatch(make([]byte, 0, b.Size()+16*len(b.Columns)+16), b)
	return chunk{size: int64(len(data)), data: data}
}

// chunkOverhead is the memory that a chunk takes beside its data.
const chunkOverhead = 128

// load returns the chunk's data. spills is a view that shows its spill, if it has one.
func (c chunk) load(spills *disk.View) ([]byte, error) {
	if c.spill == nil {
		return c.data, nil
	}
	cursor := c.spill.Cursor(spills)
	defer cursor.Close()
	data, err := readSpilled(cursor, c.spillKey)
	return append([]byte(nil), data...), err
}

func readSpilled(cursor *disk.Cursor, key []byte) ([]byte, error) {
	data, ok, err := cursor.Get(key)
	if !ok && err == nil {
		err = disk.Damaged("spilled batch %x is missing", key)
	}
	return data, err
}

// spillChunks moves the data of chunks to a spill, and returns how much memory that frees.
func spillChunks(spill *disk.Spill, chunks []chunk) (freed int64, err error) {
	var changes disk.Changes
	for _, c := range chunks {
		if c.spill == nil {
			changes = append(changes, disk.Change{Key: c.key, Value: c.data})
			freed += c.size + chunkOverhead
		}
	}
	if err := spill.Add(&changes, freed); err != nil {
		return 0, fmt.Errorf("spill rows: %w", err)
	}
	for i := range chunks {
		if c := &chunks[i]; c.spill == nil {
			c.data, c.spill, c.spillKey = nil, spill, c.key
		}
	}
	return freed, nil
}

// addChunks makes w write chunks.
func addChunks(w *disk.Write, prefix []byte, chunks []chunk) {
	stream := &chunkStream{chunks: chunks, spilled: map[*disk.Spill]*disk.Cursor{}}
	var size int64
	for _, c := range chunks {
		size += c.size
		if c.spill != nil && stream.spilled[c.spill] == nil {
			stream.spilled[c.spill] = w.Spilled(c.spill)
		}
	}
	w.Sections = append(w.Sections, disk.Section{Prefix: prefix, Open: func() disk.Stream { return stream }, Apart: size >= ownFileBytes})
}

type chunkStream struct {
	chunks  []chunk
	spilled map[*disk.Spill]*disk.Cursor
	change  disk.Change
}

func (s *chunkStream) Next() (_ *disk.Change, err error) {
	if len(s.chunks) == 0 {
		return nil, nil
	}
	c := s.chunks[0]
	s.chunks, s.change = s.chunks[1:], disk.Change{Key: c.key, Value: c.data}
	if c.spill != nil {
		if s.change.Value, err = readSpilled(s.spilled[c.spill], c.spillKey); err != nil {
			return nil, err
		}
	}
	return &s.change, nil
}

// A tab counts one relation's or log's changes since the last cut, and keeps the store's totals.
type tab struct {
	store           *Store
	memory, spilled int64
}

func (t *tab) add(memory, spilled int64) {
	t.memory += memory
	t.spilled += spilled
	t.store.dirty.Add(memory)
	t.store.spilled.Add(spilled)
}

// clear returns the size of the changes, and forgets them.
func (t *tab) clear() int64 {
	size := t.memory + t.spilled
	t.add(-t.memory, -t.spilled)
	return size
}

// mustSpill leaves out those with a small share, whose spills would cost more than they free.
func (t *tab) mustSpill() bool {
	limit := t.store.options.SpillBytes
	return t.memory > limit/64 && t.store.dirty.Load() > limit
}
