package storage

import (
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
)

// A log's entry for a spool has one more byte in its key than that for a batch. Its value is the spool's id and size.
const batchKeyBytes = 16

// A loggedSpool is a log's reference to a spool.
type loggedSpool struct {
	epoch changelog.Epoch
	spool *Spool
}

func namesSpool(key []byte) bool { return len(key) > batchKeyBytes }

func spoolNamed(value []byte) SpoolID { return SpoolID(binary.BigEndian.Uint64(value)) }

// entrySpan returns how far an entry moves a log's position.
func entrySpan(key, value []byte) uint64 {
	if namesSpool(key) {
		return uint64(len(value)) + binary.BigEndian.Uint64(value[8:])
	}
	return uint64(len(value))
}

// AppendSpool adds the changes of a sealed spool to an epoch, without reading them.
func (l *Log) AppendSpool(epoch changelog.Epoch, s *Spool) {
	if !s.sealed {
		panic("a log cannot name a spool that is not sealed")
	}
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	if epoch <= l.trimmed {
		return
	}
	s.Retain()
	l.spools = append(l.spools, loggedSpool{epoch, s})
	key := append(binary.BigEndian.AppendUint64(epochKey(epoch), l.end), 0)
	value := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(s.id)), uint64(s.Bytes))
	l.add(chunk{key: key, size: int64(len(value)), data: value})
}

// LargestSpooled returns the most bytes that any one untrimmed epoch has in spools.
func (l *Log) LargestSpooled() (largest int64) {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	var size int64
	for i, logged := range l.spools {
		if i > 0 && logged.epoch != l.spools[i-1].epoch {
			size = 0
		}
		size += logged.spool.Bytes
		largest = max(largest, size)
	}
	return largest
}

// retainSpools returns references to the spools of the epochs in (after, through].
func (l *Log) retainSpools(after, through changelog.Epoch) (spools map[SpoolID]*Spool) {
	for _, logged := range l.spools {
		if logged.epoch <= after || logged.epoch > through || spools[logged.spool.id] != nil {
			continue
		}
		if spools == nil {
			spools = map[SpoolID]*Spool{}
		}
		logged.spool.Retain()
		spools[logged.spool.id] = logged.spool
	}
	return spools
}

func releaseAll(spools map[SpoolID]*Spool) {
	for _, s := range spools {
		s.Release()
	}
}

// trimSpools lets go of the spools of trimmed epochs.
func (l *Log) trimSpools() {
	for len(l.spools) > 0 && l.spools[0].epoch <= l.trimmed {
		l.spools[0].spool.Release()
		l.spools = l.spools[1:]
	}
}
