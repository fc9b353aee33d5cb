package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

// The kinds by which statements name a user-defined type. The catalog calls both a type.
const (
	Type   Kind = "type"
	Domain Kind = "domain"
)

// CreateType is CREATE TYPE or CREATE DOMAIN.
type CreateType struct {
	written
	Name Name
	Form sql.Form
	// Fields has those of a composite type, and Labels those of an enum.
	Fields []Column
	Labels []string
	// Base, Default and Constraints describe a domain.
	Base        *TypeName
	Default     *Expr
	Constraints []DomainConstraint
}

// Kind returns the word that follows CREATE.
func (s *CreateType) Kind() Kind {
	if s.Form == sql.DomainForm {
		return Domain
	}
	return Type
}

// A DomainConstraint is a CHECK, or NOT NULL if Check is nil. Name is empty if none was given.
type DomainConstraint struct {
	Name     string
	Check    *Expr
	NotValid bool
}

// The changes that only a type can take. It shares the others with a table, whose column is then an attribute, or empty.
type (
	// AddLabel is ADD VALUE. The label goes last unless Neighbor is set.
	AddLabel struct {
		Label       string
		Neighbor    *string
		After       bool
		IfNotExists bool
	}
	// RenameLabel is RENAME VALUE.
	RenameLabel struct{ Label, To string }
	// AddDomainConstraint is ADD of a domain's constraint.
	AddDomainConstraint struct{ Constraint DomainConstraint }
	// ValidateConstraint is VALIDATE CONSTRAINT.
	ValidateConstraint struct{ Name string }
)

func (AddLabel) change()            {}
func (RenameLabel) change()         {}
func (AddDomainConstraint) change() {}
func (ValidateConstraint) change()  {}

// typeStatement converts a statement that only types have, and returns nil for any other.
func (c converter) typeStatement() Statement {
	switch n := c.Node.Node.(type) {
	case *pg.Node_CompositeTypeStmt:
		s := &CreateType{Name: c.relation(n.CompositeTypeStmt.Typevar), Form: sql.CompositeForm}
		for _, def := range n.CompositeTypeStmt.Coldeflist {
			s.Fields = append(s.Fields, c.attribute(def.GetColumnDef()))
		}
		return s
	case *pg.Node_CreateEnumStmt:
		return &CreateType{Name: dottedName(n.CreateEnumStmt.TypeName), Form: sql.EnumForm, Labels: optionValues(n.CreateEnumStmt.Vals)}
	case *pg.Node_CreateDomainStmt:
		return c.createDomain(n.CreateDomainStmt)
	case *pg.Node_AlterDomainStmt:
		s := n.AlterDomainStmt
		return &Alter{Kind: Domain, Name: dottedName(s.TypeName), Changes: []Change{c.domainChange(s)}}
	case *pg.Node_CreateRangeStmt:
		panic(sql.Unsupported("a range type"))
	case *pg.Node_DefineStmt:
		refuseIf(n.DefineStmt.Kind == pg.ObjectType_OBJECT_TYPE, "a base or shell type")
	}
	return nil
}

func (c converter) attribute(n *pg.ColumnDef) Column {
	if err := CheckCollation(n.CollClause); err != nil {
		panic(err.At(c.pos(n.CollClause.Location)))
	}
	return Column{Ident: Ident{Name: n.Colname, Pos: c.pos(n.Location)}, Type: &TypeName{subtree(c.Tree, n.TypeName)}}
}

// alterEnum parses what follows ALTER TYPE if that is about an enum's labels, and otherwise returns nil.
// The grammar's tree would not tell an empty label from none.
func (p *parser) alterEnum() Statement {
	a := &Alter{Kind: Type, Name: p.name()}
	switch {
	case p.accept("rename", "value"):
		rename := RenameLabel{Label: p.stringConstant()}
		p.expect("to")
		rename.To = p.stringConstant()
		a.Changes = []Change{rename}
	case p.accept("add", "value"):
		add := AddLabel{IfNotExists: p.accept("if", "not", "exists")}
		add.Label = p.stringConstant()
		add.After = p.accept("after")
		if add.After || p.accept("before") {
			add.Neighbor = new(p.stringConstant())
		}
		a.Changes = []Change{add}
	default:
		return nil
	}
	return a
}

