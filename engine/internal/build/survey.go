package build

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/planner/graft"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// A Manner says how an object that has been built takes its place.
type Manner int

// The manners.
const (
	// Add is for an object that is new.
	Add Manner = iota
	// Difference gives a view's readers its new rows less the old.
	Difference
	// FromNowOn leaves what a view holds, or a sink has sent, as it is. The new query rules only the input that comes later.
	FromNowOn
	// Reconcile has a sink compare its other end with a new snapshot, and send what differs.
	Reconcile
)

// An Item is an object of a draft that needs a node before the switch: a view, sink or
// index that must be filled, or a new table or source that one of those is filled from.
type Item struct {
	// Old is nil for a new object. New is as the draft has it.
	Old, New *catalog.Object
	Manner   Manner
	// Plan is that of a view or sink, with any operators that it keeps. Growth has those that must be filled.
	Plan, Growth *plan.Plan
	// Graft, unless nil, says which of the old operators are kept. Obstacle says why none is, if the plans are not the reason.
	Graft    *graft.Graft
	Obstacle string

	// standIns gives the node that is read, until the switch, in place of each view that the draft replaces.
	// A view that is not among them is read as it was, and its difference comes at the switch.
	standIns map[catalog.ID]catalog.ID
}

// builtAs returns the id under which the item's node runs until the switch.
func (it *Item) builtAs() catalog.ID { return it.New.StoredAt() }

// inputs lists the relations that the item is computed from.
func (it *Item) inputs() []catalog.ID {
	if it.New.Kind == catalog.Index {
		return []catalog.ID{it.New.On}
	}
	if it.Plan == nil {
		return nil
	}
	reads := it.Plan.Reads()
	maps.Copy(reads, it.Plan.Probed())
	return slices.Sorted(maps.Keys(reads))
}

// A surveyor works out the items of a draft.
type surveyor struct {
	snapshot *publish.Snapshot
	draft    draft.Draft
	// items has each after those that it reads, and byID has the same.
	items []*Item
	byID  map[catalog.ID]*Item
}

// Survey returns the items of a draft, each after those that it reads. writes are those of its transaction.
func Survey(snapshot *publish.Snapshot, d draft.Draft, writes []commit.Write) ([]*Item, error) {
	s := &surveyor{snapshot: snapshot, draft: d, byID: map[catalog.ID]*Item{}}
	changed := d.Changed()
	for _, o := range changed {
		// The rows of a new table can move its watermark only once it has a node.
		written := func(w commit.Write) bool { return w.Table.ID == o.ID }
		if o.Kind == catalog.MaterializedView || o.Kind == catalog.Sink || eventtime.KeepsTime(o) && slices.ContainsFunc(writes, written) {
			if err := s.visit(o.ID); err != nil {
				return nil, err
			}
		}
	}
	for _, o := range changed {
		// An index on a table that has no node yet starts empty, as that does.
		if o.Kind == catalog.Index && (d.Base.Get(o.On) != nil || s.byID[o.On] != nil) {
			if err := s.visit(o.ID); err != nil {
				return nil, err
			}
		}
	}
	return s.items, nil
}

// visit lists an object if it needs a node, after its inputs.
func (s *surveyor) visit(id catalog.ID) (err error) {
	o := s.draft.Catalog.Get(id)
	if o == nil || s.byID[id] != nil || !s.draft.IsNew(o) && !s.draft.Replaces(o) {
		return nil
	}
	it := &Item{Old: s.draft.Base.Get(id), New: o, standIns: map[catalog.ID]catalog.ID{}}
	it.Manner = mannerOf(it.Old, o)
	if o.Plan != nil {
		if it.Plan, err = plan.Decode(o.Plan); err != nil {
			return err
		}
	}
	for _, input := range it.inputs() {
		if err := s.visit(input); err != nil {
			return err
		}
	}
	if err := s.chooseInputs(it); err != nil {
		return err
	}
	s.items, s.byID[id] = append(s.items, it), it
	return nil
}

func mannerOf(old, next *catalog.Object) Manner {
	switch {
	case old == nil:
		return Add
	case draft.GoesOnFromNow(next):
		return FromNowOn
	case next.Kind == catalog.Sink:
		return Reconcile
	default:
		return Difference
	}
}

// chooseInputs decides which version of each replaced input an item is filled from, and so what it can keep.
//
// The operators that it keeps have had the old version, and need the difference. So it reads the old one if it keeps some above that.
func (s *surveyor) chooseInputs(it *Item) error {
	if it.Manner == FromNowOn && s.snapshot.Stopped(it.Old.ID) {
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s %q has stopped, so it cannot go on from where it was", it.Old.Kind, it.Old.Name).
			WithHint("A sink needs RESYNC first. A view must be built again, with the option history = 'available'.")
	}
	if err := s.checkSameSources(it); err != nil {
		return err
	}
	var either []*Item
	recorded := it.recordedInputs()
	for _, id := range it.inputs() {
		input := s.byID[id]
		switch {
		case input == nil || input.Manner == Add:
		case input.Manner == FromNowOn && (it.Plan == nil || fitsBefore(it.Plan, input)):
		case input.Manner == FromNowOn && (it.Manner != FromNowOn || !it.Plan.Stateless()):
			// Until the switch, the stand-in lacks the rows that the view keeps.
			return needsCommit(it, input)
		case slices.Contains(recorded, id) && fitsBefore(it.Plan, input):
			// The difference is among the changes that it must record.
		case it.Old != nil && fitsBefore(it.Plan, input):
			either = append(either, input)
		default:
			it.standIns[id] = input.builtAs()
		}
		if err := s.checkIndexFits(it, id); err != nil {
			return err
		}
	}
	if err := s.checkRecordGoesOn(it, recorded); err != nil {
		return err
	}
	if err := s.graft(it); err != nil {
		return err
	}
	for _, input := range either {
		if !keepsScanOf(it.Graft, input.New.ID) {
			it.standIns[input.New.ID] = input.builtAs()
		}
	}
	if it.Growth != nil {
		it.Growth = it.Growth.Redirected(it.standIns)
	}
	return nil
}

