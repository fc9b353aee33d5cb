package ddl

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/ddl/reference"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// An alteration is the changes of one ALTER applied to a copy of its object,
// with what they ask of the stored rows.
type alteration struct {
	*edit.Editor
	old, new *catalog.Object

	// fills lists the columns that get new values, in order.
	fills []fill
	// validate says that the rows must be held to the new constraints.
	validate bool
	// relayout is why the rows cannot stay where they are stored, if they cannot.
	relayout string
	// indexes enforce the added keys, or take the place of those that read a column of another type. They are not in the catalog yet.
	indexes []*catalog.Object
	// moves lists the sequences that are restarted.
	moves []sequenceMove
}

func alter(ctx context.Context, r *Runner, s *parser.Alter) error {
	switch change := s.Changes[0].(type) {
	case parser.Rebuild, parser.Resync:
		return restart(ctx, r, s)
	case parser.Resume:
		return resume(ctx, r, s, change)
	}
	return runAlteration(ctx, r, slices.ContainsFunc(s.Changes, namesSchemaFile), func(e *edit.Editor) (*alteration, error) { return applyAlter(e, s) })
}

// runAlteration makes an alteration in the draft. It is tried out first, which shows whether its table must be locked.
// reloads says that a connector's schema file is to be read again.
func runAlteration(ctx context.Context, r *Runner, reloads bool, apply func(*edit.Editor) (*alteration, error)) error {
	tried, err := apply(r.trial())
	if err != nil {
		return err
	}
	// Later statements may copy the rows of a table that has been renamed or has a new column, so those must stay as they are.
	locks := tried != nil && !r.rehearsal && (tried.touchesRows() || !r.Alone && tried.reshapesWrittenTable())
	if locks {
		if err := r.lock(ctx, tried.old); err != nil {
			return err
		}
	}
	var moves []sequenceMove
	err = r.edit(ctx, func(e *edit.Editor) error {
		a, err := apply(e)
		if a == nil || err != nil {
			return err
		}
		moves = a.moves
		if err := a.checkConnector(ctx, r, reloads); err != nil || !a.touchesRows() {
			return err
		}
		if !r.rehearsal && (!locks || a.old.ID != tried.old.ID) {
			return changedMeanwhile(a.old)
		}
		return rewriteTable(ctx, r, a)
	})
	if err != nil || r.rehearsal {
		return err
	}
	for _, move := range moves {
		r.MoveSequence(move.sequence, move.to)
	}
	return nil
}

// checkConnector tries the altered object's connector out, if the alteration matters to that.
func (a *alteration) checkConnector(ctx context.Context, r *Runner, reloads bool) error {
	if a.new.Connector == nil || a.new.Job != "" || a.new.Connector == a.old.Connector && slices.Equal(a.new.Types(), a.old.Types()) {
		return nil
	}
	if a.new.Connector == a.old.Connector {
		return checkConnector(ctx, r, withOwnConnector(a.new))
	}
	if reloads && !r.rehearsal {
		a.new.Connector.SchemaFile = nil // The check loads it again.
	}
	return checkConnector(ctx, r, a.new)
}

// withOwnConnector returns a copy of an object whose connector may be changed.
func withOwnConnector(o *catalog.Object) *catalog.Object {
	o = o.Clone()
	o.Connector = new(*o.Connector)
	return o
}

// restart runs a view's REBUILD, or a RESYNC.
func restart(ctx context.Context, r *Runner, s *parser.Alter) error {
	_, rebuild := s.Changes[0].(parser.Rebuild)
	e := r.editor(r.Names.Catalog)
	kind := s.Kind
	if rebuild {
		kind = parser.MaterializedView
	} else if kind == parser.Table {
		kind = "" // as in PostgreSQL, ALTER TABLE takes any relation
	}
	o, err := e.Owned(kind, s.Name, s.IfExists)
	if o == nil || err != nil {
		r.tell(e.Notices)
		return err
	}
	if rebuild {
		return rebuildView(ctx, r, o)
	}
	if r.rehearsal {
		return nil
	}
	if o.Kind == catalog.Table && o.Connector != nil {
		return refillTable(ctx, r, o)
	}
	if o.Kind != catalog.Sink {
		return resyncReplicas(ctx, r, o)
	}
	warnings, err := r.Core.Sinks.Resync(ctx, o, r.Names.Catalog)
	r.warn(warnings)
	return err
}

func changedMeanwhile(o *catalog.Object) error {
	return sql.Errorf(sql.SerializationFailure, "could not serialize access due to a concurrent change of %s", edit.Describe(o))
}

func (a *alteration) touchesRows() bool {
	return a.new.Kind == catalog.Table && (len(a.fills) > 0 || a.validate || a.relayout != "" || len(a.indexes) > 0)
}

