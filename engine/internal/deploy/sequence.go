package deploy

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql/parser"
)

// setsOwningColumn reports whether a statement is ALTER SEQUENCE with nothing but an OWNED BY that names a column.
func setsOwningColumn(s *parser.Alter) bool {
	change, isOwnedBy := s.Changes[0].(parser.SetSequenceOwner)
	return isOwnedBy && change.Column != "" && len(s.Changes) == 1
}

// alignOwningColumns ties each of the files' sequences to the column that they name for it. Any other keeps what it has.
func (p *planner) alignOwningColumns(ctx context.Context) {
	for _, id := range p.desired.objects {
		next := p.wanted(id)
		if next.Kind != catalog.Sequence || next.On == 0 {
			continue
		}
		present, wanted := version{keyOf(next.Object).in(p.draft()), p.draft()}, next.ownedBy()
		if present.Object == nil || present.On != 0 && present.ownedBy() == wanted {
			continue
		}
		e := p.entryOf(next.Object)
		e.changed("It belongs to the column " + wanted.Column + " of " + wanted.Table.Name + ".")
		p.do(ctx, step{statement: alter(present.Object, wanted), about: e})
	}
}

// ownedBy returns the OWNED BY of a sequence that has one.
func (v version) ownedBy() parser.SetSequenceOwner {
	table := v.catalog.Get(v.On)
	return parser.SetSequenceOwner{Table: nameOf(table), Column: table.Columns[v.Counter.Column].Name}
}
