package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// outputName returns the name that PostgreSQL gives a column with no alias.
func (b *binder) outputName(n *pg.Node) string {
	if name, _ := b.suggestName(n); name != "" {
		return name
	}
	return "?column?"
}

// suggestName also says whether the name is firm enough to survive a cast or CASE around n.
func (b *binder) suggestName(node *pg.Node) (name string, firm bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		b.trace.namedBy(n.ColumnRef.Location)
		return lastName(n.ColumnRef.Fields), true
	case *pg.Node_AIndirection:
		if name := lastName(n.AIndirection.Indirection); name != "" {
			return name, true
		}
		return b.suggestName(n.AIndirection.Arg)
	case *pg.Node_TypeCast:
		return b.nameOr(n.TypeCast.Arg, b.castName(n.TypeCast.TypeName))
	case *pg.Node_CaseExpr:
		return b.nameOr(n.CaseExpr.Defresult, "case")
	case *pg.Node_CollateClause:
		return b.suggestName(n.CollateClause.Arg)
	default:
		name := b.constructName(node)
		return name, name != ""
	}
}

// castName returns the name that a cast gives its column. STRING gives that of text, as INTEGER gives that of int4.
func (b *binder) castName(n *pg.TypeName) string {
	if parser.IsString(n) && b.elementType(n) == sql.Text.Type() {
		return "text"
	}
	return lastName(n.Names)
}

func (b *binder) nameOr(n *pg.Node, fallback string) (string, bool) {
	if name, firm := b.suggestName(n); firm {
		return name, true
	}
	return fallback, false
}

func (b *binder) constructName(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_FuncCall:
		b.trace.namedBy(n.FuncCall.Location)
		return lastName(n.FuncCall.Funcname)
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif"
		}
	case *pg.Node_SubLink:
		return b.subqueryNames[n.SubLink]
	case *pg.Node_AArrayExpr:
		return "array"
	case *pg.Node_RowExpr:
		return "row"
	case *pg.Node_CoalesceExpr:
		return "coalesce"
	case *pg.Node_MergeSupportFunc:
		return "merge_action"
	case *pg.Node_GroupingFunc:
		return "grouping"
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_"))
	case *pg.Node_SqlvalueFunction:
		return valueFunctionName(n.SqlvalueFunction)
	}
	return sqlJSONName(node)
}

// valueFunctionName returns the keyword of CURRENT_DATE and its kin.
func valueFunctionName(n *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.Op.String(), "SVFOP_"), "_N"))
}

// lastName returns the last of the nodes that is a name, or "".
func lastName(nodes []*pg.Node) string {
	for i := len(nodes) - 1; i >= 0; i-- {
		if s := nodes[i].GetString_(); s != nil {
			return s.Sval
		}
	}
	return ""
}
