package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// names returns the strings of a dotted name or a list of names.
func names(nodes []*pg.Node) []string {
	list := make([]string, len(nodes))
	for i, n := range nodes {
		list[i] = n.GetString_().GetSval()
	}
	return list
}

// location returns where an expression starts, or -1.
func location(n *pg.Node) int32 {
	if n == nil || n.Node == nil {
		return -1
	}
	m := n.ProtoReflect()
	inner := m.Get(m.WhichOneof(m.Descriptor().Oneofs().Get(0))).Message().Interface()
	own := int32(-1)
	if located, ok := inner.(interface{ GetLocation() int32 }); ok {
		own = located.GetLocation()
	}
	var first *pg.Node
	switch inner := inner.(type) {
	case *pg.A_Expr:
		first = inner.Lexpr
	case *pg.BoolExpr:
		first = inner.Args[0]
	case *pg.JsonIsPredicate:
		first = inner.Expr
	case *pg.JsonValueExpr:
		first = inner.RawExpr
	case interface{ GetConstructor() *pg.JsonAggConstructor }:
		own = inner.GetConstructor().Location
	case *pg.SubLink:
		first = inner.Testexpr
	case interface{ GetArg() *pg.Node }:
		first = inner.GetArg()
	}
	if left := location(first); left >= 0 && (own < 0 || left < own) {
		return left
	}
	return own
}

// sameSyntax reports whether two trees differ only in their locations.
func sameSyntax(a, b protoreflect.Message) bool {
	fields := a.Descriptor().Fields()
	for i := range fields.Len() {
		f := fields.Get(i)
		if f.Name() != "location" && (a.Has(f) != b.Has(f) || a.Has(f) && !sameField(f, a.Get(f), b.Get(f))) {
			return false
		}
	}
	return true
}

func sameField(f protoreflect.FieldDescriptor, a, b protoreflect.Value) bool {
	switch {
	case f.Message() == nil:
		return a.Equal(b)
	case !f.IsList():
		return sameSyntax(a.Message(), b.Message())
	}
	same := a.List().Len() == b.List().Len()
	for i := 0; same && i < a.List().Len(); i++ {
		same = sameSyntax(a.List().Get(i).Message(), b.List().Get(i).Message())
	}
	return same
}

// bareName returns n's name if it is one with no qualifier, or else "".
func bareName(n *pg.Node) string {
	if fields := n.GetColumnRef().GetFields(); len(fields) == 1 {
		return lastName(fields)
	}
	return ""
}
