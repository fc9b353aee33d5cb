package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/weirdb/weir/sql"
)

// An Operator is a pointer to one of this package's operator types.
//
// Each type answers all of these questions in its own file. None has a default,
// so an operator that leaves one out does not compile. In every method, n is the
// operator's node and in has an entry for each of its inputs.
type Operator interface {
	// Name is the operator's name in stored plans and statistics. It is the same for
	// every value of the type, nil included, and never changes.
	Name() string
	// describe returns the operator's line in EXPLAIN and the names of its columns.
	describe(d *describer, in []names) NodeText

	// types returns the types of the output's columns.
	types(in []*Node) []sql.Type
	// appendOnly reports whether the operator never retracts a row. It may read
	// only the inputs' Types, AppendOnly and Times.
	appendOnly(in []*Node) bool
	// keyWidth estimates how many columns it takes to identify an output row, or
	// returns noKey. It only guides the choice between ways to run a join.
	keyWidth(in []int) int

	// times returns the output's frontiers, in order of column. The Builder calls
	// it once, so it may also record in the operator which frontiers to follow.
	times(b *Builder, in []*Node) []Time
	// closesBy lists the columns by whose frontiers the operator closes or frees
	// its state. A row that comes too late for one of them is kept from the operator.
	closesBy(n *Node, in []*Node) []TimeSource
	// padded reports whether an outer join may have left one output row with NULL in
	// all the given time columns. There is at least one of them.
	padded(p *Plan, n *Node, columns []int) bool

	// storage lists the state that the operator keeps from step to step in a view.
	storage(n *Node, in []*Node) []Storage
	// recitable reports whether that state holds all the rows that the operator has
	// given. If it does, the implementation must be able to give them again.
	recitable(n *Node, in []*Node) bool
	// endless names the input that makes the output grow for ever, and is empty if none
	// does. It is given the same for each of the operator's inputs.
	endless(relations Relations, in []string) string

	// repeatability says what the output depends on besides the inputs' rows.
	repeatability() repeatability
	// traits returns the promises that the operator makes about how it runs.
	traits(n *Node) traits
	// renumbered returns a copy that reads each input column at another position.
	// It returns nil unless the output is the input's rows, perhaps with more columns,
	// and the fate of each row follows from the columns that the operator names.
	renumbered(to func(column int) int) Operator
}

// noKey is the key width of rows that are not known to have a key.
const noKey = math.MaxInt

// traits are promises that each permit a shortcut. It is always safe not to make one.
type traits struct {
	// rowwise says that the operator gives all that comes of a row at once, and
	// remembers nothing of it. A late row may pass through such an operator.
	rowwise bool
	// passesThrough says that a change to a window which has closed does the operator no harm.
	passesThrough bool
	// reusable says that an ad-hoc query leaves nothing in the operator that its next run could see.
	reusable bool
	// cutsWindows says that the operator puts rows in windows, and so drops those that have no time.
	cutsWindows bool
	// waitsForClose says that the operator gives a row only once a frontier has closed it.
	waitsForClose bool
}

// A repeatability says what an operator's output depends on besides its inputs' rows and the present time.
type repeatability struct {
	// onSteps says that the net output can change if several steps are merged into one.
	onSteps bool
	// onTiming says that the output depends on when each change came, so that
	// running the operator once over its inputs' present rows may give other rows.
	onTiming bool
	// history, unless empty, says that such a difference lasts: new state would never
	// give the old rows again. It is what a warning calls the operator.
	history string
}

var (
	// repeatable is for an operator whose output depends on nothing else.
	repeatable = repeatability{}
	// delayed is for one that only gives the same changes later.
	delayed = repeatability{onTiming: true}
	// stepDependent is for one whose output depends on where one step ends and the next begins.
	stepDependent = repeatability{onSteps: true}
)

// historyDependent is for an operator whose rows record the order in which its input came.
func historyDependent(name string) repeatability {
	return repeatability{onSteps: true, onTiming: true, history: name}
}

// operators makes an empty operator of each name, for decoding.
var operators = map[string]func() Operator{}

// register lets stored plans name an operator type. Each operator's file calls it from init.
func register[T any, P interface {
	*T
	Operator
}]() {
	name := P(nil).Name()
	if operators[name] != nil {
		panic(fmt.Sprintf("two operators are named %q", name))
	}
	operators[name] = func() Operator { return P(new(T)) }
}

// Operators returns the name of each kind of operator, in alphabetical order.
func Operators() []string { return slices.Sorted(maps.Keys(operators)) }
