package storage

import (
	"github.com/RaduBerinde/btreemap"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/delta"
)

// A PinCounter finds out how much memory snapshots keep alive. A snapshot holds the changes that no checkpoint
// had when it was taken, even after one has. The zero value is ready.
type PinCounter struct {
	versions map[*version]bool
	runs     map[*delta.Run]bool
	segments map[*byte]bool
}

// Add returns the memory that a snapshot holds and those added before it do not.
func (c *PinCounter) Add(s *Snapshot) (bytes int64) {
	if c.versions == nil {
		c.versions, c.runs, c.segments = map[*version]bool{}, map[*delta.Run]bool{}, map[*byte]bool{}
	}
	for _, v := range s.versions.Ascend(btreemap.Min[changelog.RelationID](), btreemap.Max[changelog.RelationID]()) {
		if len(v.runs)+len(v.segments) == 0 || c.versions[v] {
			continue
		}
		c.versions[v] = true
		for _, run := range v.runs {
			if !c.runs[run] {
				c.runs[run] = true
				bytes += run.Size()
			}
		}
		for _, segment := range v.segments {
			if segment.data != nil && !c.segments[&segment.data[0]] {
				c.segments[&segment.data[0]] = true
				bytes += segment.size
			}
		}
	}
	return bytes
}
