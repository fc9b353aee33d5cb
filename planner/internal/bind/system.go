package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

func oidOf(object *catalog.Object, kind sql.Kind) *expr.Expr {
	return expr.Const(sql.WordValue(int64(object.ID)), kind.Type())
}

// addTableOID gives a relation of pg_catalog the system column tableoid.
func (b *binder) addTableOID(object *catalog.Object, r *relation, it *item) {
	if object.Schema == catalog.PostgresSchema {
		it.system = fieldsOf([]logical.Column{b.define(&r.node, "tableoid", oidOf(object, sql.OID))})
	}
}

var systemColumns = []string{"tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}

// refuseSystemColumn refuses a name that means nothing here, if PostgreSQL would find it in one of the items.
func (b *binder) refuseSystemColumn(name string, items []*item, at int32) {
	if slices.Contains(systemColumns, name) && slices.ContainsFunc(items, func(it *item) bool { return it.scan != nil || it.written }) {
		panic(b.unsupported(at, "the system column %s", name).WithHint("Identify a row by its primary key."))
	}
}

// sequenceRow binds a sequence in FROM, which has one row that says where it stands.
func (b *binder) sequenceRow(object *catalog.Object, it *item, n *pg.RangeVar, s *scope) *from {
	if b.Use == Maintained {
		panic(b.unsupported(n.Location, `a materialized view or sink over the sequence "%s"`, object.Name))
	}
	var node logical.Node = logical.OneRow()
	position := b.define(&node, "position", b.call(n.Location, function.SequencePosition, oidOf(object, sql.RegClass))).Ref()
	it.fields = fieldsOf([]logical.Column{
		b.define(&node, "last_value", expr.Field(position, 0, sql.Int8.Type())),
		b.define(&node, "log_cnt", expr.Int8(0)),
		b.define(&node, "is_called", expr.Field(position, 1, sql.Bool.Type())),
	})
	return b.single(node, it, n.Alias, s)
}
