package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// windowArguments are those of a time window's function, whichever way they were written.
type windowArguments struct {
	data, time, offset *pg.Node
	durations          []*pg.Node
	partition          []*pg.Node
	// standard says that the time was given as a DESCRIPTOR.
	standard bool
}

// windowArguments sorts a call's arguments by their positions and names.
func (b *binder) windowArguments(form windowForm, call *pg.FuncCall) windowArguments {
	a := windowArguments{durations: make([]*pg.Node, len(form.durations))}
	names := slices.Concat([]string{"data", "timecol"}, form.durations)
	places := []**pg.Node{&a.data, &a.time}
	for i := range a.durations {
		places = append(places, &a.durations[i])
	}
	required := len(places)
	if form.kind != logical.Session {
		names, places = append(names, parser.OffsetArgument), append(places, &a.offset)
	}
	wrongNumber := b.errorAt(call.Location, sql.UndefinedFunction, "wrong number of arguments for %s", form.name).WithHint("Write %s.", form.usage)
	position, anyNamed := 0, false
	for _, n := range b.takePartition(form, call.Args, &a) {
		named := n.GetNamedArgExpr()
		switch {
		case named != nil:
			at := slices.Index(names, named.Name)
			if at < 0 {
				panic(b.errorAt(named.Location, sql.UndefinedFunction, `%s has no argument "%s"`, form.name, named.Name).WithHint("Write %s.", form.usage))
			}
			if *places[at] != nil {
				panic(b.errorAt(named.Location, sql.SyntaxError, `argument name "%s" used more than once`, named.Name))
			}
			*places[at], anyNamed = named.Arg, true
		case anyNamed:
			panic(b.errorAt(location(n), sql.SyntaxError, "positional argument cannot follow named argument"))
		case position < len(places):
			*places[position] = n
			position++
		case form.kind == logical.Session:
			a.partition = append(a.partition, n)
		default:
			panic(wrongNumber)
		}
	}
	if slices.ContainsFunc(places[:required], func(place **pg.Node) bool { return *place == nil }) {
		panic(wrongNumber)
	}
	if columns := descriptor(a.time); columns != nil {
		if len(columns.Args) != 1 || columns.Args[0].GetColumnRef() == nil {
			panic(b.errorAt(columns.Location, sql.SyntaxError, "the DESCRIPTOR of %s must name one column", form.name))
		}
		a.time, a.standard = columns.Args[0], true
	}
	return a
}

// descriptor returns n if it is DESCRIPTOR(...), and else nil.
func descriptor(n *pg.Node) *pg.FuncCall {
	call := n.GetFuncCall()
	if len(call.GetFuncname()) != 1 || lastName(call.Funcname) != "descriptor" || isDecorated(call) {
		return nil
	}
	return call
}

// takePartition gives a the columns of the PARTITION BY that follows the relation, and returns the other arguments.
func (b *binder) takePartition(form windowForm, args []*pg.Node, a *windowArguments) []*pg.Node {
	start := slices.IndexFunc(args, func(n *pg.Node) bool { return n.GetNamedArgExpr().GetName() == parser.PartitionArgument })
	if start < 0 {
		return args
	}
	first := args[start].GetNamedArgExpr()
	if form.kind != logical.Session {
		panic(b.unsupported(first.Location, "PARTITION BY in %s", form.name).WithHint("Its windows are the same for every key. Group by the key."))
	}
	a.partition = []*pg.Node{first.Arg}
	if row := first.Arg.GetRowExpr(); row != nil {
		a.partition = slices.Clone(row.Args)
	}
	end := start + 1
	for end < len(args) && args[end].GetColumnRef() != nil && slices.ContainsFunc(args[end:], endsPartition) {
		a.partition = append(a.partition, args[end])
		end++
	}
	return slices.Concat(args[:start], args[end:])
}

// endsPartition reports whether an argument shows that the names before it belong to PARTITION BY.
func endsPartition(n *pg.Node) bool { return n.GetNamedArgExpr() != nil || descriptor(n) != nil }
