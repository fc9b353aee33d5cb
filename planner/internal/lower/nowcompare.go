package lower

import (
	"slices"
	"time"

	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
)

// calendarComparison returns c, a condition that solveForNow accepts, as a
// comparison to follow move by move. It returns nil if solveForNow's limits are exact.
// They are unless the comparison reads the clocks of a zone that changes them, or may add months.
func (l *lowerer) calendarComparison(c *expr.Expr, in stream) *plan.NowComparison {
	for side := range scalar.Comparisons(c) {
		if expr.Contains(side.Right, isNow) {
			continue
		}
		calls := clockCalls(side.Left)
		if !slices.ContainsFunc(calls, mayAddMonths) && (datetime.IsUTC(l.Zone) || !slices.ContainsFunc(calls, readsZone)) {
			return nil
		}
		rises := steadinessOf(calls) >= steady || !slices.ContainsFunc(calls, mayAddMonths) && !changesClocks(l.Zone)
		return &plan.NowComparison{Time: in.bind(side.Left), Op: side.Op, Value: in.bind(side.Right), Lasting: rises && side.Op[0] == '>'}
	}
	return nil
}

// changesClocks reports whether a zone has changed its offset in this century, or will.
func changesClocks(zone *time.Location) bool {
	_, end := time.Date(2001, time.January, 1, 0, 0, 0, 0, zone).ZoneBounds()
	return !end.IsZero()
}

// clockCalls lists the calls of a function of now(), from now() outwards.
func clockCalls(e *expr.Expr) []*expr.Expr {
	for _, arg := range e.Args {
		if expr.Contains(arg, isNow) {
			return append(clockCalls(arg), e)
		}
	}
	return []*expr.Expr{e}
}

// addedParts tells which fields may be other than zero in what a call adds or subtracts.
func addedParts(call *expr.Expr) (months, days, micros bool) {
	if call.Name() != "+" && call.Name() != "-" {
		return false, false, false
	}
	operand := call.Args[slices.IndexFunc(call.Args, func(arg *expr.Expr) bool { return !expr.Contains(arg, isNow) })]
	if !operand.Type.Is(sql.Interval) {
		return false, true, false
	}
	scaled := operand.Name() == "*"
	if scaled {
		operand = operand.Args[slices.IndexFunc(operand.Args, func(arg *expr.Expr) bool { return arg.Type.Is(sql.Interval) })]
	}
	if operand.Op != expr.OpConst || operand.Value.Null {
		return true, true, true
	}
	iv := datetime.DecodeInterval(operand.Value.Bytes)
	return iv.Months != 0, iv.Days != 0, iv.Micros != 0 || scaled
}

func mayAddMonths(call *expr.Expr) bool {
	months, _, _ := addedParts(call)
	return months
}

// readsZone reports whether a call is anything but now() or the addition of elapsed time to an instant.
func readsZone(call *expr.Expr) bool {
	_, days, _ := addedParts(call)
	return days || !call.Type.Is(sql.Timestamptz) || !isNow(call) && call.Name() != "+" && call.Name() != "-"
}

// A steadiness says what of a time never goes back as now() advances, although the clocks do.
type steadiness int

const (
	unsteady   steadiness = iota
	steadyDate            // its date
	steady                // the time itself
	midnight              // the time itself, which is always the start of a day
)

func steadinessOf(calls []*expr.Expr) steadiness {
	s := steady
	for _, call := range calls {
		s = s.after(call)
	}
	return s
}

// after returns the steadiness of a call's result, if s is that of its argument.
func (s steadiness) after(call *expr.Expr) steadiness {
	months, days, micros := addedParts(call)
	zoned := call.Type.Is(sql.Timestamptz)
	cutsToDays := call.Type.Is(sql.Date) || call.Name() == "date_trunc" && !slices.Contains([]string{"second", "minute", "hour"}, unitOf(call.Args[0]))
	switch {
	case s == unsteady || months:
		return unsteady
	case cutsToDays:
		return midnight
	case call.Name() == "date_trunc":
		return s
	case days || micros:
		if days && zoned && s == steady {
			s = steadyDate
		}
		if micros && s == steadyDate {
			return unsteady
		}
		if micros {
			return steady
		}
		return s
	case s == midnight || isNow(call) && zoned:
		return s
	default:
		return steadyDate // it is a cast between an instant and the clocks
	}
}
