package match

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/extreme"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/meter"
)

// An aggregator computes an aggregate over the first so many members of a path.
//
// A sum or an extreme is incremental: it goes on from the state that it had. Any other gathers its rows anew.
type aggregator struct {
	*plan.MatchCall
	path      *path
	members   *members
	signature *aggregate.Signature
	// inputs has, by variable, the filter and the inputs. Variables share one unless it reads their names.
	inputs []*evaluation

	// accumulator is nil for a collected function.
	accumulator aggregate.Accumulator
	// state is that of the first folded members.
	state  [1][]byte
	folded int
	// If backtracks is set, earlier has the state before each of those members, and starts where each is in it.
	backtracks bool
	earlier    []byte
	starts     []int

	// result holds the value for so many members as resultOf says, unless that is negative.
	result   *sql.Vector
	resultOf int

	gathered, ordered *changelog.Batch
	// keys has the sort key of each gathered row, which ends where keyEnds says.
	keys         []byte
	keyEnds      []int
	rows, groups []int32
}

func newAggregator(r *reader, backtracks bool) (*aggregator, error) {
	a := &aggregator{MatchCall: r.Call, path: r.path, members: r.members, signature: aggregate.Lookup(r.Call.Func), backtracks: backtracks}
	a.result, a.resultOf = sql.NewVector(r.Type, 1), -1
	a.gathered, a.ordered = changelog.NewBatch(expr.Types(a.Inputs), 0), changelog.NewBatch(expr.Types(a.Inputs), 0)
	switch a.signature.Class {
	case aggregate.Accumulated:
		a.accumulator = a.signature.NewAccumulator()
	case aggregate.Minimum, aggregate.Maximum:
		a.accumulator = extreme.New(r.Type, a.signature.Class)
	case aggregate.Collected:
	default:
		return nil, sql.Unsupported("%s in MATCH_RECOGNIZE", a.signature.Name)
	}
	if a.accumulator != nil {
		a.restart()
	}
	return a, a.compileInputs()
}

func (a *aggregator) compileInputs() error {
	classifier := len(a.path.frame.rows.Columns)
	readsName := slices.Contains(expr.Columns(append(slices.Clone(a.Inputs), a.Filter)...), classifier)
	for variable, name := range a.path.names {
		if variable > 0 && !readsName {
			a.inputs = append(a.inputs, a.inputs[0])
			continue
		}
		named := func(e *expr.Expr) *expr.Expr {
			if e.Op == expr.OpColumn && e.Index == classifier {
				return expr.Const(sql.Value{Bytes: name}, e.Type)
			}
			return e
		}
		var values []*expr.Expr
		for _, e := range a.Inputs {
			values = append(values, expr.Rewrite(e, named))
		}
		inputs, err := newEvaluation(expr.Rewrite(a.Filter, named), values...)
		if err != nil {
			return err
		}
		a.inputs = append(a.inputs, inputs)
	}
	return nil
}

func (a *aggregator) isIncremental() bool { return a.accumulator != nil && !a.Distinct }

func (a *aggregator) size() int {
	return len(a.earlier) + 8*len(a.starts) + 2*a.gathered.Size() + len(a.keys)
}

// restart makes the state that of no rows.
func (a *aggregator) restart() {
	a.state[0] = append(a.state[0][:0], make([]byte, a.accumulator.Size())...)
	a.folded, a.earlier, a.starts = 0, a.earlier[:0], a.starts[:0]
}

// cut forgets all but so many members.
func (a *aggregator) cut(members int) {
	if a.resultOf > members {
		a.resultOf = -1
	}
	switch {
	case a.folded <= members:
	case !a.backtracks:
		a.restart()
	default:
		state, _ := keyed.CutField(a.earlier[a.starts[members]:])
		a.state[0] = append(a.state[0][:0], state...)
		a.folded, a.earlier, a.starts = members, a.earlier[:a.starts[members]], a.starts[:members]
	}
}

// read appends the value for so many members.
func (a *aggregator) read(out *sql.Vector, members int) error {
	if a.resultOf != members {
		a.result.Reset()
		a.resultOf = -1
		if err := a.compute(members); err != nil {
			return err
		}
		a.resultOf = members
	}
	out.AppendFrom(a.result, 0)
	return nil
}

func (a *aggregator) compute(members int) error {
	if !a.isIncremental() {
		return a.computeAnew(members)
	}
	if err := a.fold(members); err != nil {
		return err
	}
	return asError(a.accumulator.Result(a.result, a.state[0]))
}

