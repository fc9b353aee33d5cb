package delay

import (
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A nowComparer keeps each row while a plan.NowComparison holds for it.
//
// Law:  a change becomes one change for each instant at which the comparison's
// truth turns. Around a change of the clocks there may be several.
// Cost: a few look-ups in the time zone for each row and each call in the comparison.
type nowComparer struct {
	*calendar
	*plan.NowComparison
	env *function.Env
	// calls is the comparison's Time from now() outwards. operands evaluates its Value, and then each call's operand.
	calls    []clockCall
	operands *expr.Program

	// These are of the present row.
	moves            []move
	value            int64
	turns, crossings []int64
}

// A clockCall is one call on the way from now() to the compared time.
type clockCall struct {
	// moves are those of a call that has no operand.
	moves []move
	// operand is the position among the operands of what is added, sign times: an interval, or else days.
	operand int
	sign    int64
	zoned   bool
}

func compareWithNow(site *flow.Site, op *plan.NowComparison) *flow.Stage {
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		f := &nowComparer{NowComparison: op, env: in.Env}
		operands, err := f.takeApart(op.Time, []*expr.Expr{op.Value})
		if err != nil {
			return nil, err
		}
		if f.operands, err = expr.Compile(operands...); err != nil {
			return nil, err
		}
		f.calendar, err = openCalendar(in)
		return f, err
	}, flow.Edge{From: site.From[0]})
}

// takeApart adds the calls of e, a function of now(), and appends their operands.
func (f *nowComparer) takeApart(e *expr.Expr, operands []*expr.Expr) (_ []*expr.Expr, err error) {
	inner := slices.IndexFunc(e.Args, func(arg *expr.Expr) bool { return isTime(arg.Type) })
	call := clockCall{zoned: e.Type.Is(sql.Timestamptz)}
	if inner < 0 {
		if !call.zoned {
			f.calls = append(f.calls, clockCall{moves: []move{{kind: toLocal}}})
		}
		return operands, nil
	}
	if operands, err = f.takeApart(e.Args[inner], operands); err != nil {
		return nil, err
	}
	switch e.Name() {
	case "+":
		call.operand, call.sign, operands = len(operands), +1, append(operands, e.Args[1-inner])
	case "-":
		call.operand, call.sign, operands = len(operands), -1, append(operands, e.Args[1])
	case "date_trunc":
		call.moves, err = cutMoves(e.Args[0].Value.Bytes, call.zoned)
	default:
		call.moves = castMoves(e.Args[0].Type, e.Type)
	}
	f.calls = append(f.calls, call)
	return operands, err
}

func isTime(t sql.Type) bool { return t.Is(sql.Timestamptz) || t.Is(sql.Timestamp) || t.Is(sql.Date) }

func cutMoves(name []byte, zoned bool) ([]move, error) {
	unit, err := datetime.ParseUnit(name, sql.Timestamp)
	if err != nil {
		return nil, err
	}
	length, err := datetime.ParseInterval([]byte("1 "+string(name)), sql.Interval.Type())
	return appendCut(nil, unit, length, zoned), err
}

func castMoves(from, to sql.Type) (moves []move) {
	if from.Is(sql.Timestamptz) && !to.Is(sql.Timestamptz) {
		moves = append(moves, move{kind: toLocal})
	}
	if to.Is(sql.Timestamptz) && !from.Is(sql.Timestamptz) {
		moves = append(moves, move{kind: fromLocal})
	}
	if to.Is(sql.Date) {
		moves = appendCut(moves, datetime.Days, datetime.Interval{Days: 1}, false)
	}
	return moves
}

func (f *nowComparer) Due() int64 { return f.first }

func (f *nowComparer) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	return out.Evaluate(f.operands, b, nil, func(r expr.Result) error { return f.addRows(b, r, out) })
}

// addRows schedules the rows whose operands are in r.
func (f *nowComparer) addRows(b *changelog.Batch, r expr.Result, out *flow.Output) error {
	for _, row := range r.Rows {
		if slices.ContainsFunc(r.Columns, func(v *sql.Vector) bool { return v.IsNull(int(row)) }) {
			continue
		}
		f.load(r.Columns, int(row))
		if err := f.schedule(b, int(row), out); err != nil {
			return err
		}
	}
	return nil
}

// load sets the moves and the value of a row, from its operands.
func (f *nowComparer) load(operands []*sql.Vector, row int) {
	f.moves, f.value = f.moves[:0], operands[0].Words[row]
	if f.Value.Type.Is(sql.Date) {
		f.value = midnightOf(f.value)
	}
	for _, call := range f.calls {
		if call.sign == 0 {
			f.moves = append(f.moves, call.moves...)
			continue
		}
		operand := operands[call.operand]
		if operand.IsWord() {
			f.moves = append(f.moves, move{kind: shift, by: midnightOf(call.sign * operand.Words[row])})
			continue
		}
		iv := datetime.DecodeInterval(operand.Value(row).Bytes)
		if sign := int64(iv.Infinite()) * call.sign; sign != 0 {
			f.moves = append(f.moves, move{kind: toInfinity, by: sign})
			continue
		}
		f.moves = appendAddition(f.moves, iv, call.sign, call.zoned)
	}
}

// schedule emits a change if the comparison holds now, and holds one back for each later turn.
func (f *nowComparer) schedule(b *changelog.Batch, row int, out *flow.Output) error {
	now, weight, zone := out.Step.Now, b.Weights[row], f.env.Location()
	holds := f.holds(0, now, zone)
	if holds {
		if err := f.add(b, row, weight, now, now+1, out); err != nil {
			return err
		}
	}
	for _, turn := range f.findTurns(zone) {
		if turn <= now || holds == f.holds(0, turn, zone) || holds && f.Lasting {
			continue
		}
		change := weight
		if holds {
			change = -weight
		}
		holds = !holds
		if err := f.add(b, row, change, turn, now+1, out); err != nil {
			return err
		}
	}
	return nil
}

// holds reports whether the comparison is true if the move at a position is given t.
func (f *nowComparer) holds(position int, t int64, zone *time.Location) bool {
	for _, m := range f.moves[position:] {
		t = m.apply(t, zone)
	}
	switch {
	case t < f.value:
		return f.Op[0] == '<'
	case t > f.value:
		return f.Op[0] == '>'
	default:
		return strings.HasSuffix(f.Op, "=")
	}
}

// findTurns returns, in order, the instants at which the comparison's truth
// may differ from that of a microsecond before. It works back from the value to now().
func (f *nowComparer) findTurns(zone *time.Location) []int64 {
	f.turns = f.turns[:0]
	if f.Op != ">" && f.Op != "<=" {
		f.turns = append(f.turns, f.value)
	}
	if f.Op != ">=" && f.Op != "<" {
		f.turns = append(f.turns, flow.Shift(f.value, 1))
	}
	for position, m := range slices.Backward(f.moves) {
		f.crossings = f.crossings[:0]
		for _, bound := range f.turns {
			if !isFar(bound) {
				f.crossings = m.appendCrossings(f.crossings, bound, zone)
			}
		}
		if len(f.crossings) > len(f.turns) {
			f.crossings = slices.DeleteFunc(f.crossings, func(t int64) bool { return f.holds(position, t-1, zone) == f.holds(position, t, zone) })
		}
		slices.Sort(f.crossings)
		f.turns, f.crossings = slices.Compact(f.crossings), f.turns
	}
	return f.turns
}

func (f *nowComparer) Seal(out *flow.Output) error { return f.release(out.Step.Now+1, out) }
