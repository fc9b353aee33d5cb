package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
)

// Relations has what it takes to describe each relation or index that a plan scans.
type Relations map[changelog.RelationID]Relation

// A Relation is what a description needs to know of a scanned relation or index.
type Relation struct {
	Name string
	// Columns has the names of its columns, and Key the positions of those in its key.
	Columns []string
	Key     []int
	IsIndex bool
	// Endless says that rows keep arriving in it and none ever leaves.
	Endless bool
}

// A Description has the words for each node of a plan.
type Description struct {
	Plan  *Plan
	Nodes []NodeText
}

// A NodeText is what EXPLAIN says of one node.
type NodeText struct {
	Title string
	// Columns has the name of each output column.
	Columns []string
	// Notes are lines that go under the title.
	Notes []string
	// Step, unless nil, describes a plan that runs inside the node.
	Step *Description
}

// Describe puts each node of the plan into words.
func (p *Plan) Describe(relations Relations) *Description {
	return (&describer{relations: relations}).describe(p)
}

// A describer holds the names that a plan's leaves take from outside it.
type describer struct {
	relations Relations
	// arguments names the columns of each argument, if the plan is a recursive step.
	arguments []names
}

func (d *describer) describe(p *Plan) *Description {
	description := &Description{Plan: p}
	for _, n := range p.Nodes {
		var in []names
		for _, id := range n.Inputs {
			in = append(in, description.Nodes[id].Columns)
		}
		if len(in) == 2 {
			in[1] = in[0].apart(in[1])
		}
		description.Nodes = append(description.Nodes, n.Op.describe(d, in))
	}
	return description
}

// when returns text if the condition holds, and otherwise nothing.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// clause returns the items after a word, or nothing if there are none.
func clause(word string, items ...string) string {
	items = slices.DeleteFunc(slices.Clone(items), func(s string) bool { return s == "" })
	return when(len(items) > 0, word+strings.Join(items, ", "))
}

func capital(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

// callText prints a call of the function whose signature has the given stable name.
func callText(id, args string) string {
	name, _, _ := strings.Cut(id, "(")
	if name == "count" && args == "" {
		args = "*"
	}
	return name + "(" + args + ")"
}

// duration prints microseconds as an interval.
func duration(micros int64) string {
	interval := datetime.Interval{Days: int32(micros / day), Micros: micros % day}
	return string(codec.AppendText(nil, sql.Interval.Type(), sql.Value{Bytes: interval.Append(nil)}, time.UTC))
}