func asError(failure *sql.Error) error {
	if failure == nil {
		return nil
	}
	return failure
}

// inputsOf returns the inputs of a member, whether it passes the filter, and its position in the inputs.
func (a *aggregator) inputsOf(member int) (values []*sql.Vector, passes bool, row int, err error) {
	offset, f := int(a.members.rows[member]), a.path.frame
	inputs, row := a.inputs[a.path.labels[offset].variable], a.path.start+offset
	if inputs.serial != f.serial {
		if err := inputs.run(f, f.rows.Columns); err != nil {
			return nil, false, row, err
		}
	}
	if inputs.verdicts[row] == fails {
		return nil, false, row, inputs.failure(row)
	}
	return inputs.values, inputs.verdicts[row] == yes, row, nil
}

// fold makes the state that of so many members. If one fails, it stops before that.
func (a *aggregator) fold(members int) error {
	a.cut(members)
	for ; a.folded < members; a.folded++ {
		values, passes, row, err := a.inputsOf(a.folded)
		if err != nil {
			return err
		}
		if a.backtracks {
			a.starts = append(a.starts, len(a.earlier))
			a.earlier = keyed.AppendField(a.earlier, a.state[0])
		}
		if passes {
			a.rows, a.groups = append(a.rows[:0], int32(row)), append(a.groups[:0], 0)
			a.accumulator.Update(a.state[:], aggregate.Input{Args: values[:a.Args], Weights: a.path.frame.rows.Weights, Rows: a.rows, Groups: a.groups})
		}
	}
	return nil
}

// appendState appends what an incremental function has made of all the members.
func (a *aggregator) appendState(key []byte) []byte {
	if err := a.fold(len(a.members.rows)); err != nil {
		// It fails from now on, and the attempt with it if the value is ever read.
		return append(key, 0)
	}
	return keyed.AppendField(append(key, 1), a.state[0])
}

// computeAnew gathers the inputs of so many members, puts them in order, and gives them to the function.
func (a *aggregator) computeAnew(members int) (err error) {
	defer meter.Catch(&err)
	work := a.path.frame.instance.Meter()
	a.gathered.Reset()
	for member := range members {
		work.Work(sorted.CompareWork)
		values, passes, row, err := a.inputsOf(member)
		if err != nil {
			return err
		}
		if passes {
			a.gathered.AppendRow(&changelog.Batch{Columns: values}, row, 1)
		}
	}
	a.rows = a.rows[:0]
	for row := range a.gathered.Len() {
		a.rows = append(a.rows, int32(row))
	}
	if a.Distinct || a.OrderBy != nil {
		a.sort(&work)
	}
	a.ordered.Reset()
	a.ordered.AppendRows(a.gathered, a.rows)
	args := a.ordered.Columns[:a.Args]
	if a.accumulator == nil {
		return asError(a.signature.Collector()(a.path.frame.env, &work, a.result, args, a.ordered.Weights))
	}
	a.restart()
	a.groups = append(a.groups[:0], make([]int32, len(a.rows))...)
	a.accumulator.Update(a.state[:], aggregate.Input{Args: a.gathered.Columns[:a.Args], Weights: a.gathered.Weights, Rows: a.rows, Groups: a.groups})
	return asError(a.accumulator.Result(a.result, a.state[0]))
}

// sort puts rows in the call's order. For DISTINCT it keeps one of those with equal arguments.
func (a *aggregator) sort(work *meter.Meter) {
	a.keys, a.keyEnds = a.keys[:0], append(a.keyEnds[:0], 0)
	for row := range a.gathered.Len() {
		for _, by := range a.OrderBy {
			column := a.gathered.Columns[by.Column]
			a.keys = changelog.AppendOrderedValue(a.keys, column.Type, column.Value(row), changelog.Order(by))
		}
		for arg := 0; a.Distinct && arg < a.Args; arg++ {
			column := a.gathered.Columns[arg]
			a.keys = changelog.AppendKeyValue(a.keys, column.Type, column.Value(row))
		}
		a.keyEnds = append(a.keyEnds, len(a.keys))
	}
	compare := func(x, y int32) int {
		work.Work(sorted.CompareWork)
		return bytes.Compare(a.keys[a.keyEnds[x]:a.keyEnds[x+1]], a.keys[a.keyEnds[y]:a.keyEnds[y+1]])
	}
	slices.SortStableFunc(a.rows, compare)
	if a.Distinct {
		a.rows = slices.CompactFunc(a.rows, func(x, y int32) bool { return compare(x, y) == 0 })
	}
}
