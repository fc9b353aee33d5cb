// Package reshape decides what a table's columns can become while views read them, and keeps those
// of a replicated table in step with its upstream table. It edits a catalog, and touches no row.
//
//	reshape.go  who reads a column, and what a driver is asked for
//	types.go    which types hold the values of which others
//	declare.go  the columns and key of a new replicated table
//	follow.go   what a change of the upstream table, a RESYNC and a finished snapshot do to the table
//	fitting.go  the matching of its columns with a new shape
package reshape

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/planner/plan"
)

// MaxColumns is PostgreSQL's limit for a table. It counts dropped columns.
const MaxColumns = 1600

// Readers returns the views, sinks and functions that read a column of a table.
func Readers(c *catalog.Catalog, table catalog.ID, column int) (readers []*catalog.Object, err error) {
	for _, o := range slices.Concat(c.All(), c.Functions()) {
		var read map[catalog.ID][]int
		switch {
		case o.Job != "" && slices.Contains(o.Depends, table):
			readers = append(readers, o) // A job's script does not say which columns it reads.
		case o.Kind == catalog.View, o.Kind == catalog.Function && !o.Routine.Waiting:
			read, err = planner.ViewReads(o)
		case o.Plan == nil:
		default:
			var p *plan.Plan
			if p, err = plan.Decode(o.Plan); err == nil {
				read = p.Reads()
			}
		}
		if err != nil {
			return nil, err
		}
		if slices.Contains(read[table], column) {
			readers = append(readers, o)
		}
	}
	return readers, nil
}

// NameOf returns the name of the upstream table that a table replicates.
func NameOf(t *catalog.Object) upstream.Name {
	return upstream.Name{Schema: t.Upstream.Schema, Table: t.Upstream.Table}
}

// Request returns what a driver is to read for a replicated table.
func Request(t *catalog.Object) upstream.Table {
	u := t.Upstream
	request := upstream.Table{
		Name: NameOf(t), Shape: u.Shape, Columns: make([]upstream.Column, len(t.Columns)),
		Copying: u.Copy != catalog.NoCopy, SkipOld: !FollowsLog(t),
	}
	for i, c := range t.Columns {
		request.Columns[i].Type = c.Type
		if isFed(c) {
			request.Columns[i].Name = c.Name
		}
	}
	return request
}

// FollowsLog reports whether a replicated table's stored rows take the changes of the log.
func FollowsLog(t *catalog.Object) bool {
	return t.Upstream.Copy == catalog.NoCopy || t.Upstream.Copy == catalog.CopyToRefresh
}

// isFed reports whether a column gets the values of the upstream column with its name.
func isFed(c catalog.Column) bool { return !c.Hidden || c.Awaited }

// fedColumn returns the position of the column that an upstream column feeds, or -1.
func fedColumn(t *catalog.Object, name string) int {
	return slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return isFed(c) && c.Name == name })
}

// put replaces a table, and gives its indexes its columns.
func put(c *catalog.Catalog, t *catalog.Object) {
	c.Put(t)
	for _, index := range c.Indexes(t.ID) {
		index = index.Clone()
		index.Columns = index.ColumnsOver(t.Columns)
		c.Put(index)
	}
}

// copyOf returns a copy of a replicated table whose Upstream may be changed too.
func copyOf(t *catalog.Object) *catalog.Object {
	t = t.Clone()
	t.Upstream = new(*t.Upstream)
	return t
}
