package plan

import (
	"math"
	"slices"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
)

// A Monotone carries a frontier through an expression that follows a time column
// on the calendar, such as date_trunc('month', at AT TIME ZONE 'Europe/Berlin').
type Monotone struct {
	Steps []CalendarStep `json:"steps"`
}

// A CalendarStep is one function of a time.
type CalendarStep struct {
	Kind StepKind `json:"kind"`
	// Micros is how far a ShiftStep moves, or the stride of a BinStep, whose bins start at Origin.
	Micros int64 `json:"micros,omitempty"`
	Origin int64 `json:"origin,omitempty"`
	// Unit is that of a TruncateStep, as date_trunc names it.
	Unit string `json:"unit,omitempty"`
	// Zone is nil for UTC.
	Zone *Zone `json:"zone,omitempty"`
}

// A StepKind says what a CalendarStep does.
type StepKind string

// The kinds of step.
const (
	ShiftStep     StepKind = "shift"
	BinStep       StepKind = "bin"
	TruncateStep  StepKind = "truncate"
	ToLocalStep   StepKind = "to local"
	FromLocalStep StepKind = "from local"
)

// calendarLimit is about 100,000 years. No step overflows between it and its negation.
const calendarLimit = 100 * longestShift

// Least returns a value below which the expression does not fall for this time or any later one.
// It never decreases with the time, though the expression may when the clocks go back.
func (m *Monotone) Least(at int64) int64 {
	if at == math.MaxInt64 {
		return at
	}
	for _, step := range m.Steps {
		if at < -calendarLimit {
			return math.MinInt64
		}
		at = step.least(min(at, calendarLimit))
	}
	return at
}

func (s CalendarStep) least(at int64) int64 {
	zone := time.UTC
	if s.Zone != nil {
		zone = s.Zone.Location
	}
	switch s.Kind {
	case ShiftStep:
		return at + s.Micros
	case BinStep:
		return at - (at%s.Micros-s.Origin%s.Micros+2*s.Micros)%s.Micros
	case FromLocalStep:
		return datetime.FirstShowing(at, zone)
	}
	// The other steps can fall only at the instant at which the clocks change.
	least := s.apply(at, zone)
	if change := datetime.ChangeNear(at, zone); change.Happens() && at < change.At {
		least = min(least, s.apply(change.At, zone))
	}
	return least
}

// apply computes a ToLocalStep or a TruncateStep.
func (s CalendarStep) apply(at int64, zone *time.Location) int64 {
	if s.Kind == ToLocalStep {
		return at + datetime.Offset(at, zone)
	}
	unit, _ := datetime.ParseUnit([]byte(s.Unit), sql.Timestamptz)
	truncated, err := datetime.Truncate(unit, at, sql.Timestamptz, zone)
	if err != nil {
		return math.MinInt64 // It is before the first timestamp.
	}
	return truncated
}

// grain returns about how long the expression keeps one value.
func (m *Monotone) grain() (grain int64) {
	for _, s := range m.Steps {
		switch s.Kind {
		case BinStep:
			grain = max(grain, s.Micros)
		case TruncateStep:
			unit, _ := datetime.ParseUnit([]byte(s.Unit), sql.Timestamptz)
			grain = max(grain, unitLengths[unit])
		}
	}
	return grain
}

// unitLengths has the shortest length of each unit that a time can be truncated to.
var unitLengths = map[datetime.Unit]int64{
	datetime.Microseconds: 1, datetime.Milliseconds: 1000, datetime.Seconds: second, datetime.Minutes: minute, datetime.Hours: hour,
	datetime.Days: day, datetime.Weeks: 7 * day, datetime.Months: 28 * day, datetime.Quarters: 90 * day, datetime.Years: 365 * day,
	datetime.Decades: 3650 * day, datetime.Centuries: 36_500 * day, datetime.Millennia: 365_000 * day,
}

// monotoneOf reads e, which is evaluated in a time zone, as steps from a column. It returns nil if it cannot.
func monotoneOf(e *expr.Expr, zone *time.Location) (m *Monotone, column int) {
	if !isStamp(e.Type) {
		return nil, 0
	}
	m = new(Monotone)
	for e.Op != expr.OpColumn {
		var steps []CalendarStep
		steps, e = outerSteps(e, zone)
		if e == nil {
			return nil, 0
		}
		m.Steps = slices.Concat(steps, m.Steps)
	}
	return m, e.Index
}

func isStamp(t sql.Type) bool { return t.Is(sql.Timestamp) || t.Is(sql.Timestamptz) }

// outerSteps returns the steps of e's outermost call, and the time that they apply to, which is nil if they are not known.
// A date stands for its midnight.
func outerSteps(e *expr.Expr, zone *time.Location) ([]CalendarStep, *expr.Expr) {
	signature := e.Signature()
	switch {
	case signature == nil:
		return nil, nil
	case signature.IsCast() && len(e.Args) == 1:
		return castSteps(e, zone)
	case !isStamp(e.Type):
		return nil, nil
	}
	switch signature.Name {
	case "date_trunc":
		return truncateSteps(e, zone)
	case "date_bin":
		return binSteps(e)
	case "timezone":
		return zoneSteps(e, zone)
	case "+", "-":
		return shiftSteps(e, zone)
	default:
		return nil, nil
	}
}

