package group

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
)

// Recite implements flow.Reciter.
func (f *final) Recite(out *flow.Output) error {
	group := changelog.NewBatch(f.groupTypes, 1)
	err := f.records.Stored(func(key, value []byte) error {
		f.record.decode(value, f.pending)
		row := f.record.shownAs
		if f.exact {
			group.Reset()
			if err := changelog.DecodeKey(group.Columns, f.ownOrder, key); err != nil {
				return err
			}
			f.groupRow = changelog.AppendRow(f.groupRow[:0], group.Columns, 0)
			row = f.groupRow
		}
		return f.buffer.AddOutcome(row, len(f.groupTypes), f.record.shown, 1, out)
	})
	if err != nil {
		return err
	}
	return f.buffer.Flush(out)
}

// Recite implements flow.Reciter, where there are no filters.
func (f *firsts) Recite(out *flow.Output) error {
	err := f.seen.Stored(func(key, _ []byte) error {
		if f.result.Full(f.limit) {
			if err := out.Emit(f.result); err != nil {
				return err
			}
			f.result.Reset()
		}
		f.result.Weights = append(f.result.Weights, 1)
		return changelog.DecodeKey(f.result.Columns, f.keyOrder, key)
	})
	if err != nil {
		return err
	}
	return out.Emit(f.result)
}
