package storage

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/disk"
)

const maxEpoch = changelog.Epoch(math.MaxUint64)

// A Log is a relation's recent changes, kept for sinks and subscriptions. They
// reach the disk only if they are still untrimmed at a checkpoint. A Log is
// safe for concurrent use.
//
// The store's lock guards it, so that a reader gets the view of the disk and the
// entries in memory as one.
type Log struct {
	store  *Store
	prefix []byte
	// placeholder marks a log that nobody has opened, which hides a dropped one.
	placeholder bool
	// err is the fault that kept the stored part from being found.
	err error

	// entries follow what the view holds. The first frozen of them are being committed.
	entries []chunk
	frozen  int
	// spill takes the entries since the last cut, and frozenSpill has those before. Either may be nil.
	spill, frozenSpill *disk.Spill
	tab                tab
	// spools lists those that untrimmed entries name, in order.
	spools []loggedSpool
	// end is the position after the last entry.
	end uint64
	// The view holds entries up to epoch stored; cut is the same for the last cut.
	stored, cut changelog.Epoch
	// Entries up to epoch trimmed are gone, and checkpoints know so up to deleted.
	trimmed, deleted changelog.Epoch
	// start is the position of the first stored entry after epoch startAfter.
	start      uint64
	startAfter changelog.Epoch
}

func newLog(s *Store, id changelog.RelationID) *Log {
	return &Log{store: s, prefix: disk.Log.Prefix(uint32(id)), tab: tab{store: s}, placeholder: true}
}

func epochKey(e changelog.Epoch) []byte { return binary.BigEndian.AppendUint64(nil, uint64(e)) }

// keyAfter returns the least key of the epochs after e, or nil if there are none.
func keyAfter(e changelog.Epoch) []byte { return disk.PrefixEnd(nil, epochKey(e)) }

// parseLogKey returns an entry's epoch and its position, which counts the bytes appended before it.
func parseLogKey(key []byte) (changelog.Epoch, uint64) {
	return changelog.Epoch(binary.BigEndian.Uint64(key)), binary.BigEndian.Uint64(key[8:])
}

// Log returns the log of the given id. Any goroutine may call it.
func (s *Store) Log(id changelog.RelationID) *Log {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.logs[id]
	if l == nil {
		l = newLog(s, id)
		l.load()
		l.spools = s.spools.takeLogged(id)
		s.logs[id] = l
	}
	l.placeholder = false
	return l
}

func (l *Log) load() {
	c := l.store.view.Cursor(l.prefix)
	defer c.Close()
	if c.Seek(nil, nil, true) {
		l.stored, l.end = parseLogKey(c.Key())
		l.cut, l.end, l.startAfter = l.stored, l.end+entrySpan(c.Key(), c.Value()), maxEpoch
	}
	l.err = c.Err()
}

// Append adds a copy of b to an epoch. Epochs start at one and never go back.
func (l *Log) Append(epoch changelog.Epoch, b *changelog.Batch) {
	if b.Len() == 0 {
		return
	}
	c := newChunk(b)
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	if epoch <= l.trimmed {
		return
	}
	c.key = binary.BigEndian.AppendUint64(epochKey(epoch), l.end)
	l.add(c)
}

func (l *Log) add(c chunk) {
	l.entries, l.end = append(l.entries, c), l.end+entrySpan(c.key, c.data)
	l.tab.add(c.size+chunkOverhead, 0)
	if l.tab.mustSpill() {
		l.spillEntries()
	}
}

func (l *Log) spillEntries() {
	if l.spill == nil {
		l.spill = l.store.db.NewSpill()
	}
	freed, err := spillChunks(l.spill, l.entries[l.frozen:])
	if l.tab.add(-freed, freed); err != nil {
		l.store.options.Logger.Warn("changes stay in memory", "error", err)
	}
}

// firstAfter returns the index of the first entry of a later epoch than e.
func (l *Log) firstAfter(e changelog.Epoch) int {
	return sort.Search(len(l.entries), func(i int) bool {
		epoch, _ := parseLogKey(l.entries[i].key)
		return epoch > e
	})
}

// Read gives yield the untrimmed batches of the epochs in (after, through], in
// the order of their appending. It may keep them. An error from yield ends the
// read and is returned as it is.
func (l *Log) Read(after, through changelog.Epoch, yield func(changelog.Epoch, *changelog.Batch) error) error {
	return l.Entries(after, through, func(e LogEntry) error {
		if e.Spool == nil {
			return yield(e.Epoch, e.Batch)
		}
		return e.Spool.Read(func(b *changelog.Batch) error { return yield(e.Epoch, b) })
	})
}

