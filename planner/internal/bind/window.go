package bind

import (
	"reflect"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// The bits of the grammar's FrameOptions.
const (
	frameGiven          = 0x00001
	frameRows           = 0x00004
	frameGroups         = 0x00008
	frameStartUnbounded = 0x00020
	frameEndUnbounded   = 0x00100
	frameStartPreceding = 0x00800
	frameEndPreceding   = 0x01000
	frameStartFollowing = 0x02000
	frameEndFollowing   = 0x04000
	frameExcludeCurrent = 0x08000
	frameExcludeGroup   = 0x10000
	frameExcludeTies    = 0x20000
)

// A windowSpec is the partitioning and order of OVER.
type windowSpec struct {
	partition []*expr.Expr
	order     []logical.SortExpr
}

func (s windowSpec) same(other windowSpec) bool {
	return slices.EqualFunc(s.partition, other.partition, expr.Equal) && sameOrder(s.order, other.order)
}

type windowCall struct {
	logical.WindowCall
	spec windowSpec
	// sorts says that OVER was written with PARTITION BY or ORDER BY.
	sorts bool
}

// followOrder makes a call with no ORDER BY, such as row_number() OVER (), see
// its input's rows in their order, if that can change its result.
func (w *windowCall) followOrder(o ordering) {
	signature := aggregate.Lookup(w.Func)
	countsRows := w.Frame.Unit == logical.Rows
	switch {
	case len(w.spec.order) > 0, len(o.keys) == 0, isRanking(signature.Name), w.Frame.Exclude != logical.ExcludeNone:
		return
	case !countsRows && signature.Class != aggregate.Window && signature.Class != aggregate.Collected:
		return
	case !countsRows: // all the rows were peers, and in the frame
		w.Frame = logical.Frame{Unit: logical.Rows, End: logical.Bound{Kind: logical.UnboundedFollowing}}
	}
	w.spec.order = o.sortExprs()
}

// isRanking reports whether a window function gives peers the same value.
func isRanking(name string) bool {
	return name == "rank" || name == "dense_rank" || name == "percent_rank" || name == "cume_dist"
}

// declareWindows notes the entries of a WINDOW clause, each of which may refer to those before it.
func (b *binder) declareWindows(nodes []*pg.Node, l *level) {
	for _, n := range nodes {
		def := n.GetWindowDef()
		if slices.ContainsFunc(l.windowDefs, func(other *pg.WindowDef) bool { return other.Name == def.Name }) {
			panic(b.errorAt(def.Location, sql.WindowingError, `window "%s" is already defined`, def.Name))
		}
		b.countRelation()
		l.windowDefs = append(l.windowDefs, b.inherit(def, l))
	}
}

func (b *binder) namedWindow(name string, l *level, at int32) *pg.WindowDef {
	i := slices.IndexFunc(l.windowDefs, func(def *pg.WindowDef) bool { return def.Name == name })
	if i < 0 {
		panic(b.errorAt(at, sql.UndefinedObject, `window "%s" does not exist`, name))
	}
	return l.windowDefs[i]
}

// inherit returns def with the clauses of the window that it refers to.
func (b *binder) inherit(def *pg.WindowDef, l *level) *pg.WindowDef {
	if def.Refname == "" {
		return def
	}
	base := b.namedWindow(def.Refname, l, def.Location)
	switch {
	case len(def.PartitionClause) > 0:
		panic(b.errorAt(def.Location, sql.WindowingError, `cannot override PARTITION BY clause of window "%s"`, base.Name))
	case len(def.OrderClause) > 0 && len(base.OrderClause) > 0:
		panic(b.errorAt(def.Location, sql.WindowingError, `cannot override ORDER BY clause of window "%s"`, base.Name))
	case base.FrameOptions&frameGiven != 0:
		panic(b.errorAt(def.Location, sql.WindowingError, `cannot copy window "%s" because it has a frame clause`, base.Name))
	}
	return &pg.WindowDef{
		Name: def.Name, PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, def.OrderClause),
		FrameOptions: def.FrameOptions, StartOffset: def.StartOffset, EndOffset: def.EndOffset, Location: def.Location,
	}
}

