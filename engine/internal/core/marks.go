package core

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A source can be judged again from its topic, but a stored relation forgets the order of its
// rows. So an append-only one keeps a mark for each row that came behind its watermark, and a
// view that is built later leaves out the same rows as one that saw them come.
//
// A view keeps marks too, for the rows that came behind the frontiers to which it had raised an idle input.

// ownRows stands in a mark's input column for the rows of the mark's owner.
const ownRows catalog.ID = 0

// keepsMarks reports whether the readers of a node can rely on marks of its rows.
func (n *node) keepsMarks() bool {
	return n.rows != nil && n.obj.AppendOnly && n.obj.Watermark != nil && !n.obj.RetractsExpired()
}

// rowDigest identifies a row of a relation, by its key if that is unique.
func rowDigest(obj *catalog.Object, b *changelog.Batch, row int) string {
	if obj.Unique {
		b = b.Project(obj.Key)
	}
	sum := sha256.Sum256(changelog.AppendRow(nil, b.Columns, row))
	return string(sum[:16])
}

func encodeFrontiers(all map[int][]changelog.Frontier, row int) (data []byte) {
	for _, column := range slices.Sorted(maps.Keys(all)) {
		for _, value := range []int64{int64(column), all[column][row].Close, all[column][row].Seal} {
			data = binary.BigEndian.AppendUint64(data, uint64(value))
		}
	}
	return data
}

// raiseTo moves some frontiers on to those that encodeFrontiers wrote.
func raiseTo(at frontiers, data []byte) {
	for entry := range slices.Chunk(data, 3*8) {
		value := func(i int) int64 { return int64(binary.BigEndian.Uint64(entry[8*i:])) }
		if f, ok := at[int(value(0))]; ok {
			at[int(value(0))] = incremental.Later(f, changelog.Frontier{Close: value(1), Seal: value(2)})
		}
	}
}

// addMarks marks rows of a relation, but none whose digest skip is true of.
func (s *sequencer) addMarks(owner, input catalog.ID, obj *catalog.Object, b incremental.Behind, skip func(digest string) bool) error {
	marks := changelog.NewBatch(rowMarks.Types(), b.Rows.Len())
	for row, weight := range b.Rows.Weights {
		if digest := rowDigest(obj, b.Rows, row); skip == nil || !skip(digest) {
			marks.AppendValues(weight, sql.WordValue(int64(owner)), sql.WordValue(int64(input)),
				sql.Value{Bytes: []byte(digest)}, sql.Value{Bytes: encodeFrontiers(b.Frontiers, row)})
		}
	}
	s.outdate()
	return s.nodes[rowMarks.ID].rows.Apply(marks)
}

// markRows keeps a node's marks in step with its rows. c is its change, and stored is what its ttl has left of that.
func (s *sequencer) markRows(n *node, c, stored change) error {
	if !n.keepsMarks() {
		return nil
	}
	var expiredOnArrival func(string) bool
	if n.expiry != nil {
		kept, err := s.unmarkExpired(n, stored, len(c.behind) > 0)
		if err != nil {
			return err
		}
		expiredOnArrival = func(digest string) bool { return !kept[digest] }
	}
	for _, b := range c.behind {
		if err := s.addMarks(n.obj.ID, ownRows, n.obj, b, expiredOnArrival); err != nil {
			return err
		}
	}
	return nil
}

