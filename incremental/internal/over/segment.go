package over

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/meter"
)

// A segment is a run of a partition's entries. Those from lo up to hi are to
// be computed, and the rest is all that they read: where the segment's edge
// cuts a frame short, so does the partition's.
type segment struct {
	entries []entry
	lo, hi  int
	// base is the entry before the first, if it has a key. Running totals go on from its carry.
	base entry

	functions []computation
	frames    []*frame // by call; nil for one that has none
	totals    []*runningTotal
	// running says that entries carry something on, and ranked that ranks are among it.
	running, ranked bool

	// columns holds the entries' columns that the functions read.
	columns *changelog.Batch
	// group numbers each entry's peers, and starts holds each group's first entry, then the end.
	group, starts []int
	ranks         []ranks

	results  *changelog.Batch // from lo
	failures map[int]*sql.Error

	instance *flow.Instance
	// work lets a cancel stop the functions, and held is the bytes of the entries and of what they have computed.
	work meter.Meter
	held int
}

// entryWork is what the meter counts for an entry, each time that a function reads it.
const entryWork = 32

// A computation appends the value of one call for an entry, or else fails. It is
// called for each entry in order, after prepare.
type computation interface {
	prepare()
	value(out *sql.Vector, i int) *sql.Error
}

type ranks struct{ row, rank, dense int64 }

func newSegment(in *flow.Instance, op *plan.Over) (*segment, error) {
	types := in.InputTypes(0)
	s := &segment{
		columns: &changelog.Batch{Columns: make([]*sql.Vector, len(types))}, frames: make([]*frame, len(op.Calls)),
		results: changelog.NewBatch(in.Node.Types[len(types):], 0), failures: map[int]*sql.Error{},
		instance: in, work: in.Meter(),
	}
	b := builder{Instance: in, op: op, segment: s}
	for i := range op.Calls {
		f, err := b.function(i)
		if err != nil {
			return nil, err
		}
		s.functions, s.running = append(s.functions, f), s.running || op.Calls[i].Running()
	}
	if op.Closing {
		s.functions, s.frames = append(s.functions, b.closing()), append(s.frames, nil)
	}
	return s, nil
}

func (s *segment) reset() { s.entries, s.lo, s.hi, s.base = s.entries[:0], 0, 0, entry{} }

// compute sets the results of the entries from lo up to hi. The entries occupy size bytes.
func (s *segment) compute(size int) (err error) {
	if s.lo == s.hi {
		return nil
	}
	defer meter.Catch(&err)
	s.held = size
	s.decode()
	s.results.Reset()
	clear(s.failures)
	for call, f := range s.functions {
		if frame := s.frames[call]; frame != nil {
			frame.prepare()
		}
		f.prepare()
		column := s.results.Columns[call]
		for i := s.lo; i < s.hi; i++ {
			before := len(column.Data)
			if failure := f.value(column, i); failure != nil {
				column.AppendNull()
				s.failures[i] = cmp.Or(s.failures[i], failure)
			}
			s.grow(len(column.Data) - before)
		}
	}
	return nil
}

// grow counts the work of a value that has been computed for an entry, and its bytes. One wide
// value may be given to every entry, so that can need more memory than the operator may have.
func (s *segment) grow(bytes int) {
	s.work.Work(entryWork + bytes)
	if bytes <= entryBytes {
		return
	}
	s.held += bytes
	if err := s.instance.Afford(s.held); err != nil {
		s.work.Stop(err)
	}
}

// decode finds the entries' columns, peers and ranks.
func (s *segment) decode() {
	s.columns.Reset()
	s.group, s.starts, s.ranks = s.group[:0], s.starts[:0], s.ranks[:0]
	last, previous := s.readCarry(), &s.base
	for i := range s.entries {
		e := &s.entries[i]
		s.work.Work(entryWork + len(e.row))
		s.columns.AppendEncoded(e.row, 1)
		isPeer := (i > 0 || previous.key != nil) && bytes.Equal(e.sortKey(), previous.sortKey())
		if last.row++; !isPeer {
			last.rank, last.dense = last.row, last.dense+1
		}
		if i == 0 || !isPeer {
			s.starts = append(s.starts, i)
		}
		s.group, s.ranks, previous = append(s.group, len(s.starts)-1), append(s.ranks, last), e
	}
	s.starts = append(s.starts, len(s.entries))
}

// readCarry gives each running total its state at the base, and returns the base's ranks.
func (s *segment) readCarry() (r ranks) {
	carry := s.base.carry
	if s.ranked && len(carry) > 0 {
		r.row, carry = keyed.CutVarint(carry)
		r.rank, carry = keyed.CutVarint(carry)
		r.dense, carry = keyed.CutVarint(carry)
	}
	for _, t := range s.totals {
		if t.initial = nil; len(carry) > 0 {
			t.initial, carry = keyed.CutField(carry)
		}
	}
	return r
}

// appendCarry appends what an entry carries on to the next.
func (s *segment) appendCarry(dst []byte, i int) []byte {
	if r := s.ranks[i]; s.ranked {
		dst = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(dst, r.row), r.rank), r.dense)
	}
	for _, t := range s.totals {
		dst = keyed.AppendField(dst, t.before(i+1))
	}
	return dst
}

// outcome returns a computed entry's results, in dst's memory.
func (s *segment) outcome(dst flow.Outcome, i int) flow.Outcome {
	if failure := s.failures[i]; failure != nil {
		return dst.Failure(failure)
	}
	return dst.Values(s.results.Columns, i-s.lo)
}

// peers returns the run of entries that tie with one.
func (s *segment) peers(i int) span { return span{s.starts[s.group[i]], s.starts[s.group[i]+1]} }

// A builder makes a segment's functions.
type builder struct {
	*flow.Instance
	*segment
	op *plan.Over
}

// column returns the vector that will hold an input column of the entries.
func (b builder) column(index int) *sql.Vector {
	if b.columns.Columns[index] == nil {
		b.columns.Columns[index] = sql.NewVector(b.InputTypes(0)[index], 0)
	}
	return b.columns.Columns[index]
}

func (b builder) function(call int) (computation, error) {
	c := &b.op.Calls[call]
	args := make([]*sql.Vector, len(c.Args))
	for i, arg := range c.Args {
		args[i] = b.column(arg)
	}
	if f := b.positional(c.Func, args); f != nil {
		b.ranked = b.ranked || c.Running()
		return f, nil
	}
	frame, err := b.frame(c.Frame)
	if err != nil {
		return nil, err
	}
	b.frames[call] = frame
	in := framed{segment: b.segment, frame: frame, args: args}
	if c.Filter != nil {
		in.filter = b.column(*c.Filter)
	}
	if slices.Contains([]string{"first_value", "last_value", "nth_value"}, c.Func) {
		return b.picker(c, in), nil
	}
	return b.aggregate(c, in)
}
