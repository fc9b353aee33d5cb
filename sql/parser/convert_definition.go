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
		return c.createSequence(n.CreateSeqStmt)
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
	pg.ObjectType_OBJECT_FUNCTION: Function,
	pg.ObjectType_OBJECT_ROUTINE:  Function,
}

// kindWords holds the kinds of object that SQL does not spell as the grammar does.
var kindWords = map[pg.ObjectType]string{
	pg.ObjectType_OBJECT_TABCONSTRAINT: "CONSTRAINT", pg.ObjectType_OBJECT_DOMCONSTRAINT: "CONSTRAINT",
	pg.ObjectType_OBJECT_STATISTIC_EXT: "STATISTICS", pg.ObjectType_OBJECT_FDW: "FOREIGN DATA WRAPPER",
}

func kindOf(t pg.ObjectType, verb string) Kind {
	kind, ok := kinds[t]
	refuseIf(!ok, verb+" "+cmp.Or(kindWords[t], enumWords(t.String(), "OBJECT_")))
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

func (c converter) tableElement(t *CreateTable, n *pg.Node) {
	switch element := n.Node.(type) {
	case *pg.Node_ColumnDef:
		column, constraints := c.column(element.ColumnDef)
		t.Columns = append(t.Columns, column)
		t.Constraints = append(t.Constraints, constraints...)
	case *pg.Node_Constraint:
		refuseIf(element.Constraint.Indexname != "", "USING INDEX in CREATE TABLE")
		t.Constraints = append(t.Constraints, c.constraint(element.Constraint))
	case *pg.Node_TableLikeClause:
		t.Likes = append(t.Likes, c.like(element.TableLikeClause, len(t.Columns)))
	}
}

// The bits of a LIKE clause's options. The grammar has more, for things that no table of Weir's has.
const (
	likeComments    = 1 << 0
	likeConstraints = 1 << 2
	likeDefaults    = 1 << 3
	likeGenerated   = 1 << 4
	likeIdentity    = 1 << 5
	likeIndexes     = 1 << 6
)

func (c converter) like(n *pg.TableLikeClause, after int) Like {
	includes := func(bit uint32) bool { return n.Options&bit != 0 }
	return Like{
		Relation: c.relation(n.Relation), After: after,
		Comments: includes(likeComments), Constraints: includes(likeConstraints), Defaults: includes(likeDefaults),
		Generated: includes(likeGenerated), Identity: includes(likeIdentity), Indexes: includes(likeIndexes),
	}
}

var serialTypes = map[string]string{
	"smallserial": "int2", "serial2": "int2", "serial": "int4", "serial4": "int4", "bigserial": "int8", "serial8": "int8",
}

func (c converter) column(n *pg.ColumnDef) (Column, []Constraint) {
	refuseIf(len(n.Fdwoptions) > 0, "OPTIONS on a column")
	checkStorage(n.StorageName)
	checkCompression(n.Compression)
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
	k := Constraint{Name: n.Conname, NullsNotDistinct: n.NullsNotDistinct, Pos: c.pos(n.Location)}
	k.Columns, k.Index = idents(n.Keys, k.Pos), n.Indexname
	k.Included = optionValues(n.Including)
	var lacking string
	switch n.Contype {
	case pg.ConstrType_CONSTR_PRIMARY:
		k.Kind = PrimaryKey
	case pg.ConstrType_CONSTR_UNIQUE:
		k.Kind = Unique
	case pg.ConstrType_CONSTR_CHECK:
		k.Kind, k.Check, k.NotValid = Check, c.expr(n.RawExpr, n.Location), n.SkipValidation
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
	}
	if lacking != "" {
		panic(sql.Unsupported("%s", lacking).At(k.Pos))
	}
	checkTablespace(n.Indexspace)
	c.checkParameters(n.Options, "fillfactor", "deduplicate_items")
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
