package deltajoin

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
)

// maxTables bounds a region, whose paths grow with the square of its tables.
const maxTables = 16

// A region gathers the joins, filters and scans beneath a node as one join of tables.
type region struct {
	plan *plan.Plan
	get  func(catalog.ID) *catalog.Object

	tables []plan.JoinedTable
	// columns lists all that is scanned. The other fields, and a node's output, name those by position.
	columns    []plan.JoinedColumn
	equal      [][2]int
	conditions []*expr.Expr
}

// gather adds a node and all beneath it, and returns its output. It reports false if a delta join cannot compute the node.
func (g *region) gather(n *plan.Node) (output []int, ok bool) {
	var in [][]int
	if _, joins := n.Op.(*plan.Join); !joins && len(n.Inputs) == 1 {
		columns, ok := g.gather(g.plan.Nodes[n.Inputs[0]])
		if !ok {
			return nil, false
		}
		in = append(in, columns)
	}
	switch op := n.Op.(type) {
	case *plan.Scan:
		return g.scan(op)
	case *plan.Filter:
		return in[0], g.require(op.Condition, in[0])
	case *plan.Project:
		for _, e := range op.Exprs {
			if e.Op != expr.OpColumn {
				return nil, false
			}
			output = append(output, in[0][e.Index])
		}
		return output, true
	case *plan.Join:
		return g.gatherJoin(op, g.plan.InputsOf(n))
	default:
		return nil, false
	}
}

// probeable reports whether a relation's stored rows are just those that its readers have been given, and have a unique key.
func probeable(o *catalog.Object) bool {
	keepsRows := o.Options["ttl"] == "" || o.RetractsExpired()
	// The rows of a table with a watermark may be too late for a view.
	return o.Kind == catalog.Table && o.ID >= catalog.FirstID && o.Unique && len(o.Key) > 0 && o.Watermark == nil && keepsRows
}

func (g *region) scan(op *plan.Scan) (output []int, ok bool) {
	table := g.get(op.Relation)
	if table == nil || !probeable(table) || len(g.tables) == maxTables {
		return nil, false
	}
	for i, column := range op.Columns {
		output = append(output, len(g.columns))
		g.columns = append(g.columns, plan.JoinedColumn{TableColumn: plan.TableColumn{Table: len(g.tables), Column: column}, Type: op.Types[i]})
	}
	g.tables = append(g.tables, plan.JoinedTable{Relation: op.Relation, Key: table.Key, AppendOnly: op.AppendOnly})
	return output, true
}

// require adds a condition on some columns. One that can fail must stay where it meets the rows that it does.
func (g *region) require(condition *expr.Expr, columns []int) bool {
	if condition == nil {
		return true
	}
	g.conditions = append(g.conditions, expr.Conjuncts(plan.Renumber(condition, func(c int) int { return columns[c] }))...)
	return !expr.CanFail(condition)
}

// byKeysAlone reports whether a join has keys, in which NULL matches nothing, and no setting but those and a condition.
// A search only finds that condition's pairs sooner.
func byKeysAlone(op *plan.Join) bool {
	plain := plan.Join{Kind: op.Kind, JoinKeys: op.JoinKeys, Condition: op.Condition, Search: op.Search}
	return len(op.LeftKey) > 0 && !slices.Contains(op.NullsEqual, true) && reflect.DeepEqual(op, &plain)
}

func (g *region) gatherJoin(op *plan.Join, inputs []*plan.Node) (output []int, ok bool) {
	if !byKeysAlone(op) || op.Kind != plan.InnerJoin && op.Kind != plan.LeftJoin {
		return nil, false
	}
	left, ok := g.gather(inputs[0])
	if !ok {
		return nil, false
	}
	tables, conditions := len(g.tables), len(g.conditions)
	right, ok := g.gather(inputs[1])
	if !ok {
		return nil, false
	}
	output = slices.Concat(left, right)
	leftKey, rightKey := plan.Pick(left, op.LeftKey), plan.Pick(right, op.RightKey)
	if op.Kind == plan.LeftJoin {
		return output, op.Condition == nil && len(g.tables) == tables+1 && g.makeOptional(leftKey, rightKey, conditions)
	}
	optional := func(column int) bool { return g.tables[g.columns[column].Table].On != nil }
	for i := range leftKey {
		g.equal = append(g.equal, [2]int{leftKey[i], rightKey[i]})
	}
	return output, !slices.ContainsFunc(slices.Concat(leftKey, rightKey), optional) && g.require(op.Condition, output)
}

// makeOptional makes the last table the right side of a left join, which must be by just its key.
// The conditions from a position on are that table's own.
func (g *region) makeOptional(leftKey, rightKey []int, conditions int) bool {
	t := &g.tables[len(g.tables)-1]
	for _, column := range t.Key {
		at := slices.IndexFunc(rightKey, func(c int) bool { return g.columns[c].Column == column })
		if at < 0 {
			return false
		}
		t.On = append(t.On, g.columns[leftKey[at]].TableColumn)
	}
	if own := g.conditions[conditions:]; len(own) > 0 {
		t.Filter = plan.Renumber(expr.And(slices.Clone(own)...), func(c int) int { return g.columns[c].Column })
	}
	g.conditions = g.conditions[:conditions]
	return len(rightKey) == len(t.Key)
}

// join returns the region as a join without paths, and where each column of an output is in the join's.
// Tables, keys and columns are in a fixed order, so that the way in which a query lists them does not matter.
func (g *region) join(output []int) (op *plan.DeltaJoin, columns []int) {
	order := g.tableOrder()
	moved := func(c plan.TableColumn) plan.TableColumn {
		return plan.TableColumn{Table: slices.Index(order, c.Table), Column: c.Column}
	}
	op = &plan.DeltaJoin{Tables: plan.Pick(g.tables, order)}
	for _, t := range op.Tables {
		for i := range t.On {
			t.On[i] = moved(t.On[i])
		}
	}
	for i := range g.columns {
		g.columns[i].TableColumn = moved(g.columns[i].TableColumn)
	}
	op.Columns = slices.SortedFunc(slices.Values(g.columns), func(a, b plan.JoinedColumn) int { return compareColumns(a.TableColumn, b.TableColumn) })
	position := func(c int) int { return op.Position(g.columns[c].TableColumn) }
	var equal classes
	for _, pair := range g.equal {
		equal.unite(g.columns[pair[0]].TableColumn, g.columns[pair[1]].TableColumn)
	}
	op.Equal = equal.pairs()
	for _, c := range g.conditions {
		op.Conditions = append(op.Conditions, plan.Renumber(c, position))
	}
	for _, c := range output {
		op.Output = append(op.Output, position(c))
	}
	slices.Sort(op.Output)
	op.Output = slices.Compact(op.Output)
	for _, c := range output {
		columns = append(columns, slices.Index(op.Output, position(c)))
	}
	return op, columns
}

// tableOrder lists the tables by id, and then the optional ones as they came, since each may depend on those before.
func (g *region) tableOrder() []int {
	var required, optional []int
	for i, t := range g.tables {
		if t.On == nil {
			required = append(required, i)
		} else {
			optional = append(optional, i)
		}
	}
	slices.SortStableFunc(required, func(a, b int) int { return cmp.Compare(g.tables[a].Relation, g.tables[b].Relation) })
	return append(required, optional...)
}
