package catalog

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// An IndexExpr is a computed key column of an index, or the condition of a partial one.
type IndexExpr struct {
	// Bound is the expression as a check's is kept. Its columns are positions in the relation that the index is on.
	Bound *expr.Expr `json:"bound"`
	// Value is Bound with its constant parts computed, as they are in a query. It is immutable.
	Value *expr.Expr `json:"value"`
	// Text is the expression as it was written. Columns says which position each name in it stands for, so a rename changes neither.
	Text    string         `json:"text"`
	Columns map[string]int `json:"columns,omitempty"`
}

// Column returns the column of the relation that the expression is, if it is no more than that.
// A call of a function that returns its argument is more, since the function can be replaced.
func (e IndexExpr) Column() (position int, ok bool) {
	return e.Value.Index, e.Value.Op == expr.OpColumn && len(e.Columns) == 1 && expr.CallsOf(e.Bound) == nil
}

// IsComputed reports whether o is a partial or expression index.
func (o *Object) IsComputed() bool { return len(o.KeyExprs) > 0 || o.Predicate != nil }

// IndexExprs returns the KeyExprs of an index, and then its Predicate if it has one.
func (o *Object) IndexExprs() []IndexExpr {
	if o.Predicate == nil {
		return o.KeyExprs
	}
	return append(slices.Clip(o.KeyExprs), *o.Predicate)
}

// ColumnsOver returns the Columns that an index has when its relation has the given ones.
func (o *Object) ColumnsOver(relation []Column) []Column {
	if len(o.KeyExprs) == 0 {
		return relation
	}
	return slices.Concat(o.Columns[:len(o.KeyExprs)], relation)
}

// RelationColumns returns those of an index's Columns that are its relation's.
func (o *Object) RelationColumns() []Column { return o.Columns[len(o.KeyExprs):] }

// KeyPart returns what one of the Key columns of a table or index holds, over the columns of the relation.
func (o *Object) KeyPart(column int) *expr.Expr {
	if column < len(o.KeyExprs) {
		return o.KeyExprs[column].Value
	}
	return expr.Column(column-len(o.KeyExprs), o.Columns[column].Type)
}

// IndexedColumns returns the columns of its relation that an index's definition names, in ascending order.
func (o *Object) IndexedColumns() []int {
	var columns []int
	for _, column := range o.Key {
		if column >= len(o.KeyExprs) {
			columns = append(columns, column-len(o.KeyExprs))
		}
	}
	for _, e := range o.IndexExprs() {
		columns = slices.AppendSeq(columns, maps.Values(e.Columns))
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// IsWritten reports whether o is a table whose rows statements write. Only its changes can be refused.
func (o *Object) IsWritten() bool { return o.Kind == Table && o.Connector == nil && o.Upstream == nil }
