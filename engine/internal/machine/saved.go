package machine

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/history"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/storage"
)

// A savedNode is what a checkpoint keeps of a node, beside its rows and operator state.
type savedNode struct {
	graph.Progress
	history.Span
	rejects.Account
	graph.Delivery
}

// loadSavedNodes reads the nodes' blobs.
func loadSavedNodes(store *storage.Store) (map[catalog.ID]*savedNode, error) {
	blobs, err := store.MetaUnder(nodeBlobs)
	if err != nil {
		return nil, err
	}
	loaded := map[catalog.ID]*savedNode{}
	for name, data := range blobs {
		id, err := strconv.ParseUint(name, 10, 32)
		saved := new(savedNode)
		if err == nil {
			err = json.Unmarshal(data, saved)
		}
		if err != nil {
			return nil, fmt.Errorf("the progress of node %s: %w", name, err)
		}
		loaded[catalog.ID(id)] = saved
	}
	return loaded, nil
}

// savedNodes finds the nodes whose blobs a cut must write.
//
// Whatever changes a node's progress touches it, and a cut compares those nodes with copies of what their blobs hold.
// A touch that was forgotten would lose data, so each cut also checks some of the other nodes, in turn.
type savedNodes struct {
	m *Machine
	// copies has the nodes that a cut has written since the server started.
	copies  map[*graph.Node]*savedNode
	touched map[*graph.Node]struct{}
	// gone lists the nodes whose blobs are to be deleted.
	gone []catalog.ID
	// checked counts the nodes that have been checked.
	checked int
}

// checksPerCut is how many nodes each cut checks. That is all of a small graph's.
const checksPerCut = 64

// touch notes that a node's progress may change in the present entry.
func (all *savedNodes) touch(n *graph.Node) { all.touched[n] = struct{}{} }

// changesUntouched reports whether a node's progress may change between entries, or with no step of its own.
func changesUntouched(n *graph.Node) bool {
	return n.Lane != nil || n.History.Log != nil || n.Delivers()
}

func (all *savedNodes) remove(n *graph.Node) {
	delete(all.copies, n)
	if n.Build == nil {
		all.gone = append(all.gone, n.ID())
	}
}

// update adds to a cut's blobs those of the nodes that have changed or gone since the last.
func (all *savedNodes) update(blobs map[string][]byte) error {
	for _, id := range all.gone {
		blobs[blobName(nodeBlobs, id)] = nil
	}
	all.gone = nil
	all.checkUntouched()
	touched := all.touched
	all.touched = map[*graph.Node]struct{}{}
	for n := range touched {
		if n.Build != nil || all.m.Graph.Node(n.ID()) != n {
			continue
		}
		if changesUntouched(n) {
			all.touch(n)
		}
		if all.copies[n].matches(n) {
			continue
		}
		all.copies[n] = copyOf(n)
		data, err := json.Marshal(all.copies[n])
		if err != nil {
			return err
		}
		blobs[blobName(nodeBlobs, n.ID())] = data
	}
	return nil
}

func (all *savedNodes) checkUntouched() {
	nodes := all.m.Graph.All
	for range min(checksPerCut, len(nodes)) {
		n := nodes[all.checked%len(nodes)]
		all.checked++
		if _, touched := all.touched[n]; touched || n.Build != nil || all.copies[n].matches(n) {
			continue
		}
		all.m.options.Logger.Error("a node's progress has changed unnoticed, which is a bug", "kind", n.Object.Kind, "name", n.Object.Name)
		all.touch(n)
	}
}

// copyOf returns what is to be saved of a node. It shares only what is replaced and never changed, and the lane.
func copyOf(n *graph.Node) *savedNode {
	s := &savedNode{n.Progress, n.History.Span, n.Rejects, n.Delivery}
	s.Frontiers, s.Position = maps.Clone(s.Frontiers), s.Position.Clone()
	s.Milestones, s.Logged, s.Dropped = slices.Clone(s.Milestones), maps.Clone(s.Logged), slices.Clone(s.Dropped)
	return s
}

// matches reports whether a node is known to be as it was saved. One that lags, or did, is not. s may be nil.
func (s *savedNode) matches(n *graph.Node) bool {
	return s != nil && s.Lane == nil && n.Lane == nil &&
		sameProgress(&s.Progress, &n.Progress) && sameSpan(&s.Span, &n.History.Span) && sameAccount(&s.Account, &n.Rejects) &&
		(n.Object.Kind != catalog.Sink || reflect.DeepEqual(&s.Delivery, &n.Delivery))
}

func sameProgress(a, b *graph.Progress) bool {
	return a.Started == b.Started && a.Due == b.Due && a.Errors == b.Errors && a.Broken == b.Broken &&
		a.ExpiryDue == b.ExpiryDue && a.CalendarTTL == b.CalendarTTL && a.ExpiryRefilled == b.ExpiryRefilled &&
		a.Clock == b.Clock && a.Sealed == b.Sealed && maps.Equal(a.Frontiers, b.Frontiers) && maps.EqualFunc(a.Raised, b.Raised, maps.Equal) &&
		samePosition(&a.Position, &b.Position)
}

func samePosition(a, b *connector.Position) bool {
	if !a.Begun() && !b.Begun() {
		return true
	}
	// Splits may be very many. They are replaced when any changes.
	return a.Splits == b.Splits && reflect.DeepEqual(a, b)
}

func sameSpan(a, b *history.Span) bool {
	return a.Changed == b.Changed && a.Since == b.Since && slices.Equal(a.Milestones, b.Milestones)
}

func sameAccount(a, b *rejects.Account) bool {
	return a.Undecoded == b.Undecoded && a.LeftOut == b.LeftOut && a.Late == b.Late && maps.Equal(a.Logged, b.Logged)
}