// reshapesWrittenTable reports whether a table that clients write gets another name or other columns.
func (a *alteration) reshapesWrittenTable() bool {
	old, next := a.old, a.new
	same := func(a, b catalog.Column) bool { return a.Name == b.Name && a.Type == b.Type && a.Hidden == b.Hidden }
	return old.IsWritten() &&
		(old.Name != next.Name || old.Schema != next.Schema || !slices.EqualFunc(old.Columns, next.Columns, same))
}

// applyAlter applies an ALTER to the catalog. It returns nil if there is nothing to do.
func applyAlter(e *edit.Editor, s *parser.Alter) (*alteration, error) {
	s = viaTable(e, s)
	kind := s.Kind
	if kind == parser.Table {
		kind = "" // as in PostgreSQL, ALTER TABLE takes any relation
	}
	o, err := e.Owned(kind, s.Name, s.IfExists)
	if o == nil || err != nil {
		return nil, err
	}
	a := &alteration{Editor: e, old: o, new: o.Clone()}
	e.Catalog.Put(a.new)
	for _, change := range s.Changes {
		if err := a.apply(change); err != nil {
			return nil, err
		}
	}
	if err := followInput(a); err != nil {
		return nil, err
	}
	if err := a.rebindIndexes(); err != nil {
		return nil, err
	}
	e.Put(a.new)
	return a, nil
}

func (a *alteration) apply(change parser.Change) (err error) {
	switch c := change.(type) {
	case parser.Rename:
		return a.move(a.new.Schema, c.To)
	case parser.SetSchema:
		if a.new.On != 0 {
			return sql.Errorf(sql.WrongObjectType, "cannot change schema of %s", edit.Describe(a.new)).WithHint("Change the schema of the table instead.")
		}
		return a.move(a.Actual(c.Schema), a.new.Name)
	case parser.SetOwner:
		if a.new.On != 0 {
			return sql.Unsupported("giving %s another owner than its table's", edit.Describe(a.new))
		}
		a.new.Owner, err = a.NewOwner(c.Role)
		return err
	case parser.RenameColumn:
		return a.renameColumn(c)
	case parser.SetSequence:
		return a.alterCounter(a.new, c.Options)
	case parser.SetSequenceOwner:
		return a.setSequenceOwner(c)
	case parser.SetLogging:
		return a.setLogging()
	case parser.Tune:
		return checkTuning(a, c)
	case parser.SetOptions:
		if err := a.checkAlterable(c.Options); err != nil {
			return err
		}
		if err := refuseViewSecurity(a.new, c.Options); err != nil {
			return err
		}
		if err := option.Set(a.new, c.Options); err != nil {
			return err
		}
		if err := reference.Bind(a.Editor, a.new, c.Options, nil); err != nil {
			return err
		}
		return option.CheckWatermark(a.new)
	case parser.ResetOptions:
		return a.resetOptions(c.Options)
	case parser.Pause:
		return a.pause(true)
	case parser.Resume:
		if c.FromEarliest && a.new.Connector == nil {
			return sql.Errorf(sql.WrongObjectType, "%s has no connector to resume from the earliest message", edit.Describe(a.new))
		}
		if c.FromEarliest && connector.TraitsOf(a.new).Replicates {
			return sql.Unsupported("RESUME FROM EARLIEST on a source that replicates a database").WithHint("RESYNC copies its tables again.")
		}
		return a.pause(false)
	case parser.Swap:
		return a.swap(c.With)
	}
	if c, ok := change.(parser.SetDefault); ok && a.new.Kind == catalog.View {
		return setViewDefault(a.new, c)
	}
	if a.new.Kind != catalog.Table && a.new.Kind != catalog.Source {
		return sql.Errorf(sql.WrongObjectType, "this change cannot be made to %s", edit.Describe(a.new))
	}
	if retype, ok := change.(parser.SetType); ok && a.new.Upstream != nil {
		return widenReplica(a, retype)
	}
	if err := checkOwnColumns(a.new); err != nil {
		return err
	}
	return a.applyToTable(change)
}

// setLogging has nothing to do, since every table is logged.
func (a *alteration) setLogging() error {
	switch {
	case a.new.Kind != catalog.Table && a.new.Kind != catalog.Sequence:
		return sql.Errorf(sql.WrongObjectType, "this change cannot be made to %s", edit.Describe(a.new))
	case a.new.IsTemporary():
		return sql.Errorf(sql.InvalidTableDefinition, "cannot change logged status of %s because it is temporary", edit.Describe(a.new))
	default:
		return nil
	}
}

func (a *alteration) pause(paused bool) error {
	if a.new.Connector == nil && a.new.Kind != catalog.MaterializedView {
		return sql.Errorf(sql.WrongObjectType, "%s has no connector to pause or resume", edit.Describe(a.new))
	}
	a.new.Paused = paused
	if !paused {
		a.new.Restored = false
		a.Catalog.TakeOver(a.new.ID)
	}
	return nil
}

