package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

func (c converter) createSequence(n *pg.CreateSeqStmt) Statement {
	s := &CreateSequence{Name: c.newRelation(n.Sequence), IfNotExists: n.IfNotExists}
	parameters, owner := c.splitOwner(n.Options)
	s.Options, s.Owner = c.sequenceOptions(parameters), owner
	return s
}

func (c converter) alterSequence(n *pg.AlterSeqStmt) Statement {
	a := &Alter{Kind: Sequence, Name: c.relation(n.Sequence), IfExists: n.MissingOk}
	parameters, owner := c.splitOwner(n.Options)
	if len(parameters) > 0 {
		a.Changes = append(a.Changes, SetSequence{c.sequenceOptions(parameters, "restart")})
	}
	if owner != nil {
		a.Changes = append(a.Changes, *owner)
	}
	return a
}

// setIdentity converts the clauses of ALTER COLUMN that are about an identity.
func (c converter) setIdentity(column string, nodes []*pg.Node) Change {
	change := SetIdentity{Column: column}
	var parameters []*pg.Node
	for _, n := range nodes {
		switch def := n.GetDefElem(); {
		case def.Defname != "generated":
			parameters = append(parameters, n)
		case def.Arg.GetInteger().GetIval() == 'a':
			change.Identity = IdentityAlways
		default:
			change.Identity = IdentityByDefault
		}
	}
	change.Sequence = c.sequenceOptions(parameters, "restart")
	return change
}

// splitOwner takes OWNED BY out of a sequence's options.
func (c converter) splitOwner(nodes []*pg.Node) (parameters []*pg.Node, owner *SetSequenceOwner) {
	for _, n := range nodes {
		def := n.GetDefElem()
		if def.Defname != "owned_by" {
			parameters = append(parameters, n)
			continue
		}
		parts := def.Arg.GetList().GetItems()
		last := len(parts) - 1
		switch {
		case owner != nil:
			panic(errRedundant.At(c.pos(def.Location)))
		case last > 0:
			owner = &SetSequenceOwner{Table: dottedName(parts[:last]), Column: optionValue(parts[last])}
		case optionValue(parts[0]) == "none":
			owner = &SetSequenceOwner{}
		default:
			panic(sql.Errorf(sql.SyntaxError, "invalid OWNED BY option").WithHint("Specify OWNED BY table.column or OWNED BY NONE."))
		}
	}
	return parameters, owner
}

var errRedundant = sql.Errorf(sql.SyntaxError, "conflicting or redundant options")

// sequenceOptions converts the parameters of a sequence, and any further options that are named. One that
// asks for the default, as NO MINVALUE does, has an empty value.
func (c converter) sequenceOptions(nodes []*pg.Node, further ...string) []Option {
	known := append(further, "as", "start", "increment", "minvalue", "maxvalue", "cache", "cycle")
	options := c.options(nodes)
	for i, o := range options {
		if !slices.Contains(known, o.Name) {
			panic(sql.Unsupported("this option of a sequence").At(o.Pos))
		}
		if slices.ContainsFunc(options[:i], func(earlier Option) bool { return earlier.Name == o.Name }) {
			panic(errRedundant.At(o.Pos))
		}
		if nodes[i].GetDefElem().Arg == nil {
			options[i].Value = ""
		}
	}
	return options
}
