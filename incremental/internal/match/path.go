package match

import (
	"slices"

	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/pattern"
)

// A path is the rows that an attempt has taken so far, which are consecutive. An offset counts from the first of them.
type path struct {
	frame *frame
	span
	start  int
	labels []label
	// number is what the match's number would be.
	number int64
	// names has that of each variable.
	names [][]byte

	sets []*members
	// listed counts the first labels that have not changed since the sets were updated.
	listed int
}

// A label says how a row was taken.
type label struct {
	variable int32
	excluded bool
}

// members lists the offsets of a path's rows that belong to some variables.
type members struct {
	of          pattern.Set
	rows        []int32
	aggregators []*aggregator
}

func newPath(f *frame, variables []string) *path {
	p := &path{frame: f}
	for _, name := range variables {
		p.names = append(p.names, []byte(name))
	}
	return p
}

// membersOf returns the list of a set's rows, which update keeps from now on.
func (p *path) membersOf(set pattern.Set) *members {
	i := slices.IndexFunc(p.sets, func(m *members) bool { return slices.Equal(m.of, set) })
	if i < 0 {
		i, p.sets = len(p.sets), append(p.sets, &members{of: set})
	}
	return p.sets[i]
}

// cut keeps so many rows.
func (p *path) cut(length int) { p.labels, p.listed = p.labels[:length], min(p.listed, length) }

// update brings the sets in line with the labels. It comes before terms are read.
func (p *path) update() {
	for _, m := range p.sets {
		kept := len(m.rows)
		for kept > 0 && int(m.rows[kept-1]) >= p.listed {
			kept--
		}
		m.rows = m.rows[:kept]
		for _, a := range m.aggregators {
			a.cut(kept)
		}
		for offset := p.listed; offset < len(p.labels); offset++ {
			if m.of.Has(int(p.labels[offset].variable)) {
				m.rows = append(m.rows, int32(offset))
			}
		}
	}
	p.listed = len(p.labels)
}

// size returns the bytes that the path occupies.
func (p *path) size() int {
	bytes := 8 * len(p.labels)
	for _, m := range p.sets {
		bytes += 4 * len(m.rows)
		for _, a := range m.aggregators {
			bytes += a.size()
		}
	}
	return bytes
}

// among returns how many of the rows are among a path's first so many.
func (m *members) among(length int) int {
	if n := len(m.rows); n == 0 || int(m.rows[n-1]) < length {
		return n
	}
	n, _ := slices.BinarySearch(m.rows, int32(length))
	return n
}

// A reader gives the value of a term.
type reader struct {
	plan.MatchTerm
	path       *path
	members    *members
	aggregator *aggregator
}

// newReader returns a term's reader. backtracks says that it reads the path while that is searched for.
func (p *path) newReader(t plan.MatchTerm, backtracks bool) (r *reader, err error) {
	r = &reader{MatchTerm: t, path: p, members: p.membersOf(t.Of)}
	if t.Reads == pattern.Aggregate {
		r.aggregator, err = newAggregator(r, backtracks)
		r.members.aggregators = append(r.members.aggregators, r.aggregator)
	}
	return r, err
}

// read appends the term's value. Unless it is final, it sees only the path's first so many rows.
func (r *reader) read(out *sql.Vector, running int) error {
	if r.Final {
		running = len(r.path.labels)
	}
	switch r.Reads {
	case pattern.Number:
		out.AppendWord(r.path.number)
	case pattern.Matched:
		out.AppendWord(1)
	case pattern.Aggregate:
		return r.aggregator.read(out, r.members.among(running))
	default:
		r.readRow(out, r.members.among(running))
	}
	return nil
}

// readRow is read for a term of one row, which it finds from the first so many members.
func (r *reader) readRow(out *sql.Vector, members int) {
	if r.Offset >= members {
		out.AppendNull()
		return
	}
	member := members - 1 - r.Offset
	if r.First {
		member = r.Offset
	}
	p := r.path
	offset := int(r.members.rows[member]) + r.Shift
	switch row := p.start + offset; {
	case row < p.from || row >= p.to, r.Reads == pattern.Classifier && (offset < 0 || offset >= len(p.labels)):
		out.AppendNull()
	case r.Reads == pattern.Classifier:
		out.AppendBytes(p.names[p.labels[offset].variable])
	case r.Reads == pattern.Exists:
		out.AppendWord(1)
	default:
		out.AppendFrom(p.frame.rows.Columns[r.Column], row)
	}
}
