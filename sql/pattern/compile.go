package pattern

import (
	"slices"

	"github.com/weirdb/weir/sql"
)

// MaxStates bounds an automaton. Counted repetitions and permutations are written out in it.
const MaxStates = 20_000

// ErrTooLarge refuses a pattern that needs more.
var ErrTooLarge = sql.Errorf(sql.StatementTooComplex, "row pattern is too large").
	WithDetail("With its counted repetitions and permutations written out, it may have at most %d elements.", MaxStates).
	WithHint("Count rows in DEFINE, as in a AS count(a.*) <= 100000.")

// An Op is what a state does.
type Op uint8

// The operations.
const (
	Accept  Op = iota // the match is complete
	Take              // map a row to Variable, and go to Next
	Choose            // go to Next by preference, and else to Other
	AtStart           // go to Next if no row of the partition comes before
	AtEnd             // go to Next if none is left
)

// A State is one step of an automaton. States are named by their positions.
type State struct {
	Op Op
	// Excluded marks a Take inside an exclusion.
	Excluded    bool
	Variable    int32
	Next, Other int32
}

// An Automaton is a compiled pattern. Every cycle in it takes a row.
type Automaton struct {
	States []State
	Entry  int32
	// Order lists the states, each after those that it leads to without taking a row.
	Order []int32
}

// Compile returns the automaton whose paths, in order of preference, are the pattern's ways to match.
func Compile(n *Node) (_ *Automaton, err error) {
	defer sql.Catch(&err)
	c := &compiler{numbers: map[State]int32{}, entries: map[job]int32{}, loops: map[job]int32{}}
	accept := c.add(State{Op: Accept})
	a := &Automaton{Entry: c.compile(n, exits{accept, accept})}
	a.States = c.states
	listed := make([]bool, len(a.States))
	for state := range a.States {
		a.list(int32(state), listed)
	}
	return a, nil
}

func (a *Automaton) list(state int32, listed []bool) {
	if listed[state] {
		return
	}
	listed[state] = true
	switch s := a.States[state]; s.Op {
	case Choose:
		a.list(s.Next, listed)
		a.list(s.Other, listed)
	case AtStart, AtEnd:
		a.list(s.Next, listed)
	}
	a.Order = append(a.Order, state)
}

// exits says where to go after a part of a pattern. An optional turn of a repetition ends
// the repetition if it takes no row, so that depends on whether the turn has taken one yet.
type exits struct{ empty, taken int32 }

// afterRow returns the exits for a turn that has taken a row.
func (e exits) afterRow() exits { return exits{e.taken, e.taken} }

type job struct {
	node *Node
	exits
}

// A compiler works from the end of a pattern to its start.
type compiler struct {
	states  []State
	numbers map[State]int32
	// entries has the first state of each part that has been compiled, and loops that of each unbounded repetition's further turns.
	entries, loops map[job]int32
	excluding      bool
	work           int
}

// add returns the number of a state, which is new unless an equal one exists.
func (c *compiler) add(s State) int32 {
	number, ok := c.numbers[s]
	if !ok {
		number = c.reserve()
		c.states[number], c.numbers[s] = s, number
	}
	return number
}

func (c *compiler) reserve() int32 {
	if len(c.states) >= MaxStates {
		panic(ErrTooLarge)
	}
	c.states = append(c.states, State{})
	return int32(len(c.states) - 1)
}

// compile returns the first state of n.
func (c *compiler) compile(n *Node, to exits) int32 {
	// Parts that make no state, as in (){9999}{9999}, are bounded too.
	const maxWork = 32 * MaxStates
	c.work++
	if c.work > maxWork {
		panic(ErrTooLarge)
	}
	entry, ok := c.entries[job{n, to}]
	if !ok {
		entry = c.translate(n, to)
		c.entries[job{n, to}] = entry
	}
	return entry
}

func (c *compiler) translate(n *Node, to exits) int32 {
	switch n.Kind {
	case Variable:
		return c.add(State{Op: Take, Variable: int32(n.Variable), Excluded: c.excluding, Next: to.taken})
	case Start:
		return c.add(State{Op: AtStart, Next: to.empty})
	case End:
		return c.add(State{Op: AtEnd, Next: to.empty})
	case Exclusion:
		outer := c.excluding
		c.excluding = true
		entry := c.compile(n.Items[0], to)
		c.excluding = outer
		return entry
	case Alternation:
		var entries []int32
		for _, item := range n.Items {
			entries = append(entries, c.compile(item, to))
		}
		return c.firstOf(entries)
	case Permutation:
		return c.firstOf(c.permutations(nil, nil, n.Items, to))
	case Repetition:
		return c.repetition(n, to)
	default:
		return c.sequence(n.Items, to)
	}
}

// before returns the exits of what comes just before n.
func (c *compiler) before(n *Node, to exits) exits {
	return exits{c.compile(n, to), c.compile(n, to.afterRow())}
}

func (c *compiler) sequence(items []*Node, to exits) int32 {
	for _, item := range slices.Backward(items) {
		to = c.before(item, to)
	}
	return to.empty
}

// firstOf returns a state that tries each of some others in turn.
func (c *compiler) firstOf(entries []int32) int32 {
	entry := entries[len(entries)-1]
	for _, preferred := range slices.Backward(entries[:len(entries)-1]) {
		entry = c.add(State{Op: Choose, Next: preferred, Other: entry})
	}
	return entry
}

// permutations appends the first state of each order of left that follows chosen, in lexicographic order.
func (c *compiler) permutations(entries []int32, chosen, left []*Node, to exits) []int32 {
	if len(left) == 0 {
		return append(entries, c.sequence(chosen, to))
	}
	for i, item := range left {
		entries = c.permutations(entries, append(chosen, item), slices.Concat(left[:i], left[i+1:]), to)
	}
	return entries
}

func (c *compiler) repetition(n *Node, to exits) int32 {
	rest := to
	if n.Max == Unbounded {
		loop := c.loop(n, to.taken)
		rest = exits{loop, loop}
		if to.empty != to.taken {
			rest.empty = c.add(c.turn(n, to.empty, loop))
		}
	}
	for range n.Max - n.Min {
		rest = exits{c.add(c.turn(n, to.empty, rest.taken)), c.add(c.turn(n, to.taken, rest.taken))}
	}
	for range n.Min {
		rest = c.before(n.Items[0], rest)
	}
	return rest.empty
}

// loop returns the state that takes any number of turns of a repetition, and then goes to exit.
func (c *compiler) loop(n *Node, exit int32) int32 {
	key := job{n, exits{exit, exit}}
	loop, ok := c.loops[key]
	if !ok {
		loop = c.reserve()
		c.loops[key] = loop
		choice := c.turn(n, exit, loop)
		c.states[loop] = choice
	}
	return loop
}

// turn returns the choice between one more turn of a repetition and its exit. A turn that takes a row leads to further.
func (c *compiler) turn(n *Node, exit, further int32) State {
	turn := c.compile(n.Items[0], exits{exit, further})
	if n.Reluctant {
		return State{Op: Choose, Next: exit, Other: turn}
	}
	return State{Op: Choose, Next: turn, Other: exit}
}
