package match

import (
	"encoding/binary"

	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/pattern"
)

// To scan a long undecided attempt again in every step would take quadratic time. So its partition is parked: its rows
// go to chunks, and a watch follows only the new ones. They are all scanned again when that could give some output.
//
// State: partition, chunk's number -> rows; and the watch, between the record and its rows.

// A watch runs all the attempts of a partition at once, with no regard to WITHIN, and keeps no paths.
// That is possible if every condition is positional, and none looks ahead.
type watch struct {
	*scanner
	possible bool
	// tail is the number of rows that a new one's conditions can look back on. It is at least one.
	tail int

	// threads lists the states that wait for a row, in order of preference. Those of the first attempt lead, and number first.
	threads []int32
	first   int64
	// hasOutcome says that some attempt has accepted or failed. Less preferred threads are then dropped.
	hasOutcome bool
	// firstDeadline and lastDeadline are those of the first attempt and of the last row when the partition was parked.
	firstDeadline, lastDeadline int64
	// allowance is how many more rows may come before those of failed attempts are freed.
	allowance int64

	stepped, stack []int32
	// seen has, for each state, the last turn in which it was reached.
	seen []uint64
	turn uint64
}

func newWatch(s *scanner) watch {
	w := watch{scanner: s, possible: !s.historic && !s.LooksAhead(), tail: 1, seen: make([]uint64, len(s.automaton.States))}
	for _, c := range s.conditions {
		w.tail = max(w.tail, c.behind)
	}
	return w
}

// suits reports whether an undecided attempt of so many rows is to be parked.
func (w *watch) suits(rows int) bool {
	return w.possible && rows > max(w.instance.BatchRows/16, w.tail)
}

// begin watches the attempts of a span from a position on.
func (w *watch) begin(rows span, start int) error {
	w.threads, w.hasOutcome = w.threads[:0], false
	w.firstDeadline, w.lastDeadline = w.deadline(start), w.deadline(rows.to-1)
	w.turn++
	w.spread(w.automaton.Entry, start == rows.from)
	w.first, w.allowance = int64(len(w.threads)), 2*int64(rows.to-start)
	return w.follow(start, rows.to)
}

// spread adds the threads that a state leads to without taking a row.
func (w *watch) spread(state int32, atStart bool) {
	w.stack = append(w.stack[:0], state)
	for len(w.stack) > 0 {
		state, w.stack = w.stack[len(w.stack)-1], w.stack[:len(w.stack)-1]
		if w.seen[state] == w.turn {
			continue
		}
		w.seen[state] = w.turn
		switch st := &w.automaton.States[state]; {
		case st.Op == pattern.Accept:
			w.cut()
			return
		case st.Op == pattern.Take:
			w.threads = append(w.threads, state)
		case st.Op == pattern.Choose:
			w.stack = append(w.stack, st.Other, st.Next)
		case atStart:
			w.stack = append(w.stack, st.Next)
		}
	}
}

// cut notes an outcome, and drops the threads that have yet to take the present row.
func (w *watch) cut() { w.hasOutcome, w.stepped = true, w.stepped[:0] }

// follow gives the watch the frame's rows from one position up to another.
func (w *watch) follow(from, to int) error {
	for row := from; row < to; row++ {
		if err := w.instance.Poll(); err != nil {
			return err
		}
		if !w.hasOutcome {
			w.spread(w.automaton.Entry, false)
		}
		w.turn++
		w.stepped, w.threads = w.threads, w.stepped[:0]
		first := int(w.first)
		w.first = 0
		for i := 0; i < len(w.stepped); i++ {
			st := &w.automaton.States[w.stepped[i]]
			switch w.conditions[st.Variable].positional.verdicts[row] {
			case yes:
				w.spread(st.Next, false)
			case fails:
				w.cut()
			}
			if i < first {
				w.first = int64(len(w.threads))
			}
		}
	}
	w.allowance -= int64(to - from)
	return nil
}

// owesRows reports whether deciding the first attempt may give output.
func (w *watch) owesRows() bool { return w.hasOutcome || w.Output == pattern.WithUnmatched }

// alarm returns the frontier at which the partition must be scanned. If that gives no output, it only frees rows.
func (w *watch) alarm() int64 {
	if w.owesRows() {
		return w.firstDeadline
	}
	return w.lastDeadline
}

