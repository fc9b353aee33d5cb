package plan

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql"
)

// A Ranking numbers the rows of a partition from one.
type Ranking string

// The rankings, named after their window functions.
const (
	RowNumber Ranking = "row_number"
	Rank      Ranking = "rank"
	DenseRank Ranking = "dense_rank"
)

// NoLimit is the Limit of a TopN that has only an Offset.
const NoLimit = -1

// TopN keeps the rows of each partition that are numbered above Offset and up
// to Offset+Limit. Rows that tie are numbered in the order of their bytes.
// It serves LIMIT in a view, DISTINCT ON, deduplication and row_number() <= N.
type TopN struct {
	Partition []int     `json:"partition,omitempty"`
	OrderBy   []SortKey `json:"orderBy,omitempty"`
	// Ranking is Rank for WITH TIES, where Offset still counts rows.
	Ranking Ranking `json:"ranking"`
	Offset  int64   `json:"offset,omitempty"`
	Limit   int64   `json:"limit"`
	// Numbered adds each row's number as a last column, a bigint.
	Numbered bool `json:"numbered,omitempty"`
	// TimeKey, which the Builder sets, is as in Timing.
	TimeKey *int `json:"timeKey,omitempty"`
	// Unique, which WithUniqueKey sets, names the Partition columns. A partition fails with 23505 while it has a second row.
	Unique string `json:"unique,omitempty"`
}

func init() { register[TopN]() }

// Name implements Operator.
func (*TopN) Name() string { return "top-n" }

func (op *TopN) describe(_ *describer, in []names) NodeText {
	if op.Unique != "" {
		return NodeText{Title: "Check that the key is unique:" + clause(" ", in[0].pick(op.Partition)...), Columns: in[0]}
	}
	title := "Top" + when(op.Limit != NoLimit, fmt.Sprintf(" %d", op.Limit)) + when(op.Offset > 0, fmt.Sprintf(" after %d", op.Offset))
	title += when(op.Ranking != RowNumber, " by "+string(op.Ranking)) + in[0].partition(op.Partition) + in[0].order(op.OrderBy)
	if op.Numbered {
		return NodeText{Title: title, Columns: in[0].with(string(op.Ranking) + "()")}
	}
	return NodeText{Title: title, Columns: in[0]}
}

func (op *TopN) types(in []*Node) []sql.Type {
	if op.Numbered {
		return extend(in[0].Types, bigint)
	}
	return in[0].Types
}

func (*TopN) appendOnly([]*Node) bool { return false }

func (op *TopN) keyWidth([]int) int {
	if op.Limit != 1 {
		return noKey
	}
	return len(op.Partition)
}

func (op *TopN) times(_ *Builder, in []*Node) []Time {
	op.TimeKey = timeKey(in[0].Times, op.Partition)
	return partitionTimes(in[0], op.Partition, OrderTime(in[0], op.OrderBy))
}

func (op *TopN) closesBy(_ *Node, in []*Node) []TimeSource {
	if op.TimeKey == nil {
		return nil
	}
	return frontierOf(in, 0, op.Partition[*op.TimeKey])
}

func (*TopN) padded(p *Plan, n *Node, columns []int) bool { return p.paddedInInput(n, 0, columns) }

func (op *TopN) storage(_ *Node, in []*Node) []Storage {
	s := Storage{What: "each row, sorted", Bound: when(op.TimeKey != nil, byWatermark)}
	if in[0].AppendOnly && op.Limit != NoLimit {
		s.What = "the top rows of each partition"
		if len(op.Partition) == 0 {
			s.Bound = "the limit"
		}
	}
	s.Revisits = when(op.Limit != 1 || op.Offset > 0, "the partition's top rows")
	return []Storage{s}
}

func (op *TopN) recitable(*Node, []*Node) bool {
	return op.TimeKey == nil && (op.Limit != NoLimit || op.Numbered)
}

func (op *TopN) endless(_ Relations, in []string) string {
	return when(len(op.Partition) > 0 || op.Limit == NoLimit, in[0])
}

// Ties are settled by the rows' bytes, so the order of arrival does not matter.
func (*TopN) repeatability() repeatability { return repeatable }

func (*TopN) traits(*Node) traits               { return traits{} }
func (*TopN) renumbered(func(int) int) Operator { return nil }

// WithUniqueKey returns a plan that gives one of p's rows for each key, and counts a failure for each key that has more.
// The new node follows no frontier, so it makes no row late that p would have given.
func (p *Plan) WithUniqueKey(key []int, names string) *Plan {
	first := &Node{
		Op:     &TopN{Partition: key, Ranking: RowNumber, Limit: 1, Unique: names},
		Inputs: []NodeID{NodeID(len(p.Nodes) - 1)}, Types: p.Root().Types, Layout: StateVersion,
	}
	return &Plan{Version: p.Version, Nodes: append(slices.Clip(p.Nodes), first)}
}
