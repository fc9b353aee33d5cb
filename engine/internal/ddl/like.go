package ddl

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// A template is the relation of a LIKE clause.
type template struct {
	parser.Like
	relation *catalog.Object
}

// expandLikes returns a statement with the columns and the key constraints that its LIKE clauses stand for.
// Those columns have no types yet. The templates supply them, and all else that is copied.
func expandLikes(e *edit.Editor, s *parser.CreateTable) (*parser.CreateTable, []template, error) {
	if len(s.Likes) == 0 {
		return s, nil, nil
	}
	expanded := new(*s)
	expanded.Columns, expanded.Constraints = nil, slices.Clone(s.Constraints)
	var templates []template
	taken := 0
	for _, like := range s.Likes {
		t, err := findTemplate(e, like)
		if err != nil {
			return nil, nil, err
		}
		expanded.Columns = slices.Concat(expanded.Columns, s.Columns[taken:like.After], t.columns(e))
		expanded.Constraints = append(expanded.Constraints, t.keys(e)...)
		templates, taken = append(templates, t), like.After
	}
	expanded.Columns = append(expanded.Columns, s.Columns[taken:]...)
	return expanded, templates, nil
}

func findTemplate(e *edit.Editor, like parser.Like) (template, error) {
	o, err := e.Existing(like.Relation)
	if err != nil {
		return template{}, err
	}
	if o.Kind == catalog.Index || o.Kind == catalog.Sequence || o.Kind == catalog.Sink {
		return template{}, sql.Errorf(sql.WrongObjectType, "relation %q is invalid in LIKE clause", o.Name).At(like.Relation.Pos)
	}
	return template{like, o}, e.Check(o, catalog.Select)
}

func (t template) columns(e *edit.Editor) (columns []parser.Column) {
	for _, i := range t.relation.Visible() {
		c := t.relation.Columns[i]
		// What a view's columns promise follows from its query.
		notNull := c.NotNull && (t.relation.Kind == catalog.Table || t.relation.Kind == catalog.Source)
		column := parser.Column{Ident: parser.Ident{Name: c.Name, Pos: t.Relation.Pos}, NotNull: notNull}
		if t.Identity && c.Identity != "" {
			column.Identity, column.Sequence = parser.Identity(c.Identity), definition.CounterParameters(sequenceOf(e, t.relation, i).Counter)
		}
		columns = append(columns, column)
	}
	return columns
}

func (t template) keys(e *edit.Editor) (keys []parser.Constraint) {
	for _, o := range append([]*catalog.Object{t.relation}, e.Indexes(t.relation.ID)...) {
		if !t.Indexes || o.PrimaryKey == "" && !o.Constraint {
			continue
		}
		key := parser.Constraint{Kind: parser.Unique, NullsNotDistinct: o.NullsNotDistinct, Pos: t.Relation.Pos}
		if o.PrimaryKey != "" {
			key.Kind = parser.PrimaryKey
		}
		for _, name := range o.ColumnNames(o.Key) {
			key.Columns = append(key.Columns, parser.Ident{Name: name, Pos: t.Relation.Pos})
		}
		keys = append(keys, key)
	}
	return keys
}

// copyType gives a column that a template has supplied its type there. It leaves any other column alone.
func (d tableDefinition) copyType(column *catalog.Column) {
	for _, t := range d.templates {
		if i := t.relation.Column(column.Name); i >= 0 {
			column.Type, column.Nanoseconds = t.relation.Columns[i].Type, t.relation.Columns[i].Nanoseconds
			return
		}
	}
}

// copyDetails gives the table the defaults, expressions, comments, checks and indexes that its LIKE clauses include.
func (d tableDefinition) copyDetails(*parser.CreateTable) error {
	for _, t := range d.templates {
		for _, step := range []func(template) error{d.copyValues, d.copyChecks, d.copyIndexes} {
			if err := step(t); err != nil {
				return err
			}
		}
	}
	return nil
}

// moved returns an expression of a template over the table's columns of the same names.
func (d tableDefinition) moved(t template, e *expr.Expr) *expr.Expr {
	return expr.Rewrite(e, func(part *expr.Expr) *expr.Expr {
		if part.Op == expr.OpColumn {
			return expr.Column(d.table.Column(t.relation.Columns[part.Index].Name), part.Type)
		}
		return part
	})
}

func (d tableDefinition) copyValues(t template) error {
	for _, i := range t.relation.Visible() {
		from := t.relation.Columns[i]
		to := &d.table.Columns[d.table.Column(from.Name)]
		switch {
		case t.Generated && from.ProcessingTime:
			return sql.Unsupported("copying the proctime() column %q with LIKE", from.Name).WithHint("Add EXCLUDING GENERATED.")
		case t.Generated && from.Computed != nil:
			to.Computed, to.DefaultText = d.moved(t, from.Computed), from.DefaultText
		case !t.Defaults || from.Default == nil || from.Identity != "":
		case d.table.Connector != nil:
			return sql.Unsupported("copying a default with LIKE to a relation with a connector")
		default:
			to.Default, to.DefaultText = from.Default, from.DefaultText
		}
		if t.Comments {
			to.Comment = from.Comment
		}
	}
	return nil
}

func (d tableDefinition) copyChecks(t template) error {
	if !t.Constraints {
		return nil
	}
	for _, check := range t.relation.Checks {
		if d.table.Connector != nil {
			return sql.Unsupported("a check constraint on a relation with a connector").At(t.Relation.Pos)
		}
		text, err := parser.NormalExpr(check.Text, nil)
		if err != nil {
			return err
		}
		if err := d.keepCheck(catalog.Check{Name: check.Name, Condition: d.moved(t, check.Condition), Text: text}); err != nil {
			return err
		}
	}
	return nil
}

// copyIndexes copies those that no constraint has made.
func (d tableDefinition) copyIndexes(t template) error {
	for _, index := range d.editor.Indexes(t.relation.ID) {
		if !t.Indexes || index.Constraint {
			continue
		}
		if err := checkIndexable(d.table, index.Unique); err != nil {
			return err
		}
		copied, err := rebound(d.editor, index, d.table)
		if err != nil {
			return err
		}
		copied.ID, copied.On, copied.Definition = d.editor.Catalog.NewID(), d.table.ID, ""
		copied.Schema, copied.Access = d.table.Schema, catalog.Access{Owner: d.table.Owner}
		copied.Name = makeNameOf(d.editor, d.table, distinctNames(copied), "idx")
		if !t.Comments {
			copied.Comment = ""
		}
		d.editor.Catalog.Put(copied)
	}
	return nil
}
