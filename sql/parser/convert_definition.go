package parser

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

func (c converter) definition() Statement {
	switch n := c.Node.Node.(type) {
	case *pg.Node_IndexStmt:
		return c.index(n.IndexStmt)
	case *pg.Node_CreateSchemaStmt:
		s := n.CreateSchemaStmt
		refuseIf(len(s.SchemaElts) > 0, "CREATE SCHEMA with objects in it")
		owner := roleName(s.Authrole)
		return &CreateSchema{Name: Ident{Name: cmp.Or(s.Schemaname, owner), Pos: -1}, IfNotExists: s.IfNotExists, Owner: owner}
	case *pg.Node_CreateSeqStmt:
		s := n.CreateSeqStmt
		return &CreateSequence{Name: c.relation(s.Sequence), IfNotExists: s.IfNotExists, Options: c.sequenceOptions(s.Options)}
	case *pg.Node_DropStmt:
		s := n.DropStmt
		return &Drop{Kind: kindOf(s.RemoveType, "DROP"), Names: c.relations(s.Objects), IfExists: s.MissingOk, Cascade: cascades(s.Behavior)}
	case *pg.Node_TruncateStmt:
		// CASCADE follows foreign keys, and there are none.
		return &Truncate{Tables: c.relations(n.TruncateStmt.Relations), RestartIdentity: n.TruncateStmt.RestartSeqs}
	case *pg.Node_RefreshMatViewStmt:
		refuseIf(n.RefreshMatViewStmt.SkipData, "WITH NO DATA")
		return &Refresh{Name: c.relation(n.RefreshMatViewStmt.Relation)}
	case *pg.Node_CommentStmt:
		return c.comment(n.CommentStmt)
	}
	return nil
}

var kinds = map[pg.ObjectType]Kind{
	pg.ObjectType_OBJECT_TABLE:    Table,
	pg.ObjectType_OBJECT_VIEW:     View,
	pg.ObjectType_OBJECT_MATVIEW:  MaterializedView,
	pg.ObjectType_OBJECT_INDEX:    Index,
	pg.ObjectType_OBJECT_SEQUENCE: Sequence,
	pg.ObjectType_OBJECT_TYPE:     Type,
	pg.ObjectType_OBJECT_DOMAIN:   Domain,
	pg.ObjectType_OBJECT_SCHEMA:   Schema,
	pg.ObjectType_OBJECT_DATABASE: Database,
	pg.ObjectType_OBJECT_ROLE:     Role,
}

func kindOf(t pg.ObjectType, verb string) Kind {
	kind, ok := kinds[t]
	refuseIf(!ok, verb+" "+enumWords(t.String(), "OBJECT_"))
	return kind
}

func cascades(b pg.DropBehavior) bool { return b == pg.DropBehavior_DROP_CASCADE }

func (c converter) comment(n *pg.CommentStmt) Statement {
	if n.Objtype != pg.ObjectType_OBJECT_COLUMN {
		return &Comment{Kind: kindOf(n.Objtype, "COMMENT ON"), Name: c.objectName(n.Object), Comment: n.Comment}
	}
	parts := n.Object.GetList().GetItems()
	last := len(parts) - 1
	if last < 1 {
		panic(sql.Errorf(sql.SyntaxError, "column name must be qualified"))
	}
	return &Comment{Name: dottedName(parts[:last]), Column: optionValue(parts[last]), Comment: n.Comment}
}

// sequenceOptions leaves out NO MINVALUE and NO MAXVALUE, which ask for the defaults.
func (c converter) sequenceOptions(nodes []*pg.Node) []Option {
	var options []Option
	for i, o := range c.options(nodes) {
		switch o.Name {
		case "as", "start", "increment", "minvalue", "maxvalue", "cache", "cycle":
			if nodes[i].GetDefElem().Arg != nil {
				options = append(options, o)
			}
		default:
			panic(sql.Unsupported("this option of a sequence").At(o.Pos))
		}
	}
	return options
}

// bytewiseClasses holds the operator classes that sort text by its bytes, as every index does.
var bytewiseClasses = map[string]bool{
	"text_ops": true, "varchar_ops": true, "bpchar_ops": true,
	"text_pattern_ops": true, "varchar_pattern_ops": true, "bpchar_pattern_ops": true,
}

func (c converter) index(n *pg.IndexStmt) Statement {
	refuseIf(n.AccessMethod != "btree" && n.AccessMethod != "hash", "an index of type "+n.AccessMethod)
	refuseIf(n.TableSpace != "", "TABLESPACE")
	refuseIf(n.WhereClause != nil, "a partial index")
	refuseIf(n.NullsNotDistinct, "NULLS NOT DISTINCT")
	s := &CreateIndex{
		Name: Ident{Name: n.Idxname, Pos: -1}, On: c.relation(n.Relation),
		Unique: n.Unique, IfNotExists: n.IfNotExists, Options: c.options(n.Options),
	}
	for _, param := range n.IndexParams {
		key := param.GetIndexElem()
		refuseIf(key.Expr != nil, "an index on an expression")
		refuseIf(len(key.Collation) > 0, "a collation in an index")
		if len(key.Opclass) > 0 {
			class := optionValue(key.Opclass[len(key.Opclass)-1])
			refuseIf(!bytewiseClasses[class] || len(key.Opclassopts) > 0, "the operator class "+class)
		}
		s.Columns = append(s.Columns, Ident{Name: key.Name, Pos: -1})
	}
	return s
}

