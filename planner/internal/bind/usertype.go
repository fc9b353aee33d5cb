package bind

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// A TypeFinder is a Catalog that has user-defined types.
type TypeFinder interface {
	// Type finds a type, or a relation whose rows have one. It returns nil and no error if there is none.
	Type(parser.Name) (*catalog.Object, error)
}

// earlier returns what the names in the text that is being bound have meant, or nil if they have the meaning of the day.
func (b *binder) earlier() *Binding {
	if b.frozen != nil {
		return b.frozen
	}
	return b.Earlier
}

// rememberedType returns the user-defined type that is written at a location. find resolves it, unless a binding has it.
// The result is the zero type if there is none.
func (b *binder) rememberedType(at int32, find func() sql.Type) sql.Type {
	var t sql.Type
	if earlier := b.earlier(); earlier != nil {
		t = earlier.Types[at]
	}
	if t.Kind == 0 {
		t = find()
	}
	if t.Kind == 0 || at < 0 {
		return t
	}
	b.trace.userType(at, t)
	if b.frozen == nil {
		if b.binding.Types == nil {
			b.binding.Types = map[int32]sql.Type{}
		}
		b.binding.Types[at] = t
	}
	return t
}

// elementType resolves the name of a type, without its modifiers and brackets.
func (b *binder) elementType(n *pg.TypeName) sql.Type {
	if parser.IsStruct(n) {
		return b.rememberedType(n.Location, func() sql.Type { return b.structType(n) })
	}
	parts := names(n.Names)
	name := parts[len(parts)-1]
	missing := error(sql.Errorf(sql.UndefinedObject, `type "%s" does not exist`, strings.Join(parts, ".")))
	if len(parts) == 1 || parts[len(parts)-2] == catalog.PostgresSchema {
		t, err := sql.LookupType(name)
		if err == nil {
			return t
		}
		missing = err
	}
	t := b.rememberedType(n.Location, func() sql.Type {
		found := b.findType(parts, n.Location)
		if found.Kind == 0 && parser.IsString(n) {
			return sql.Text.Type() // It is remembered too, so that a user's later type does not take its place.
		}
		return found
	})
	if t.Kind == 0 {
		b.check(missing, n.Location)
	}
	return t
}

// findType returns the user-defined type that has a name today, or the zero type.
func (b *binder) findType(parts []string, at int32) sql.Type {
	finder, ok := b.Catalog.(TypeFinder)
	if !ok {
		return sql.Type{}
	}
	if len(parts) > 3 {
		panic(b.errorAt(at, sql.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(parts, ".")))
	}
	name := parser.Name{Pos: b.position(at)}
	for _, part := range parts {
		name.Database, name.Schema, name.Name = name.Schema, name.Name, part
	}
	o, err := finder.Type(name)
	b.check(err, at)
	if t, found := o.AsType(); found || !strings.HasPrefix(name.Name, "_") {
		return t
	}
	// The name of an array type is that of its elements after an underscore.
	name.Name = name.Name[1:]
	o, err = finder.Type(name)
	b.check(err, at)
	if t, found := o.AsType(); found && !t.Array {
		return t.ArrayOf()
	}
	return sql.Type{}
}

// structType resolves STRUCT<...>. A binding has it as a whole, so the types of its fields are resolved on the side.
func (b *binder) structType(n *pg.TypeName) sql.Type {
	aside := &binder{Context: Context{Catalog: b.Catalog}, source: &source{offset: b.offset}}
	var fields []sql.Field
	for _, def := range parser.StructFields(n) {
		fields = append(fields, sql.Field{Name: def.Colname, Type: aside.typeOf(def.TypeName)})
	}
	t := sql.Struct(fields...)
	b.check(t.CheckDefinition(), n.Location)
	return t
}

// literalText returns a string constant as it reads now. One that is the label of an enum follows that label's renaming.
func (b *binder) literalText(written string, at int32) string {
	if earlier := b.earlier(); earlier != nil {
		if text, changed := earlier.Labels[at]; changed {
			written = text
			if b.frozen == nil {
				b.binding.Labels = earlier.Labels
			}
		}
	}
	b.trace.stringConstant(at, written)
	return written
}

// castRow converts ROW(...) to a composite type. Its literals and parameters take the types of their fields.
func (b *binder) castRow(row *expr.Expr, t sql.Type, c function.Context, at int32) *expr.Expr {
	b.check(function.CheckFieldCount(len(b.rows[row]), t.Underlying()), at)
	return b.built(at)(expr.Composite(t, b.castFields(b.rows[row], t, c, at)...))
}

// withRowType gives a whole row the type of its relation's rows, if the query asks for that and the row has just those fields.
func (b *binder) withRowType(row *expr.Expr, fields []field, at int32) *expr.Expr {
	wanted := b.RowTypes
	if b.frozen != nil {
		wanted = b.frozen.RowTypes
	}
	if !wanted || len(fields) == 0 || fields[0].origin.table < catalog.FirstID {
		return row
	}
	relation := b.Catalog.Get(fields[0].origin.table)
	isColumn := func(f field, i int) bool {
		return f.origin == origin{relation.ID, i} && f.name == relation.Columns[i].Name
	}
	t, found := relation.AsType()
	if !found || !slices.EqualFunc(fields, relation.Visible(), isColumn) {
		return row
	}
	return b.cast(row, t, function.Explicit, at)
}

