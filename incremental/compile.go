package incremental

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/recursion"
	"github.com/weirdb/weir/incremental/internal/rowwise"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A program is a plan laid out as the stages of a circuit.
type program struct {
	plan    *plan.Plan
	circuit *flow.Circuit
	// clocks is nil where there is no event time, and read is set for an ad-hoc query.
	clocks func(node plan.NodeID, column int) *flow.Clock
	read   Reader

	// config is set for a view, and around, the site of its recursion, for a recursive term.
	config *Config
	gates  *gates
	around *flow.Site

	arguments map[int][]*flow.Stage // of a recursive term
	stages    []*flow.Stage         // by node, the stage that gives its rows
	leaves    []leaf
	histories []historyLeaf
	joins     []*joinLeaf
}

// A leaf is a stage that is fed the changes of a relation or of a kept node.
type leaf struct {
	op    plan.Operator
	stage *flow.Stage
}

// compile adds the stages of every node, and a last one that passes the result to emit.
func (p *program) compile(emit Emitter) error {
	nodes := p.plan.Nodes
	readers := make([][]plan.NodeID, len(nodes))
	for id, n := range nodes {
		for _, in := range n.Inputs {
			readers[in] = append(readers[in], plan.NodeID(id))
		}
	}
	p.stages = make([]*flow.Stage, len(nodes))
	var taps map[plan.NodeID]Emitter
	if p.config != nil {
		taps = p.config.Taps
	}
	for id := range taps {
		readers[id] = nil // a tap reads all of its rows and columns
	}
	var read [][]bool
	if slices.ContainsFunc(nodes, isExpand) {
		read = columnsRead(nodes, readers)
	}
	var site *flow.Site
	for id := range nodes {
		if p.stages[id] != nil {
			continue // it was fused with the filter beneath it
		}
		site = p.site(plan.NodeID(id))
		if isExpand(site.Node) {
			site.Read = read[id]
		}
		p.addGates(site)
		if err := p.place(site, readers[id]); err != nil {
			return err
		}
	}
	output := func(from *flow.Stage, emit Emitter) {
		site.Local(func(*flow.Instance) (flow.Operator, error) { return &result{emit: emit}, nil }, from)
	}
	for id, tap := range taps {
		output(p.stages[id], tap)
	}
	output(p.stages[len(nodes)-1], emit)
	return p.circuit.Err()
}

func isExpand(n *plan.Node) bool {
	_, ok := n.Op.(*plan.Expand)
	return ok
}

func (p *program) site(id plan.NodeID) *flow.Site {
	n := p.plan.Nodes[id]
	site := &flow.Site{
		Circuit: p.circuit, Node: n, Inputs: p.plan.InputsOf(n), From: plan.Pick(p.stages, n.Inputs), Number: int(id),
		Clocks: func(input, column int) *flow.Clock {
			switch {
			case p.clocks == nil:
				return nil
			case input == flow.Own:
				return p.clocks(id, column)
			default:
				return p.clocks(n.Inputs[input], column)
			}
		},
	}
	p.locate(site)
	return site
}

// place adds a node's stages. When a projection alone reads the node, it need
// not produce the columns that the projection drops.
func (p *program) place(site *flow.Site, readers []plan.NodeID) error {
	id := site.Number
	var above *plan.Project
	if len(readers) == 1 {
		above, _ = p.plan.Nodes[readers[0]].Op.(*plan.Project)
	}
	switch op := site.Node.Op.(type) {
	case *plan.Filter:
		if above != nil && !op.Lenient {
			p.stages[id] = rowwise.Calculate(site, op.Condition, above.Exprs)
			p.stages[readers[0]] = p.stages[id]
			return nil
		}
	case *plan.Join:
		if above != nil {
			site.Read = make([]bool, len(site.Node.Types))
			for _, column := range expr.Columns(above.Exprs...) {
				site.Read[column] = true
			}
		}
	}
	build := implementations[site.Node.Op.Name()]
	if build == nil {
		return sql.Unsupported("the %s operator", site.Node.Op.Name())
	}
	p.stages[id] = build(p, site)
	return p.circuit.Err()
}

// recursive adds the stage of a recursion, which lays out its own term.
func (p *program) recursive(site *flow.Site, op *plan.Recursive) *flow.Stage {
	return recursion.Build(site, op, func(step *plan.Plan, emit func(*changelog.Batch) error) (recursion.Term, error) {
		return p.compileTerm(site, step, emit)
	})
}

// compileTerm lays out a recursive term. It is maintained from round to round, even in an ad-hoc query.
func (p *program) compileTerm(around *flow.Site, step *plan.Plan, emit func(*changelog.Batch) error) (recursion.Term, error) {
	settings := p.circuit.Settings
	settings.Workers, settings.AdHoc, settings.Strict, settings.Nanos = 1, false, false, nil
	term := program{plan: step, circuit: flow.New(settings), around: around, arguments: map[int][]*flow.Stage{}}
	err := term.compile(func(_ int, b *changelog.Batch) error { return emit(b) })
	return recursion.Term{Circuit: term.circuit, Arguments: term.arguments}, err
}

func (p *program) scan(site *flow.Site, op *plan.Scan) *flow.Stage {
	if p.read != nil {
		return site.Local(func(in *flow.Instance) (flow.Operator, error) {
			return newScanner(op, p.read, in), nil
		}, site.From...)
	}
	stage := rowwise.Pick(site, op.Columns)
	p.leaves = append(p.leaves, leaf{op, stage})
	return stage
}

// kept adds the leaf that is fed the rows of an old view's node.
func (p *program) kept(site *flow.Site, op *plan.Kept) *flow.Stage {
	stage := rowwise.Union(site)
	p.leaves = append(p.leaves, leaf{op, stage})
	return stage
}

// argument adds a leaf of a recursive term, which its recursion feeds.
func (p *program) argument(site *flow.Site, op *plan.Argument) *flow.Stage {
	stage := rowwise.Union(site)
	p.arguments[op.Index] = append(p.arguments[op.Index], stage)
	return stage
}

// result hands a plan's rows to the caller.
type result struct {
	flow.Stateless
	emit Emitter
}

func (r *result) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	return r.emit(out.Worker(), b)
}
