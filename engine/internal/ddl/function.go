package ddl

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

func createFunction(ctx context.Context, r *Runner, s *parser.CreateFunction) error {
	return r.edit(ctx, func(e *edit.Editor) error {
		f, err := declareFunction(e, s)
		if err != nil {
			return err
		}
		// The body may name the function itself, which is then refused as a recursion.
		e.Catalog.Put(f)
		bound, err := bindFunction(e, f, s.Body.Query, nil)
		if failure, failed := errors.AsType[*sql.Error](err); failed && mayWait(r, f, failure) {
			bound, err = planner.Unbound(f, failure)
		}
		if err != nil {
			return err
		}
		return putFunction(e, bound)
	})
}

// declareFunction returns a function whose body has yet to be bound. It has the id, owner and grants of the one that it replaces.
func declareFunction(e *edit.Editor, s *parser.CreateFunction) (*catalog.Object, error) {
	schema, err := e.SchemaFor(catalog.Function, s.Name)
	if err != nil {
		return nil, err
	}
	routine, err := e.Planner().Routine(s)
	if err != nil {
		return nil, err
	}
	routine.Path = e.Path
	if routine.Form == catalog.QuotedBody && len(e.Schemas()) == 0 {
		// pg_dump empties the search path, though a quoted body may count on its callers'.
		routine.Path = []string{schema, catalog.PublicSchema}
	}
	if err := describeRoutine(e, routine, s.Options); err != nil {
		return nil, err
	}
	f := &catalog.Object{
		Kind: catalog.Function, Schema: schema, Name: s.Name.Name, Definition: s.Text(),
		Routine: routine, Query: s.Body.Query.Text(), TimeZone: e.Env.Location().String(),
	}
	old := e.Catalog.FindOfKind(catalog.Function, schema, f.UniqueName())
	if old == nil {
		f.ID, f.Access = e.Catalog.NewID(), catalog.Access{Owner: e.Role, Grants: catalog.InitialFunctionGrants()}
		return f, nil
	}
	f.ID, f.Access, f.Comment = old.ID, old.Access, old.Comment
	return f, checkReplaces(e, old, f, s.Replace)
}

// describeRoutine applies the clauses that CREATE FUNCTION and ALTER FUNCTION share.
func describeRoutine(e *edit.Editor, r *catalog.Routine, options parser.FunctionOptions) error {
	if options.Rows != 0 && !r.Set {
		return sql.Errorf(sql.InvalidParameterValue, "ROWS is not applicable when function does not return a set")
	}
	r.Volatility, r.Parallel = cmp.Or(options.Volatility, r.Volatility), cmp.Or(options.Parallel, r.Parallel)
	r.Cost, r.Rows = cmp.Or(options.Cost, r.Cost), cmp.Or(options.Rows, r.Rows)
	r.Strict, r.Leakproof = *cmp.Or(options.Strict, &r.Strict), *cmp.Or(options.Leakproof, &r.Leakproof)
	switch path := options.SearchPath; {
	case path == nil:
	case path.Reset:
		r.Path, r.OwnPath = e.Path, false
	case path.Current:
		r.Path, r.OwnPath = e.Path, true
	default:
		r.Path, r.OwnPath = path.Schemas, true
	}
	if options.Leakproof != nil && r.Leakproof {
		return e.CheckSuperuser("define a leakproof function")
	}
	return nil
}

func checkReplaces(e *edit.Editor, old, next *catalog.Object, orReplace bool) error {
	sameRows := func(a, b catalog.Parameter) bool { return a.RowOf == b.RowOf }
	switch {
	case !slices.EqualFunc(old.Routine.Inputs(), next.Routine.Inputs(), sameRows):
		return sql.Unsupported("overloading a function only by the relations whose rows it takes")
	case !orReplace:
		return sql.Errorf(sql.DuplicateFunction, "function %q already exists with same argument types", next.Name)
	}
	if err := e.CheckOwner(old); err != nil {
		return err
	}
	was := old.Routine
	if was.Result.RowOf != 0 && was.Result.RowOf == next.Routine.Result.RowOf && len(e.Catalog.Dependants(old.ID)) == 0 {
		// No query counts on the columns that the relation had.
		was = new(*was)
		was.Result = next.Routine.Result
	}
	obstacle := ReplacementObstacle(was, next.Routine)
	if was.Result.RowOf != next.Routine.Result.RowOf {
		obstacle = changedResult
	}
	if obstacle != "" {
		return sql.Errorf(sql.InvalidFunctionDefinition, "%s", obstacle).WithHint("Use DROP FUNCTION %s first.", old.Title())
	}
	return nil
}

