package delta

import (
	"bytes"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/keysort"
)

// A Builder makes runs from batches. It reuses its buffers.
type Builder struct {
	keys     changelog.Keys
	unsorted Run
	order    []keysort.Item
}

// Build returns the batches' rows as one run, keyed by the given columns. With keysAlone each row is empty.
func (u *Builder) Build(batches []*changelog.Batch, key []int, keysAlone bool) *Run {
	raw := &u.unsorted
	raw.data, raw.offsets, u.order = raw.data[:0], append(raw.offsets[:0], 0), u.order[:0]
	for _, b := range batches {
		u.keys.Encode(b, key)
		for i, weight := range b.Weights {
			u.order = append(u.order, keysort.Item{Ref: uint64(raw.Len())})
			raw.begin(weight, u.keys.At(i))
			if !keysAlone {
				raw.data = insertName(changelog.AppendRow(raw.data, b.Columns, i), len(raw.data))
			}
			raw.end()
		}
	}
	keysort.Sort(u.order, func(i uint64) []byte { return raw.sortKey(int(i)) })

	run := newRun(raw.Len(), len(raw.data))
	for rest := u.order; len(rest) > 0; {
		first := raw.stored(int(rest[0].Ref))
		weight := weightOf(first)
		for rest = rest[1:]; len(rest) > 0 && bytes.Equal(raw.sortKey(int(rest[0].Ref)), first[itemHeader:]); rest = rest[1:] {
			weight += weightOf(raw.stored(int(rest[0].Ref)))
		}
		run.add(first, weight)
	}
	return run.trimmed()
}