// A LogEntry is what one call of Append or AppendSpool has added. The spool stays open until the epoch is trimmed.
type LogEntry struct {
	Epoch changelog.Epoch
	Batch *changelog.Batch
	Spool *Spool
}

// Entries is Read that leaves spools whole.
func (l *Log) Entries(after, through changelog.Epoch, yield func(LogEntry) error) error {
	l.store.mu.Lock()
	after = max(after, l.trimmed)
	if after >= through || l.err != nil {
		l.store.mu.Unlock()
		return l.err
	}
	entries := slices.Clone(l.entries[l.firstAfter(after):l.firstAfter(through)])
	view, stored := l.store.view.Retain(), l.stored
	var spills *disk.View
	if l.spill != nil || l.frozenSpill != nil {
		spills = l.store.db.View()
		defer spills.Release()
	}
	spools := l.retainSpools(after, through)
	l.store.mu.Unlock()
	defer view.Release()
	defer releaseAll(spools)

	give := func(key, data []byte) error {
		epoch, _ := parseLogKey(key)
		if namesSpool(key) {
			spool := spools[spoolNamed(data)]
			if spool == nil {
				return disk.Damaged("a spool of epoch %d of log %x is missing", epoch, l.prefix)
			}
			return yield(LogEntry{Epoch: epoch, Spool: spool})
		}
		b, _, err := changelog.DecodeBatch(data)
		if err != nil {
			return disk.Damaged("epoch %d of log %x is damaged: %v", epoch, l.prefix, err)
		}
		return yield(LogEntry{Epoch: epoch, Batch: b})
	}
	c := view.Cursor(l.prefix)
	defer c.Close()
	for ok := stored > after && c.Seek(keyAfter(after), keyAfter(through), false); ok; ok = c.Next() {
		if err := give(c.Key(), c.Value()); err != nil {
			return err
		}
	}
	if err := c.Err(); err != nil {
		return fmt.Errorf("read log: %w", err)
	}
	for _, e := range entries {
		data, err := e.load(spills)
		if err == nil {
			err = give(e.key, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Trim forgets the epochs up to and including through. A restart brings back
// what was trimmed after the last checkpoint.
func (l *Log) Trim(through changelog.Epoch) {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	l.trim(through)
}

func (l *Log) trim(through changelog.Epoch) {
	l.trimmed = max(l.trimmed, through)
	l.trimSpools()
	n := l.firstAfter(through)
	for _, e := range l.entries[min(l.frozen, n):n] {
		if size := e.size + chunkOverhead; e.spill == nil {
			l.tab.add(-size, 0)
		} else {
			l.tab.add(0, -size)
		}
	}
	if l.forget(n); len(l.entries) == 0 && l.spill != nil {
		l.spill.Discard()
		l.spill = nil
	}
}

func (l *Log) forget(n int) {
	clear(l.entries[:n])
	l.entries, l.frozen = l.entries[n:], max(l.frozen-n, 0)
}

// Bytes returns the size of the untrimmed entries, in memory and on disk.
func (l *Log) Bytes() int64 {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	switch {
	case l.stored > l.trimmed:
		l.findStart()
		return int64(l.end - l.start)
	case len(l.entries) > 0:
		_, start := parseLogKey(l.entries[0].key)
		return int64(l.end - start)
	default:
		return 0
	}
}

// findStart leaves the last known start after a fault, which Read reports.
func (l *Log) findStart() {
	if l.startAfter == l.trimmed {
		return
	}
	c := l.store.view.Cursor(l.prefix)
	defer c.Close()
	if c.Seek(keyAfter(l.trimmed), nil, false) {
		_, l.start = parseLogKey(c.Key())
		l.startAfter = l.trimmed
	}
}

func (l *Log) freeze(w *disk.Write) {
	if through := min(l.trimmed, l.cut); through > l.deleted {
		w.Deletes = append(w.Deletes, disk.Span{Lo: l.prefix, Hi: slices.Concat(l.prefix, keyAfter(through))})
		l.deleted = through
	}
	if len(l.entries) == 0 {
		return
	}
	l.frozen = len(l.entries)
	l.cut, _ = parseLogKey(l.entries[l.frozen-1].key)
	l.spill, l.frozenSpill = nil, l.spill
	w.Bytes += l.tab.clear()
	addChunks(w, l.prefix, slices.Clone(l.entries))
}

func (l *Log) settle() {
	l.forget(l.frozen)
	l.stored = l.cut
	if l.frozenSpill != nil {
		l.frozenSpill.Discard()
		l.frozenSpill = nil
	}
}