// checkSameSources refuses to go on "from now" in another source of the same messages, since that has a position of its own.
func (s *surveyor) checkSameSources(it *Item) error {
	if it.Manner != FromNowOn {
		return nil
	}
	before, after := sourcesOf(s.draft.Base, it.Old), sourcesOf(s.draft.Catalog, it.New)
	for id, next := range after {
		for oldID, was := range before {
			if before[id] == nil && after[oldID] == nil && connector.EndsOverlap(next, connector.EndOf(was)) {
				return sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s %q cannot go on from where it was: %s %q has another position in the same input than %s %q",
					it.Old.Kind, it.Old.Name, next.Kind, next.Name, was.Kind, was.Name).
					WithHint("To give a source another name, use ALTER ... RENAME TO.")
			}
		}
	}
	return nil
}

// sourcesOf returns the sources and tables with a connector that an object is computed from.
func sourcesOf(c *catalog.Catalog, o *catalog.Object) map[catalog.ID]*catalog.Object {
	sources, seen := map[catalog.ID]*catalog.Object{}, map[catalog.ID]bool{}
	for queue := slices.Clone(o.Depends); len(queue) > 0; queue = queue[1:] {
		input := c.Get(queue[0])
		if input == nil || seen[input.ID] {
			continue
		}
		seen[input.ID], queue = true, append(queue, input.Depends...)
		if input.Connector != nil {
			sources[input.ID] = input
		}
	}
	return sources
}

// checkIndexFits refuses an item that reads a committed index for what only its view's replacement will put there.
func (s *surveyor) checkIndexFits(it *Item, input catalog.ID) error {
	index := s.draft.Base.Get(input)
	if index == nil || index.Kind != catalog.Index {
		return nil
	}
	if err := s.visit(index.On); err != nil {
		return err
	}
	view := s.byID[index.On]
	if view != nil && !hasColumns(view.Old, view.New, it.Plan.Reads()[input]) {
		return needsCommit(it, view)
	}
	return nil
}

func needsCommit(reader, view *Item) error {
	return sql.Unsupported("filling %s %q from what %q gains in the same transaction", reader.New.Kind, reader.New.Name, view.New.Name).
		WithHint("Commit the change of %s first.", view.New.Name)
}

// graft gives an item its growth, and its whole plan if it keeps operators.
func (s *surveyor) graft(it *Item) (err error) {
	it.Growth = it.Plan
	if it.Old == nil || it.Manner == Reconcile {
		return nil
	}
	it.Obstacle = s.obstacle(it)
	if it.Obstacle != "" {
		return nil
	}
	// A scan of a stand-in matches none of the old plan's.
	it.Graft, it.Obstacle, err = s.graftOn(it.Old, it.Plan.Redirected(it.standIns))
	if it.Graft != nil {
		it.Plan, it.Growth = it.Graft.Plan.Redirected(inverse(it.standIns)), it.Graft.Growth
	}
	return err
}

func keepsScanOf(g *graft.Graft, relation catalog.ID) bool {
	if g == nil {
		return false
	}
	for i, n := range g.Plan.Nodes {
		if scan, ok := n.Op.(*plan.Scan); ok && g.Origins[i].Kept && scan.Relation == relation {
			return true
		}
	}
	return false
}

func inverse(m map[catalog.ID]catalog.ID) map[catalog.ID]catalog.ID {
	inverted := map[catalog.ID]catalog.ID{}
	for key, value := range m {
		inverted[value] = key
	}
	return inverted
}

// Rereads returns the relations that the item's growth reads from their start, by the ids that they have in the draft.
func (it *Item) Rereads() []catalog.ID {
	if it.Growth == nil || it.skipsHistory() {
		return nil
	}
	return slices.Sorted(maps.Keys(it.Growth.Redirected(inverse(it.standIns)).Reads()))
}

// skipsHistory reports whether earlier input can have no effect on what the item gives from now on.
func (it *Item) skipsHistory() bool {
	return it.Manner == FromNowOn && it.Graft == nil && it.Plan.Stateless()
}

// NeedsWholeHistory reports whether the item is refused if its inputs have lost rows.
func (it *Item) NeedsWholeHistory() bool {
	return it.Old != nil && it.Manner != FromNowOn && it.New.Options[policy.History] != policy.HistoryAvailable
}
