package plan

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// An Arrangement lists the keys of a table's rows in the order of some other columns.
// Its own key is those columns, and then the table's key. All joins that need it share it.
type Arrangement struct {
	Relation changelog.RelationID `json:"relation"`
	Columns  []int                `json:"columns"`
	// Filter, unless nil, reads the table's columns and selects the rows to list. It does not depend on the time zone.
	Filter *expr.Expr `json:"filter,omitempty"`
}

// Name returns a text that is the same for equal arrangements, in every release, and for no others.
func (a *Arrangement) Name() string { return jsonText(a) }

// ArrangementNamed undoes Name.
func ArrangementNamed(name string) *Arrangement {
	a := new(Arrangement)
	if err := json.Unmarshal([]byte(name), a); err != nil {
		panic(fmt.Sprintf("decode the arrangement %s: %v", name, err))
	}
	return a
}

// jsonText returns the stored form of a part of a plan.
func jsonText(part any) string {
	data, err := json.Marshal(part)
	if err != nil {
		panic(fmt.Sprintf("encode a part of a plan: %v", err))
	}
	return string(data)
}

// Describe puts the arrangement into words, given the names of its table's columns.
func (a *Arrangement) Describe(columns []string) string {
	return "(" + strings.Join(Pick(columns, a.Columns), ", ") + ")" + clause(" where ", names(columns).format(a.Filter))
}

// Plan returns the plan that keeps the arrangement, given its table's key and the types of that table's columns.
func (a *Arrangement) Plan(key []int, types []sql.Type) *Plan {
	listed := slices.Concat(a.Columns, key)
	read := slices.Clone(listed)
	if a.Filter != nil {
		read = append(read, expr.Columns(a.Filter)...)
	}
	slices.Sort(read)
	read = slices.Compact(read)
	position := func(column int) int { return slices.Index(read, column) }

	var b Builder
	id := b.add(&Scan{Relation: a.Relation, Columns: read, Types: Pick(types, read)})
	if a.Filter != nil {
		id = b.add(&Filter{Condition: Renumber(a.Filter, position)}, id)
	}
	project := &Project{}
	for _, column := range listed {
		project.Exprs = append(project.Exprs, expr.Column(position(column), types[column]))
	}
	return b.reachable(b.add(project, id))
}

// DeltaJoins yields the plan's delta joins.
func (p *Plan) DeltaJoins() iter.Seq2[NodeID, *DeltaJoin] {
	return func(yield func(NodeID, *DeltaJoin) bool) {
		for id, n := range p.Nodes {
			if op, ok := n.Op.(*DeltaJoin); ok && !yield(NodeID(id), op) {
				return
			}
		}
	}
}

// Arrangements lists, by name, those that the plan's delta joins probe.
func (p *Plan) Arrangements() map[string]*Arrangement {
	all := map[string]*Arrangement{}
	for _, op := range p.DeltaJoins() {
		for _, probe := range slices.Concat(op.Paths...) {
			if probe.Arrangement != nil {
				all[probe.Arrangement.Name()] = probe.Arrangement
			}
		}
	}
	return all
}

// Probed returns the tables of the plan's delta joins, each with the columns that those need of its changes.
// They include the table's key, by which changes are taken back.
func (p *Plan) Probed() map[changelog.RelationID][]int {
	probed := map[changelog.RelationID][]int{}
	for _, op := range p.DeltaJoins() {
		op.addReads(probed)
		for _, t := range op.Tables {
			addColumns(probed, t.Relation, t.Key...)
		}
	}
	return probed
}

func (op *DeltaJoin) addReads(reads map[changelog.RelationID][]int) {
	for _, c := range op.Columns {
		addColumns(reads, op.Tables[c.Table].Relation, c.Column)
	}
}

// addColumns adds to the sorted list of a relation's columns.
func addColumns(reads map[changelog.RelationID][]int, relation changelog.RelationID, more ...int) {
	columns := slices.Concat(reads[relation], more)
	slices.Sort(columns)
	reads[relation] = slices.Compact(columns)
}
