package build

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// A sink of changes() that goes on from now must leave out no change, or it would later retract a row that it has never sent.

// recordedInputs lists the relations whose changes the item records, if it goes on from now.
func (it *Item) recordedInputs() (ids []catalog.ID) {
	if it.Manner != FromNowOn {
		return nil
	}
	recorded := make([]bool, len(it.Plan.Nodes))
	for i, n := range slices.Backward(it.Plan.Nodes) {
		_, records := n.Op.(*plan.Changes)
		for _, input := range n.Inputs {
			recorded[input] = recorded[input] || recorded[i] || records
		}
		if scan, ok := n.Op.(*plan.Scan); ok && recorded[i] {
			ids = append(ids, scan.Relation)
		}
	}
	return ids
}

// checkRecordGoesOn refuses to carry an item over to other rows than those whose changes it has recorded.
func (s *surveyor) checkRecordGoesOn(it *Item, recorded []catalog.ID) error {
	if !slices.Contains(s.draft.Carried, it.New.ID) || connector.TraitsOf(it.New).Discards {
		return nil
	}
	for _, id := range recorded {
		if it.standIns[id] == 0 && s.draft.Base.DependsOn(it.Old, id) {
			continue
		}
		return sql.Errorf(sql.DependentObjectsStillExist, "cannot change %q because %s %q records its changes", s.draft.Catalog.Get(id).Name, it.New.Kind, it.New.Name).
			WithDetail("It could not tell how the new rows differ from the old.").
			WithHint("Drop %s first, and make it again afterwards.", it.New.Name)
	}
	return nil
}
