package engine

import "github.com/weirdb/weir/sql"

// A discarder runs DISCARD, which empties the parts of a session that outlast a transaction.
type discarder struct {
	tx       *transaction
	settings *sessionSettings
	prepared *statementSet
	portals  *portalSet
	plans    *statementPlanner
	drawn    *drawnValues
}

// run carries out DISCARD. There are no temporary tables, so TEMP finds nothing to do.
func (d *discarder) run(target string) (tag string, err error) {
	if target == "ALL" {
		if d.tx.explicit {
			return "", sql.Errorf(sql.ActiveTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		d.portals.closeAll()
		d.prepared.closeAll()
		d.settings.discard()
	}
	if target == "ALL" || target == "PLANS" {
		d.plans.discard()
	}
	if target == "ALL" || target == "SEQUENCES" {
		d.drawn.discard()
	}
	return "DISCARD " + target, nil
}
