package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// maxWindowsPerRow bounds how many hopping or cumulating windows hold one row.
const maxWindowsPerRow = 100_000

// A windowForm describes a time window's function.
type windowForm struct {
	kind logical.WindowKind
	name string
	// durations names the intervals that follow the time column. The last is the window's Size.
	durations []string
	usage     string
}

var timeWindows = map[string]windowForm{
	"tumble":   {logical.Tumble, "TUMBLE", []string{"size"}, "TUMBLE(relation, time column, size [, offset])"},
	"hop":      {logical.Hop, "HOP", []string{"slide", "size"}, "HOP(relation, time column, slide, size [, offset])"},
	"cumulate": {logical.Cumulate, "CUMULATE", []string{"step", "size"}, "CUMULATE(relation, time column, step, size [, offset])"},
	"session":  {logical.Session, "SESSION", []string{"gap"}, "SESSION(relation, time column, gap [, partition column, ...])"},
}

func (b *binder) timeWindow(form windowForm, call *pg.FuncCall, alias *pg.Alias, s *scope) *from {
	args := b.windowArguments(form, call)
	inner := newScope(s.with())
	inner.level.enter(clause{name: "the arguments of " + form.name})
	input := b.windowInput(form, args.data, inner)
	inner.items = input.items
	time := b.windowedTime(form, args.time, inner)
	w := b.cutWindows(form, args, time.Type, call.Location)
	w.Input = input.node
	w.Time = b.columnFor(&w.Input, "", time)
	for _, n := range args.partition {
		e := b.typed(b.expr(n, inner))
		b.checkComparable(e.Type, "equality", location(n))
		w.Partition = append(w.Partition, b.columnFor(&w.Input, "", e))
	}
	var node logical.Node = w
	added := []logical.Column{w.Start, w.End}
	if args.standard {
		added = append(added, b.define(&node, "window_time", b.windowTime(w.End)))
	}
	// A window on windows replaces the bounds that its input has.
	fields := slices.DeleteFunc(slices.Clone(input.fields), func(f field) bool {
		return slices.ContainsFunc(added, func(c logical.Column) bool { return c.Name == f.name })
	})
	it := &item{name: input.items[0].name, fields: append(fields, fieldsOf(added)...)}
	b.trace.call(Windowed, call, alias, it, input.items[0])
	return b.single(node, it, alias, s)
}

// cutWindows returns the windows of a call over times of a type. They have no input yet.
func (b *binder) cutWindows(form windowForm, args windowArguments, t sql.Type, at int32) *logical.TimeWindow {
	w := &logical.TimeWindow{Kind: form.kind, Start: b.columns.New("window_start", t), End: b.columns.New("window_end", t)}
	for i, name := range form.durations {
		w.Slide, w.Size = w.Size, b.positiveDuration(args.durations[i], "the "+name+" of "+form.name)
		if form.kind != logical.Session && t.Is(sql.Timestamptz) && !datetime.IsUTC(b.Env.Location()) && b.isWholeDays(args.durations[i]) {
			w.Zone = b.Env.Location()
		}
	}
	if args.offset != nil {
		w.Offset = b.duration(args.offset, "the offset of "+form.name)
	}
	b.checkOverlap(form, w, at)
	return w
}

// windowTime returns Flink's window_time: the last millisecond of the window with the given end.
func (b *binder) windowTime(end logical.Column) *expr.Expr {
	millisecond := sql.Value{Bytes: datetime.Interval{Micros: datetime.Millisecond}.Append(nil)}
	return b.call(-1, "-", end.Ref(), expr.Const(millisecond, sql.Interval.Type()))
}

func (b *binder) windowInput(form windowForm, n *pg.Node, s *scope) *from {
	if name := relationArgument(n); name != nil {
		return b.named(name, s)
	}
	if link := n.GetSubLink(); link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		return b.derived(b.query(link.Subselect.GetSelectStmt(), s), "", nil, s)
	}
	panic(b.errorAt(location(n), sql.SyntaxError, "the first argument of %s must be a relation's name or a query in parentheses", form.name).
		WithHint("Write %s.", form.usage))
}

// windowedTime binds the time by which rows are put in windows.
func (b *binder) windowedTime(form windowForm, n *pg.Node, s *scope) *expr.Expr {
	e := b.expr(n, s)
	if e.Type.Is(sql.Date) {
		e = b.cast(e, sql.Timestamp.Type(), function.Implicit, location(n))
	}
	if !e.Type.Is(sql.Timestamp) && !e.Type.Is(sql.Timestamptz) {
		panic(b.errorAt(location(n), sql.DatatypeMismatch, "the time column of %s must be a timestamp or date, not %s", form.name, e.Type.Base()).
			WithHint("Convert it, for example with to_timestamp(), in a computed column or a subquery."))
	}
	return e
}

func (b *binder) checkOverlap(form windowForm, w *logical.TimeWindow, at int32) {
	switch {
	case w.Slide == 0, b.sampled:
	case form.kind == logical.Cumulate && w.Size%w.Slide != 0:
		panic(b.errorAt(at, sql.InvalidParameterValue, "the size of CUMULATE must be a whole number of steps").WithHint("Write %s.", form.usage))
	case w.Size/w.Slide > maxWindowsPerRow:
		panic(b.errorAt(at, sql.ProgramLimitExceeded, "%s would put each row in more than %d windows", form.name, maxWindowsPerRow).
			WithHint("Make the %s longer or the size shorter.", form.durations[0]))
	}
}

// isWholeDays reports whether a window's length is written in days or weeks. As
// in PostgreSQL, those follow the calendar, while 24 hours is elapsed time.
func (b *binder) isWholeDays(n *pg.Node) bool {
	v, err := expr.Evaluate(b.constantInterval(n, "a window's length"), b.Env)
	b.check(err, location(n))
	return datetime.DecodeInterval(v.Bytes).Micros == 0
}

// duration returns the microseconds of a constant interval.
func (b *binder) duration(n *pg.Node, what string) int64 {
	return b.microseconds(b.constantInterval(n, what), what, location(n))
}

func (b *binder) constantInterval(n *pg.Node, what string) *expr.Expr {
	at := location(n)
	s := newScope(nil)
	s.level.enter(clause{name: what})
	e := b.expr(n, s)
	if e.Type != unknownType && !e.Type.Is(sql.Interval) || expr.Volatility(e) > function.Zoned {
		panic(b.errorAt(at, sql.DatatypeMismatch, "%s must be a constant interval", what).WithHint("Write, for example, INTERVAL '5 minutes'."))
	}
	e = b.constantFor(e, expr.Const(sql.TextValue("1 hour"), unknownType), "a window's length or offset", at)
	return b.cast(e, sql.Interval.Type(), function.Implicit, at)
}

func (b *binder) microseconds(interval *expr.Expr, what string, at int32) int64 {
	v, err := expr.Evaluate(interval, b.Env)
	b.check(err, at)
	micros, ok := datetime.DecodeInterval(v.Bytes).Duration()
	if v.Null || !ok || max(micros, -micros) > maxDuration {
		panic(b.errorAt(at, sql.InvalidParameterValue, "%s must be a fixed length of time, of at most 100,000 days", what).
			WithHint("Months and years vary in length. Use days or smaller units."))
	}
	return micros
}

// maxDuration leaves room to add durations to any timestamp in use without overflow.
const maxDuration = 100_000 * datetime.Day

func (b *binder) positiveDuration(n *pg.Node, what string) int64 {
	micros := b.duration(n, what)
	if micros <= 0 {
		panic(b.errorAt(location(n), sql.InvalidParameterValue, "%s must be greater than zero", what))
	}
	return micros
}