// likeStruct gives a ROW(...) or a literal the type of what it is compared with, if that is a STRUCT.
func (b *binder) likeStruct(e *expr.Expr, other sql.Type, at int32) *expr.Expr {
	_, isRow := b.rows[e]
	if !other.IsStruct() || !isRow && e.Type != unknownType {
		return e
	}
	return b.cast(e, other, function.Implicit, at)
}

// castTarget returns the user-defined type that the name in a call may stand for, or the zero type.
func (b *binder) castTarget(parts []string, at int32) sql.Type {
	if t := b.findType(parts, at); !t.IsComposite() {
		return t
	}
	return sql.Type{}
}

// typeCall binds type(value), which is written as a call. It returns nil for any other.
func (b *binder) typeCall(parts []string, arg *expr.Expr, at int32) *expr.Expr {
	t := b.rememberedType(at, func() sql.Type { return b.castTarget(parts, at) })
	if t.Kind == 0 || !function.CanCoerce(arg.Type, t, function.Explicit) {
		return nil
	}
	return b.cast(arg, t, function.Explicit, at)
}

// qualifiedTypeCall binds schema.type(value). It returns nil if the call names no user's schema, or has another form.
func (b *binder) qualifiedTypeCall(n *pg.FuncCall, s *scope) *expr.Expr {
	parts := names(n.Funcname)
	if len(parts) < 2 || catalog.IsSystemSchema(parts[len(parts)-2]) || len(n.Args) != 1 || isDecorated(n) || n.Args[0].GetNamedArgExpr() != nil {
		return nil
	}
	args, _ := b.arguments(n, s)
	e := b.typeCall(parts, args[0], n.Location)
	if e == nil {
		b.check(function.NoMatch(strings.Join(parts, "."), expr.Types(args), nil), n.Location)
	}
	return e
}

// prefersCast reports whether a call that is named like a user-defined type is a cast, though a function may take its
// argument after a conversion. As in PostgreSQL, it is if the cast only reads text or changes the domain.
func (b *binder) prefersCast(n *pg.FuncCall, args []*expr.Expr) bool {
	if len(args) != 1 || isDecorated(n) || n.Args[0].GetNamedArgExpr() != nil {
		return false
	}
	t, given := b.castTarget(names(n.Funcname), n.Location), args[0].Type
	return t.Kind != 0 && (isLiteral(args[0]) || given.Base() == t.Base() || given.Category() == sql.StringCategory)
}

// typeConstant returns the regtype of t. Only a session can print that of a user-defined type, so a view cannot keep it.
func (b *binder) typeConstant(t sql.Type, at int32) *expr.Expr {
	if t.NamedOID() == 0 {
		return expr.Const(sql.WordValue(int64(t.OID())), sql.RegType.Type())
	}
	if b.Use == Maintained {
		panic(b.unsupported(at, "pg_typeof of a user-defined type in a materialized view or sink"))
	}
	return b.cast(expr.Literal(strconv.FormatUint(uint64(t.OID()), 10)), sql.RegType.Type(), function.Explicit, at)
}

// spreadComposites gives an item of FROM, for each function that returns a composite type, a column for each field.
func (b *binder) spreadComposites(node logical.Node, it *item) logical.Node {
	var fields []field
	for _, f := range it.fields {
		if !f.value.Type.IsComposite() && b.shapeOf(f.value) == nil {
			fields = append(fields, f)
			continue
		}
		it.scalar = false
		for _, part := range b.recordFields(f.value, -1) {
			fields = append(fields, field{name: part.name, value: b.define(&node, part.name, part.value).Ref()})
		}
	}
	it.fields = fields
	return node
}

// noteConsulted records in the binding the enums and domains whose labels or constraints a plan's results depend on.
func (b *binder) noteConsulted(root *logical.Node) {
	note := func(e *expr.Expr) bool {
		if t := e.TriedType(); t.Definition() != nil {
			b.consult(t)
		}
		if s := e.Signature(); s != nil && s.Fills() {
			if t := s.FilledType(e.Type, expr.Types(e.Args)); t.Definition() != nil {
				b.consult(t)
			}
		}
		if e.ConsultsType() {
			b.consult(e.Type)
		}
		return true
	}
	for _, tree := range logical.Roots(root) {
		logical.Walk(*tree, func(n logical.Node) {
			logical.Visit(n, logical.Visitor{Expr: func(place **expr.Expr) { expr.Walk(*place, note) }})
			unnest, expands := n.(*logical.Unnest)
			if !expands {
				return
			}
			for _, set := range unnest.Calls {
				for _, col := range set.Cols {
					note(&expr.Expr{Op: expr.OpCall, Type: col.Type, Func: set.Func, Args: set.Args})
				}
			}
		})
	}
	slices.Sort(b.binding.Consults)
	b.binding.Consults = slices.Compact(b.binding.Consults)
}

func (b *binder) consult(t sql.Type) {
	b.binding.Consults = sql.NamedOIDs(append(b.binding.Consults, t.NamedOID()), []byte(t.Defined.Encoded()))
}

func (t *Trace) userType(location int32, named sql.Type) {
	if t == nil {
		return
	}
	if named.Definition() != nil { // STRING may be written again as text, which is no choice.
		t.choose("type", int(named.OID()), named.String())
	}
	if t.Types == nil {
		t.Types = map[int32]sql.Type{}
	}
	t.Types[location] = named
}

func (t *Trace) stringConstant(location int32, text string) {
	if t == nil {
		return
	}
	if t.Strings == nil {
		t.Strings = map[int32]string{}
	}
	t.Strings[location] = text
}

func (b *binder) getObject(id catalog.ID) *catalog.Object { return b.Catalog.Get(id) }