const changedResult = "cannot change return type of existing function"

// ReplacementObstacle says why calls of one routine could not go on as calls of another with the same inputs. It is empty if they could.
// The two may be in different catalogs.
func ReplacementObstacle(old, next *catalog.Routine) string {
	sameType := func(a, b sql.Type) bool { return function.TypeText(a) == function.TypeText(b) }
	sameField := func(a, b sql.Field) bool { return a.Name == b.Name && sameType(a.Type, b.Type) }
	fields := next.Result.Fields
	if next.Result.RowOf != 0 { // The relation may have gained columns.
		fields = fields[:min(len(fields), len(old.Result.Fields))]
	}
	if old.Set != next.Set || !sameType(old.Result.Type, next.Result.Type) || (old.Result.RowOf == 0) != (next.Result.RowOf == 0) ||
		!slices.EqualFunc(old.Result.Fields, fields, sameField) {
		return changedResult
	}
	inputs := next.Inputs()
	for i, p := range old.Inputs() {
		switch {
		case p.Name != "" && p.Name != inputs[i].Name:
			return `cannot change name of input parameter "` + p.Name + `"`
		case p.Default != "" && inputs[i].Default == "":
			return "cannot remove parameter defaults from existing function"
		}
	}
	return ""
}

// bindFunction binds a function's body in its own search path and time zone. earlier, unless nil, says what its names mean.
func bindFunction(e *edit.Editor, f *catalog.Object, body *parser.Query, earlier *planner.Binding) (_ *catalog.Object, err error) {
	names, env := e.Resolver, *e.Env
	if f.Routine.Form == catalog.QuotedBody {
		names.Path = f.Routine.Path
	}
	if env.Zone, err = f.Zone(); err != nil {
		return nil, err
	}
	return planner.Planner{Catalog: names, Env: &env, Earlier: earlier}.BindFunction(f, body)
}

// bindAgain is bindFunction for the body that a function has stored.
func bindAgain(e *edit.Editor, f *catalog.Object, earlier *planner.Binding) (*catalog.Object, error) {
	body, err := parser.ParseQuery(f.Query)
	if err != nil {
		return nil, err
	}
	bound, err := bindFunction(e, f, body, earlier)
	if failure, failed := errors.AsType[*sql.Error](err); failed {
		unplaced := *failure
		unplaced.Position = 0
		return nil, &unplaced
	}
	return bound, err
}

func putFunction(e *edit.Editor, f *catalog.Object) error {
	if e.Catalog.DependsOn(f, f.ID) {
		return sql.Unsupported("a recursive function").WithDetail("The function %s would depend on itself.", f.SQLName())
	}
	e.Catalog.Put(f)
	return nil
}

// mayWait reports whether a function can be made though its body cannot be bound yet. PostgreSQL leaves a quoted body
// unchecked if it is polymorphic, or if the session asks for that, as pg_dump's does. A deployment finds an order instead.
func mayWait(r *Runner, f *catalog.Object, failure *sql.Error) bool {
	if r.rehearsal || r.broken != nil || f.Routine.Form != catalog.QuotedBody || failure.Code == sql.FeatureNotSupported {
		return false
	}
	checks, _ := r.Env.Session.Setting("check_function_bodies")
	return checks == "off" || f.Routine.IsPolymorphic()
}

// bindWaiting binds the bodies that have been waiting for what an edit has made.
func bindWaiting(e *edit.Editor) {
	for progress := true; progress; {
		progress = false
		for _, f := range e.Catalog.Functions() {
			if !f.Routine.Waiting {
				continue
			}
			owner := *e
			owner.Role = f.Owner
			// The temporary objects of whichever session makes the edit are not what the body means.
			if f.Schema != e.Temp {
				owner.Temp = ""
			}
			if bound, err := bindAgain(&owner, f, nil); err == nil && putFunction(e, bound) == nil {
				progress = true
			}
		}
	}
}

// alterFunction runs ALTER FUNCTION.
func alterFunction(e *edit.Editor, s *parser.Alter) error {
	old, err := e.Owned(parser.Function, s.Name, false)
	if err != nil {
		return err
	}
	f := old.Clone()
	switch change := s.Changes[0].(type) {
	case parser.SetOwner:
		f.Owner, err = e.NewOwner(change.Role)
	case parser.Rename:
		f.Name = change.To
		err = checkFunctionMoves(e, f)
	case parser.SetSchema:
		if change.Schema != f.Schema {
			f.Schema = change.Schema
			err = checkFunctionMoves(e, f)
		}
	case parser.FunctionOptions:
		f.Routine = new(*f.Routine)
		err = describeRoutine(e, f.Routine, change)
		if err == nil && change.SearchPath != nil && f.Routine.Form == catalog.QuotedBody {
			f, err = bindInOwnPath(e, old, f)
		}
	}
	if err != nil {
		return err
	}
	return putFunction(e, f)
}

