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

// savedNodes has a copy of what each node's blob holds, or nil if that is not known.
//
// A cut compares every node with its copy, which takes far less time than to encode it. Marking the nodes
// as they change would take less still. But several packages change them, and one mark that was forgotten would lose data.
type savedNodes map[catalog.ID]*savedNode

// load reads the nodes' blobs.
func (all savedNodes) load(store *storage.Store) (map[catalog.ID]*savedNode, error) {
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
		loaded[catalog.ID(id)], all[catalog.ID(id)] = saved, nil
	}
	return loaded, nil
}

// update adds to a cut's blobs those of the nodes that have changed or gone since the last.
func (all savedNodes) update(g *graph.Graph, blobs map[string][]byte) error {
	present := 0
	for _, n := range g.All {
		if n.Build != nil {
			continue
		}
		present++
		if saved := all[n.ID()]; saved != nil && saved.matches(n) {
			continue
		}
		saved := copyOf(n)
		data, err := json.Marshal(saved)
		if err != nil {
			return err
		}
		all[n.ID()], blobs[blobName(nodeBlobs, n.ID())] = saved, data
	}
	if len(all) == present {
		return nil
	}
	for id := range all {
		if n := g.Node(id); n == nil || n.Build != nil {
			delete(all, id)
			blobs[blobName(nodeBlobs, id)] = nil
		}
	}
	return nil
}

// copyOf returns what is to be saved of a node. It shares only what is replaced and never changed, and the lane.
func copyOf(n *graph.Node) *savedNode {
	s := &savedNode{n.Progress, n.History.Span, n.Rejects, n.Delivery}
	s.Frontiers, s.Position = maps.Clone(s.Frontiers), s.Position.Clone()
	s.Milestones, s.Logged, s.Dropped = slices.Clone(s.Milestones), maps.Clone(s.Logged), slices.Clone(s.Dropped)
	return s
}

// matches reports whether a node is known to be as it was saved. One that lags, or did, is not.
func (s *savedNode) matches(n *graph.Node) bool {
	return s.Lane == nil && n.Lane == nil &&
		sameProgress(&s.Progress, &n.Progress) && sameSpan(&s.Span, &n.History.Span) && sameAccount(&s.Account, &n.Rejects) &&
		(n.Object.Kind != catalog.Sink || reflect.DeepEqual(&s.Delivery, &n.Delivery))
}

func sameProgress(a, b *graph.Progress) bool {
	return a.Started == b.Started && a.Due == b.Due && a.Errors == b.Errors && a.Broken == b.Broken &&
		a.ExpiryDue == b.ExpiryDue && a.CalendarTTL == b.CalendarTTL && a.ExpiryRefilled == b.ExpiryRefilled &&
		a.Clock == b.Clock && maps.Equal(a.Frontiers, b.Frontiers) && maps.EqualFunc(a.Raised, b.Raised, maps.Equal) &&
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
