package parser

import (
	"math"
	"slices"
	"sort"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/sql"
)

// query parses all the remaining tokens as a query.
func (p *parser) query() *Query {
	first := p.peek(0)
	q, ok := p.statement().(*Query)
	if !ok {
		panic(p.syntaxError(first))
	}
	return q
}

// emit takes an EMIT clause off the end of the run.
func (p *parser) emit() Emit {
	if p.acceptLast("emit", "on", "window", "close") {
		return Emit{OnWindowClose: true, Pos: p.stop.start}
	}
	i := p.search(func(i int) bool {
		return p.atIndex(i, "emit", "every") && (p.atIndex(i+2, "interval") || p.peek(i+2).isString())
	})
	if i == len(p.tokens) {
		return Emit{}
	}
	clause := *p
	*p = *clause.take(i)
	clause.expect("emit", "every")
	return Emit{Every: clause.expr(), Pos: p.stop.start}
}

// lifted lists, by index among a parser's tokens, the streaming join syntax
// that was blanked. The grammar would take ASOF for an alias, in silence.
type lifted struct {
	asOf, systemTime []int
	clauses          map[int]liftedSystemTime
	// qualifies has the condition of each QUALIFY, by the index of its SELECT.
	qualifies map[int]*Expr
}

func (p *parser) lift() lifted {
	var l lifted
	for i := 1; i < len(p.tokens); i++ {
		p.liftTableFunction(i)
		switch t := p.tokens[i]; {
		case t.kind == pg.Token_IDENT && p.atIndex(i, "asof") && p.startsJoin(i+1) && endsOperand(p.tokens[i-1]):
			l.asOf = append(l.asOf, i)
			p.overwrite(p.tokens[i:i+1], "")
		case t.kind == pg.Token_FOR && p.atIndex(i+1, "system_time", "as", "of"):
			if l.clauses == nil {
				l.clauses = map[int]liftedSystemTime{}
			}
			clause, last := p.liftSystemTime(i)
			l.systemTime, l.clauses[i] = append(l.systemTime, i), clause
			i = last
		}
	}
	return l
}

func (p *parser) startsJoin(i int) bool {
	return slices.ContainsFunc([]string{"join", "left", "inner", "right", "full", "cross", "natural"},
		func(word string) bool { return p.atIndex(i, word) })
}

// endsOperand reports whether a relation or a join's condition can end with t.
func endsOperand(t token) bool {
	switch t.kind {
	case closeParen, closeBracket, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_PARAM,
		pg.Token_TRUE_P, pg.Token_FALSE_P, pg.Token_NULL_P, pg.Token_END_P:
		return true
	default:
		return t.isName()
	}
}

// place finds the nodes that the lifted syntax belongs to.
func (l lifted) place(p *parser, tree Tree[*pg.Node]) Marks {
	if len(l.asOf)+len(l.systemTime) == 0 {
		return Marks{}
	}
	w := &placer{parser: p, offset: tree.Offset, lifted: l, placed: map[int]bool{},
		marks: Marks{AsOf: map[*pg.JoinExpr]bool{}, SystemTime: map[*pg.RangeVar]SystemTime{}}}
	w.visit(tree.Node.ProtoReflect())
	for _, i := range l.asOf {
		if !w.placed[i] {
			panic(p.syntaxError(p.tokens[i]))
		}
	}
	for _, i := range l.systemTime {
		if !w.placed[i] {
			panic(sql.Unsupported("FOR SYSTEM_TIME after anything but a relation's name").At(p.tokens[i].start).
				WithHint("Give a subquery a name with WITH or CREATE VIEW."))
		}
	}
	return w.marks
}

type placer struct {
	*parser
	lifted
	offset int
	placed map[int]bool
	marks  Marks
}

// An extent is the first and last position that a subtree mentions.
type extent struct{ first, last int }

// visit marks the nodes of a subtree. A join has no location, so it is known
// by the gap between its inputs.
func (w *placer) visit(m protoreflect.Message) extent {
	whole := extent{first: math.MaxInt, last: -1}
	cover := func(e extent) { whole = extent{min(whole.first, e.first), max(whole.last, e.last)} }
	inputs := map[protoreflect.Name]extent{}
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Name() == "location" && v.Int() >= 0:
			cover(extent{w.offset + int(v.Int()), w.offset + int(v.Int())})
		case field.Message() == nil:
		case field.IsList():
			for i := range v.List().Len() {
				cover(w.visit(v.List().Get(i).Message()))
			}
		default:
			inputs[field.Name()] = w.visit(v.Message())
			cover(inputs[field.Name()])
		}
		return true
	})
	switch node := m.Interface().(type) {
	case *pg.JoinExpr:
		if i, ok := w.firstAfter(w.asOf, inputs["larg"].last); ok && w.tokens[i].start < inputs["rarg"].first {
			w.marks.AsOf[node], w.placed[i] = true, true
		}
	case *pg.RangeVar:
		if i, ok := w.firstAfter(w.systemTime, whole.first); ok && w.onlyNameBetween(whole.first, i) {
			w.marks.SystemTime[node], w.placed[i] = w.clauses[i].placed(w.offset), true
		}
	}
	return whole
}

// firstAfter returns the first of some token indexes whose token is past pos.
func (w *placer) firstAfter(indexes []int, pos int) (int, bool) {
	n := sort.Search(len(indexes), func(n int) bool { return w.tokens[indexes[n]].start > pos })
	if n == len(indexes) {
		return 0, false
	}
	return indexes[n], true
}

// onlyNameBetween reports whether no more than a name and an alias lie from pos up to token i.
func (w *placer) onlyNameBetween(pos, i int) bool {
	for i--; i >= 0 && w.tokens[i].start > pos; i-- {
		if t := w.tokens[i]; !t.isName() && t.kind != dot && t.kind != pg.Token_AS {
			return false
		}
	}
	return true
}

// selectAll returns the query that reads the given columns of a relation, or all of them.
func selectAll(name Name, columns []Ident) *Query {
	column := func(field *pg.Node, pos int) *pg.Node {
		return pg.MakeResTargetNodeWithVal(pg.MakeColumnRefNode([]*pg.Node{field}, int32(pos)), int32(pos))
	}
	from := &pg.RangeVar{Catalogname: name.Database, Schemaname: name.Schema, Relname: name.Name, Inh: true, Location: int32(name.Pos)}
	node := &pg.SelectStmt{FromClause: []*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: from}}}, Op: pg.SetOperation_SETOP_NONE}
	for _, c := range columns {
		node.TargetList = append(node.TargetList, column(pg.MakeStrNode(c.Name), c.Pos))
	}
	if len(columns) == 0 {
		node.TargetList = []*pg.Node{column(pg.MakeAStarNode(), name.Pos)}
	}
	return &Query{Tree: Tree[*pg.SelectStmt]{Node: node}}
}
