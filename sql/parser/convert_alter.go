package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

func (c converter) alteration() Statement {
	switch n := c.Node.Node.(type) {
	case *pg.Node_AlterTableStmt:
		s := n.AlterTableStmt
		a := &Alter{Kind: kindOf(s.Objtype, "ALTER"), Name: c.relation(s.Relation), IfExists: s.MissingOk}
		for _, command := range s.Cmds {
			a.Changes = append(a.Changes, c.change(command.GetAlterTableCmd()))
		}
		return a
	case *pg.Node_AlterSeqStmt:
		return c.alterSequence(n.AlterSeqStmt)
	case *pg.Node_AlterFunctionStmt:
		return c.alterFunction(n.AlterFunctionStmt)
	case *pg.Node_RenameStmt:
		return c.rename(n.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		s := n.AlterObjectSchemaStmt
		kind := kindOf(s.ObjectType, "ALTER")
		if kind == Type || kind == Domain || kind == Function {
			return &Alter{Kind: kind, Name: c.objectName(s.Object), Changes: []Change{SetSchema{s.Newschema}}}
		}
		return &Alter{Kind: kind, Name: c.relation(s.Relation), IfExists: s.MissingOk, Changes: []Change{SetSchema{s.Newschema}}}
	case *pg.Node_AlterOwnerStmt:
		s := n.AlterOwnerStmt
		kind := kindOf(s.ObjectType, "ALTER")
		return &Alter{Kind: kind, Name: c.objectName(s.Object), Changes: []Change{SetOwner{roleName(s.Newowner)}}}
	}
	return nil
}

func (c converter) rename(n *pg.RenameStmt) Statement {
	a := &Alter{Name: Name{Name: n.Subname, Pos: -1}, IfExists: n.MissingOk}
	switch n.RenameType {
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		a.Kind, a.Changes = Table, []Change{RenameConstraint{Name: n.Subname, To: n.Newname}}
	case pg.ObjectType_OBJECT_DOMCONSTRAINT:
		a.Kind, a.Changes = Domain, []Change{RenameConstraint{Name: n.Subname, To: n.Newname}}
	case pg.ObjectType_OBJECT_ATTRIBUTE:
		a.Kind, a.Changes = Type, []Change{RenameColumn{Column: n.Subname, To: n.Newname}}
	case pg.ObjectType_OBJECT_COLUMN:
		a.Kind, a.Changes = kindOf(n.RelationType, "ALTER"), []Change{RenameColumn{Column: n.Subname, To: n.Newname}}
	default:
		a.Kind, a.Changes = kindOf(n.RenameType, "ALTER"), []Change{Rename{To: n.Newname}}
	}
	refuseIf(a.Kind == Role || a.Kind == Database, "renaming a "+string(a.Kind))
	if n.Relation != nil {
		a.Name = c.relation(n.Relation)
	} else if a.Kind == Type || a.Kind == Domain || a.Kind == Function {
		a.Name = c.objectName(n.Object)
	}
	return a
}

func (c converter) change(n *pg.AlterTableCmd) Change {
	switch n.Subtype {
	case pg.AlterTableType_AT_AddColumn:
		column, constraints := c.column(n.Def.GetColumnDef())
		return AddColumn{Column: column, Constraints: constraints, IfNotExists: n.MissingOk}
	case pg.AlterTableType_AT_DropColumn:
		return DropColumn{Column: n.Name, IfExists: n.MissingOk, Cascade: cascades(n.Behavior)}
	case pg.AlterTableType_AT_AlterColumnType:
		def := n.Def.GetColumnDef()
		if err := CheckCollation(def.CollClause); err != nil {
			panic(err)
		}
		return SetType{Column: n.Name, Type: &TypeName{subtree(c.Tree, def.TypeName)}, Using: c.expr(def.RawDefault, -1)}
	case pg.AlterTableType_AT_AddIdentity:
		var column Column
		c.columnValue(&column, n.Def.GetConstraint())
		return AddIdentity{Column: n.Name, Identity: column.Identity, Sequence: column.Sequence}
	case pg.AlterTableType_AT_SetIdentity:
		return c.setIdentity(n.Name, n.Def.GetList().GetItems())
	case pg.AlterTableType_AT_SetLogged, pg.AlterTableType_AT_SetUnLogged:
		return SetLogging{}
	case pg.AlterTableType_AT_DropIdentity:
		return DropIdentity{Column: n.Name, IfExists: n.MissingOk}
	case pg.AlterTableType_AT_ColumnDefault:
		return SetDefault{Column: n.Name, Default: c.expr(n.Def, -1)}
	case pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_DropNotNull:
		return SetNotNull{Column: n.Name, NotNull: n.Subtype == pg.AlterTableType_AT_SetNotNull}
	case pg.AlterTableType_AT_AddConstraint:
		return AddConstraint{c.constraint(n.Def.GetConstraint())}
	case pg.AlterTableType_AT_ValidateConstraint:
		return ValidateConstraint{Name: n.Name}
	case pg.AlterTableType_AT_DropConstraint:
		return DropConstraint{Name: n.Name, IfExists: n.MissingOk, Cascade: cascades(n.Behavior)}
	case pg.AlterTableType_AT_ChangeOwner:
		return SetOwner{roleName(n.Newowner)}
	case pg.AlterTableType_AT_SetRelOptions:
		return SetOptions{c.options(n.Def.GetList().GetItems())}
	case pg.AlterTableType_AT_ResetRelOptions:
		return ResetOptions{c.options(n.Def.GetList().GetItems())}
	default:
		if change := c.tuning(n); change != nil {
			return change
		}
		panic(sql.Unsupported("this action of ALTER (%s)", enumWords(n.Subtype.String(), "AT_")))
	}
}