// storedZone returns a zone as a step holds it, and reports whether it would be the same when read back.
func storedZone(zone *time.Location) (*Zone, bool) {
	if zone == nil || datetime.IsUTC(zone) {
		return nil, true
	}
	again, err := datetime.LoadZone(zone.String())
	return &Zone{zone}, err == nil && (again == zone || sameOffsets(again, zone))
}

// sameOffsets tells a zone from the abbreviation of the same name, such as CET, which has no summer time.
func sameOffsets(a, b *time.Location) bool {
	const winter, summer = 19_737 * day, 19_919 * day // in 2024
	return datetime.Offset(winter, a) == datetime.Offset(winter, b) && datetime.Offset(summer, a) == datetime.Offset(summer, b)
}

// conversion returns the steps that take a time to or from a zone's clocks, and from, or nil for that if they cannot be stored.
func conversion(kind StepKind, zone *time.Location, from *expr.Expr) ([]CalendarStep, *expr.Expr) {
	stored, ok := storedZone(zone)
	switch {
	case !ok:
		return nil, nil
	case stored == nil:
		return nil, from
	default:
		return []CalendarStep{{Kind: kind, Zone: stored}}, from
	}
}

func castSteps(e *expr.Expr, zone *time.Location) (steps []CalendarStep, from *expr.Expr) {
	from = e.Args[0]
	switch {
	case !isStamp(from.Type) && !from.Type.Is(sql.Date), from.Type.Kind == e.Type.Kind:
		return nil, nil
	case from.Type.Is(sql.Timestamptz):
		steps, from = conversion(ToLocalStep, zone, from)
	case e.Type.Is(sql.Timestamptz):
		steps, from = conversion(FromLocalStep, zone, from)
	}
	if e.Type.Is(sql.Date) {
		steps = append(steps, CalendarStep{Kind: TruncateStep, Unit: "day"})
	}
	return steps, from
}

func isConstant(e *expr.Expr) bool { return e.Op == expr.OpConst && !e.Value.Null }

func truncateSteps(e *expr.Expr, zone *time.Location) ([]CalendarStep, *expr.Expr) {
	unit, err := datetime.ParseUnit(e.Args[0].Value.Bytes, sql.Timestamptz)
	if !isConstant(e.Args[0]) || err != nil || unitLengths[unit] == 0 {
		return nil, nil
	}
	switch {
	case e.Type.Is(sql.Timestamp):
		zone = time.UTC
	case len(e.Args) == 3:
		zone, err = datetime.LookupCalendar(string(e.Args[2].Value.Bytes))
		if !isConstant(e.Args[2]) || err != nil {
			return nil, nil
		}
	}
	stored, ok := storedZone(zone)
	if !ok {
		return nil, nil
	}
	return []CalendarStep{{Kind: TruncateStep, Unit: unit.String(), Zone: stored}}, e.Args[1]
}

func binSteps(e *expr.Expr) ([]CalendarStep, *expr.Expr) {
	if !isConstant(e.Args[0]) || !isConstant(e.Args[2]) {
		return nil, nil
	}
	stride, fixed := datetime.DecodeInterval(e.Args[0].Value.Bytes).Duration()
	if !fixed || stride <= 0 || stride > longestShift {
		return nil, nil
	}
	return []CalendarStep{{Kind: BinStep, Micros: stride, Origin: e.Args[2].Value.Word}}, e.Args[1]
}

// zoneSteps reads AT TIME ZONE and AT LOCAL.
func zoneSteps(e *expr.Expr, zone *time.Location) ([]CalendarStep, *expr.Expr) {
	if len(e.Args) == 2 {
		if !isConstant(e.Args[0]) || !e.Args[0].Type.Is(sql.Text) {
			return nil, nil
		}
		var err error
		if zone, err = datetime.LookupZone(string(e.Args[0].Value.Bytes)); err != nil {
			return nil, nil
		}
	}
	from := e.Args[len(e.Args)-1]
	if e.Type.Is(sql.Timestamp) {
		return conversion(ToLocalStep, zone, from)
	}
	return conversion(FromLocalStep, zone, from)
}

// shiftSteps reads the sum of a time and a constant interval, whose days and months are those of the zone's clocks.
func shiftSteps(e *expr.Expr, zone *time.Location) ([]CalendarStep, *expr.Expr) {
	from, span := e.Args[0], e.Args[1]
	if span.Op != expr.OpConst {
		from, span = span, from
	}
	if !isConstant(span) || !span.Type.Is(sql.Interval) {
		return nil, nil
	}
	iv := datetime.DecodeInterval(span.Value.Bytes)
	least, most, ok := Extent(datetime.Interval{Months: iv.Months, Days: iv.Days}, sql.Timestamp.Type())
	if !ok || iv.Micros > longestShift || iv.Micros < -longestShift {
		return nil, nil
	}
	if e.Name() == "-" {
		least, iv.Micros = -most, -iv.Micros
	}
	if least == 0 && most == 0 || e.Type.Is(sql.Timestamp) {
		return []CalendarStep{{Kind: ShiftStep, Micros: least + iv.Micros}}, from
	}
	there, from := conversion(ToLocalStep, zone, from)
	back, _ := conversion(FromLocalStep, zone, from)
	return slices.Concat(there, []CalendarStep{{Kind: ShiftStep, Micros: least}}, back, []CalendarStep{{Kind: ShiftStep, Micros: iv.Micros}}), from
}