// isQuiet reports whether a scan can wait.
func (w *watch) isQuiet(frontier int64) bool {
	switch {
	case frontier >= w.alarm():
		return false
	case w.first > 0:
		return true
	default:
		return !w.owesRows() && len(w.threads) > 0 && w.allowance > 0
	}
}

func (w *watch) append(dst []byte) []byte {
	dst = appendVarints(dst, w.first, sql.BoolValue(w.hasOutcome).Word, w.firstDeadline, w.lastDeadline, w.allowance, int64(len(w.threads)))
	for _, state := range w.threads {
		dst = appendVarints(dst, int64(state))
	}
	return dst
}

// load reads what append has written, and returns the rest of data.
func (w *watch) load(data []byte) []byte {
	var hasOutcome, threads, state int64
	data = cutVarints(data, &w.first, &hasOutcome, &w.firstDeadline, &w.lastDeadline, &w.allowance, &threads)
	w.hasOutcome, w.threads = hasOutcome != 0, w.threads[:0]
	w.turn++
	for range threads {
		data = cutVarints(data, &state)
		w.threads, w.seen[state] = append(w.threads, int32(state)), w.turn
	}
	return data
}

// park is keep for a long attempt. The rows from first on are to be kept, with a record.
func (s *stream) park(partition []byte, v visit, r record, rows span, first int) error {
	if err := s.watch.begin(rows, first+r.start); err != nil {
		return err
	}
	return s.putParked(partition, v.duty, r, rows, first)
}

// putParked adds a span's rows from a position on to a partition's chunks, and stores its record with the watch.
func (s *stream) putParked(partition []byte, old duty, r record, rows span, from int) error {
	const chunkBytes = 64 << 10
	for from < rows.to {
		s.value = s.value[:0]
		for ; from < rows.to && len(s.value) < chunkBytes; from++ {
			s.value = s.appendRows(s.value, from, from+1)
		}
		if err := s.chunks.Put(s.chunkKey(partition, r.chunks), s.value); err != nil {
			return err
		}
		r.chunks++
	}
	r.duty = dutyFor(s.watch.alarm(), rows.horizon)
	s.value = s.appendRows(s.watch.append(r.append(s.value[:0])), rows.to-s.watch.tail, rows.to)
	return s.put(partition, old, r.duty)
}

func (s *stream) chunkKey(partition []byte, chunk int64) []byte {
	s.key = binary.BigEndian.AppendUint64(append(s.key[:0], partition...), uint64(chunk))
	return s.key
}

// visitParked is visit for a parked partition, whose record is followed by rest.
func (s *stream) visitParked(partition []byte, v visit, rest []byte, entries []sorted.Entry, out *flow.Output) error {
	if len(entries) > 0 {
		quiet, err := s.watchRows(partition, v, rest, entries, out)
		if quiet || err != nil {
			return err
		}
	}
	from := s.rows.Len()
	for chunk := range v.chunks {
		rows, _, err := s.chunks.Get(s.chunkKey(partition, chunk))
		if err == nil {
			err = s.addRows(rows)
		}
		if err == nil {
			err = s.chunks.Delete(s.key)
		}
		if err != nil {
			return err
		}
	}
	return s.endVisit(partition, v, from, entries)
}

// watchRows gives new rows to a partition's watch. If that stays quiet, it stores them.
func (s *stream) watchRows(partition []byte, v visit, rest []byte, entries []sorted.Entry, out *flow.Output) (quiet bool, err error) {
	if err := s.scanFrame(out); err != nil {
		return false, err
	}
	defer s.clear()
	if err := s.addRows(s.watch.load(rest)); err != nil {
		return false, err
	}
	if err := s.addEntries(entries); err != nil {
		return false, err
	}
	rows := span{to: s.rows.Len(), horizon: s.frontier()}
	if err := s.evaluate(out.Env(), rows); err != nil {
		return false, err
	}
	if err := s.watch.follow(s.watch.tail, rows.to); err != nil || !s.watch.isQuiet(s.frontier()) {
		return false, err
	}
	return true, s.putParked(partition, v.duty, v.record, rows, s.watch.tail)
}
