package bind

import (
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/sketch"
)

// approxPercentile turns a call of that function into a histogram of the group, and an expression that reads it.
// add returns the column of an aggregate.
func (b *binder) approxPercentile(c aggregateCall, at int32, add func(aggregateCall) *expr.Expr) *expr.Expr {
	fractions, key := c.direct[0], c.Order[0]
	precision := sketch.Precision(b.relativeError(c.direct[1:], at))
	c.signature, c.direct = aggregate.Lookup(aggregate.Histogram), nil
	c.AggregateCall = logical.AggregateCall{
		Col: b.columns.New(c.signature.Name, c.signature.Result), Func: aggregate.Histogram,
		Args: []*expr.Expr{key.Expr, expr.Int8(int64(precision))}, Filter: c.Filter,
	}
	reader := function.HistogramPercentile
	if fractions.Type.Array {
		reader = function.HistogramPercentiles
	}
	args := []*expr.Expr{add(c), fractions, expr.Bool(key.Desc)}
	return b.built(at)(&expr.Expr{Op: expr.OpCall, Type: function.Lookup(reader).Result, Func: reader, Args: args}, nil)
}

// relativeError returns the value of approx_percentile's second argument, if it has one.
func (b *binder) relativeError(given []*expr.Expr, at int32) float64 {
	if len(given) == 0 {
		return sketch.DefaultError
	}
	sample := expr.Const(sql.FloatValue(sketch.DefaultError), sql.Float8.Type())
	e := expr.Fold(b.constantFor(given[0], sample, "a relative error", at), nil, function.Immutable)
	if e.Op != expr.OpConst {
		panic(b.unsupported(at, "approx_percentile with a relative error that is not a constant"))
	}
	if bound := sql.WordFloat(e.Value.Word); !e.Value.Null && bound >= sketch.LeastError && bound < 1 {
		return bound
	}
	panic(b.errorAt(at, sql.InvalidParameterValue, "the relative error of approx_percentile must be at least %g, and less than 1", sketch.LeastError))
}
