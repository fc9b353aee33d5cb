package match

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/storage"
)

// stream scans each row once the frontier has sealed its time, so that all it emits is final.
//
// Law:   the output is that of the attempts which the sealed rows and the frontier decide.
// A row whose time is NULL or infinity is never sealed, and is left out.
// State: a timeline of the rows that are not sealed; partition -> record and rows, while there is an
// undecided attempt or something that the next needs; a timeline of alarms; and watch.go's chunks.
// Cost:  per step, for each partition that has new rows, those and the rows of its undecided attempt.
type stream struct {
	gatherer
	clock           *flow.Clock
	waiting, alarms *flow.Timeline
	records, chunks *storage.Map
	unfinished      *flow.KeySet
	watch           watch

	// keys numbers the partitions that are in the frame. visits and spans have an entry for each.
	keys   changelog.KeyIndex
	visits []visit
	spans  []span

	sealed          *changelog.Batch
	sealedRows      []int32
	key, value, row []byte
}

// A visit is a partition's record as it was read, with the cursor's start as a position in the frame.
type visit struct {
	record
	stored bool
}

func newStream(g gatherer) *stream {
	in := g.instance
	return &stream{
		gatherer: g, clock: in.Clock(0, g.OrderBy[0].Column), sealed: g.rows.Empty(0), watch: newWatch(g.scanner),
		records: in.Map(1), chunks: in.Map(2), waiting: in.Timeline(3), alarms: in.Timeline(5), unfinished: in.KeySet(7),
	}
}

func (s *stream) frontier() int64 { return s.clock.After.Seal }

func (s *stream) Push(_ int, b *changelog.Batch, _ *flow.Output) error {
	times, frontier := b.Columns[s.OrderBy[0].Column], s.frontier()
	s.sealedRows = s.sealedRows[:0]
	for row, weight := range b.Weights {
		switch time := times.Words[row]; {
		case time == flow.Never || times.IsNull(row):
		case time < frontier:
			s.sealedRows = append(s.sealedRows, int32(row))
		default:
			s.key = changelog.AppendKey(s.key[:0], b, s.Partition, row)
			s.row = changelog.AppendRow(binary.AppendVarint(s.row[:0], weight), b.Columns, row)
			if err := s.waiting.Add(time, frontier, s.key, s.row); err != nil {
				return err
			}
		}
	}
	if len(s.sealedRows) == b.Len() {
		return s.changes.Add(b, s.Partition, s.order)
	}
	s.sealed.AppendRows(b, s.sealedRows)
	return s.gatherSealed()
}

func (s *stream) gatherSealed() error {
	defer s.sealed.Reset()
	if s.sealed.Len() == 0 {
		return nil
	}
	return s.changes.Add(s.sealed, s.Partition, s.order)
}

func (s *stream) Seal(out *flow.Output) error {
	for _, phase := range [...]func(*flow.Output) error{s.takeRows, s.takeAlarms, s.takeUnfinished} {
		if err := phase(out); err != nil {
			return err
		}
		if err := s.scanFrame(out); err != nil {
			return err
		}
	}
	return s.buffer.Flush(out)
}

// takeRows visits the partitions that have rows which the step has sealed.
func (s *stream) takeRows(out *flow.Output) error {
	err := s.waiting.Take(s.frontier(), func(_ int64, _, entry []byte) error {
		weight, row := keyed.CutVarint(entry)
		s.sealed.AppendEncoded(row, weight)
		if s.sealed.Full(s.instance.BatchRows) {
			return s.gatherSealed()
		}
		return nil
	})
	if err == nil {
		err = s.gatherSealed()
	}
	if err == nil {
		err = s.records.Prefetch(s.changes.Held())
	}
	if err != nil {
		return err
	}
	return s.changes.Take(func(partition []byte, entries []sorted.Entry) error {
		// A partition with very many rows comes in parts, so its frontier holds only for the last.
		if last := len(s.spans) - 1; last >= 0 && bytes.Equal(s.keys.Key(last), partition) {
			s.spans[last].closed, s.spans[last].horizon = false, noHorizon
			if err := s.scanFrame(out); err != nil {
				return err
			}
		}
		return s.visit(partition, entries, out)
	})
}

// takeAlarms visits the partitions whose attempts have run out of time.
func (s *stream) takeAlarms(out *flow.Output) error {
	return s.alarms.Take(s.frontier(), func(time int64, partition, _ []byte) error {
		value, found, err := s.records.Get(partition)
		if !found || s.keys.Find(partition) >= 0 {
			return err
		}
		if r, _ := cutRecord(value); r.alarm != time+1 {
			return nil // A later scan has had no more use for this alarm.
		}
		return s.visit(partition, nil, out)
	})
}

