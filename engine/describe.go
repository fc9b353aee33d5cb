package engine

import (
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/subscribe"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql/parser"
)

// A statementDescriber works out the parameters and columns of a statement without running it.
type statementDescriber struct {
	scopes   *scopeSource
	plans    *statementPlanner
	prepared *statementSet
	portals  *portalSet
	lister   *lister
}

// describe fills in a statement's parameters and columns.
func (d *statementDescriber) describe(st *Statement) error {
	if endsFailure(st.syntax) {
		return nil // It has neither, and must work where another's commit has left the transaction no scope.
	}
	scope, err := d.scopes.open(nil)
	if err != nil {
		return err
	}
	defer scope.Release()
	if statement := subscribed(st.syntax); statement != nil {
		p, err := subscribe.Prepare(scope, statement)
		if err != nil {
			return err
		}
		st.Params = p.Params
		if st.syntax == statement {
			st.Columns = resultOf(p.Columns)
		}
		return nil
	}
	var p *plan
	if plannable(st.syntax) != nil {
		if p, err = d.plans.plan(scope, st); err != nil {
			return err
		}
		st.Params = p.Params
	}
	st.Columns, err = d.resultColumns(scope, st, p)
	return err
}

// resultColumns returns the columns of a statement's rows, or nil if it returns none. p is its plan, if it has one.
func (d *statementDescriber) resultColumns(scope *query.Scope, st *Statement, p *plan) ([]Column, error) {
	switch syntax := st.syntax.(type) {
	case *parser.Query, *parser.Write:
		return p.columns, nil
	case *parser.Execute:
		if prepared := d.prepared.byName[syntax.Name]; prepared != nil {
			return prepared.Columns, nil
		}
	case *parser.Show, *parser.ShowObjects, *parser.ShowCreate, *parser.Explain:
		l, err := d.lister.list(scope, st)
		if err != nil {
			return nil, err
		}
		return l.shape(), nil
	case *parser.Apply:
		return planListing(nil).shape(), nil
	case *parser.Fetch:
		return d.portals.fetchColumns(syntax), nil
	}
	return nil, nil
}

func resultOf(planned []planner.Column) []Column {
	columns := make([]Column, len(planned))
	for i, c := range planned {
		columns[i] = Column{Name: c.Name, Type: c.Type}
		if c.Table != 0 {
			columns[i].Table, columns[i].Attribute = uint32(c.Table), uint16(c.Position+1)
		}
	}
	return columns
}
