package match

import (
	"slices"

	"github.com/weirdb/weir/sql/pattern"
)

// An outlook says, for each choice of the automaton at each row, whether any path from there has an outcome.
// A search that consults it never backtracks far, so a span costs its rows times the states, plus the matches' rows.
//
// A condition that depends on the match so far may always have an outcome, so the outlook does not see past it.
type outlook struct {
	ready bool
	from  int
	// slots has each choice's place among the width cells of a position.
	slots []int32
	width int
	cells []prospect
	// here and next have the prospect of every state at two positions.
	here, next []prospect
}

// A prospect that is not negative is the least limit under which some path has an outcome. If none has, it is
// the complement of the last position that the paths look at.
type prospect int32

func deadEnd(reach int) prospect { return ^prospect(reach) }

// either returns the prospect of having two ways.
func either(a, b prospect) prospect {
	if (a < 0) == (b < 0) {
		return min(a, b)
	}
	return max(a, b)
}

// at reports whether a choice is worth making under a limit. If not, it also returns how far the paths from it could look.
func (o *outlook) at(state int32, position, limit int) (viable bool, reach int) {
	p := o.cells[(position-o.from)*o.width+int(o.slots[state])]
	if p < 0 {
		return false, int(^p)
	}
	const anywhere = 1 << 31
	return int(p) <= limit, anywhere
}

// buildOutlook fills the outlook from the span's end back to the present attempt. The search holds so many other bytes.
func (s *searcher) buildOutlook(held int) error {
	o, states := &s.outlook, s.automaton.States
	if o.slots == nil {
		o.slots, o.here, o.next = make([]int32, len(states)), make([]prospect, len(states)), make([]prospect, len(states))
		for i, st := range states {
			if st.Op == pattern.Choose {
				o.slots[i] = int32(o.width)
				o.width++
			}
		}
	}
	o.from = s.path.start
	size := (s.path.to - o.from + 1) * o.width
	if err := s.instance.Afford(held + 4*size); err != nil {
		return err
	}
	o.cells = slices.Grow(o.cells[:0], size)[:size]
	for position := s.path.to; position >= o.from; position-- {
		if err := s.instance.Poll(); err != nil {
			return err
		}
		o.here, o.next = o.next, o.here
		cells := o.cells[(position-o.from)*o.width:]
		for _, state := range s.automaton.Order {
			o.here[state] = s.prospectOf(&states[state], position)
			if states[state].Op == pattern.Choose {
				cells[o.slots[state]] = o.here[state]
			}
		}
	}
	o.ready = true
	return nil
}

// prospectOf follows take, choose and anchor for all paths at once.
func (s *searcher) prospectOf(st *pattern.State, position int) prospect {
	o, rows := &s.outlook, &s.path.span
	switch {
	case st.Op == pattern.Accept, st.Op == pattern.AtEnd && position == rows.to && !rows.closed:
		return prospect(position)
	case st.Op == pattern.Choose:
		return either(o.here[st.Next], o.here[st.Other])
	case st.Op == pattern.AtStart && position == rows.from, st.Op == pattern.AtEnd && position == rows.to:
		return either(o.here[st.Next], deadEnd(position))
	case st.Op != pattern.Take, position == rows.to && rows.closed:
		return deadEnd(position)
	}
	c := s.conditions[st.Variable]
	if position+c.ahead >= rows.to && !rows.closed {
		return prospect(position + 1)
	}
	switch v := c.positional.verdicts[position]; {
	case v == no:
		return deadEnd(position + c.ahead)
	case v == fails || c.historic != nil:
		return prospect(position + 1)
	default:
		return either(o.next[st.Next], deadEnd(position+c.ahead))
	}
}
