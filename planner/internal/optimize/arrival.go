package optimize

import (
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/sql"
)

// In Flink, ORDER BY a processing time is the order of arrival. Here the rows of one step or transaction
// share that time, and a view settles their tie from their bytes.

var warnTiedArrivals = sql.Errorf(sql.Warning, "ORDER BY a proctime() column alone is not the order of arrival").
	WithDetail("Rows that arrive together have the same processing time, and their stored bytes decide which comes first.").
	WithHint("Sort by a further key, such as a topic's INCLUDE offset or a table's identity column.")

// reliesOnArrivalOrder reports whether q has a top-N or a row pattern whose last sort key is a processing time.
func reliesOnArrivalOrder(q *logical.Query) (relies bool) {
	q.Walk(func(n logical.Node) {
		var order []logical.Order
		switch n := n.(type) {
		case *logical.Limit:
			order = n.Order
		case *logical.Match:
			order = n.Order
		}
		if len(order) > 0 && property.IsProcessingTime(n, order[len(order)-1].Col.ID) {
			relies = true
		}
	})
	return relies
}
