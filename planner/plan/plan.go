// Package plan holds physical plans: what the planner produces, the catalog
// stores and package incremental runs.
//
// A plan is a DAG of operators over weighted rows. Columns are named by
// position, and an expression's columns are those of its node's input.
//
// Read it in this order:
//
//	plan.go       nodes and the stored form
//	operator.go   what every operator declares about itself
//	filter.go     a small example; each operator has a file that is named after it
//	builder.go    putting a plan together
//	summary.go    what the declarations say of a node or a whole plan
//	storage.go    the state that a view keeps
//	describe.go   a plan in words; names.go has those for columns
//	times.go      how frontiers follow from each other
//	late.go       which rows come too late for them
//	closing.go    whether the rows of EMIT ON WINDOW CLOSE do close, and if not, why
//	padded.go     rows that an outer join has left with no time
//	calendar.go   windows of whole days in a time zone
//	monotone.go   frontiers through date_trunc and its kin
//	lookahead.go  closing the rows of window functions that look ahead
//	interval.go   what a join's condition says about time
//	fuse.go       aggregates that cut their own windows
//	arrangement.go what delta joins read; sharing.go makes one join of several
//	threshold.go  joins that only compare with a changing value
//	search.go     joins that search the rows of a key; comparison.go finds what by
//
// docs/operators.md has a guide to adding an operator.
package plan

import (
	"encoding/json"
	"fmt"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
)

// A change to either of these also needs a new storage.FormatVersion, and all earlier ones must still run.
const (
	// Version numbers the stored form of plans.
	Version = 2
	// StateVersion numbers the layouts of operators' state.
	StateVersion = 1
)

// A NodeID is a node's position in its plan.
type NodeID int

// A Plan is a DAG of nodes. It is immutable, so executions may share it.
type Plan struct {
	Version int `json:"version"`
	// Nodes lists each node after its inputs. The last one gives the result.
	Nodes []*Node `json:"nodes"`
}

// A Node is an operator in its place in a plan.
type Node struct {
	Op     Operator   `json:"-"`
	Inputs []NodeID   `json:"inputs,omitempty"`
	Types  []sql.Type `json:"types"`
	// AppendOnly says that the node never retracts a row.
	AppendOnly bool `json:"appendOnly,omitempty"`
	// Times lists the output columns that have a frontier.
	Times []Time `json:"times,omitempty"`
	// Layout is the StateVersion that the node was planned under. Its state stays
	// in that layout for life, also when a replacement keeps it among newer nodes.
	Layout int `json:"layout"`

	// settled says that the node retracts only to make up for late rows.
	settled bool
}

// A Time says how the frontier of an output column follows from the inputs'.
//
// A row is closed once its value is below the frontier's Close, and no change
// comes any more for a row whose value is below its Seal.
type Time struct {
	Column int `json:"column"`
	// From lists the frontiers of which this is the least. A scan has none.
	From []TimeSource `json:"from,omitempty"`
	// Lateness is the most by which Seal trails Close, in microseconds.
	Lateness int64 `json:"lateness,omitempty"`

	// The rest serves the Builder. Bounds of the same windows share a family, in
	// which the end closes no later than the start.
	family *Window
	end    bool
	// leaky says that rows below the frontier still come, and are yet to be dropped.
	leaky bool
	// grain is about how long a truncated time keeps one value, in microseconds.
	grain int64
}

// A TimeSource is the frontier of an input's column, moved by Shift microseconds.
// If the values are all Phase plus a multiple of Grid, it is then raised to the next of them.
type TimeSource struct {
	Input  int   `json:"input"`
	Column int   `json:"column"`
	Shift  int64 `json:"shift,omitempty"`
	Grid   int64 `json:"grid,omitempty"`
	Phase  int64 `json:"phase,omitempty"`
	// Grace is taken off the input's Seal first.
	Grace int64 `json:"grace,omitempty"`
	// StartOf or EndOf, unless nil, stands in for those three. The column is that
	// bound of windows in a time zone, and its frontier is that of Calendar.FirstOpen.
	StartOf *Window `json:"startOf,omitempty"`
	EndOf   *Window `json:"endOf,omitempty"`
	// Through, unless nil, stands in for them likewise. The column is that function of the input's.
	Through *Monotone `json:"through,omitempty"`
}

// Root returns the node that gives the result.
func (p *Plan) Root() *Node { return p.Nodes[len(p.Nodes)-1] }

// InputsOf returns the nodes that n reads.
func (p *Plan) InputsOf(n *Node) []*Node { return Pick(p.Nodes, n.Inputs) }

// Reads returns, for each scanned relation, the columns that are read, in order.
func (p *Plan) Reads() map[changelog.RelationID][]int {
	reads := map[changelog.RelationID][]int{}
	for _, n := range p.Nodes {
		switch op := n.Op.(type) {
		case *Scan:
			addColumns(reads, op.Relation, op.Columns...)
		case *DeltaJoin:
			op.addReads(reads)
		}
	}
	return reads
}

// Time returns the description of a column's frontier, or nil if it has none.
func (n *Node) Time(column int) *Time {
	for i := range n.Times {
		if n.Times[i].Column == column {
			return &n.Times[i]
		}
	}
	return nil
}

// Encode returns the plan's stored form.
func (p *Plan) Encode() ([]byte, error) { return json.Marshal(p) }

// Decode returns the plan that Encode wrote.
func Decode(data []byte) (*Plan, error) {
	var header struct{ Version int }
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("decode plan: %w", err)
	}
	if header.Version < 1 || header.Version > Version {
		return nil, fmt.Errorf("decode plan: it has version %d, and this build reads up to version %d", header.Version, Version)
	}
	p := new(Plan)
	if err := json.Unmarshal(data, p); err != nil {
		return nil, fmt.Errorf("decode plan: %w", err)
	}
	return p, nil
}

// nodeFields is a Node without its JSON methods.
type nodeFields Node

type storedNode struct {
	Name     string          `json:"op"`
	Settings json.RawMessage `json:"with"`
	nodeFields
}

// MarshalJSON writes the node with its operator's name.
func (n *Node) MarshalJSON() ([]byte, error) {
	settings, err := json.Marshal(n.Op)
	if err != nil {
		return nil, err
	}
	return json.Marshal(storedNode{n.Op.Name(), settings, nodeFields(*n)})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (n *Node) UnmarshalJSON(data []byte) error {
	var stored storedNode
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*n = Node(stored.nodeFields)
	if n.Layout > StateVersion {
		return fmt.Errorf("the state of a %s has version %d, and this build reads up to version %d", stored.Name, n.Layout, StateVersion)
	}
	newOperator := operators[stored.Name]
	if newOperator == nil {
		return fmt.Errorf("unknown operator %q", stored.Name)
	}
	n.Op = newOperator()
	return json.Unmarshal(stored.Settings, n.Op)
}
