package ddl

import (
	"context"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/reshape"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// A replica is a replicated table that is about to be created.
type replica struct {
	// statement declares it, and definition is the text of that.
	statement  *parser.CreateTable
	definition string
	upstream   upstream.Name
	shape      catalog.Shape
}

// createReplicatedTable runs CREATE TABLE ... FROM source TABLE.
func createReplicatedTable(ctx context.Context, r *Runner, s *parser.CreateTable) error {
	trial := r.trial()
	if t, err := trial.NewObject(catalog.Table, s.Name, s.IfNotExists); t == nil {
		r.tell(trial.Notices)
		return err
	}
	if err := checkReplicaClauses(s); err != nil {
		return err
	}
	d, err := openDatabase(r, s.From.Source)
	if err != nil {
		return err
	}
	defer d.Close()
	name, err := d.Resolve(s.From.Table)
	if err != nil {
		return err
	}
	return createReplicas(ctx, r, d, []*replica{{statement: s, definition: Redact(s), upstream: name}})
}

// checkReplicaClauses refuses whatever would make a table differ from its upstream table.
func checkReplicaClauses(s *parser.CreateTable) error {
	for _, c := range s.Columns {
		if c.Default != nil || c.Computed != nil || c.Identity != "" || c.ProcessingTime {
			return sql.Unsupported("a default or a computed column in a replicated table").At(c.Pos).WithHint("Compute the column in a view.")
		}
	}
	for _, c := range s.Constraints {
		if c.Kind != parser.PrimaryKey {
			return sql.Unsupported("a %s constraint on a replicated table", c.Kind).At(c.Pos)
		}
	}
	if s.Replace {
		return sql.Unsupported("CREATE OR REPLACE of a replicated table")
	}
	if s.AppendOnly || s.Watermark != nil || len(s.Includes) > 0 || s.Format.Format != "" {
		return sql.Unsupported("APPEND ONLY, WATERMARK, INCLUDE or FORMAT on a replicated table")
	}
	return nil
}

// importSchema runs IMPORT FOREIGN SCHEMA.
func importSchema(ctx context.Context, r *Runner, s *parser.ImportSchema) error {
	if _, err := r.trial().Home(parser.Name{Schema: s.Into.Name, Name: s.Into.Name, Pos: s.Into.Pos}); err != nil {
		return err
	}
	d, err := openDatabase(r, s.Source)
	if err != nil {
		return err
	}
	defer d.Close()
	names, err := d.List(ctx, s.Remote.Name)
	if err != nil {
		return err
	}
	for _, listed := range slices.Concat(s.Only, s.Except) {
		if !slices.ContainsFunc(names, func(n upstream.Name) bool { return n.Table == listed.Name }) {
			return sql.Errorf(sql.UndefinedTable, "the upstream schema %q has no table %q", s.Remote.Name, listed.Name).At(listed.Pos)
		}
	}
	var replicas []*replica
	var imported bool // An earlier run has made some of the tables.
	for _, name := range names {
		named := func(listed parser.Ident) bool { return listed.Name == name.Table }
		if slices.ContainsFunc(s.Except, named) || s.Only != nil && !slices.ContainsFunc(s.Only, named) {
			continue
		}
		rep := importedTable(s.Into.Name, d.source, name)
		if t := r.Names.Catalog.Find(s.Into.Name, name.Table); r.Rerun && t != nil && strings.HasPrefix(t.Definition, rep.definition) {
			imported = true
			continue
		}
		replicas = append(replicas, rep)
	}
	if len(replicas) == 0 && imported {
		return nil
	}
	if len(replicas) == 0 {
		r.Notice(sql.Errorf(sql.SuccessfulCompletion, "the upstream schema %q has no table to import", s.Remote.Name))
		return nil
	}
	return createReplicas(ctx, r, d, replicas)
}

// importedTable returns a replica with the definition that would have made it alone.
func importedTable(schema string, source *catalog.Object, name upstream.Name) *replica {
	qualified := func(schema, name string) string {
		return function.QuoteIdentifier(schema) + "." + function.QuoteIdentifier(name)
	}
	literal := "'" + strings.ReplaceAll(qualified(name.Schema, name.Table), "'", "''") + "'"
	return &replica{
		statement:  &parser.CreateTable{Name: parser.Name{Schema: schema, Name: name.Table, Pos: -1}, From: &parser.FromSource{AllColumns: true}},
		definition: "CREATE TABLE " + qualified(schema, name.Table) + " (*) FROM " + qualified(source.Schema, source.Name) + " TABLE " + literal,
		upstream:   name,
	}
}

// createReplicas creates some tables, all or none, and returns once they have been copied.
func createReplicas(ctx context.Context, r *Runner, d *database, replicas []*replica) (err error) {
	if r.rehearsal {
		return rehearseReplicas(ctx, r, d, replicas)
	}
	if err := r.Core.Replication.AwaitBegun(ctx, d.source.ID, r.Notice); err != nil {
		return err
	}
	// Nothing is changed upstream until it is known that all the tables can be made.
	trial := r.trial()
	var names []upstream.Name
	var shapes []catalog.Shape
	for _, rep := range replicas {
		if rep.shape, _, err = d.Describe(ctx, rep.upstream); err != nil {
			return err
		}
		if _, err := addReplica(trial, d.source, rep); err != nil {
			return err
		}
		names, shapes = append(names, rep.upstream), append(shapes, rep.shape)
	}
	if err := d.Publish(ctx, names); err != nil {
		return err
	}
	var ids []catalog.ID
	defer func() {
		if err != nil {
			undo(ctx, r, ids)
			d.withdraw(context.WithoutCancel(ctx), r, shapes)
		}
	}()
	for _, rep := range replicas {
		if rep.shape, err = d.describe(ctx, r, rep.upstream); err != nil {
			return err
		}
	}
	var added []catalog.ID
	err = r.edit(ctx, func(e *edit.Editor) error {
		added = nil
		for _, rep := range replicas {
			t, err := addReplica(e, d.source, rep)
			if t == nil {
				return err
			}
			added = append(added, t.ID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	ids = added
	return r.Core.Replication.AwaitCopies(ctx, d.source.ID, ids, r.Notice)
}

// rehearseReplicas only describes the upstream tables, and changes nothing in their database.
func rehearseReplicas(ctx context.Context, r *Runner, d *database, replicas []*replica) error {
	return r.edit(ctx, func(e *edit.Editor) (err error) {
		for _, rep := range replicas {
			if rep.shape, _, err = d.Describe(ctx, rep.upstream); err != nil {
				return err
			}
			if _, err := addReplica(e, d.source, rep); err != nil {
				return err
			}
		}
		return nil
	})
}

// addReplica adds a replicated table that waits for its snapshot. It returns nil if there is nothing to do.
func addReplica(e *edit.Editor, source *catalog.Object, rep *replica) (*catalog.Object, error) {
	s := rep.statement
	t, err := e.NewObject(catalog.Table, s.Name, s.IfNotExists)
	if t == nil {
		return nil, err
	}
	if t.IsTemporary() || s.OnCommit != "" || len(s.Likes) > 0 {
		return nil, sql.Unsupported("TEMPORARY, ON COMMIT or LIKE in a table that replicates another")
	}
	if e.Catalog.Get(source.ID) == nil {
		return nil, changedMeanwhile(source)
	}
	t.ID, t.Definition, t.TimeZone, t.Depends = e.Catalog.NewID(), rep.definition, e.Env.Zone.String(), []catalog.ID{source.ID}
	t.Upstream = &catalog.Upstream{
		Source: source.ID, Schema: rep.upstream.Schema, Table: rep.upstream.Table,
		AllColumns: s.From.AllColumns, Shape: rep.shape, Copy: catalog.CopyToFill,
	}
	for _, c := range s.Columns {
		if err := (tableDefinition{editor: e, table: t}).declareColumn(c); err != nil {
			return nil, err
		}
	}
	var key []string
	for _, constraint := range s.Constraints {
		for _, c := range constraint.Columns {
			key = append(key, c.Name)
		}
	}
	if err := reshape.Declare(t, key); err != nil {
		return nil, err
	}
	if err := option.Set(t, s.Options); err != nil {
		return nil, err
	}
	if t.Options[policy.TTL] != "" {
		return nil, sql.Unsupported("a ttl on a replicated table").WithHint("Give the ttl to a materialized view of the table.")
	}
	e.Catalog.Put(t)
	return t, option.CheckTime(t)
}

// checkOwnColumns refuses to alter the columns or constraints of a relation that has them from a database.
func checkOwnColumns(o *catalog.Object) error {
	switch {
	case o.Upstream != nil:
		return sql.Unsupported("altering the columns or constraints of a replicated table").WithHint("Alter %s upstream.", reshape.NameOf(o))
	case connector.TraitsOf(o).Replicates:
		return sql.Errorf(sql.WrongObjectType, "%s has no columns of its own", edit.Describe(o))
	default:
		return nil
	}
}
