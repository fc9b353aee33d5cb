package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/sql"
)

// ParseExpr parses one expression.
func ParseExpr(text string) (e *Expr, err error) {
	defer sql.Catch(&err)
	return parserOf(text).expr(), nil
}

// ParseQuery parses the stored text of a query.
func ParseQuery(text string) (*Query, error) {
	statements, err := Parse(text)
	if err != nil {
		return nil, err
	}
	if len(statements) == 1 {
		if q, ok := statements[0].(*Query); ok {
			return q, nil
		}
	}
	return nil, sql.Errorf(sql.DataCorrupted, "the stored text is not a query")
}

// NormalExpr returns an expression over the columns of one table in a standard wording, which
// has no table's name before a column's. The strings that literals lists are replaced by its values.
func NormalExpr(text string, literals map[string]string) (string, error) {
	return editExpr(text, func(node any) {
		switch n := node.(type) {
		case *pg.ColumnRef:
			if last := n.Fields[len(n.Fields)-1]; last.GetString_() != nil {
				n.Fields = []*pg.Node{last}
			}
		case *pg.A_Const:
			if other, listed := literals[n.GetSval().GetSval()]; listed && n.GetSval() != nil {
				n.GetSval().Sval = other
			}
		}
	})
}

// RenameInExpr returns an expression over the columns of one table, with another name for one of them.
func RenameInExpr(text, from, to string) (string, error) {
	return RenameAllInExpr(text, map[string]string{from: to})
}

// RenameAllInExpr is RenameInExpr for several columns at once, given their new names by their old ones.
func RenameAllInExpr(text string, renamed map[string]string) (string, error) {
	return editExpr(text, columnVisitor(func(ref *pg.ColumnRef) {
		if name := renamed[columnOf(ref)]; name != "" {
			ref.Fields = []*pg.Node{pg.MakeStrNode(name)}
		}
	}))
}

// ColumnNames returns the name in each of an expression's references to a column. That of a * is empty.
func (e *Expr) ColumnNames() (names []string) {
	eachMessage(e.Node.ProtoReflect(), columnVisitor(func(ref *pg.ColumnRef) { names = append(names, columnOf(ref)) }))
	return names
}

// columnVisitor returns a visitor for eachMessage that shows each reference to a column to visit.
func columnVisitor(visit func(*pg.ColumnRef)) func(node any) {
	units := map[*pg.ColumnRef]bool{}
	return func(node any) {
		switch n := node.(type) {
		case *pg.FuncCall:
			units[UnitArgument(n)] = true
		case *pg.ColumnRef:
			if !units[n] {
				visit(n)
			}
		}
	}
}

func columnOf(ref *pg.ColumnRef) string { return ref.Fields[len(ref.Fields)-1].GetString_().GetSval() }

// editExpr shows each node of an expression to edit, which may change it, and returns the text of the result.
func editExpr(text string, edit func(node any)) (edited string, err error) {
	e, err := ParseExpr(text)
	if err != nil {
		return "", err
	}
	defer sql.Catch(&err)
	eachMessage(e.Node.ProtoReflect(), edit)
	return deparse(e.Node), nil
}

func eachMessage(m protoreflect.Message, visit func(node any)) {
	visit(m.Interface())
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range v.List().Len() {
				eachMessage(v.List().Get(i).Message(), visit)
			}
		default:
			eachMessage(v.Message(), visit)
		}
		return true
	})
}
