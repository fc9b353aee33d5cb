package draft

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/policy"
)

// GoesOnFromNow reports whether a view or sink that is replaced leaves out all that its inputs hold by then, and takes only what comes later.
func GoesOnFromNow(o *catalog.Object) bool {
	if o.Kind != catalog.Sink {
		return o.KeptRows
	}
	traits := connector.TraitsOf(o)
	return traits.InsertsOnly || traits.Discards || !policy.Of(o).Snapshot
}

// WouldMiss returns a committed view or sink that might never get the rows which the transaction writes to a table, or nil.
// It would take those of a new table, such as one that is stored anew, for old ones. Nor does it hear of a table that it leaves.
func (d Draft) WouldMiss(table *catalog.Object) *catalog.Object {
	if d.Empty() {
		return nil
	}
	isNew, holder := d.IsNew(table), d.Base
	if isNew {
		holder = d.Catalog
	}
	for _, reader := range holder.Downstream(table) {
		o := d.Catalog.Get(reader.ID)
		if o == nil || d.IsNew(o) || connector.TraitsOf(o).Discards {
			continue
		}
		skipsOldRows := GoesOnFromNow(o) || o.Options[policy.History] == policy.HistoryKeep
		if skipsOldRows && (isNew || !d.Catalog.DependsOn(o, table.ID)) {
			return o
		}
	}
	return nil
}
