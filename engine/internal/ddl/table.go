package ddl

import (
	"context"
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

// rowIDName is the name of the hidden column that keys a table with no primary key.
const rowIDName = "weir_row_id"

// createTable runs CREATE TABLE and CREATE SOURCE.
func createTable(ctx context.Context, r *Runner, s *parser.CreateTable) error {
	s, discovered, err := discoverColumns(ctx, r, s)
	if err != nil {
		return err
	}
	old, err := toReplace(r.editor(r.Names.Catalog), parser.Source, s.Name, s.Replace)
	if err != nil {
		return err
	}
	if old != nil {
		return redefineSource(ctx, r, old, s, discovered)
	}
	if s.Replace && namesDatabase(s.Options) && !r.rehearsal {
		return createDatabaseSource(ctx, r, s)
	}
	// A connector is checked on a trial, since that is too slow for an edit.
	trial := r.trial()
	checked, err := addTable(trial, s, discovered)
	if checked == nil || err != nil {
		r.tell(trial.Notices)
		return err
	}
	if checked.Connector != nil {
		if err := checkConnector(ctx, r, checked); err != nil {
			return err
		}
	}
	var made *catalog.Object
	replicates := connector.TraitsOf(checked).Replicates
	err = r.edit(ctx, func(e *edit.Editor) (err error) {
		if err := reference.CheckCurrent(checked, r.Names.Catalog, e.Catalog); err != nil {
			return err
		}
		if made, err = addTable(e, s, discovered); made == nil || err != nil {
			return err
		}
		made.Connector = checked.Connector
		if replicates {
			return claimLog(e, made)
		}
		return nil
	})
	if made == nil || err != nil || !replicates || r.rehearsal {
		return err
	}
	return beginLog(ctx, r, made)
}

// discoverColumns asks a schema registry, or a file, for the columns of a relation that
// declares none. It returns the statement with the registry's key, if it lacks one.
func discoverColumns(ctx context.Context, r *Runner, s *parser.CreateTable) (*parser.CreateTable, []catalog.Column, error) {
	if len(s.Columns)+len(s.Likes) > 0 || !connector.FindsColumns(s.Format.Encode) {
		return s, nil, nil
	}
	probe := &catalog.Object{Kind: catalog.Table}
	err := r.Names.CheckSuperuser("use a connector")
	if err == nil {
		err = tableDefinition{editor: r.trial(), table: probe}.connect(s)
	}
	if err != nil {
		return nil, nil, err
	}
	columns, key, err := connector.Columns(ctx, probe.Connector, connector.Env{Files: r.Files})
	if len(key) > 0 && len(s.Constraints) == 0 {
		s = new(*s)
		s.Constraints = []parser.Constraint{{Kind: parser.PrimaryKey, Pos: -1}}
		for _, name := range key {
			s.Constraints[0].Columns = append(s.Constraints[0].Columns, parser.Ident{Name: name, Pos: -1})
		}
	}
	return s, columns, err
}

// A tableDefinition gives one table or source its connector, columns and constraints.
// CREATE TABLE uses it on a new object, and ALTER TABLE on its copy of an existing one.
type tableDefinition struct {
	// editor's catalog receives the table's sequences and indexes.
	editor *edit.Editor
	// table is changed in place.
	table *catalog.Object
	// templates has the relations of its LIKE clauses.
	templates []template
	// calls, unless nil, says which functions a check that is bound again has called.
	calls expr.Calls
}

// addTable adds a table or source, with its indexes and sequences. It returns nil if there is nothing to do.
func addTable(e *edit.Editor, s *parser.CreateTable, discovered []catalog.Column) (*catalog.Object, error) {
	kind := catalog.Table
	if s.Kind == parser.Source && !changing(s.Format) {
		kind = catalog.Source
	}
	t, err := e.NewObject(kind, s.Name, s.IfNotExists)
	if t == nil {
		return nil, err
	}
	if err := setCommitAction(t, s.OnCommit); err != nil {
		return nil, err
	}
	// This comes first, since a temporary table may have the name of the one that it is like.
	s, templates, err := expandLikes(e, s)
	if err != nil {
		return nil, err
	}
	t.ID, t.Definition, t.TimeZone = e.Catalog.NewID(), Redact(s), e.Env.Zone.String()
	t.Columns = slices.Clone(discovered)
	e.Catalog.Put(t)
	d := tableDefinition{editor: e, table: t, templates: templates}
	for _, step := range []func(*parser.CreateTable) error{d.connect, d.columns, d.keys, d.copyDetails, d.eventTime} {
		if err := step(s); err != nil {
			return nil, err
		}
	}
	return t, option.CheckTime(t)
}

// changing reports whether messages of a format update and delete rows.
func changing(format parser.Format) bool { return format.Format != "" && format.Format != "plain" }

func (d tableDefinition) connect(s *parser.CreateTable) (err error) {
	named := slices.ContainsFunc(s.Options, func(o parser.Option) bool { return o.Name == "connector" })
	if named || s.Kind == parser.Source || s.Format.Format != "" {
		if d.table.IsTemporary() {
			return sql.Unsupported("a temporary table with a connector")
		}
		if d.table.Connector, err = newConnector(s.Format); err != nil {
			return err
		}
	} else if len(s.Includes) > 0 {
		return sql.Errorf(sql.InvalidTableDefinition, "INCLUDE needs a connector").At(s.Includes[0].Pos)
	}
	if err := option.Set(d.table, s.Options); err != nil {
		return err
	}
	return reference.Bind(d.editor, d.table, s.Options, s.Format.Options)
}

func (d tableDefinition) columns(s *parser.CreateTable) error {
	for _, c := range s.Columns {
		if err := d.declareColumn(c); err != nil {
			return err
		}
	}
	for _, include := range s.Includes {
		if err := d.includeColumn(include); err != nil {
			return err
		}
	}
	for i, c := range s.Columns {
		if err := d.defineColumn(i, c); err != nil {
			return err
		}
	}
	return nil
}

// keys gives a table its key, and then its other constraints.
func (d tableDefinition) keys(s *parser.CreateTable) (err error) {
	t := d.table
	constraints := slices.Clone(s.Constraints)
	if t.Connector != nil {
		if err := checkConnectorConstraints(t, constraints); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(constraints, func(c parser.Constraint) bool { return c.Kind == parser.PrimaryKey }); i >= 0 {
		if t.Key, err = keyColumns(t, constraints[i].Columns); err != nil {
			return err
		}
		if err := checkIncluded(t, constraints[i].Included); err != nil {
			return err
		}
		for _, c := range t.Key {
			// A topic of changes may be keyed by a view's groups, of which one can be NULL.
			t.Columns[c].NotNull = !changing(s.Format) || c >= len(s.Columns) || !s.Columns[c].Null
		}
		t.PrimaryKey = d.constraintName(constraints[i], nil)
		constraints = slices.Delete(constraints, i, i+1)
	} else if changing(s.Format) {
		return sql.Errorf(sql.InvalidTableDefinition, "FORMAT %s needs a primary key", s.Format.Format).At(s.Format.Pos)
	} else if t.Kind == catalog.Table {
		keyByRowID(t)
	}
	t.Unique = t.Kind == catalog.Table
	for _, c := range constraints {
		if err := d.constrainEmpty(c); err != nil {
			return err
		}
	}
	return nil
}

func keyByRowID(t *catalog.Object) {
	t.Key, t.Unique = []int{len(t.Columns)}, true
	t.Columns = append(t.Columns, catalog.Column{Name: rowIDName, Type: sql.Int8.Type(), Hidden: true, RowID: true})
}

// checkConnectorConstraints refuses the constraints that nothing would enforce on messages.
func checkConnectorConstraints(t *catalog.Object, constraints []parser.Constraint) error {
	for _, c := range constraints {
		if c.Kind != parser.PrimaryKey {
			return sql.Unsupported("a %s constraint on a relation with a connector", c.Kind).At(c.Pos)
		}
		if t.Kind == catalog.Source {
			return sql.Unsupported("a primary key on a source whose format is PLAIN").At(c.Pos).
				WithHint("Use CREATE TABLE, which keeps the last row of each key.")
		}
	}
	return nil
}

func (d tableDefinition) eventTime(s *parser.CreateTable) error {
	t := d.table
	if s.AppendOnly && t.Connector != nil && t.PrimaryKey != "" {
		return sql.Errorf(sql.InvalidTableDefinition, "a table with a connector and a primary key replaces rows, so it cannot be APPEND ONLY")
	}
	t.AppendOnly = s.AppendOnly || t.Connector != nil && t.PrimaryKey == ""
	return d.watermark(s.Watermark)
}

// watermark gives a relation that has none the one of a clause, which may be nil.
func (d tableDefinition) watermark(w *parser.Watermark) (err error) {
	t := d.table
	if w == nil {
		if i := slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return c.ProcessingTime }); i >= 0 && t.AppendOnly {
			t.Watermark = &catalog.Watermark{Columns: []int{i}}
		}
		return nil
	}
	if !t.AppendOnly {
		return sql.Errorf(sql.InvalidTableDefinition, "WATERMARK needs a relation that is append-only").At(w.Column.Pos).
			WithHint("Declare the table APPEND ONLY, or leave the watermark out: windows work without one, and follow every update.")
	}
	t.Watermark, err = d.editor.Planner().WatermarkDelay(w, t.Columns)
	return err
}
