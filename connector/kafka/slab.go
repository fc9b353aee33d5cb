package kafka

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A slab is the memory of one piece's records, though not of their bytes. A record
// is about as large as a small message and full of pointers, so it is worth reusing.
type slab struct{ records []kgo.Record }

var slabs = sync.Pool{New: func() any { return new(slab) }}

// GetRecords implements kgo.PoolRecords.
func (s *slab) GetRecords(n int) []kgo.Record {
	if cap(s.records)-len(s.records) < n {
		s.records = make([]kgo.Record, 0, 2*cap(s.records)+n)
	}
	from := len(s.records)
	s.records = s.records[:from+n]
	return s.records[from : from+n : from+n]
}

// PutRecords implements kgo.PoolRecords. The records come back together, in release.
func (*slab) PutRecords([]kgo.Record) {}

// release ends the use of all the slab's records, which would otherwise keep their response alive.
func (s *slab) release() {
	clear(s.records)
	s.records = s.records[:0]
	slabs.Put(s)
}
