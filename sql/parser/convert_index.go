package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

// usualClasses holds the operator classes, without their "_ops", that order values as every index does.
var usualClasses = map[string]bool{
	"text": true, "varchar": true, "bpchar": true, "text_pattern": true, "varchar_pattern": true, "bpchar_pattern": true,
	"array": true, "bool": true, "bytea": true, "char": true, "date": true, "enum": true, "float4": true, "float8": true, "inet": true,
	"int2": true, "int4": true, "int8": true, "interval": true, "jsonb": true, "name": true, "numeric": true, "oid": true,
	"time": true, "timestamp": true, "timestamptz": true, "timetz": true, "uuid": true,
}

func (c converter) index(n *pg.IndexStmt) Statement {
	checkAccessMethod(n.AccessMethod)
	checkTablespace(n.TableSpace)
	s := &CreateIndex{
		Name: Ident{Name: n.Idxname, Pos: -1}, On: c.relation(n.Relation), Where: c.expr(n.WhereClause, -1),
		Unique: n.Unique, NullsNotDistinct: n.Unique && n.NullsNotDistinct, IfNotExists: n.IfNotExists, Options: c.options(n.Options),
	}
	for _, param := range n.IndexParams {
		key := param.GetIndexElem()
		if err := CheckKeyOrder(key); err != nil {
			panic(err)
		}
		s.Keys = append(s.Keys, IndexKey{Column: key.Name, Expr: c.expr(key.Expr, -1)})
	}
	for _, param := range n.IndexIncludingParams {
		included := param.GetIndexElem()
		if included.Expr != nil {
			panic(sql.Errorf(sql.FeatureNotSupported, "expressions are not supported in included columns"))
		}
		s.Included = append(s.Included, included.Name)
	}
	return s
}

// checkAccessMethod accepts the methods whose every search an ordered index can make too.
func checkAccessMethod(method string) {
	switch method {
	case "btree", "hash", "brin":
	case "gin", "gist", "spgist":
		panic(sql.Unsupported("an index of type %s", method).
			WithHint("An index serves equalities and ranges. Make one on an expression, such as (doc ->> 'kind'), or leave it out."))
	default:
		panic(sql.Errorf(sql.UndefinedObject, "access method %q does not exist", method))
	}
}

// checkTablespace refuses any but the one that there is. The name may be empty.
func checkTablespace(name string) { refuseIf(name != "" && name != "pg_default", "TABLESPACE") }

// CheckKeyOrder refuses a collation or an operator class that asks a key for another order than the usual one.
func CheckKeyOrder(key *pg.IndexElem) *sql.Error {
	if len(key.Opclass) > 0 {
		class := optionValue(key.Opclass[len(key.Opclass)-1])
		if stem, ok := strings.CutSuffix(class, "_ops"); !ok || !usualClasses[stem] || len(key.Opclassopts) > 0 {
			return sql.Unsupported("the operator class %s", class)
		}
	}
	if len(key.Collation) == 0 {
		return nil
	}
	return CheckCollation(&pg.CollateClause{Collname: key.Collation})
}

// IsBareKey reports whether CREATE INDEX takes an expression without parentheses of its own, as it does a function's call.
func IsBareKey(text string) bool {
	e, err := ParseExpr(text)
	if err != nil {
		return false
	}
	switch n := e.Node.Node.(type) {
	case *pg.Node_FuncCall:
		// AT TIME ZONE is a call too.
		return n.FuncCall.Funcformat != pg.CoercionForm_COERCE_SQL_SYNTAX
	case *pg.Node_ColumnRef, *pg.Node_CoalesceExpr, *pg.Node_MinMaxExpr:
		return true
	default:
		return e.Node.GetAExpr().GetKind() == pg.A_Expr_Kind_AEXPR_NULLIF
	}
}
