package core

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
)

// readsHistoryOf reports whether a node's query has changes() of an input.
func (n *node) readsHistoryOf(input *node) bool {
	return n.flow != nil && n.flow.ReadsHistory(input.obj.ID)
}

// historyIsRead reports whether a node is a table of which some query has changes().
// Only then are the changes that cancel within a step worth keeping.
func (n *node) historyIsRead() bool {
	return n.obj.Kind == catalog.Table && slices.ContainsFunc(n.readers, func(reader *node) bool { return reader.readsHistoryOf(n) })
}

// historyOf returns all that an input does to a table, in order, or nil if nothing reads that.
// The table must not have taken the input yet.
func (s *sequencer) historyOf(n *node, in *input) (segments []incremental.Segment, _ error) {
	if !n.historyIsRead() {
		return nil, nil
	}
	batches, done := in.all(), 0
	for i, at := range in.truncations() {
		written := batches[done:at]
		// The first truncation removes the stored rows too. A later one finds only what was written since.
		removed := collector{sequencer: s, types: n.types}
		if i == 0 {
			if err := s.retractStored(n, &removed); err != nil {
				return nil, err
			}
		}
		for _, b := range written {
			if err := removed.take(0, negated(b.Clone())); err != nil {
				return nil, err
			}
		}
		segments = append(segments, orderedSegment(written), incremental.Segment{Changes: removed.net().each})
		done = at
	}
	if rest := batches[done:]; len(rest) > 0 {
		segments = append(segments, orderedSegment(rest))
	}
	return segments, nil
}

func orderedSegment(batches []*changelog.Batch) incremental.Segment {
	return incremental.Segment{Changes: changeOf(batches).each, Ordered: true}
}

// noteHistory gives a node the history of an input's change, if it reads that.
func (n *node) noteHistory(input *node, c change) {
	if !n.readsHistoryOf(input) {
		return
	}
	segments := c.history
	if segments == nil {
		segments = []incremental.Segment{{Changes: c.each}}
	}
	if b := n.backfill; b != nil {
		segments = filterSegments(segments, func(batches []*changelog.Batch) []*changelog.Batch { return b.admit(input, batches) })
	}
	if n.histories == nil {
		n.histories = map[catalog.ID][]incremental.Segment{}
	}
	n.histories[input.obj.ID] = append(n.histories[input.obj.ID], segments...)
}

// filterSegments returns segments that yield what a filter leaves of the given ones.
func filterSegments(segments []incremental.Segment, filter func([]*changelog.Batch) []*changelog.Batch) []incremental.Segment {
	filtered := slices.Clone(segments)
	for i, segment := range segments {
		filtered[i].Changes = func(yield func([]*changelog.Batch) error) error {
			return segment.Changes(func(batches []*changelog.Batch) error { return yield(filter(batches)) })
		}
	}
	return filtered
}

// A changeList holds each change that one step's commands make to a keyed table, in order.
type changeList struct {
	table   *node
	batches []*changelog.Batch
	// truncations gives the number of batches before each truncation.
	truncations []int
	// open is the last batch, if it takes more rows.
	open *changelog.Batch
}

// newChangeList returns an empty list, or nil if nothing reads the table's history.
func newChangeList(table *node) *changeList {
	if !table.historyIsRead() {
		return nil
	}
	return &changeList{table: table}
}

// replace notes that one encoded row has taken the place of another. Nil is none.
func (l *changeList) replace(before, after []byte) {
	if sameRow(before, after) {
		return
	}
	if l.open == nil || l.open.Len() >= changelog.BatchRows {
		l.open = changelog.NewBatch(l.table.types, 0)
		l.batches = append(l.batches, l.open)
	}
	if before != nil {
		l.open.AppendEncoded(before, -1)
	}
	if after != nil {
		l.open.AppendEncoded(after, +1)
	}
}

// truncate notes that every row has been removed.
func (l *changeList) truncate() {
	l.truncations, l.open = append(l.truncations, len(l.batches)), nil
}

// addTo makes the list the table's input in r.
func (l *changeList) addTo(r *record) {
	if len(l.truncations) > 0 {
		in := r.input(l.table.obj.ID)
		in.Truncate, in.TruncateAfter = true, l.truncations
	}
	for _, b := range l.batches {
		r.add(l.table.obj.ID, b)
	}
}