func (c converter) tableElement(t *CreateTable, n *pg.Node) {
	switch element := n.Node.(type) {
	case *pg.Node_ColumnDef:
		column, constraints := c.column(element.ColumnDef)
		t.Columns = append(t.Columns, column)
		t.Constraints = append(t.Constraints, constraints...)
	case *pg.Node_Constraint:
		t.Constraints = append(t.Constraints, c.constraint(element.Constraint))
	default:
		panic(sql.Unsupported("CREATE TABLE ... LIKE"))
	}
}

var serialTypes = map[string]string{
	"smallserial": "int2", "serial2": "int2", "serial": "int4", "serial4": "int4", "bigserial": "int8", "serial8": "int8",
}

func (c converter) column(n *pg.ColumnDef) (Column, []Constraint) {
	refuseIf(n.Compression != "" || n.StorageName != "" || len(n.Fdwoptions) > 0, "a storage option on a column")
	if err := CheckCollation(n.CollClause); err != nil {
		panic(err.At(c.pos(n.CollClause.Location)))
	}
	column := Column{Ident: Ident{Name: n.Colname, Pos: c.pos(n.Location)}, Type: &TypeName{subtree(c.Tree, n.TypeName)}}
	if names := n.TypeName.Names; len(names) == 1 && serialTypes[optionValue(names[0])] != "" {
		refuseIf(len(n.TypeName.ArrayBounds) > 0, "an array of serial")
		names[0] = pg.MakeStrNode(serialTypes[optionValue(names[0])])
		column.Identity, column.NotNull = Serial, true
	}
	var constraints []Constraint
	for _, node := range n.Constraints {
		switch k := node.GetConstraint(); k.Contype {
		case pg.ConstrType_CONSTR_NULL:
			column.Null = true
		case pg.ConstrType_CONSTR_NOTNULL:
			column.NotNull = true
		case pg.ConstrType_CONSTR_DEFAULT, pg.ConstrType_CONSTR_GENERATED, pg.ConstrType_CONSTR_IDENTITY:
			c.columnValue(&column, k)
		case pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_IMMEDIATE:
		default:
			constraint := c.constraint(k)
			constraint.Columns = []Ident{column.Ident}
			constraints = append(constraints, constraint)
		}
	}
	if column.Null && column.NotNull {
		panic(sql.Errorf(sql.SyntaxError, `conflicting NULL/NOT NULL declarations for column "%s"`, column.Name).At(column.Pos))
	}
	return column, constraints
}

// columnValue applies a DEFAULT or GENERATED clause.
func (c converter) columnValue(column *Column, n *pg.Constraint) {
	if column.Default != nil || column.Computed != nil || column.Identity != "" {
		panic(sql.Errorf(sql.SyntaxError, `multiple default values specified for column "%s"`, column.Name).At(c.pos(n.Location)))
	}
	switch n.Contype {
	case pg.ConstrType_CONSTR_DEFAULT:
		column.Default = c.expr(n.RawExpr, n.Location)
	case pg.ConstrType_CONSTR_GENERATED:
		column.Computed = c.expr(n.RawExpr, n.Location)
	default:
		column.Identity, column.NotNull, column.Sequence = IdentityByDefault, true, c.sequenceOptions(n.Options)
		if n.GeneratedWhen == "a" {
			column.Identity = IdentityAlways
		}
	}
}

func (c converter) constraint(n *pg.Constraint) Constraint {
	k := Constraint{Name: n.Conname, Pos: c.pos(n.Location)}
	k.Columns = idents(n.Keys, k.Pos)
	var lacking string
	switch n.Contype {
	case pg.ConstrType_CONSTR_PRIMARY:
		k.Kind = PrimaryKey
	case pg.ConstrType_CONSTR_UNIQUE:
		k.Kind = Unique
	case pg.ConstrType_CONSTR_CHECK:
		k.Kind, k.Check = Check, c.expr(n.RawExpr, n.Location)
	case pg.ConstrType_CONSTR_FOREIGN:
		lacking = "a foreign key"
	case pg.ConstrType_CONSTR_EXCLUSION:
		lacking = "an exclusion constraint"
	default:
		lacking = "a deferrable constraint"
	}
	switch {
	case lacking != "":
	case n.Deferrable || n.Initdeferred:
		lacking = "a deferrable constraint"
	case n.SkipValidation:
		lacking = "NOT VALID"
	case n.NullsNotDistinct:
		lacking = "NULLS NOT DISTINCT"
	case n.Indexname != "" || n.Indexspace != "" || len(n.Options)+len(n.Including) > 0:
		lacking = "an index option on a constraint"
	}
	if lacking != "" {
		panic(sql.Unsupported("%s", lacking).At(k.Pos))
	}
	return k
}

// CheckCollation refuses a COLLATE clause that asks for any order but that of bytes.
func CheckCollation(n *pg.CollateClause) *sql.Error {
	if n == nil {
		return nil
	}
	switch name := optionValue(n.Collname[len(n.Collname)-1]); name {
	case "C", "POSIX", "default", "ucs_basic":
		return nil
	default:
		return sql.Unsupported(`collation "%s"`, name).WithHint(`Text sorts as in the "C" collation.`)
	}
}