// bindInOwnPath binds a quoted body anew, for the search path that its function has been given.
func bindInOwnPath(e *edit.Editor, old, f *catalog.Object) (_ *catalog.Object, err error) {
	names := e.Resolver
	names.Path = old.Routine.Path
	if f.Query, err = planner.RestateBody(names, old); err != nil {
		return nil, err
	}
	f.Routine.Label = f.Name
	return bindAgain(e, f, nil)
}

func checkFunctionMoves(e *edit.Editor, f *catalog.Object) error {
	if _, err := e.Home(parser.Name{Schema: f.Schema, Name: f.Name}); err != nil {
		return err
	}
	if e.Catalog.FindOfKind(catalog.Function, f.Schema, f.UniqueName()) != nil {
		return sql.Errorf(sql.DuplicateFunction, "function %s already exists in schema %q", f.UniqueName(), f.Schema)
	}
	return nil
}

// replanCallers plans again the views and sinks that call the functions among the users of a type, which their plans may not show.
func replanCallers(ctx context.Context, r *Runner, users []*catalog.Object) error {
	users = slices.DeleteFunc(users, func(o *catalog.Object) bool { return o.Kind != catalog.Function })
	if len(users) == 0 {
		return nil
	}
	return r.edit(ctx, func(e *edit.Editor) error {
		c := newCarrier(r, e, r.Names.Catalog)
		for _, f := range users {
			c.noteExpansion(f)
		}
		return c.visitAll()
	})
}

// carryFunction binds a function's body again, over what it names as that is now.
func (c *carrier) carryFunction(old *catalog.Object, binding *planner.Binding) error {
	bound, err := bindAgain(c.editor, c.withFollowedRows(old), binding)
	if err != nil {
		return err
	}
	return putFunction(c.editor, bound)
}

// carryWaiting is carryFunction for one whose body is not bound.
func (c *carrier) carryWaiting(old *catalog.Object) error {
	f := c.withFollowedRows(old)
	f.Depends = f.Routine.Needs()
	return putFunction(c.editor, f)
}

func (c *carrier) withFollowedRows(old *catalog.Object) *catalog.Object {
	f := old.Clone()
	f.Routine = new(*f.Routine)
	f.Routine.Parameters = slices.Clone(f.Routine.Parameters)
	c.followRows(&f.Routine.Result)
	for i := range f.Routine.Parameters {
		p := &f.Routine.Parameters[i]
		if to, changed := c.successors[p.RowOf]; changed && p.Mode.IsInput() && !startsWith(to.Object, p.Fields) {
			// Arguments are passed by position, so the body is bound over the present columns.
			p.ValueType = to.Object.RowType()
		} else {
			c.followRows(&p.ValueType)
		}
	}
	return f
}

// startsWith reports whether a relation's first columns have the names of some fields.
func startsWith(relation *catalog.Object, fields []sql.Field) bool {
	present := relation.RowType().Fields
	return len(present) >= len(fields) && slices.EqualFunc(present[:len(fields)], fields, func(a, b sql.Field) bool { return a.Name == b.Name })
}

// outdatesParameter reports whether a relation whose rows some function takes has had a column renamed, moved or dropped.
func (c *carrier) outdatesParameter(was, now *catalog.Object) bool {
	if startsWith(now, was.RowType().Fields) {
		return false
	}
	takesRows := func(p catalog.Parameter) bool { return p.RowOf == was.ID }
	return slices.ContainsFunc(c.before.Functions(), func(f *catalog.Object) bool { return slices.ContainsFunc(f.Routine.Inputs(), takesRows) })
}

// followRows gives a relation's row type the id and the column types of the relation's successor.
func (c *carrier) followRows(t *catalog.ValueType) {
	to, changed := c.successors[t.RowOf]
	if !changed {
		return
	}
	t.RowOf, t.Fields = to.Object.ID, slices.Clone(t.Fields)
	for i, field := range t.Fields {
		if column := to.Object.Column(field.Name); column >= 0 {
			t.Fields[i].Type = to.Object.Columns[column].Type
		}
	}
}
