package compute

import (
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// The longest ttl can be added to any time between these without overflow. A row
// that is older has expired as surely, and one that is newer never does.
const (
	oldestDeadline = "3000-01-01 BC"
	newestDeadline = "290000-01-01"
)

// deadlineOf returns the instant at which a row of a relation with a ttl expires. It cannot fail:
//
//	CASE WHEN at < newest THEN greatest(at, oldest)::timestamptz + ttl ELSE 'infinity' END
func deadlineOf(u *Unit, fixed bool) (*expr.Expr, error) {
	at := expr.Column(u.Policy.TTLColumn, u.Layout.Types[u.Policy.TTLColumn])
	if fixed {
		return deadlineOfFormat1(at, u.Policy.TTL)
	}
	expires, err := expr.Call("<", at, expr.Literal(newestDeadline))
	if err != nil {
		return nil, err
	}
	if at, err = expr.Greatest(at, expr.Literal(oldestDeadline)); err != nil {
		return nil, err
	}
	if at, err = expr.Cast(at, sql.Timestamptz.Type(), function.Explicit); err != nil {
		return nil, err
	}
	ttl, err := datetime.ParseInterval([]byte(u.Object.Options[policy.TTL]), sql.Interval.Type())
	if err != nil {
		return nil, err
	}
	if at, err = plusInterval(at, ttl); err != nil {
		return nil, err
	}
	return expr.Case(expires, at, instantConstant(datetime.PosInfinity))
}

// deadlineOfFormat1 is what a journal of format 1 must be replayed by. The ttl is a fixed length of time.
func deadlineOfFormat1(at *expr.Expr, ttl int64) (_ *expr.Expr, err error) {
	const endOfTime = 1 << 62
	if at, err = expr.Cast(at, sql.Timestamptz.Type(), function.Explicit); err != nil {
		return nil, err
	}
	if at, err = expr.Least(at, instantConstant(endOfTime)); err != nil {
		return nil, err
	}
	return plusInterval(at, datetime.Interval{Micros: ttl})
}

func instantConstant(micros int64) *expr.Expr {
	return expr.Const(sql.WordValue(micros), sql.Timestamptz.Type())
}

func plusInterval(at *expr.Expr, iv datetime.Interval) (*expr.Expr, error) {
	return expr.Call("+", at, expr.Const(sql.Value{Bytes: iv.Append(nil)}, sql.Interval.Type()))
}
