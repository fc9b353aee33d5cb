package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// A Trace says what each name in a query's own text stands for, and where it is written.
// The plain views that the query reads are not traced.
type Trace struct {
	// Mentions lists the names of relations, in the order in which they were bound.
	Mentions []*Mention
	// References, Stars and Targets are by location.
	References map[int32]Reference
	Stars      map[int32]Star
	Targets    map[int32]Target
	// Keys has, by location, the position in the result that a name in ORDER BY, GROUP BY or DISTINCT ON stands for.
	Keys map[int32]int
	// Literals has the text of each regclass literal, by location.
	Literals map[int32]string
	// Types has each user-defined type that is named, and Strings each string constant, by location.
	Types   map[int32]sql.Type
	Strings map[int32]string
	// Calls has the names of functions, and Labels the places where a function's body qualifies a parameter. Both are by location.
	Calls  map[int32]*Call
	Labels map[int32]bool
	// Tried has the user-defined type that each call of pg_input_is_valid or pg_input_error_info names, by the call's location.
	Tried map[int32]sql.Type
	// CTEs lists the names that WITH clauses give.
	CTEs []string
	// Names has the name of each column of the result.
	Names []string
	// Meaning lists every choice that was made for a name. Two texts that differ
	// only in their names, and have the same Meaning, are the same query.
	Meaning []Choice

	pinned map[int]*Mention
	// wholeRows has each row that is used as one value, by the expression for that.
	wholeRows map[*expr.Expr]*wholeRowUse
	// outermost holds the query, and the SELECTs that give its columns their names. levels holds their levels.
	outermost map[*pg.SelectStmt]bool
	levels    map[*level]bool
	// namer is the location of the reference that last gave an expression its name.
	namer int32
}

// A Choice is one step in the resolution of a query's names.
type Choice struct {
	kind   string
	number int
	name   string
}

// A Form says how a query reads a relation.
type Form int

// The forms.
const (
	Plain    Form = iota
	LookedUp      // FOR SYSTEM_TIME
	Windowed      // the first argument of TUMBLE and its kin
	Changes       // the argument of changes()
)

// A Mention is the name of a relation.
type Mention struct {
	Location int32
	Written  parser.Name
	Object   *catalog.Object
	// Columns has the name by which the query knows each of Object's columns. Shown lists those that it sees, in order.
	Columns []string
	Shown   []int
	Form    Form
	// Call is the location of the function that the name is an argument of, if Form has one.
	Call int32
	// SystemTimeEnd is the location of the last token of FOR SYSTEM_TIME, if Form is LookedUp.
	SystemTimeEnd int32
	// Alias is that of the relation, or of the function.
	Alias *pg.Alias
	// Read lists the columns that the query uses, and Joined those of them that USING or NATURAL compares.
	Read, Joined []int
	// WholeRow says that a row of the relation is used as one value, other than by a function that takes the relation's rows.
	WholeRow bool

	frozen frozenRelation
}

// An Entry is an entry of FROM.
type Entry struct {
	// Name is empty if no qualifier can name the entry.
	Name string
	// Namesake is set if the entry has its name from a relation.
	Namesake *Mention
	// Mentions lists the relations whose columns are the entry's, with no query in between.
	Mentions []*Mention
}

// A Field is a column of an Entry.
type Field struct {
	Name string
	// Entry is nil for a column that USING has made of two.
	Entry *Entry
	// Namesake is set if the column has its name from the column of a relation at Position.
	Namesake *Mention
	Position int
}

// A Reference is the name of a column or of a whole row.
type Reference struct {
	// Qualifier is the entry that is named before the column, or whose row is meant. It is nil for a column's bare name.
	Qualifier *Entry
	// Field is nil for a whole row.
	Field *Field
}

// A Star is * or name.* in a list.
type Star struct {
	Qualifier *Entry
	Entries   []*Entry
	Fields    []Field
	// Selected says that the list is a select list. Output is then as in a Target, for the first field.
	Selected bool
	Output   int
}

// A Target is an entry of a select list.
type Target struct {
	Name    string
	Aliased bool
	// Namer is the location of the Reference or Call that the target has its name from, or -1.
	Namer int32
	// Output is the position in the result that the target names, or -1.
	Output int
}

// A provenance says where a field comes from. It is empty unless the query is traced.
type provenance struct {
	entry *Entry
	// mention is the relation that the field is a column of, with no query in between. aliased says that an alias has renamed it.
	mention *Mention
	aliased bool
}