// swap trades names with another object of the kind. The dependants of each go over to the other, and so follow the names.
func (a *alteration) swap(with parser.Name) error {
	other, err := a.Owned(parser.Kind(a.new.Kind), with, false)
	switch {
	case err != nil:
		return err
	case other.ID == a.new.ID:
		return sql.Errorf(sql.InvalidObjectDefinition, "cannot swap %s with itself", edit.Describe(other))
	case other.Schema != a.new.Schema:
		return sql.Unsupported("swapping objects of different schemas")
	}
	a.Catalog.Remove(other.ID)
	a.Catalog.Remove(a.new.ID)
	other = other.Clone()
	other.Name, a.new.Name = a.new.Name, other.Name
	a.Catalog.Put(other)
	a.Catalog.Put(a.new)
	if a.new.Kind == catalog.Index || a.new.Kind == catalog.Sink {
		return nil
	}
	for _, o := range []*catalog.Object{a.new, other} {
		if connector.TraitsOf(o).Replicates {
			return sql.Unsupported("swapping a source that replicates a database")
		}
	}
	a.Succeed(a.new.ID, other.ID)
	a.Succeed(other.ID, a.new.ID)
	return nil
}

// move gives the object another name or schema.
func (a *alteration) move(schema, name string) error {
	if _, err := a.Home(parser.Name{Schema: schema, Name: name}); err != nil {
		return err
	}
	if taken := a.NameTaken(a.new.Kind, schema, name); taken != nil {
		return taken
	}
	for _, part := range a.Parts(a.new.ID) {
		if schema != a.new.Schema {
			if err := a.CheckNameFree(schema, part.Name); err != nil {
				return err
			}
		}
	}
	a.Catalog.Remove(a.new.ID)
	if a.new.Schema, a.new.Name = schema, name; a.new.Kind == catalog.Index && a.new.PrimaryKey != "" {
		a.new.PrimaryKey = name
	}
	a.Catalog.Put(a.new)
	return nil
}

func (a *alteration) renameColumn(c parser.RenameColumn) error {
	t := a.new
	if err := checkOwnColumns(t); err != nil {
		return err
	}
	i, err := findColumn(t, c.Column)
	switch {
	case err != nil:
		return err
	case t.Column(c.To) >= 0:
		return duplicateColumn(t, c.To)
	case t.Kind == catalog.Index:
		return sql.Errorf(sql.WrongObjectType, "cannot rename a column of %s", edit.Describe(t))
	}
	if err := renameKeepingField(t, i, c.To); err != nil {
		return err
	}
	for j, check := range t.Checks {
		if t.Checks[j].Text, err = parser.RenameInExpr(check.Text, c.Column, c.To); err != nil {
			return err
		}
	}
	for j, column := range t.Columns {
		if column.Computed != nil {
			if t.Columns[j].DefaultText, err = parser.RenameInExpr(column.DefaultText, c.Column, c.To); err != nil {
				return err
			}
		}
	}
	return nil
}

func reads(x *expr.Expr, column int) bool {
	return x != nil && slices.Contains(expr.Columns(x), column)
}

func duplicateColumn(t *catalog.Object, name string) *sql.Error {
	return sql.Errorf(sql.DuplicateColumn, "column %q of relation %q already exists", name, t.Name)
}

func (a *alteration) checkAlterable(list []parser.Option) error {
	for _, o := range list {
		own := slices.Contains(option.Names(a.new.Kind), o.Name)
		if own && !option.Alterable(o.Name) || connector.IsFixed(a.new, o.Name) && !connector.NamesInput(a.new, o.Name) {
			return sql.Unsupported("changing the option %q", o.Name).At(o.Pos)
		}
	}
	return nil
}

func (a *alteration) resetOptions(list []parser.Option) error {
	if err := a.checkAlterable(list); err != nil {
		return err
	}
	known := option.Names(a.new.Kind)
	if a.new.Kind == catalog.View {
		known = append(known, viewSecurity...)
	}
	if a.new.Connector != nil {
		a.new.Connector = new(*a.new.Connector)
		a.new.Connector.Options = maps.Clone(a.new.Connector.Options)
		known = slices.AppendSeq(known, maps.Keys(a.new.Connector.Options))
	}
	for _, o := range list {
		if a.new.Connector != nil {
			done, err := reference.Reset(a.new.Connector, o)
			if err != nil {
				return err
			}
			if done {
				continue
			}
		}
		if err := connector.CheckOptions(map[string]string{o.Name: ""}, known...); err != nil {
			return err
		}
		if delete(a.new.Options, o.Name); a.new.Connector != nil {
			delete(a.new.Connector.Options, o.Name)
		}
	}
	return nil
}
