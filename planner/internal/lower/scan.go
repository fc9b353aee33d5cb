package lower

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// scan reads n's needed columns. It may leave out rows that fail conds.
func (l *lowerer) scan(n *logical.Scan, need logical.Set, conds []*expr.Expr) stream {
	object := n.Object
	extra := len(n.Cols) - len(object.Columns)
	cols := n.Cols[extra:]
	op := &plan.Scan{AppendOnly: object.AppendOnly && !object.RetractsExpired()}
	if w := object.Watermark; w != nil && l.Maintained && !object.RetractsExpired() {
		op.TimeColumns, op.Lateness, op.Padding = w.Columns, w.Lateness, l.paddingOf(object)
	}
	// A row that is padded in the time column in use has to close by another.
	allTimes := l.builder.OnClose && !op.AppendOnly && slices.ContainsFunc(op.Padding.Columns, func(i int) bool { return need[cols[i].ID] })
	var inputs []plan.NodeID
	if !l.Maintained && !n.Changes && object.Stored() {
		path := l.accessPath(n, conds)
		object, op.Ranges, op.Descending = path.object, path.ranges, path.descending
		if path.sought != nil {
			inputs = append(inputs, l.project(l.hints[n].from, path.sought).id)
		}
	}
	op.Relation, l.scanned[object.ID] = object.ID, object
	ids := idsOf(n.Cols[:extra])
	for i, c := range cols {
		// Changes that differ only in a column that is left out would cancel.
		if need[c.ID] || n.Changes && !n.Versions || allTimes && slices.Contains(op.TimeColumns, i) {
			op.Columns, op.Types, ids = append(op.Columns, len(object.KeyExprs)+i), append(op.Types, c.Type), append(ids, c.ID)
		}
	}
	if n.Changes {
		ordinal, ids := ids[0], ids[1:]
		if need[ordinal] {
			ids = append(ids, ordinal)
		}
		return stream{l.add(&plan.Changes{Ordinal: need[ordinal]}, l.add(op)), ids}
	}
	return stream{l.add(op, inputs...), ids}
}

// paddingOf says which of a relation's time columns an outer join may have padded.
func (l *lowerer) paddingOf(object *catalog.Object) plan.Padding {
	if object.Plan == nil {
		return plan.Padding{}
	}
	p, err := plan.Decode(object.Plan)
	if err != nil {
		l.refuse(sql.Errorf(sql.DataCorrupted, "the plan of %q cannot be read: %v", object.Name, err))
		return plan.Padding{}
	}
	return p.Padding()
}

// A path is a way to read a relation ad hoc.
type path struct {
	// object is the relation or one of its indexes.
	object *catalog.Object
	ranges []plan.KeyRange
	// sought, if not nil, gives leading key columns from the rows of a hint.
	sought []logical.Def
	// sorted says that the rows come in the hint's order, for which they must be read backwards if descending.
	sorted, descending bool
	// score is higher for a path that reads less.
	score int
}

// accessPath picks the best path for n's conditions and hint.
func (l *lowerer) accessPath(n *logical.Scan, conds []*expr.Expr) path {
	l.askForElements(n, conds)
	limits, h := limitsOf(conds), l.hints[n]
	best := h.assess(n.Object, n.Cols, limits)
	if l.Catalog != nil && best.score < pointScore && (len(conds) > 0 || h != nil) {
		for _, index := range l.Catalog.Indexes(n.Object.ID) {
			var p path
			if index.IsComputed() {
				p = l.computedPath(n, index, conds)
			} else {
				p = h.assess(index, n.Cols, limits)
			}
			if p.score > best.score {
				best = p
			}
		}
	}
	if h != nil {
		h.sorted = best.sorted
	}
	return best
}