// TraceQuery binds a query and says what its names meant. pinned makes some relations, by their
// positions in Mentions, have the columns that they had in another trace.
func TraceQuery(ctx Context, q *parser.Query, pinned map[int]*Mention) (_ *Trace, err error) {
	defer sql.Catch(&err)
	t := &Trace{
		References: map[int32]Reference{}, Stars: map[int32]Star{}, Targets: map[int32]Target{},
		Keys: map[int32]int{}, Literals: map[int32]string{}, Calls: map[int32]*Call{}, Labels: map[int32]bool{},
		pinned: pinned, outermost: map[*pg.SelectStmt]bool{}, levels: map[*level]bool{}, wholeRows: map[*expr.Expr]*wholeRowUse{},
	}
	for n := q.Node; n != nil; n = n.Larg {
		t.outermost[n] = true
	}
	b := newBinder(ctx, q.Tree)
	b.text, b.trace = q.Text(), t
	b.enterOwnBody()
	r := b.query(q.Node, nil)
	b.materialize(r)
	for _, f := range r.fields {
		t.Names = append(t.Names, f.name)
	}
	b.traceLiterals(&r.node)
	t.settleWholeRows()
	return t, nil
}

func (b *binder) traceLiterals(root *logical.Node) {
	rewriteExprs(root, func(whole *expr.Expr) *expr.Expr {
		expr.Walk(whole, func(e *expr.Expr) bool {
			if readsLiteral(e, sql.RegClass) && !e.Type.Array {
				b.trace.Literals[b.locationOf(e.Args[0])] = string(e.Args[0].Value.Bytes)
			}
			return true
		})
		return whole
	})
}

// The methods below are the binder's hooks. They do nothing on a nil Trace.

func (t *Trace) choose(kind string, number int, name string) {
	if t != nil {
		t.Meaning = append(t.Meaning, Choice{kind, number, name})
	}
}

// at returns the relation that is named at a location, or nil.
func (t *Trace) at(location int32) *Mention {
	if t == nil {
		return nil
	}
	if i := slices.IndexFunc(t.Mentions, func(m *Mention) bool { return m.Location == location }); i >= 0 {
		return t.Mentions[i]
	}
	return nil
}

// mention notes the name of a relation, and returns the columns that the query is to see of it.
func (t *Trace) mention(n *pg.RangeVar, object *catalog.Object, frozen frozenRelation) frozenRelation {
	if t == nil {
		return frozen
	}
	t.choose("relation", int(object.ID), "")
	if again := t.at(n.Location); again != nil {
		return again.frozen
	}
	if other := t.pinned[len(t.Mentions)]; other != nil && other.Object.ID == object.ID {
		frozen = other.frozen
	}
	t.Mentions = append(t.Mentions, &Mention{
		Location: n.Location, Written: parser.Name{Database: n.Catalogname, Schema: n.Schemaname, Name: n.Relname, Pos: -1},
		Object: object, Columns: frozen.Columns, Shown: frozen.shown(), Alias: n.Alias, frozen: frozen,
	})
	return frozen
}

// relation makes an item stand for the relation that is named at a location.
func (t *Trace) relation(it *item, location int32) {
	m := t.at(location)
	if m == nil {
		return
	}
	it.entry = &Entry{Namesake: m, Mentions: []*Mention{m}}
	for i, f := range it.fields {
		if f.origin.table != 0 {
			it.fields[i].mention = m
		}
	}
}

// lookup notes FOR SYSTEM_TIME.
func (t *Trace) lookup(n *pg.RangeVar, last int32) {
	if m := t.at(n.Location); m != nil {
		m.Form, m.SystemTimeEnd = LookedUp, last
	}
}

// call notes that a function's item has the columns of input, which is the function's first argument.
func (t *Trace) call(form Form, call *pg.FuncCall, alias *pg.Alias, it, input *item) {
	if t == nil {
		return
	}
	it.entry = new(*input.entry)
	if m := it.entry.Namesake; m != nil {
		m.Form, m.Call, m.Alias = form, call.Location, alias
	}
}

// joined notes that an item has the columns of a join's inputs.
func (t *Trace) joined(whole *item, inputs []*item) {
	if t == nil {
		return
	}
	whole.entry = &Entry{}
	for _, it := range inputs {
		if it.entry != nil {
			whole.entry.Mentions = append(whole.entry.Mentions, it.entry.Mentions...)
		}
	}
}

// enter notes an item that has been given its alias, and makes it the one that its fields belong to.
func (t *Trace) enter(it *item, alias *pg.Alias) {
	if t == nil {
		return
	}
	if it.entry == nil {
		it.entry = &Entry{}
	}
	it.entry.Name = it.name
	if alias != nil {
		it.entry.Namesake = nil
	}
	it.fields = slices.Clone(it.fields)
	for i := range it.fields {
		it.fields[i].entry = it.entry
		it.fields[i].aliased = it.fields[i].aliased || i < len(alias.GetColnames())
	}
	for i := range it.system {
		it.system[i].entry = it.entry
	}
}

func (t *Trace) use(f field) {
	if t == nil {
		return
	}
	t.choose("column", f.value.Index, "")
	if m := f.mention; m != nil && !slices.Contains(m.Read, f.origin.position) {
		m.Read = append(m.Read, f.origin.position)
	}
}

