package explain

import (
	"fmt"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/plan"
)

// operator returns a node's title and the names of its columns.
func (s Subject) operator(n *plan.Node, in []names) (string, names) {
	switch op := n.Op.(type) {
	case *plan.Scan:
		return s.scan(op, in)
	case *plan.Values:
		return values(op)
	case *plan.Kept:
		return "Kept from the old view", numbered(len(op.Types))
	case *plan.Filter:
		return "Filter " + in[0].format(op.Condition) + flag(op.Lenient, ", or it fails"), in[0]
	case *plan.Project:
		texts := in[0].formatAll(op.Exprs)
		return "Project" + clause(" ", texts...), shortened(texts)
	case *plan.Union:
		return "Union all", in[0]
	case *plan.SetOp:
		return flag(op.Intersect, "Intersect") + flag(!op.Intersect, "Except") + flag(op.All, " all"), in[0]
	case *plan.Join:
		return join(op, in)
	case *plan.Aggregate:
		return aggregate(op, in[0])
	case *plan.Expand:
		return expand(op, in[0])
	case *plan.Sort:
		return flag(len(op.OrderBy) > 0, "Sort") + flag(len(op.OrderBy) == 0, "Slice") + in[0].order(op.OrderBy) +
			clause(" offset ", in[0].format(op.Offset)) + clause(" limit ", in[0].format(op.Limit)) + flag(op.WithTies, " with ties"), in[0]
	case *plan.TopN:
		return topN(op, in[0])
	case *plan.Over:
		return over(op, in[0])
	default:
		return temporal(n, in)
	}
}

func temporal(n *plan.Node, in []names) (string, names) {
	first := in[0]
	switch op := n.Op.(type) {
	case *plan.Window:
		return fmt.Sprintf("%s on %s size %s", capital(string(op.Kind)), first[op.Time], duration(op.Size)) +
			flag(op.Kind != plan.Tumble, " every "+duration(op.Slide)) +
			flag(op.Offset != 0, " offset "+duration(op.Offset)) +
			flag(op.Zone != nil, " in the time zone "+fmt.Sprint(op.Zone)), first.with("window_start", "window_end")
	case *plan.Session:
		return "Session on " + first[op.Time] + " gap " + duration(op.Gap) + first.partition(op.Partition), first.with("window_start", "window_end")
	case *plan.Hold:
		return "Hold until the watermark passes" + clause(" ", first.pick(op.Columns)...), first
	case *plan.Punctual:
		return "Drop late rows by " + first[op.Column], first
	case *plan.AsOf:
		nearest := fmt.Sprintf("%s %s%s %s", first[op.LeftTime], flag(op.Forward, "<")+flag(!op.Forward, ">"), flag(!op.Strict, "="), in[1][op.RightTime])
		return "Asof " + flag(op.Outer, "left ") + "join" + keys(op.JoinKeys, in) + " nearest " + nearest, first.with(in[1]...)
	case *plan.Lookup:
		both := first.with(in[1]...)
		return "Lookup " + flag(op.Outer, "left ") + "join" + keys(op.JoinKeys, in) + clause(" where ", both.format(op.Condition)), both
	case *plan.NowFilter:
		if c := op.Comparison; c != nil {
			return "Filter in time " + first.format(c.Time) + " " + c.Op + " " + first.format(c.Value), first
		}
		return "Filter in time " + between("now()", op.From, op.Until, first), first
	case *plan.Throttle:
		return "Emit every " + duration(op.Interval), first
	case *plan.Changes:
		columns := names{"weir_epoch", "weir_diff"}.with(first...)
		if op.Ordinal {
			columns = columns.with("weir_ordinal")
		}
		return "Changes", columns
	default:
		return capital(op.Name()), numbered(len(n.Types))
	}
}

