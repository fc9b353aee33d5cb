package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// An Outline says which constructs a query has, at any depth.
type Outline struct {
	// Streaming says that it has a clause that PostgreSQL's grammar lacks.
	Streaming bool
	// Temporal says that it has FOR SYSTEM_TIME AS OF anything but PROCTIME().
	Temporal bool
	// NamesString says that it names the type STRING, which PostgreSQL has only if a user has made it.
	NamesString bool
	// Grouped says that it has a GROUP BY.
	Grouped bool
	// Functions lists the names of those that it calls, without schemas.
	Functions []string
}

// Writes reports whether the query's WITH has an INSERT, UPDATE, DELETE or MERGE.
func (q *Query) Writes() bool {
	return slices.ContainsFunc(q.Node.WithClause.GetCtes(), func(n *pg.Node) bool { return n.GetCommonTableExpr().Ctequery.GetSelectStmt() == nil })
}

// Outline describes the query.
func (q *Query) Outline() Outline {
	o := Outline{Streaming: q.Emit != Emit{} || q.Marks.Overwritten}
	eachMessage(q.Node.ProtoReflect(), func(node any) {
		switch n := node.(type) {
		case *pg.SelectStmt:
			o.Grouped = o.Grouped || len(n.GroupClause) > 0
		case *pg.RangeVar:
			o.Temporal = o.Temporal || q.Marks.SystemTime[n].At != nil
		case *pg.TypeName:
			o.Streaming = o.Streaming || IsStruct(n)
			o.NamesString = o.NamesString || IsString(n)
		case *pg.RangeTableSample:
			o.Streaming = o.Streaming || q.Marks.Matches[n] != nil
		case *pg.FuncCall:
			o.Streaming = o.Streaming || IsFirstOrLastAggregate(n)
			o.Functions = append(o.Functions, optionValue(n.Funcname[len(n.Funcname)-1]))
		}
	})
	return o
}

// IsFirstOrLastAggregate reports whether n is first_value(x ORDER BY y) or the same of last_value. PostgreSQL has those only with OVER.
func IsFirstOrLastAggregate(n *pg.FuncCall) bool {
	if len(n.AggOrder) == 0 || n.AggWithinGroup || n.Over != nil || len(n.Args) != 1 || len(n.Funcname) != 1 {
		return false
	}
	name := optionValue(n.Funcname[0])
	return name == "first_value" || name == "last_value"
}

// IsString reports whether n is the bare name STRING, which other streaming databases have for text.
func IsString(n *pg.TypeName) bool { return len(n.Names) == 1 && optionValue(n.Names[0]) == "string" }

// UnitArgument returns the word that starts the arguments of TIMESTAMPADD or TIMESTAMPDIFF, and nil for any other call.
// The grammar takes it for a column.
func UnitArgument(n *pg.FuncCall) *pg.ColumnRef {
	name := optionValue(n.Funcname[len(n.Funcname)-1])
	if name != "timestampadd" && name != "timestampdiff" || len(n.Args) != 3 || len(n.Args[0].GetColumnRef().GetFields()) != 1 {
		return nil
	}
	return n.Args[0].GetColumnRef()
}

// IsOtherDialect reports whether an expression has a form that only other streaming databases have.
// usersCalls has the calls that mean users' functions, by their positions in Calls.
func IsOtherDialect(text string, usersCalls map[int]uint32) bool {
	e, err := ParseExpr(text)
	if err != nil {
		return false
	}
	for position, call := range Calls(e.Node) {
		_, isUsers := usersCalls[position]
		if !isUsers && (UnitArgument(call) != nil || optionValue(call.Funcname[len(call.Funcname)-1]) == "if") {
			return true
		}
	}
	return e.Marks.Overwritten || slices.ContainsFunc(Nodes[*pg.TypeName](e.Node), IsString)
}