func (t *Trace) compared(f field) {
	if t != nil && f.mention != nil {
		f.mention.Joined = append(f.mention.Joined, f.origin.position)
	}
}

func traced(f field) Field {
	result := Field{Name: f.name, Entry: f.entry}
	if !f.aliased {
		result.Namesake, result.Position = f.mention, f.origin.position
	}
	return result
}

// entryOf returns the entry of an item. A few items, which no alias can rename, have none until they are named.
func entryOf(it *item) *Entry {
	if it == nil {
		return nil
	}
	if it.entry == nil {
		it.entry = &Entry{Name: it.name}
	}
	return it.entry
}

// column notes the name of a column. qualifier may be nil.
func (t *Trace) column(location int32, qualifier *item, f field) {
	if t != nil {
		t.References[location] = Reference{Qualifier: entryOf(qualifier), Field: new(traced(f))}
	}
}

// A wholeRowUse is an entry's row as one value.
type wholeRowUse struct {
	entry *Entry
	// first and end bound the choices in Meaning that stand for its columns.
	first, end int
	// passed says that it is given to a function that takes the relation's rows, whatever columns those have.
	passed bool
}

// wholeRow notes the expression for an item's row, whose columns have just been used.
func (t *Trace) wholeRow(location int32, it *item, row *expr.Expr) {
	if t == nil {
		return
	}
	t.References[location] = Reference{Qualifier: entryOf(it)}
	first := len(t.Meaning) - len(it.fields)
	for _, f := range it.fields {
		t.choose("field", 0, f.name)
	}
	t.wholeRows[row] = &wholeRowUse{entry: it.entry, first: first, end: len(t.Meaning)}
}

// passedWhole notes an argument for a parameter that takes a relation's row.
func (t *Trace) passedWhole(arg *expr.Expr) {
	if t != nil && t.wholeRows[arg] != nil {
		t.wholeRows[arg].passed = true
	}
}

// settleWholeRows leaves in Meaning only the first column of each row that has been passed, and marks the relations of the others.
func (t *Trace) settleWholeRows() {
	for _, use := range t.wholeRows {
		if use.passed {
			clear(t.Meaning[min(use.first+1, use.end):use.end])
			continue
		}
		for _, m := range use.entry.Mentions {
			m.WholeRow = true
		}
	}
	t.Meaning = slices.DeleteFunc(t.Meaning, func(c Choice) bool { return c == Choice{} })
}

// starKey returns the location of a star. The one that TABLE name stands for has none, and takes the name's.
func starKey(location int32, items []*item) int32 {
	if location < 0 && len(items) == 1 && len(entryOf(items[0]).Mentions) == 1 {
		return items[0].entry.Mentions[0].Location
	}
	return location
}

// star notes the fields that a star stands for. qualifier may be nil.
func (t *Trace) star(location int32, qualifier *item, items []*item, fields []field) {
	if t == nil {
		return
	}
	star := Star{Qualifier: entryOf(qualifier), Output: -1}
	for _, it := range items {
		star.Entries = append(star.Entries, entryOf(it))
	}
	for _, f := range fields {
		star.Fields = append(star.Fields, traced(f))
	}
	t.Stars[starKey(location, items)] = star
}

// level notes the level of a SELECT, or of the ORDER BY of a set operation.
func (t *Trace) level(n *pg.SelectStmt, l *level) {
	if t != nil && t.outermost[n] {
		t.levels[l] = true
	}
}

// selected notes an entry of a select list, which gives the fields from a position on.
func (t *Trace) selected(n *pg.ResTarget, s *scope, position int, fields []field) {
	if t == nil {
		return
	}
	if !t.levels[s.level] {
		position = -1
		for _, f := range fields {
			t.choose("name", 0, f.name)
		}
	}
	if len(fields) == 1 && fields[0].written == n {
		t.Targets[n.Location] = Target{Name: fields[0].name, Aliased: n.Name != "", Namer: t.namer, Output: position}
		return
	}
	if ref := n.Val.GetColumnRef(); ref != nil {
		key := starKey(ref.Location, s.items)
		star := t.Stars[key]
		star.Selected, star.Output = true, position
		t.Stars[key] = star
	}
}

// namedBy notes the reference that an expression has its name from, or with -1 that there is none so far.
func (t *Trace) namedBy(location int32) {
	if t != nil {
		t.namer = location
	}
}

// key notes that a bare name stands for an entry of the select list.
func (t *Trace) key(location int32, l *level, target int) {
	if t == nil {
		return
	}
	t.choose("target", target, "")
	if t.levels[l] {
		t.Keys[location] = target
	}
}

func (t *Trace) cte(name string) {
	if t != nil {
		t.CTEs = append(t.CTEs, name)
	}
}
