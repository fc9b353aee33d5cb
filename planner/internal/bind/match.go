package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/pattern"
)

// A matchBinder binds one MATCH_RECOGNIZE. matchterm.go has its part in the expressions of MEASURES and DEFINE.
type matchBinder struct {
	*binder
	syntax *parser.Match
	node   *logical.Match
	// scope has the input's items.
	scope *scope
	// sets has the variables that each name of a variable or a subset stands for.
	sets map[string]pattern.Set
	// firstKey is that of ORDER BY as it is written. WITHIN may put another before it.
	firstKey logical.Order

	// defining is the variable whose definition is being bound, or measuring. Its terms go to terms.
	defining int
	terms    *[]logical.MatchTerm
	// argument is set inside a navigation or an aggregate.
	argument *matchArgument
}

// measuring stands for a variable's number while the measures are bound.
const measuring = -1

// match binds MATCH_RECOGNIZE, whose keyword is at a location.
func (b *binder) match(syntax *parser.Match, at int32, s *scope) *from {
	inner := newScope(s)
	inner.level.enter(clause{name: "the input of MATCH_RECOGNIZE"})
	// Only a function or a LATERAL subquery sees the items before it.
	if syntax.Input.GetRangeFunction() == nil && !syntax.Input.GetRangeSubselect().GetLateral() {
		inner.parent = s.with()
	}
	input := b.fromItem(syntax.Input, inner)
	inner.items = input.items
	m := &matchBinder{binder: b, syntax: syntax, scope: inner, node: &logical.Match{Input: input.node, Rule: syntax.Rule}}
	m.node.Classifier = b.columns.New("classifier", sql.Text.Type())
	m.nameSets()
	keys := m.partition()
	sorted := m.order(at)

	inner.level.match = m
	m.define()
	defs, measures := m.measures()
	it := &item{fields: slices.Concat(keys, measures)}
	if syntax.Rule.Output != pattern.OneRow {
		keys = append(keys, without(sorted, keys)...)
		it.fields = slices.Concat(keys, measures, without(b.passedOn(input), keys))
	}
	b.trace.joined(it, input.items)
	return b.single(logical.Extend(m.node, defs...), it, syntax.Alias, s)
}

// without returns those of some fields whose columns are not those of any others.
func without(fields, others []field) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool {
		return slices.ContainsFunc(others, func(other field) bool { return other.value.Index == f.value.Index })
	})
}

// passedOn returns the fields that * would stand for in an input.
func (b *binder) passedOn(input *from) (fields []field) {
	for _, it := range input.items {
		if !it.qualifiedOnly {
			fields = append(fields, it.fields...)
		}
	}
	return fields
}

// nameSets fills sets, and resolves the name in AFTER MATCH SKIP.
func (m *matchBinder) nameSets() {
	rule := &m.node.Rule
	m.sets = map[string]pattern.Set{}
	for variable, name := range rule.Variables {
		m.sets[name] = pattern.Set{variable}
	}
	for _, subset := range m.syntax.Subsets {
		if m.sets[subset.Name.Name] != nil {
			panic(m.errorAt(m.locate(subset.Name.Pos), sql.DuplicateAlias, `pattern variable "%s" specified more than once`, subset.Name.Name))
		}
		var set pattern.Set
		for _, name := range subset.Variables {
			set = append(set, m.variable(name))
		}
		m.sets[subset.Name.Name] = slices.Compact(slices.Sorted(slices.Values(set)))
	}
	if rule.SkipName != "" {
		rule.SkipTo = m.set(rule.SkipName, m.locate(m.syntax.SkipPos))
	}
}

// locate turns a position in the statement's text into a location.
func (m *matchBinder) locate(pos int) int32 { return int32(pos - m.offset) }

// variable returns the number of a variable of the pattern.
func (m *matchBinder) variable(name parser.Ident) int {
	variable := slices.Index(m.node.Rule.Variables, name.Name)
	if variable < 0 {
		panic(m.errorAt(m.locate(name.Pos), sql.UndefinedObject, `variable "%s" is not in the pattern`, name.Name))
	}
	return variable
}

// set resolves the name of a variable or a subset.
func (m *matchBinder) set(name string, at int32) pattern.Set {
	if m.sets[name] == nil {
		panic(m.errorAt(at, sql.UndefinedObject, `variable "%s" is not in the pattern`, name))
	}
	return m.sets[name]
}

// partition binds PARTITION BY, and returns the fields that it gives the result.
func (m *matchBinder) partition() (fields []field) {
	defer m.scope.level.enter(clause{name: "PARTITION BY of MATCH_RECOGNIZE"})()
	for _, n := range m.syntax.Partition {
		f := m.key(n)
		m.checkComparable(f.value.Type, "equality", location(n))
		m.node.Partition = append(m.node.Partition, m.columns.Get(f.value.Index))
		fields = append(fields, without([]field{f}, fields)...)
	}
	return fields
}

