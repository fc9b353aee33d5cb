package over

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/extreme"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/codec"
)

func (b builder) aggregate(c *plan.WindowCall, f framed) (computation, error) {
	signature := aggregate.Lookup(c.Func)
	switch {
	case signature == nil || signature.Class == aggregate.Window:
		return nil, sql.Unsupported("the window function %s", c.Func)
	case signature.Class == aggregate.Collected:
		return &repeater{framed: f, source: b.collection(f, signature)}, nil
	case signature.Class == aggregate.Accumulated && c.Running():
		return b.runningTotal(f, &summer{framed: f, Accumulator: signature.NewAccumulator()}), nil
	case signature.Class == aggregate.Accumulated:
		return &repeater{framed: f, source: &slider{summer: summer{framed: f, Accumulator: signature.NewAccumulator()}}}, nil
	case c.Running():
		return b.runningTotal(f, &summer{framed: f, Accumulator: extreme.New(c.Type, signature.Class)}), nil
	default:
		return &repeater{framed: f, source: &tournament{framed: f, minimum: signature.Class == aggregate.Minimum}}, nil
	}
}

// A repeater computes a function only when the frame differs from the previous entry's.
type repeater struct {
	framed
	source computation
	// last is the previous entry's frame, if known is set, and failure its failure.
	last    [3]span
	known   bool
	failure *sql.Error
}

func (r *repeater) prepare() {
	r.known = false
	r.source.prepare()
}

func (r *repeater) value(out *sql.Vector, i int) *sql.Error {
	if pieces := r.frame.pieces(i); !r.known || pieces != r.last {
		r.last, r.known, r.failure = pieces, true, r.source.value(out, i)
	} else if r.failure == nil {
		out.AppendFrom(out, out.Len()-1)
	}
	return r.failure
}

// A fold adds entries, one at a time, to a state of bytes.
type fold interface {
	empty(state []byte) []byte
	add(state []byte, i int) []byte
	Result(out *sql.Vector, state []byte) *sql.Error
}

// A runningTotal is a function whose frame starts with the partition. It keeps
// the state before each entry, and each entry stores the state after it.
type runningTotal struct {
	framed
	fold fold
	// initial is the state before the segment, or nil at the partition's start.
	initial       []byte
	state, states []byte
	starts        []int
}

func (b builder) runningTotal(f framed, by fold) computation {
	t := &runningTotal{framed: f, fold: by}
	b.totals = append(b.totals, t)
	return t
}

func (t *runningTotal) prepare() {
	if t.state = t.fold.empty(t.state); t.initial != nil {
		t.state = append(t.state[:0], t.initial...)
	}
	t.states, t.starts = append(t.states[:0], t.state...), append(t.starts[:0], 0, len(t.state))
	for i := range t.entries {
		t.state = t.fold.add(t.state, i)
		t.grow(len(t.state))
		t.states = append(t.states, t.state...)
		t.starts = append(t.starts, len(t.states))
	}
}

func (t *runningTotal) before(i int) []byte { return t.states[t.starts[i]:t.starts[i+1]] }

func (t *runningTotal) value(out *sql.Vector, i int) *sql.Error {
	return t.fold.Result(out, t.before(t.frame.of(i).end))
}

// A summer is the fold of an accumulator.
type summer struct {
	framed
	aggregate.Accumulator
	states       [1][]byte
	rows, groups []int32
}

func (s *summer) empty(state []byte) []byte { return append(state[:0], make([]byte, s.Size())...) }

func (s *summer) add(state []byte, i int) []byte { return s.update(state, span{i, i + 1}, 1) }

// update adds some entries to a state, or takes them out.
func (s *summer) update(state []byte, entries span, weight int64) []byte {
	s.rows, s.groups = s.rows[:0], s.groups[:0]
	s.work.Work(entryWork * max(entries.end-entries.start, 0))
	for i := entries.start; i < entries.end; i++ {
		if s.passes(i) {
			s.rows, s.groups, s.columns.Weights[i] = append(s.rows, int32(i)), append(s.groups, 0), weight
		}
	}
	if s.states[0] = state; len(s.rows) > 0 {
		s.Update(s.states[:], aggregate.Input{Args: s.args, Weights: s.columns.Weights, Rows: s.rows, Groups: s.groups})
	}
	return s.states[0]
}

// A slider moves one state from frame to frame, at the cost of the entries that enter and leave.
type slider struct {
	summer
	state []byte
	held  [3]span
}

func (s *slider) prepare() { s.state, s.held = s.empty(s.state), [3]span{} }

func (s *slider) value(out *sql.Vector, i int) *sql.Error {
	for k, to := range s.frame.pieces(i) {
		from := s.held[k]
		s.state = s.update(s.state, span{to.start, min(to.end, from.start)}, +1)
		s.state = s.update(s.state, span{max(to.start, from.end), to.end}, +1)
		s.state = s.update(s.state, span{from.start, min(from.end, to.start)}, -1)
		s.state = s.update(s.state, span{max(from.start, to.end), from.end}, -1)
		s.held[k] = to
	}
	return s.Result(out, s.state)
}

// A tournament finds the least or greatest value of any span in logarithmic time.
type tournament struct {
	framed
	minimum bool
	// winners is a binary tree whose leaves are its second half. It holds entries, or -1 for none.
	winners []int
}

func (t *tournament) prepare() {
	n := len(t.entries)
	t.winners = slices.Grow(t.winners[:0], 2*n)[:2*n]
	for i := range n {
		if t.winners[n+i] = i; !t.passes(i) || t.args[0].IsNull(i) {
			t.winners[n+i] = -1
		}
	}
	for i := n - 1; i > 0; i-- {
		t.work.Work(entryWork)
		t.winners[i] = t.winner(t.winners[2*i], t.winners[2*i+1])
	}
}

// winner returns the better entry, and of equals the later.
func (t *tournament) winner(a, b int) int {
	if a < 0 || b < 0 {
		return max(a, b)
	}
	switch order := codec.Compare(t.args[0].Type, t.args[0].Value(a), t.args[0].Value(b)); {
	case order == 0:
		return max(a, b)
	case order < 0 == t.minimum:
		return a
	default:
		return b
	}
}

func (t *tournament) value(out *sql.Vector, i int) *sql.Error {
	best, n := -1, len(t.entries)
	for _, p := range t.frame.pieces(i) {
		for lo, hi := p.start+n, p.end+n; lo < hi; lo, hi = (lo+1)/2, hi/2 {
			if lo%2 == 1 {
				best = t.winner(best, t.winners[lo])
			}
			if hi%2 == 1 {
				best = t.winner(best, t.winners[hi-1])
			}
		}
	}
	if best < 0 {
		out.AppendNull()
	} else {
		out.AppendFrom(t.args[0], best)
	}
	return nil
}

// collection returns a function that needs all its frame's arguments.
func (b builder) collection(f framed, signature *aggregate.Signature) plain {
	all := &changelog.Batch{Columns: f.args}
	collect, gathered := signature.Collector(), all.Empty(0)
	return func(out *sql.Vector, i int) *sql.Error {
		gathered.Reset()
		for _, p := range f.frame.pieces(i) {
			for row := p.start; row < p.end; row++ {
				f.work.Work(entryWork)
				if f.passes(row) {
					gathered.AppendRow(all, row, 1)
				}
			}
		}
		return collect(b.Env, &f.work, out, gathered.Columns, gathered.Weights)
	}
}