// takeUnfinished visits the partitions that still have an undecided attempt, if the input has ended.
func (s *stream) takeUnfinished(out *flow.Output) error {
	if s.frontier() != flow.Never {
		return nil
	}
	return s.unfinished.Each(func(partition []byte) error { return s.visit(partition, nil, out) })
}

// visit adds a span to the frame: a partition's kept rows, and then some new ones.
func (s *stream) visit(partition []byte, entries []sorted.Entry, out *flow.Output) error {
	if s.isFull() {
		if err := s.scanFrame(out); err != nil {
			return err
		}
	}
	value, stored, err := s.records.Get(partition)
	if err != nil {
		return err
	}
	v := visit{emptyRecord, stored}
	if stored {
		v.record, value = cutRecord(value)
	}
	if v.chunks > 0 {
		return s.visitParked(partition, v, bytes.Clone(value), entries, out)
	}
	from := s.rows.Len()
	if err := s.addRows(value); err != nil {
		return err
	}
	return s.endVisit(partition, v, from, entries)
}

// endVisit completes a span whose kept rows are in the frame from a position on.
func (s *stream) endVisit(partition []byte, v visit, from int, entries []sorted.Entry) error {
	err := s.addEntries(entries)
	v.start += from
	s.keys.Add(partition)
	s.visits = append(s.visits, v)
	s.spans = append(s.spans, span{from: from, to: s.rows.Len(), closed: s.frontier() == flow.Never, horizon: s.frontier()})
	return err
}

// addRows adds to the frame the rows that appendRows has written.
func (s *stream) addRows(data []byte) (err error) {
	for len(data) > 0 && err == nil {
		var row []byte
		row, data = keyed.CutField(data)
		err = s.add(row, 1)
	}
	return err
}

func (s *stream) appendRows(dst []byte, from, to int) []byte {
	for row := from; row < to; row++ {
		s.row = changelog.AppendRow(s.row[:0], s.rows.Columns, row)
		dst = keyed.AppendField(dst, s.row)
	}
	return dst
}

// scanFrame scans each span of the frame, stores what its partition still needs, and empties the frame.
func (s *stream) scanFrame(out *flow.Output) error {
	if len(s.spans) == 0 {
		return nil
	}
	if err := s.evaluate(out.Env(), s.spans...); err != nil {
		return err
	}
	for i, rows := range s.spans {
		c, err := s.scan(rows, s.visits[i].cursor, rows.to, 1, out)
		if err != nil {
			return err
		}
		if err := s.keep(s.keys.Key(i), s.visits[i], rows, c); err != nil {
			return err
		}
	}
	s.keys.Reset()
	s.visits, s.spans = s.visits[:0], s.spans[:0]
	s.clear()
	return nil
}

// keep stores a partition whose scan has stopped at a cursor.
func (s *stream) keep(partition []byte, v visit, rows span, c cursor) error {
	first := max(rows.from, c.start-s.behind)
	if rows.closed || first == rows.to && c.number == 0 {
		if !v.stored {
			return nil
		}
		if err := s.arrange(partition, v.duty, noDuty); err != nil {
			return err
		}
		return s.records.Delete(partition)
	}
	r := record{cursor: c, duty: noDuty}
	r.start -= first
	if s.watch.suits(rows.to - c.start) {
		return s.park(partition, v, r, rows, first)
	}
	if c.start < rows.to {
		r.duty = dutyFor(s.deadline(c.start), rows.horizon)
	}
	s.value = s.appendRows(r.append(s.value[:0]), first, rows.to)
	return s.put(partition, v.duty, r.duty)
}

// dutyFor returns the duty of an undecided attempt that is to be looked at again at a deadline.
func dutyFor(deadline, horizon int64) duty {
	if deadline == flow.Never || deadline <= horizon {
		return duty{alarm: flow.Never, listed: true}
	}
	return duty{alarm: deadline}
}

// put stores value as a partition's record, whose duty may have changed.
func (s *stream) put(partition []byte, old, now duty) error {
	if err := s.arrange(partition, old, now); err != nil {
		return err
	}
	return s.records.Put(partition, s.value)
}

// arrange sets up a new duty. An old alarm is left to go off for nothing.
func (s *stream) arrange(partition []byte, old, now duty) error {
	if now.listed != old.listed {
		if err := s.unfinished.Set(partition, now.listed); err != nil {
			return err
		}
	}
	if now.alarm == old.alarm || now.alarm == flow.Never {
		return nil
	}
	return s.alarms.Add(now.alarm-1, min(s.frontier(), now.alarm-1), partition, nil)
}
