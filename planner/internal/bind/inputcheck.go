package bind

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// inputCheck finishes a call of pg_input_is_valid or pg_input_error_info, and returns any other as it is.
// A constant name is resolved now, so that the call needs no catalog and a view may make it.
func (b *binder) inputCheck(e *expr.Expr, at int32) *expr.Expr {
	name := e.Name()
	if name != function.InputIsValid && name != function.InputErrorInfo {
		return e
	}
	if typeName := e.Args[1]; typeName.Op == expr.OpConst && !typeName.IsNull() {
		t := b.typeNamed(string(typeName.Value.Bytes), at)
		b.trace.triedType(at, t)
		needsSession := function.IsCatalogName(t) || function.DomainCheckID(t) == function.CheckStableDomains
		mayReadClock := b.Use == AdHoc && e.Args[0].Op == expr.OpConst
		if !needsSession && !mayReadClock {
			e = b.call(at, function.Typed(name), e.Args[0], expr.Null(t))
		}
	}
	if name == function.InputErrorInfo {
		b.records[e] = function.InputErrorFields
	}
	return e
}

// typeNamed resolves the name of a type that a string holds, as if it were written at a location.
func (b *binder) typeNamed(text string, at int32) sql.Type {
	name, err := parser.ParseTypeName(text)
	b.check(err, at)
	name.Node.Location = at
	// The name is not in the text at that location, so it is traced apart from those that are.
	defer func(trace *Trace) { b.trace = trace }(b.trace)
	b.trace = nil
	return b.typeOf(name.Node)
}

// triedType notes the type that the call at a location names in a string, if that is user-defined.
func (t *Trace) triedType(location int32, tried sql.Type) {
	if t == nil || tried.Definition() == nil {
		return
	}
	if t.Tried == nil {
		t.Tried = map[int32]sql.Type{}
	}
	t.Tried[location] = tried
}