func capital(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

func shortened(texts []string) names {
	short := make(names, len(texts))
	for i, t := range texts {
		short[i] = shorten(t)
	}
	return short
}

func numbered(n int) names {
	columns := make(names, n)
	for i := range columns {
		columns[i] = fmt.Sprintf("column%d", i+1)
	}
	return columns
}

func (s Subject) scan(op *plan.Scan, in []names) (string, names) {
	object := s.Objects[op.Relation]
	var plain, columns names
	for _, c := range op.Columns {
		plain = append(plain, object.Columns[c].Name)
		columns = append(columns, flag(len(s.Objects) > 1, object.Name+".")+object.Columns[c].Name)
	}
	title := "Scan " + flag(object.Kind == catalog.Index, "index ") + object.Name + " (" + strings.Join(plain, ", ") + ")"
	if len(in) > 0 {
		for i, value := range in[0] {
			title += flag(i == 0, " seeking ") + flag(i > 0, ", ") + object.Columns[object.Key[i]].Name + " = " + value
		}
	}
	const shown = 3
	var ranges []string
	for _, r := range op.Ranges[:min(shown, len(op.Ranges))] {
		ranges = append(ranges, keyRange(r, object))
	}
	if len(op.Ranges) > shown {
		ranges = append(ranges, fmt.Sprintf("%d more", len(op.Ranges)-shown))
	}
	return title + clause(" by key ", strings.Join(ranges, " or ")), columns
}

func keyRange(r plan.KeyRange, object *catalog.Object) string {
	var terms []string
	for i, e := range r.Equal {
		terms = append(terms, object.Columns[object.Key[i]].Name+" = "+names{}.format(e))
	}
	if r.Lower != nil || r.Upper != nil {
		terms = append(terms, between(object.Columns[object.Key[len(r.Equal)]].Name, r.Lower, r.Upper, nil))
	}
	return strings.Join(terms, " and ")
}

func between(subject string, lower, upper *plan.Bound, ns names) string {
	if lower != nil {
		subject = ns.format(lower.Value) + " <" + flag(lower.Inclusive, "=") + " " + subject
	}
	if upper != nil {
		subject += " <" + flag(upper.Inclusive, "=") + " " + ns.format(upper.Value)
	}
	return subject
}

func values(op *plan.Values) (string, names) {
	return fmt.Sprintf("Values, %d row%s", len(op.Rows), flag(len(op.Rows) != 1, "s")), numbered(len(op.Types))
}

func keys(k plan.JoinKeys, in []names) string {
	var pairs []string
	for i := range k.LeftKey {
		op := " = "
		if k.NullsEqual != nil && k.NullsEqual[i] {
			op = " is not distinct from "
		}
		pairs = append(pairs, in[0][k.LeftKey[i]]+op+in[1][k.RightKey[i]])
	}
	return clause(" on ", pairs...)
}

func join(op *plan.Join, in []names) (string, names) {
	both := in[0].with(in[1]...)
	title := capital(string(op.Kind)) + " join" + keys(op.JoinKeys, in) + flag(len(op.LeftKey) == 0, " of all pairs") +
		clause(" where ", both.format(op.Condition))
	switch op.Kind {
	case plan.SemiJoin, plan.AntiJoin:
		return title, in[0]
	case plan.MarkJoin:
		return title, in[0].with(in[0].apart(names{"matched"})...)
	default:
		return title, both
	}
}

func aggregate(op *plan.Aggregate, in names) (string, names) {
	var windows string
	if op.Windows != nil {
		windows, in = temporal(&plan.Node{Op: op.Windows}, []names{in})
	} else if op.Sessions != nil {
		windows, in = temporal(&plan.Node{Op: op.Sessions}, []names{in})
	}
	groups, timing := in.pick(op.Group), clause(" over ", windows)+flag(op.OnClose, " on window close")
	if len(op.Calls) == 0 {
		return "Distinct" + clause(" ", groups...) + timing, groups
	}
	var calls []string
	for _, c := range op.Calls {
		args := flag(c.Distinct, "distinct ") + clause("", in.pick(c.Args)...) + in.order(c.OrderBy)
		calls = append(calls, callText(c.Func, args)+in.filter(c.Filter))
	}
	return "Aggregate" + clause(" ", calls...) + clause(" group by ", groups...) + timing, groups.with(shortened(calls)...)
}

func expand(op *plan.Expand, in names) (string, names) {
	var calls []string
	columns := in.with()
	for _, c := range op.Calls {
		text := callText(c.Func, clause("", in.formatAll(c.Args)...))
		calls = append(calls, text)
		for i := range c.Types {
			columns = append(columns, shorten(text)+flag(len(c.Types) > 1, fmt.Sprintf(".%d", i+1)))
		}
	}
	if op.Ordinality {
		columns = append(columns, "ordinality")
	}
	return "Expand" + clause(" ", calls...), columns
}

func topN(op *plan.TopN, in names) (string, names) {
	if op.Unique != "" {
		return "Check that the key is unique:" + clause(" ", in.pick(op.Partition)...), in
	}
	title := "Top" + flag(op.Limit != plan.NoLimit, fmt.Sprintf(" %d", op.Limit)) + flag(op.Offset > 0, fmt.Sprintf(" after %d", op.Offset)) +
		flag(op.Ranking != plan.RowNumber, " by "+string(op.Ranking)) + in.partition(op.Partition) + in.order(op.OrderBy)
	if op.Numbered {
		return title, in.with(string(op.Ranking) + "()")
	}
	return title, in
}

func over(op *plan.Over, in names) (string, names) {
	var calls []string
	for _, c := range op.Calls {
		calls = append(calls, callText(c.Func, clause("", in.pick(c.Args)...))+in.filter(c.Filter)+frame(c.Frame))
	}
	return "Window" + clause(" ", calls...) + in.partition(op.Partition) + in.order(op.OrderBy), in.with(shortened(calls)...)
}

// frame describes a frame, unless it is the default one.
func frame(f plan.Frame) string {
	if f.Mode == plan.Range && f.Start.Kind == plan.UnboundedPreceding && f.End.Kind == plan.CurrentRow && f.Exclude == "" {
		return ""
	}
	bound := func(b plan.FrameBound) string { return clause(" ", names{}.format(b.Offset)) + " " + string(b.Kind) }
	return " " + string(f.Mode) + " between" + bound(f.Start) + " and" + bound(f.End) + clause(" exclude ", string(f.Exclude))
}
