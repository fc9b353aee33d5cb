package pgcatalog

import (
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// TypeNamed implements function.TypeReader.
func (d *Describer) TypeNamed(text string) (sql.Type, function.DomainChecker, error) {
	name, err := parser.ParseTypeName(text)
	if err != nil {
		return sql.Type{}, nil, err
	}
	name.Node.Location = -1 // The name is no part of the statement, so an error has no position.
	t, err := planner.Planner{Catalog: d.Names}.Type(name)
	if err != nil || !function.HoldsDomain(t) {
		return t, nil, err
	}
	domains, err := expr.NewDomainChecker(t)
	return t, domains, err
}
