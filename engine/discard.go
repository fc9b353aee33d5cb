package engine

import (
	"context"

	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/sql"
)

// A discarder runs DISCARD, which empties the parts of a session that outlast a transaction.
type discarder struct {
	tx       *transaction
	settings *sessionSettings
	prepared *statementSet
	portals  *portalSet
	plans    *statementPlanner
	drawn    *drawnValues
	definer  *definer
}

// run carries out DISCARD.
func (d *discarder) run(ctx context.Context, c call, target string) (tag string, err error) {
	if target == "ALL" {
		if d.tx.explicit {
			return "", sql.Errorf(sql.ActiveTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		d.portals.closeAll()
		d.prepared.closeAll()
		d.settings.discard()
		d.tx.advisoryLocks.UnlockAll()
	}
	if target == "ALL" || target == "PLANS" {
		d.plans.discard()
	}
	if target == "ALL" || target == "SEQUENCES" {
		d.drawn.discard()
	}
	if (target == "ALL" || target == "TEMP") && d.tx.defined {
		err = d.definer.edit(c, false, func(r *ddl.Runner) error { return r.DiscardTemporary(ctx) })
	}
	return "DISCARD " + target, err
}
