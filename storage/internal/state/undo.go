package state

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
)

// ErrTooLarge fails a write once a step that can be undone has changed more than memory may hold.
// Such a step cannot spill, since a spill would mix its changes with those of earlier steps.
var ErrTooLarge = errors.New("the step has changed too much state to be undone")

// minStepBytes is how much a step that can be undone may always change.
const minStepBytes = 4 << 20

// Begin starts a step that Rollback can undo. Commit or Rollback ends it, before any cut.
func (s *State) Begin() {
	s.steps++
	s.step = s.steps
	s.grown.Store(0)
}

// Commit keeps what the step has changed.
func (s *State) Commit() {
	for _, h := range s.endStep() {
		h.undo.clear()
		if h.undo.expires {
			h.cache.shedExpired()
		}
	}
}

// Rollback gives every table the contents that it had at Begin. It does not read the disk.
func (s *State) Rollback() error {
	for _, h := range s.endStep() {
		h.floor = h.undo.floor
		h.sharedFloor.Store(new(h.floor))
		h.undo.running = true
		err := h.undo.backward(h.cache.revert)
		h.undo.running = false
		h.undo.clear()
		h.rows.Store(h.undo.rows)
		h.bytes.Store(h.undo.bytes)
		if err != nil {
			return err
		}
	}
	return nil
}

// endStep returns the handles that the step has written.
func (s *State) endStep() []*handle {
	written := s.written
	s.step, s.written = 0, s.written[:0]
	return written
}

// prepareWrite comes before each change of a handle's entries. It reports whether the handle must spill first.
func (h *handle) prepareWrite() (spill bool, err error) {
	h.joinStep()
	switch {
	case !h.undoable():
		return !h.undo.running && h.mustSpill(), nil
	case !h.undo.changed:
		h.undo.changed = true
		return h.mustSpill(), nil
	case h.table.state.grown.Load() > max(h.pool.SpillBytes, minStepBytes):
		return false, ErrTooLarge
	default:
		return false, nil
	}
}

// joinStep notes what a handle is like before its first change in a step.
func (h *handle) joinStep() {
	if step := h.table.state.step; step != 0 && step != h.undo.step {
		h.beginUndo()
	}
}

func (h *handle) beginUndo() {
	s, u := h.table.state, &h.undo
	u.step, u.floor, u.changed, u.expires = s.step, h.floor, false, false
	u.rows, u.bytes = h.rows.Load(), h.bytes.Load()
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	s.written = append(s.written, h)
}

// undoable reports whether the handle's changes are being noted.
func (h *handle) undoable() bool { return h.table.state.step != 0 }

// noteUndo adds to the handle's log how to undo a change.
func (h *handle) noteUndo(action byte, key, value []byte) {
	if added := h.undo.add(action, key, value); added > 0 {
		h.table.state.grown.Add(int64(added))
	}
}

// An undoLog lists how to undo one handle's changes in a step. Each note is
//
//	key | value | key length (4) | value length (4) | action (1)
//
// so that the log can be read from its end.
type undoLog struct {
	blocks [][]byte
	// step is the last one that wrote the handle. The next fields are as they were before it.
	step        uint64
	floor       []byte
	rows, bytes int64
	// changed says that the step has changed an entry or the floor, after which the handle cannot spill.
	changed bool
	// expires says that the step has raised the floor. What lies below it is freed once the step is kept.
	expires bool
	// running says that the log is being carried out.
	running bool
}

const (
	undoBlockBytes   = 32 << 10
	undoTrailerBytes = 9
)

// undoBlocks is shared by all handles, most of which no step writes.
var undoBlocks = sync.Pool{New: func() any { return new([undoBlockBytes]byte) }}

// add returns the memory that the log has grown by.
func (u *undoLog) add(action byte, key, value []byte) (grown int) {
	size, last := len(key)+len(value)+undoTrailerBytes, len(u.blocks)-1
	if last < 0 || cap(u.blocks[last])-len(u.blocks[last]) < size {
		block := newUndoBlock(size)
		u.blocks, last, grown = append(u.blocks, block), last+1, cap(block)
	}
	block := append(append(u.blocks[last], key...), value...)
	block = binary.LittleEndian.AppendUint32(block, uint32(len(key)))
	block = binary.LittleEndian.AppendUint32(block, uint32(len(value)))
	u.blocks[last] = append(block, action)
	return grown
}

func newUndoBlock(size int) []byte {
	if size > undoBlockBytes {
		return make([]byte, 0, size)
	}
	return undoBlocks.Get().(*[undoBlockBytes]byte)[:0]
}

// backward visits the notes, the last first.
func (u *undoLog) backward(visit func(action byte, key, value []byte) error) error {
	for _, block := range slices.Backward(u.blocks) {
		for len(block) > 0 {
			end := len(block) - undoTrailerBytes
			valueAt := end - int(binary.LittleEndian.Uint32(block[end+4:]))
			keyAt := valueAt - int(binary.LittleEndian.Uint32(block[end:]))
			if err := visit(block[end+8], block[keyAt:valueAt], block[valueAt:end]); err != nil {
				return err
			}
			block = block[:keyAt]
		}
	}
	return nil
}

func (u *undoLog) clear() {
	for _, block := range u.blocks {
		if cap(block) == undoBlockBytes {
			undoBlocks.Put((*[undoBlockBytes]byte)(block[:undoBlockBytes]))
		}
	}
	clear(u.blocks)
	u.blocks = u.blocks[:0]
}
