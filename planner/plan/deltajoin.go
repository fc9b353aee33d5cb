package plan

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// DeltaJoin is a view's join of tables, which keeps no state. The changes of each table follow a path
// of their own, and find their partners among the other tables' stored rows. It is a leaf of its plan.
type DeltaJoin struct {
	// Tables lists the optional ones last. Paths has one for each, whose first probe is that table's own changes.
	Tables []JoinedTable `json:"tables"`
	Paths  [][]Probe     `json:"paths"`
	// Equal lists the keys that join the tables which are not optional.
	Equal [][2]TableColumn `json:"equal,omitempty"`
	// Columns lists all that is read. Conditions, which cannot fail, and Output name those by position.
	Columns    []JoinedColumn `json:"columns"`
	Conditions []*expr.Expr   `json:"conditions,omitempty"`
	Output     []int          `json:"output"`
}

// A JoinedTable is a table with unique keys, as one member of a DeltaJoin.
type JoinedTable struct {
	Relation   changelog.RelationID `json:"relation"`
	Key        []int                `json:"key"`
	AppendOnly bool                 `json:"appendOnly,omitempty"`
	// On, unless nil, makes the table optional, as the right side of a left join is. It gives what
	// each column of Key must equal. Filter, unless nil, must then be true of the table's own columns.
	On     []TableColumn `json:"on,omitempty"`
	Filter *expr.Expr    `json:"filter,omitempty"`
}

// A TableColumn is a column of a relation, which is given by its position among a join's tables.
type TableColumn struct {
	Table  int `json:"table"`
	Column int `json:"column"`
}

// A JoinedColumn is a column that a join reads.
type JoinedColumn struct {
	TableColumn
	Type sql.Type `json:"type"`
}

// A Probe extends the rows on a path by the matching rows of one more table.
type Probe struct {
	Table int `json:"table"`
	// Values gives the leading columns of the table's key, or else all of Arrangement's.
	Values      []TableColumn `json:"values,omitempty"`
	Arrangement *Arrangement  `json:"arrangement,omitempty"`
	// Checks lists the further pairs that must be equal.
	Checks [][2]TableColumn `json:"checks,omitempty"`
	// Pads keeps a row that has no match, with NULLs. Such probes are the last of their path.
	Pads bool `json:"pads,omitempty"`
}

func init() { register[DeltaJoin]() }

// Name implements Operator.
func (*DeltaJoin) Name() string { return "delta join" }

// Position returns where a column is in Columns, or -1.
func (op *DeltaJoin) Position(c TableColumn) int {
	return slices.IndexFunc(op.Columns, func(read JoinedColumn) bool { return read.TableColumn == c })
}

// FindsOne reports whether a probe has the whole key of its table.
func (op *DeltaJoin) FindsOne(p Probe) bool {
	return p.Arrangement == nil && len(p.Values) == len(op.Tables[p.Table].Key)
}

func (op *DeltaJoin) describe(d *describer, _ []names) NodeText {
	var tables names
	for _, t := range op.Tables {
		tables = append(tables, tables.apart(names{d.relations[t.Relation].Name})...)
	}
	name := func(c TableColumn) string {
		return tables[c.Table] + "." + d.relations[op.Tables[c.Table].Relation].Columns[c.Column]
	}
	var columns names
	for _, c := range op.Columns {
		columns = append(columns, name(c.TableColumn))
	}
	var required, equal []string
	for _, pair := range op.Equal {
		equal = append(equal, name(pair[0])+" = "+name(pair[1]))
	}
	optional := ""
	for i, t := range op.Tables {
		if t.On == nil {
			required = append(required, tables[i])
			continue
		}
		var on []string
		for k, value := range t.On {
			on = append(on, name(value)+" = "+name(TableColumn{i, t.Key[k]}))
		}
		optional += " left join " + tables[i] + clause(" on ", append(on, names(d.relations[t.Relation].Columns).format(t.Filter))...)
	}
	title := clause("Delta join of ", required...) + clause(" on ", equal...) + optional
	if len(op.Conditions) > 0 {
		title += " where " + columns.format(expr.And(op.Conditions...))
	}
	return NodeText{Title: title, Columns: columns.pick(op.Output), Notes: op.describePaths(d, tables)}
}

func (op *DeltaJoin) describePaths(d *describer, tables names) (notes []string) {
	for start, path := range op.Paths {
		var probes []string
		for _, p := range path[1:] {
			t := op.Tables[p.Table]
			way := "its key (" + strings.Join(Pick(d.relations[t.Relation].Columns, t.Key[:min(len(t.Key), len(p.Values))]), ", ") + ")"
			if p.Arrangement != nil {
				way = "the shared arrangement " + p.Arrangement.Describe(d.relations[t.Relation].Columns)
			}
			probes = append(probes, tables[p.Table]+" by "+way)
		}
		notes = append(notes, "a change of "+tables[start]+" reads "+strings.Join(probes, ", then "))
	}
	return notes
}

func (op *DeltaJoin) types([]*Node) (types []sql.Type) {
	for _, c := range Pick(op.Columns, op.Output) {
		types = append(types, c.Type)
	}
	return types
}

func (op *DeltaJoin) appendOnly([]*Node) bool {
	return !slices.ContainsFunc(op.Tables, func(t JoinedTable) bool { return !t.AppendOnly || t.On != nil })
}

func (*DeltaJoin) keyWidth([]int) int { return noKey }

func (*DeltaJoin) times(*Builder, []*Node) []Time       { return nil }
func (*DeltaJoin) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*DeltaJoin) padded(*Plan, *Node, []int) bool      { return false }

func (*DeltaJoin) storage(*Node, []*Node) []Storage { return nil }
func (*DeltaJoin) recitable(*Node, []*Node) bool    { return false }

func (op *DeltaJoin) endless(relations Relations, _ []string) string {
	for _, t := range op.Tables {
		if relation := relations[t.Relation]; relation.Endless && t.On == nil {
			return relation.Name
		}
	}
	return ""
}

func (*DeltaJoin) repeatability() repeatability      { return repeatable }
func (*DeltaJoin) traits(*Node) traits               { return traits{} }
func (*DeltaJoin) renumbered(func(int) int) Operator { return nil }
