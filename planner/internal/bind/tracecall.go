package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A Call is the name of a function.
type Call struct {
	Written parser.Name
	// Function is nil for a built-in one. Types has the type that each argument of any other was given.
	Function *catalog.Object
	Types    []sql.Type
	// NamesEntry says that an entry of FROM has its name from the call.
	NamesEntry bool
	// AsField says that the call is written as value.function. Operand is then the location of the value.
	AsField bool
	Operand int32
}

// builtin notes a call, which means a built-in function unless invoked follows.
func (t *Trace) builtin(n *pg.FuncCall) {
	if t == nil || n.Funcformat != pg.CoercionForm_COERCE_EXPLICIT_CALL {
		return
	}
	written := parser.Name{Pos: -1}
	for _, part := range names(n.Funcname) {
		written.Schema, written.Name = written.Name, part
	}
	t.Calls[n.Location] = &Call{Written: written}
}

func (t *Trace) invoked(call *invocation, types []sql.Type) {
	if t == nil {
		return
	}
	t.choose("function", int(call.function.ID), "")
	if traced := t.Calls[call.written.Location]; traced != nil {
		traced.Function, traced.Types = call.function, types
	}
}

// calledAsField notes that the call which has just been bound is written as value.function.
func (t *Trace) calledAsField(written parser.Selection) {
	if t != nil {
		call := t.Calls[written.Name]
		call.AsField, call.Operand = true, written.Operand
	}
}

func (t *Trace) inFrom(call *invocation, n *pg.RangeFunction) {
	if t != nil && t.Calls[call.written.Location] != nil {
		t.Calls[call.written.Location].NamesEntry = n.Alias == nil && !n.IsRowsfrom
	}
}

// parameter notes the name of one of a function's parameters. labelled says that the function's name comes before it.
func (t *Trace) parameter(location int32, position int, labelled bool) {
	t.choose("parameter", position, "")
	if t != nil && labelled {
		t.Labels[location] = true
	}
}
