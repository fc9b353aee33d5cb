package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Scan reads some columns of a relation or index. An ad-hoc one may have an
// input, whose rows are values of the leading key columns. It may then leave out
// the rows with other keys.
type Scan struct {
	Relation changelog.RelationID `json:"relation"`
	// Columns lists the relation's columns to output, and Types their types.
	Columns []int      `json:"columns"`
	Types   []sql.Type `json:"types"`
	// AppendOnly says that the relation never retracts a row.
	AppendOnly bool `json:"appendOnly,omitempty"`
	// TimeColumns lists the relation's columns that have a frontier, and
	// Lateness is its allowed lateness in microseconds.
	TimeColumns []int `json:"timeColumns,omitempty"`
	Lateness    int64 `json:"lateness,omitempty"`
	// Padding is that of a view's TimeColumns.
	Padding Padding `json:"padding,omitzero"`
	// Ranges limits an ad-hoc scan to the rows in any of them. Empty reads all.
	Ranges []KeyRange `json:"ranges,omitempty"`
	// Descending makes an ad-hoc scan read from the last key to the first.
	Descending bool `json:"descending,omitempty"`
}

// A KeyRange is a run of a relation's key. Its expressions read no column, and
// have the key columns' types, though any integer type may stand for another.
// A NULL among them makes the range empty.
type KeyRange struct {
	// Equal gives the leading key columns.
	Equal []*expr.Expr `json:"equal,omitempty"`
	// Lower and Upper bound the next key column. Nil leaves that end open.
	Lower *Bound `json:"lower,omitempty"`
	Upper *Bound `json:"upper,omitempty"`
}

// A Bound is one end of a KeyRange.
type Bound struct {
	Value     *expr.Expr `json:"value"`
	Inclusive bool       `json:"inclusive,omitempty"`
}

func init() { register[Scan]() }

// Name implements Operator.
func (*Scan) Name() string { return "scan" }

func (op *Scan) describe(d *describer, in []names) NodeText {
	relation := d.relations[op.Relation]
	read := names(relation.Columns).pick(op.Columns)
	key := names(relation.Columns).pick(relation.Key)
	title := "Scan " + when(relation.IsIndex, "index ") + relation.Name + " (" + strings.Join(read, ", ") + ")"
	if len(in) > 0 {
		var sought []string
		for i, value := range in[0] {
			sought = append(sought, key[i]+" = "+value)
		}
		title += clause(" seeking ", sought...)
	}
	var columns names
	for _, name := range read {
		columns = append(columns, when(len(d.relations) > 1, relation.Name+".")+name)
	}
	return NodeText{Title: title + clause(" by key ", op.describeRanges(key)) + when(op.Descending, " backwards"), Columns: columns}
}

func (op *Scan) types([]*Node) []sql.Type { return op.Types }
func (op *Scan) appendOnly([]*Node) bool  { return op.AppendOnly }
func (*Scan) keyWidth([]int) int          { return noKey }

func (op *Scan) times(b *Builder, _ []*Node) []Time {
	var times []Time
	for i, column := range op.Columns {
		if !slices.Contains(op.TimeColumns, column) {
			continue
		}
		t := Time{Column: i, Lateness: op.Lateness}
		if b.NoLateness && op.Lateness > 0 {
			t.Lateness, t.leaky = 0, true
		}
		times = append(times, t)
	}
	return times
}

func (*Scan) closesBy(*Node, []*Node) []TimeSource { return nil }

func (op *Scan) padded(_ *Plan, _ *Node, columns []int) bool {
	read := Pick(op.Columns, columns)
	return containsAll(op.Padding.Columns, read) && (op.Padding.All || !containsAll(read, op.TimeColumns))
}

func (*Scan) storage(*Node, []*Node) []Storage { return nil }
func (*Scan) recitable(*Node, []*Node) bool    { return false }

func (op *Scan) endless(relations Relations, _ []string) string {
	relation := relations[op.Relation]
	return when(relation.Endless, relation.Name)
}

func (*Scan) repeatability() repeatability { return repeatable }

// A scan that has an input remembers the keys that it has been given.
func (*Scan) traits(n *Node) traits {
	return traits{passesThrough: true, reusable: len(n.Inputs) == 0}
}

func (*Scan) renumbered(func(int) int) Operator { return nil }

// describeRanges prints the first few ranges, given the names of the key's columns.
func (op *Scan) describeRanges(key names) string {
	const shown = 3
	var ranges []string
	for _, r := range op.Ranges[:min(shown, len(op.Ranges))] {
		ranges = append(ranges, r.describe(key))
	}
	if len(op.Ranges) > shown {
		ranges = append(ranges, fmt.Sprintf("%d more", len(op.Ranges)-shown))
	}
	return strings.Join(ranges, " or ")
}

func (r KeyRange) describe(key names) string {
	var terms []string
	for i, e := range r.Equal {
		terms = append(terms, key[i]+" = "+names{}.format(e))
	}
	if r.Lower != nil || r.Upper != nil {
		terms = append(terms, names{}.between(key[len(r.Equal)], r.Lower, r.Upper))
	}
	return strings.Join(terms, " and ")
}
