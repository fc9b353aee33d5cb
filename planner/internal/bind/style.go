package bind

import (
	"bytes"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/expr"
)

// What a literal such as '01/02/03' means depends on DateStyle, so package expr leaves it as a cast of text.
// A statement reads it in the session's style. A definition is stored as text and read again by other
// sessions, so it reads it in the default style, and refuses it if the session would have meant another value.

func isLiteral(e *expr.Expr) bool {
	return e.Op == expr.OpConst && e.Type == unknownType && !e.IsNull()
}

// settleStyle replaces such casts by their values. It looks as deep into e as a builder wraps an argument.
func (b *binder) settleStyle(e *expr.Expr, depth int) *expr.Expr {
	s := e.Signature()
	switch {
	case depth == 0:
		return e
	case s == nil || !s.IsCast() || !isLiteral(e.Args[0]):
		return e.MapArgs(func(arg *expr.Expr) *expr.Expr { return b.settleStyle(arg, depth-1) })
	case !codec.FollowsStyle(e.Type, e.Args[0].Value.Bytes):
		return e
	}
	v := b.readInStyle(e.Args[0], e.Type)
	if e.Type.HoldsKind(sql.Timestamptz) || e.Type.HoldsKind(sql.Timetz) {
		return e // It also needs a zone, which need not be the session's.
	}
	return expr.Const(v, e.Type)
}

// readInStyle returns the value of a literal as type t.
func (b *binder) readInStyle(literal *expr.Expr, t sql.Type) sql.Value {
	text, at := literal.Value.Bytes, b.locationOf(literal)
	usual, usualErr := codec.ParseTextBy(t, text, b.Env.Unstyled().DataClock())
	if b.earlier() != nil {
		b.check(usualErr, at)
		return usual
	}
	v, err := codec.ParseTextBy(t, text, b.Env.DataClock())
	b.check(err, at)
	if b.Use != AdHoc && !b.momentary && (usualErr != nil || v.Word != usual.Word || !bytes.Equal(v.Bytes, usual.Bytes)) {
		panic(b.unsupported(at, `in a definition, a literal such as "%s", which the session's DateStyle or IntervalStyle gives another meaning,`, text).
			WithHint("Write a date as year-month-day, and each part of an interval with its own sign."))
	}
	return v
}