// key returns the field of the input that n names, or else a new one that holds its value.
func (m *matchBinder) key(n *pg.Node) field {
	var f field
	if ref := n.GetColumnRef(); ref != nil {
		f = m.column(ref, m.scope)
	} else {
		f = field{name: m.outputName(n), value: m.typed(m.expr(n, m.scope))}
	}
	if !m.isInput(f.value) {
		f.value = m.binder.define(&m.node.Input, f.name, f.value).Ref()
	}
	return f
}

// isInput reports whether e is a column of the input, and not of an outer query.
func (m *matchBinder) isInput(e *expr.Expr) bool {
	return e.Op == expr.OpColumn && m.levelOf(e.Index) == m.scope.level
}

// order binds ORDER BY and WITHIN, and returns the fields of the input that are sorted by.
func (m *matchBinder) order(at int32) (fields []field) {
	defer m.scope.level.enter(clause{name: "ORDER BY of MATCH_RECOGNIZE"})()
	for _, n := range m.syntax.Order {
		by := n.GetSortBy()
		f := m.key(by.Node)
		m.checkComparable(f.value.Type, "ordering", location(by.Node))
		key := logical.Order{Col: m.columns.Get(f.value.Index)}
		key.Desc, key.NullsFirst = m.direction(by)
		if len(m.node.Order) == 0 {
			m.firstKey = key
		}
		m.node.Order = append(m.node.Order, key)
		if m.isInput(f.value) {
			fields = append(fields, without([]field{f}, fields)...)
		}
	}
	if m.syntax.Within != nil {
		m.node.Rule.Within = m.positiveDuration(m.syntax.Within, "WITHIN")
		time := m.time("WITHIN", at)
		if time.Type.Is(sql.Date) {
			asTimestamp := m.cast(time.Ref(), sql.Timestamp.Type(), function.Implicit, at)
			m.node.Order = slices.Insert(m.node.Order, 0, logical.Order{Col: m.binder.define(&m.node.Input, time.Name, asTimestamp)})
		}
	}
	return fields
}

// time returns the first column of ORDER BY, for a construct that needs it to be a time.
func (m *matchBinder) time(construct string, at int32) logical.Column {
	if len(m.node.Order) > 0 {
		key := m.firstKey
		isTime := key.Col.Type.Is(sql.Timestamp) || key.Col.Type.Is(sql.Timestamptz) || key.Col.Type.Is(sql.Date)
		if isTime && !key.Desc && !key.NullsFirst {
			return key.Col
		}
	}
	panic(m.errorAt(at, sql.WindowingError, "%s needs an ORDER BY that starts with a timestamp or date, in ascending order with nulls last", construct))
}

func (m *matchBinder) define() {
	m.node.Definitions = make([]logical.MatchDefinition, len(m.node.Rule.Variables))
	for _, syntax := range m.syntax.Definitions {
		m.defining = m.variable(syntax.Name)
		d := &m.node.Definitions[m.defining]
		if d.Condition != nil {
			panic(m.errorAt(m.locate(syntax.Name.Pos), sql.DuplicateObject, `variable "%s" is defined more than once`, syntax.Name.Name))
		}
		m.terms = &d.Terms
		d.Condition = m.condition(syntax.Expr, m.scope, clause{name: "DEFINE"}, "DEFINE")
	}
}

// measures returns the definitions of the measures' columns, and their fields.
func (m *matchBinder) measures() (defs []logical.Def, fields []field) {
	defer m.scope.level.enter(clause{name: "MEASURES"})()
	m.defining, m.terms = measuring, &m.node.Terms
	for _, measure := range m.syntax.Measures {
		name := measure.Name.Name
		if slices.ContainsFunc(fields, func(f field) bool { return f.name == name }) {
			panic(m.errorAt(m.locate(measure.Name.Pos), sql.DuplicateColumn, `measure "%s" specified more than once`, name))
		}
		e := m.typed(m.expr(measure.Expr, m.scope))
		col := m.newColumn(name, e)
		if m.node.Rule.Output == pattern.WithUnmatched && (e.Op != expr.OpColumn || m.levelOf(e.Index) != nil) {
			e = scalar.When(m.flag(pattern.Term{Reads: pattern.Matched}), e)
		}
		defs, fields = append(defs, logical.Def{Col: col, Expr: e}), append(fields, field{name: name, value: col.Ref()})
	}
	return defs, fields
}
