package ddl

import (
	"github.com/weirdb/weir/engine/internal/reshape"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// widenReplica gives a replicated table's column the wider type that its upstream column has.
func widenReplica(a *alteration, c parser.SetType) error {
	if c.Using != nil {
		return sql.Unsupported("USING on a replicated table")
	}
	t := a.new
	i, err := findColumn(t, c.Column)
	if err != nil {
		return err
	}
	to, err := a.Planner().Type(c.Type)
	if err != nil || to == t.Columns[i].Type {
		return err
	}
	if err := reshape.CheckWidening(t, i, to); err != nil {
		return err
	}
	// A new Upstream has the table's stream opened again, for the new type.
	t.Upstream = new(*t.Upstream)
	return a.setType(i, c)
}