func (b *binder) windowSpec(def *pg.WindowDef, s *scope) (windowSpec, logical.Frame) {
	defer s.level.enter(clause{"window definitions", aggregates | sets | subqueries})()
	var spec windowSpec
	for _, n := range def.PartitionClause {
		e := b.typed(b.expr(n, s))
		b.checkComparable(e.Type, "equality", location(n))
		spec.partition = append(spec.partition, e)
	}
	spec.order = b.sortExprs(def.OrderClause, s)
	frame := b.frame(def, spec, s)
	// An offset that reads a subquery or an outer query is the same for all the rows. As a key of
	// the partitions, it is so in each even while a view changes from one value to another.
	for _, offset := range []*expr.Expr{frame.Start.Offset, frame.End.Offset} {
		if len(logical.Reads(offset)) > 0 {
			spec.partition = append(spec.partition, offset)
		}
	}
	return spec, frame
}

func (b *binder) frame(def *pg.WindowDef, spec windowSpec, s *scope) logical.Frame {
	options := def.FrameOptions
	f := logical.Frame{
		Unit: pick(options, logical.Range, map[int32]logical.FrameUnit{frameRows: logical.Rows, frameGroups: logical.Groups}),
		Exclude: pick(options, logical.ExcludeNone, map[int32]logical.Exclusion{
			frameExcludeCurrent: logical.ExcludeCurrentRow, frameExcludeGroup: logical.ExcludeGroup, frameExcludeTies: logical.ExcludeTies}),
	}
	f.Start.Kind = pick(options, logical.CurrentRow, map[int32]logical.BoundKind{
		frameStartUnbounded: logical.UnboundedPreceding, frameStartPreceding: logical.Preceding, frameStartFollowing: logical.Following})
	f.End.Kind = pick(options, logical.CurrentRow, map[int32]logical.BoundKind{
		frameEndUnbounded: logical.UnboundedFollowing, frameEndPreceding: logical.Preceding, frameEndFollowing: logical.Following})
	switch {
	case f.Unit == logical.Groups && len(spec.order) == 0:
		panic(b.errorAt(def.Location, sql.WindowingError, "GROUPS mode requires an ORDER BY clause"))
	case f.Unit == logical.Range && (def.StartOffset != nil || def.EndOffset != nil) && len(spec.order) != 1:
		panic(b.errorAt(def.Location, sql.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column"))
	}
	f.Start.Offset, f.End.Offset = b.frameOffset(def.StartOffset, f.Unit, spec, s), b.frameOffset(def.EndOffset, f.Unit, spec, s)
	return f
}

// pick returns the choice whose bit is set in options, of which there is at most one.
func pick[T any](options int32, otherwise T, choices map[int32]T) T {
	for bit, choice := range choices {
		if options&bit != 0 {
			return choice
		}
	}
	return otherwise
}

// rangeOffsets gives the type of a RANGE frame's offsets for each type of key.
var rangeOffsets = map[sql.Kind]sql.Kind{
	sql.Int2: sql.Int8, sql.Int4: sql.Int8, sql.Int8: sql.Int8,
	sql.Numeric: sql.Numeric, sql.Float4: sql.Float8, sql.Float8: sql.Float8,
	sql.Date: sql.Interval, sql.Time: sql.Interval, sql.Timestamp: sql.Interval, sql.Timestamptz: sql.Interval, sql.Interval: sql.Interval,
	sql.Timetz: sql.Interval,
}

func (b *binder) frameOffset(n *pg.Node, unit logical.FrameUnit, spec windowSpec, s *scope) *expr.Expr {
	if n == nil {
		return nil
	}
	construct := map[logical.FrameUnit]string{logical.Range: "RANGE", logical.Rows: "ROWS", logical.Groups: "GROUPS"}[unit]
	defer s.level.enter(clause{"window " + construct, subqueries})()
	e, at := b.expr(n, s), location(n)
	b.checkNoVariables(e, s.level, construct)
	if unit == logical.Range {
		e = b.rangeOffset(e, spec, at)
	} else {
		e = b.argument(e, sql.Int8.Type(), construct, at)
	}
	switch {
	case len(expr.Columns(e)) == 0:
		return e
	case scalar.IsVolatile(e):
		panic(b.unsupported(at, "a volatile frame offset that reads a subquery or an outer query's column"))
	case unit == logical.Range && function.IsTimeOfDay(spec.order[0].Expr.Type):
		return scalar.Checked(function.CheckedTimeOffset, e)
	default:
		return scalar.Checked(function.CheckedFrameOffset, e)
	}
}

// rangeOffset converts an offset to the type that goes with the sort key.
func (b *binder) rangeOffset(e *expr.Expr, spec windowSpec, at int32) *expr.Expr {
	key := spec.order[0].Expr.Type.Base()
	offset, ok := rangeOffsets[key.Kind]
	if !ok || key.Array {
		panic(b.unsupported(at, "RANGE with offset PRECEDING/FOLLOWING for column type %s", key))
	}
	if !function.CanCoerce(e.Type, offset.Type(), function.Implicit) {
		panic(b.unsupported(at, "RANGE with offset PRECEDING/FOLLOWING for column type %s and offset type %s", key, e.Type.Base()).
			WithHint("Cast the offset value to an appropriate type."))
	}
	return b.cast(e, offset.Type(), function.Implicit, at)
}

func (b *binder) windowCall(n *pg.FuncCall, s *scope) *expr.Expr {
	c := b.callOfRows(n, s)
	b.checkWindowCall(n, c, s.level)
	def := b.inherit(n.Over, s.level)
	if n.Over.Name != "" {
		def = b.namedWindow(n.Over.Name, s.level, n.Over.Location)
	}
	w := &windowCall{WindowCall: logical.WindowCall{AggregateCall: c.AggregateCall}}
	w.spec, w.Frame = b.windowSpec(def, s)
	w.sorts = len(w.spec.partition)+len(w.spec.order) > 0
	if same := b.repeatedCall(s.level, func(d *deferred) bool { return d.window != nil && d.window.same(w) }); same != nil {
		return same.column.Ref()
	}
	d := &deferred{feature: windows, location: n.Location, window: w, inputs: expressions(&w.AggregateCall)}
	if inner := b.first(windows, contents(d.inputs)...); inner != nil {
		panic(b.errorAt(inner.location, sql.WindowingError, "window function calls cannot be nested"))
	}
	if inner := b.first(sets, contents(d.inputs)...); inner != nil {
		panic(b.errorAt(inner.location, sql.FeatureNotSupported, "window function calls cannot contain set-returning function calls"))
	}
	for i := range w.spec.partition {
		d.inputs = append(d.inputs, &w.spec.partition[i])
	}
	for i := range w.spec.order {
		d.inputs = append(d.inputs, &w.spec.order[i].Expr)
	}
	b.postpone(d, s.level, c.Col)
	s.level.calls = append(s.level.calls, d)
	return c.Col.Ref()
}

func (w *windowCall) same(other *windowCall) bool {
	return sameCall(w.AggregateCall, other.AggregateCall) && w.spec.same(other.spec) && reflect.DeepEqual(w.Frame, other.Frame)
}

func (b *binder) checkWindowCall(n *pg.FuncCall, c aggregateCall, l *level) {
	switch {
	case !l.allows(windows):
		panic(b.errorAt(n.Location, sql.WindowingError, "window functions are not allowed in %s", l.clause.name))
	case c.signature.OrderedSet:
		panic(b.unsupported(n.Location, "OVER for ordered-set aggregate %s", c.signature.Name))
	case n.AggDistinct:
		panic(b.errorAt(n.Location, sql.FeatureNotSupported, "DISTINCT is not implemented for window functions"))
	case len(n.AggOrder) > 0:
		panic(b.errorAt(n.Location, sql.FeatureNotSupported, "aggregate ORDER BY is not implemented for window functions"))
	case n.AggFilter != nil && c.signature.Class == aggregate.Window:
		panic(b.errorAt(n.Location, sql.FeatureNotSupported, "FILTER is not implemented for non-aggregate window functions"))
	}
}

// attachWindows adds one node for each partitioning and order among calls.
func (b *binder) attachWindows(input logical.Node, calls []*deferred) logical.Node {
	var keys []*expr.Expr
	for _, d := range calls {
		keys = append(keys, contents(d.inputs)...)
	}
	for b.holds(sets, keys...) { // The sets in OVER multiply the rows that all the windows see.
		input = b.attachSets(input, b.pending(sets, keys))
	}
	for i, d := range calls {
		if d.attached {
			continue
		}
		node, spec := &logical.Window{Input: input}, d.window.spec
		for _, e := range spec.partition {
			node.Input = b.attach(node.Input, e)
			node.Partition = append(node.Partition, b.columnFor(&node.Input, "", e))
		}
		for _, key := range spec.order {
			node.Input = b.attach(node.Input, key.Expr)
			col := b.columnFor(&node.Input, "", key.Expr)
			node.Order = append(node.Order, logical.Order{Col: col, Desc: key.Desc, NullsFirst: key.NullsFirst})
		}
		for _, other := range calls[i:] {
			if other.window.spec.same(spec) {
				node.Input, other.attached = b.attachCall(node.Input, &other.window.AggregateCall), true
				node.Calls = append(node.Calls, other.window.WindowCall)
			}
		}
		input = node
	}
	return input
}
