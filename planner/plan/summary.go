package plan

import (
	"slices"

	"github.com/weirdb/weir/changelog"
)

// Rowwise reports whether a node gives all that comes of a row at once, and remembers nothing of it.
func (n *Node) Rowwise() bool { return n.Op.traits(n).rowwise }

// Unrepeatable names a node's operator if its rows depend on when its input came, so that it would not give them again.
func (n *Node) Unrepeatable() string { return n.Op.repeatability().history }

// DependsOnTiming reports whether a node's rows depend on when its inputs changed.
// If they do, running its plan as a query may not give the rows that the view has.
func (n *Node) DependsOnTiming() bool { return n.Op.repeatability().onTiming }

// Renumbered returns a copy of a node's operator that reads each input column at another position.
// It returns nil unless the operator treats each row by the columns that it names, whatever the other columns and rows.
func (n *Node) Renumbered(to func(column int) int) Operator { return n.Op.renumbered(to) }

// Reusable reports whether an ad-hoc query's operators can run again, because none remembers a row.
func (p *Plan) Reusable() bool {
	return !slices.ContainsFunc(p.Nodes, func(n *Node) bool { return !n.Op.traits(n).reusable })
}

// Stateless reports whether the plan only passes its inputs' changes on, one by
// one. Such a plan is not harmed by a change to a window that has closed.
func (p *Plan) Stateless() bool {
	return !slices.ContainsFunc(p.Nodes, func(n *Node) bool { return !n.Op.traits(n).passesThrough })
}

// DependsOnSteps reports whether the plan's net result can differ when the input
// of several epochs is given in one step, and not in one step for each epoch.
//
// It assumes that a row which came behind a watermark is still given with the
// frontiers that it was judged by, so that a merged step leaves out the same rows.
func (p *Plan) DependsOnSteps() bool {
	return slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.Op.repeatability().onSteps })
}

// A ScanUse says what one scan relies on in the relation that it reads.
type ScanUse struct {
	Relation changelog.RelationID
	// AppendOnly says that the scan relies on the relation never retracting a row.
	AppendOnly bool
	// TimeColumns lists the relation's columns that had a watermark when the scan
	// was planned. It is empty if the scan reads none of them, and so uses no watermark.
	TimeColumns []int
}

// Scans returns what each scan of the plan relies on, in the order of the nodes.
func (p *Plan) Scans() []ScanUse {
	var uses []ScanUse
	for _, n := range p.Nodes {
		scan, ok := n.Op.(*Scan)
		if !ok {
			continue
		}
		use := ScanUse{Relation: scan.Relation, AppendOnly: scan.AppendOnly}
		if len(n.Times) > 0 {
			use.TimeColumns = scan.TimeColumns
		}
		uses = append(uses, use)
	}
	return uses
}

// Redirected returns a plan whose scans read other relations, as a map of ids says. It shares the other nodes with p.
func (p *Plan) Redirected(to map[changelog.RelationID]changelog.RelationID) *Plan {
	redirected := *p
	redirected.Nodes = slices.Clone(p.Nodes)
	for i, n := range p.Nodes {
		if scan, ok := n.Op.(*Scan); ok && to[scan.Relation] != 0 {
			node, op := *n, *scan
			node.Op, op.Relation = &op, to[scan.Relation]
			redirected.Nodes[i] = &node
		}
	}
	return &redirected
}
