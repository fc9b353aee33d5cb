package bind

import (
	"errors"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// attributeCall binds operand.name as name(operand), for an operand that has no such field.
// value binds the operand. The result is nil unless exactly one function takes that.
func (b *binder) attributeCall(operand *pg.Node, name string, value func() *expr.Expr, s *scope) *expr.Expr {
	// A definition knows its calls by where their names are written.
	isDefinition := b.Use != AdHoc || b.frozen != nil
	written := parser.Selection{Name: -1}
	if isDefinition {
		written = b.selectionAfter(operand)
	}
	argument := &pg.Node{}
	n := &pg.FuncCall{
		Funcname: []*pg.Node{pg.MakeStrNode(name)}, Args: []*pg.Node{argument},
		Funcformat: pg.CoercionForm_COERCE_EXPLICIT_CALL, Location: written.Name,
	}
	if found, _ := b.overloads(n); len(found.All()) == 0 && !function.Exists(name) || aggregate.Exists(name) {
		return nil
	}
	b.boundNodes[argument] = value()
	e, err := b.tryCall(n, s)
	if failure, failed := errors.AsType[*sql.Error](err); failed && (failure.Code == sql.UndefinedFunction || failure.Code == sql.AmbiguousFunction) {
		return nil
	}
	b.check(err, location(operand))
	if isDefinition && written.Name < 0 {
		panic(b.unsupported(location(operand), "calling a function as if it were a field, outside a query,").
			WithHint("Write %s(value).", function.QuoteIdentifier(name)))
	}
	b.trace.calledAsField(written)
	return e
}

// tryCall binds a call that is no aggregate's, and returns the error that funcCall would raise.
func (b *binder) tryCall(n *pg.FuncCall, s *scope) (_ *expr.Expr, err error) {
	defer sql.Catch(&err)
	return b.funcCall(n, s), nil
}

// qualifierOf returns a dotted name without its last part.
func qualifierOf(n *pg.ColumnRef) *pg.Node {
	return pg.MakeColumnRefNode(n.Fields[:len(n.Fields)-1], n.Location)
}

// selectionAfter finds the name that follows an operand in the text. Its location is -1 if the text is not known.
func (b *binder) selectionAfter(operand *pg.Node) parser.Selection {
	if b.selections == nil {
		var err error
		b.selections, err = parser.Selections(b.text)
		b.check(err, -1)
	}
	// The selections that apply to the operand's first term are those within the operand, and then the wanted one.
	first, within := location(operand), 0
	for _, ref := range parser.Nodes[*pg.ColumnRef](operand) {
		if ref.Location == first {
			within += len(ref.Fields) - 1
		}
	}
	for _, indirection := range parser.Nodes[*pg.A_Indirection](operand) {
		for _, step := range indirection.Indirection {
			if step.GetAIndices() == nil && location(indirection.Arg) == first {
				within++
			}
		}
	}
	for _, selection := range b.selections {
		switch {
		case first < selection.Operand || selection.Name <= first:
		case within == 0:
			return selection
		default:
			within--
		}
	}
	return parser.Selection{Name: -1}
}