// markRaised marks the rows in a view's inbox that are behind the frontiers to which it has raised their relation.
func (s *sequencer) markRaised(n *node) error {
	for id, raised := range n.Raised {
		input := s.nodes[id]
		if n.backfill != nil || !input.keepsMarks() || !n.usesFrontiersOf(input) {
			continue
		}
		batches := slices.Clip(n.inbox[id])
		for _, b := range n.behind[id] {
			batches = append(batches, b.Rows)
		}
		for _, b := range batches {
			below := incremental.Behind{Rows: selectWhere(b, func(row int) bool { return closedBy(raised, b, row) })}
			if below.Rows.Len() == 0 {
				continue
			}
			below.Frontiers = map[int][]changelog.Frontier{}
			for column, f := range raised {
				below.Frontiers[column] = slices.Repeat([]changelog.Frontier{f}, below.Rows.Len())
			}
			if err := s.addMarks(n.obj.ID, id, input.obj, below, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// unmarkExpired removes the marks of the rows that a change retracts. If asked, it returns the digests of those that it inserts.
func (s *sequencer) unmarkExpired(n *node, stored change, wantKept bool) (kept map[string]bool, err error) {
	if !wantKept && stored.more == nil && !slices.ContainsFunc(stored.all, (*changelog.Batch).Retracts) {
		return nil, nil
	}
	defer s.outdate() // the step has yet to store other rows
	marked, err := s.hasRows(rowMarks, ownedFor(n.obj.ID, ownRows))
	if err != nil || !marked && !wantKept {
		return nil, err
	}
	kept = map[string]bool{}
	return kept, stored.each(func(batches []*changelog.Batch) error {
		gone, seen := changelog.NewBatch(rowMarks.Types(), 0), map[string]bool{}
		for _, b := range batches {
			for row, weight := range b.Weights {
				digest := rowDigest(n.obj, b, row)
				if weight > 0 && wantKept {
					kept[digest] = true
				}
				if weight > 0 || !marked || seen[digest] {
					continue
				}
				seen[digest] = true
				if err := s.findMarks(ownedFor(n.obj.ID, ownRows), digest, gone); err != nil {
					return err
				}
			}
		}
		s.outdate()
		return s.nodes[rowMarks.ID].rows.Apply(negated(gone))
	})
}

func (s *sequencer) findMarks(among storage.Range, digest string, into *changelog.Batch) error {
	key := changelog.AppendKeyValue(slices.Clip(among.Lo), sql.Bytea.Type(), sql.Value{Bytes: []byte(digest)})
	return s.latest().Find(rowMarks.ID, key, into)
}

// A markReader gives the rows that a backfill scans the frontiers that they first came with.
type markReader struct {
	input *node
	// ranges lists the sets of marks that apply and are not empty.
	ranges []storage.Range
	// met counts the copies of each marked row that have been read. It is nil if a row cannot come twice.
	met map[string]int64
}

// newMarkReader returns the reader for the next slice of a node's scan, or nil if no mark could matter.
func (s *sequencer) newMarkReader(n, input *node) (*markReader, error) {
	if !input.keepsMarks() || !n.usesFrontiersOf(input) {
		return nil, nil
	}
	b, m := n.backfill, &markReader{input: input}
	for _, keys := range []storage.Range{ownedFor(input.obj.ID, ownRows), ownedFor(b.replaces, input.obj.ID)} {
		marked, err := s.hasRows(rowMarks, keys)
		if err != nil {
			return nil, err
		}
		if marked {
			m.ranges = append(m.ranges, keys)
		}
	}
	if b.cursor == nil || b.copiesMet == nil {
		b.copiesMet = map[string]int64{}
	}
	if !input.obj.Unique {
		m.met = b.copiesMet
	}
	if m.ranges == nil {
		return nil, nil
	}
	return m, nil
}

// readMarks divides scanned rows, which have every column, into those that came in time and those that came behind.
func (s *sequencer) readMarks(m *markReader, rows *changelog.Batch) (change, error) {
	punctual, behind := rows.Empty(rows.Len()), incremental.Behind{Rows: rows.Empty(0), Frontiers: map[int][]changelog.Frontier{}}
	marks := make([]*changelog.Batch, len(m.ranges))
	for i := range marks {
		marks[i] = changelog.NewBatch(rowMarks.Types(), 1)
	}
	for row, copies := range rows.Weights {
		digest := rowDigest(m.input.obj, rows, row)
		for i, keys := range m.ranges {
			marks[i].Reset()
			if err := s.findMarks(keys, digest, marks[i]); err != nil {
				return change{}, err
			}
		}
		for ; copies > 0; copies-- {
			at := m.frontiersOfCopy(marks, m.met[digest])
			if at == nil {
				punctual.AppendRow(rows, row, copies)
				break
			}
			if m.met != nil {
				m.met[digest]++
			}
			behind.Rows.AppendRow(rows, row, 1)
			for column, f := range at {
				behind.Frontiers[column] = append(behind.Frontiers[column], f)
			}
		}
	}
	return changeOf([]*changelog.Batch{punctual}).withBehind(behind), nil
}

// frontiersOfCopy returns the frontiers of one of a row's copies, or nil if it has fewer marks.
// Copies are alike, so it does not matter which gets which mark. The latest marks go first.
func (m *markReader) frontiersOfCopy(marks []*changelog.Batch, number int64) (at frontiers) {
	for _, found := range marks {
		skip := number
		for row, weight := range slices.Backward(found.Weights) {
			if skip -= weight; skip >= 0 {
				continue
			}
			if at == nil {
				at = frontiers{}
				for _, column := range m.input.obj.Watermark.Columns {
					at[column] = changelog.NoFrontier
				}
			}
			raiseTo(at, found.Columns[markFrontiersColumn].Bytes(row))
			break
		}
	}
	return at
}

// inheritMarks gives a view the marks of the node that has been built to replace it.
// One that keeps operators has not read all of its input again, and keeps its own.
func (s *sequencer) inheritMarks(n, built *node) error {
	if built.backfill.transfer == nil {
		if err := s.forgetRange(rowMarks, ownedFor(n.obj.ID, ownRows)); err != nil {
			return err
		}
		if err := s.moveRows(rowMarks, ownedFor(built.obj.ID, ownRows), n.obj.ID); err != nil {
			return err
		}
	}
	return s.forget(rowMarks, built.obj.ID)
}