func (c converter) createDomain(n *pg.CreateDomainStmt) Statement {
	if err := CheckCollation(n.CollClause); err != nil {
		panic(err.At(c.pos(n.CollClause.Location)))
	}
	s := &CreateType{Name: dottedName(n.Domainname), Form: sql.DomainForm, Base: &TypeName{subtree(c.Tree, n.TypeName)}}
	said := map[pg.ConstrType]bool{}
	for _, node := range n.Constraints {
		k := node.GetConstraint()
		switch {
		case k.Contype == pg.ConstrType_CONSTR_DEFAULT && s.Default != nil:
			panic(sql.Errorf(sql.SyntaxError, "multiple default expressions"))
		case k.Contype == pg.ConstrType_CONSTR_DEFAULT:
			s.Default = c.expr(k.RawExpr, k.Location)
		case k.Contype != pg.ConstrType_CONSTR_NULL:
			s.Constraints = append(s.Constraints, c.domainConstraint(k))
		}
		said[k.Contype] = true
	}
	if said[pg.ConstrType_CONSTR_NULL] && said[pg.ConstrType_CONSTR_NOTNULL] {
		panic(sql.Errorf(sql.SyntaxError, "conflicting NULL/NOT NULL constraints"))
	}
	return s
}

func (c converter) domainConstraint(n *pg.Constraint) DomainConstraint {
	impossible := func(what string) *sql.Error {
		return sql.Errorf(sql.SyntaxError, "%s constraints not possible for domains", what).At(c.pos(n.Location))
	}
	switch n.Contype {
	case pg.ConstrType_CONSTR_NOTNULL:
		return DomainConstraint{Name: n.Conname}
	case pg.ConstrType_CONSTR_CHECK:
		if n.IsNoInherit {
			panic(sql.Errorf(sql.InvalidObjectDefinition, "check constraints for domains cannot be marked NO INHERIT"))
		}
		return DomainConstraint{Name: n.Conname, Check: c.expr(n.RawExpr, n.Location), NotValid: n.SkipValidation}
	case pg.ConstrType_CONSTR_UNIQUE:
		panic(impossible("unique"))
	case pg.ConstrType_CONSTR_PRIMARY:
		panic(impossible("primary key"))
	case pg.ConstrType_CONSTR_FOREIGN:
		panic(impossible("foreign key"))
	default:
		panic(sql.Unsupported("this kind of constraint on a domain").At(c.pos(n.Location)))
	}
}

// domainChange goes by the letters that the grammar has for the forms of ALTER DOMAIN.
func (c converter) domainChange(n *pg.AlterDomainStmt) Change {
	switch n.Subtype {
	case "T":
		return SetDefault{Default: c.expr(n.Def, -1)}
	case "N", "O":
		return SetNotNull{NotNull: n.Subtype == "O"}
	case "C":
		return AddDomainConstraint{c.domainConstraint(n.Def.GetConstraint())}
	case "X":
		return DropConstraint{Name: n.Name, IfExists: n.MissingOk, Cascade: cascades(n.Behavior)}
	default:
		return ValidateConstraint{Name: n.Name}
	}
}

// RenameTypesInExpr returns an expression in which each named type is called what rename returns for it.
func RenameTypesInExpr(text string, rename func(Name) Name) (string, error) {
	return editExpr(text, func(node any) {
		n, ok := node.(*pg.TypeName)
		if !ok || IsStruct(n) || len(n.Names) > 3 {
			return
		}
		old := dottedName(n.Names)
		next := rename(old)
		if next == old {
			return
		}
		n.Names = []*pg.Node{pg.MakeStrNode(next.Name)}
		if next.Schema != "" {
			n.Names = []*pg.Node{pg.MakeStrNode(next.Schema), n.Names[0]}
		}
	})
}

// WithUpperValue returns the condition of a domain's check with VALUE in capitals, as PostgreSQL shows it.
func WithUpperValue(condition string) string {
	scanned, err := pg.Scan(condition)
	if err != nil {
		return condition
	}
	text := []byte(condition)
	for _, t := range scanned.Tokens {
		if t.Token == pg.Token_VALUE_P {
			copy(text[t.Start:t.End], "VALUE")
		}
	}
	return string(text)
}
