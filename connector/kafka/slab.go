package kafka

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A slab is the memory of some records, though not of their bytes. A record is
// about as large as a small message and full of pointers, so it is worth reusing.
type slab [slabRecords]kgo.Record

const slabRecords = 128

var spareSlabs = sync.Pool{New: func() any { return new(slab) }}

// slabs hands out the records of a lot.
type slabs struct {
	inUse []*slab
	// taken counts the records that have been handed out.
	taken int
}

// take returns a zero record.
func (s *slabs) take() *kgo.Record {
	if s.taken%slabRecords == 0 {
		s.inUse = append(s.inUse, spareSlabs.Get().(*slab))
	}
	r := &s.inUse[len(s.inUse)-1][s.taken%slabRecords]
	s.taken++
	return r
}

// release ends the use of all the records. The client must have acknowledged each.
func (s *slabs) release() {
	for i, used := range s.inUse {
		clear(used[:min(s.taken-i*slabRecords, slabRecords)])
		spareSlabs.Put(used)
	}
	clear(s.inUse)
	s.inUse, s.taken = s.inUse[:0], 0
}
