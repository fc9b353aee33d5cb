package machine

import (
	"bytes"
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

// savedNodes finds the nodes whose blobs a cut must write. The zero value has no nodes.
//
// It compares every node with a copy of what its blob holds, which takes far less time than to encode it. Marking the
// nodes as they change would take less still. But several packages change them, and one mark that was forgotten would lose data.
type savedNodes struct {
	// copies lie side by side, since the comparison mostly waits for memory. places gives each node's position among them.
	copies []nodeCopy
	places map[*graph.Node]int
	// gone lists the nodes whose blobs are to be deleted.
	gone []catalog.ID
}

type nodeCopy struct {
	node *graph.Node
	// written says that a cut has had the node since the server started.
	written bool
	isSink  bool
	savedNode
}

func (all *savedNodes) add(n *graph.Node) {
	if all.places == nil {
		all.places = map[*graph.Node]int{}
	}
	all.places[n] = len(all.copies)
	all.copies = append(all.copies, nodeCopy{node: n, isSink: n.Object.Kind == catalog.Sink})
}

func (all *savedNodes) remove(n *graph.Node) {
	place, present := all.places[n]
	if !present {
		return
	}
	last := len(all.copies) - 1
	all.copies[place] = all.copies[last]
	all.places[all.copies[place].node] = place
	all.copies = slices.Delete(all.copies, last, last+1)
	delete(all.places, n)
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
	for i := range all.copies {
		c := &all.copies[i]
		if c.written && c.matches() || c.node.Build != nil {
			continue
		}
		c.written, c.savedNode = true, copyOf(c.node)
		data, err := json.Marshal(&c.savedNode)
		if err != nil {
			return err
		}
		blobs[blobName(nodeBlobs, c.node.ID())] = data
	}
	return nil
}

// copyOf returns what is to be saved of a node. It shares only what is replaced and never changed, and the lane.
func copyOf(n *graph.Node) savedNode {
	s := savedNode{n.Progress, n.History.Span, n.Rejects, n.Delivery}
	s.Frontiers, s.Position = maps.Clone(s.Frontiers), s.Position.Clone()
	s.Milestones, s.Logged, s.Dropped = slices.Clone(s.Milestones), maps.Clone(s.Logged), slices.Clone(s.Dropped)
	return s
}

// matches reports whether the node is known to be as it was saved. One that lags, or did, is not.
func (c *nodeCopy) matches() bool {
	n := c.node
	return c.Lane == nil && n.Lane == nil &&
		sameProgress(&c.Progress, &n.Progress) && sameSpan(&c.Span, &n.History.Span) && sameAccount(&c.Account, &n.Rejects) &&
		(!c.isSink || sameDelivery(&c.Delivery, &n.Delivery))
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

func sameDelivery(a, b *graph.Delivery) bool {
	return a.Emitted == b.Emitted && a.Began == b.Began && a.Stopped == b.Stopped && slices.Equal(a.Dropped, b.Dropped) &&
		a.Restored == b.Restored && a.Overtaken == b.Overtaken && a.Abandoned == b.Abandoned && sameSinkState(&a.SinkState, &b.SinkState)
}

func sameSinkState(a, b *connector.SinkState) bool {
	return a.Identity == b.Identity && slices.Equal(a.Sessions, b.Sessions) && a.Term == b.Term && a.Delivered == b.Delivered &&
		a.Receipt.Commit == b.Receipt.Commit && a.Receipt.Records == b.Receipt.Records &&
		a.Receipt.Transaction == b.Receipt.Transaction && maps.Equal(a.Receipt.Offsets, b.Receipt.Offsets) &&
		bytes.Equal(a.Surplus, b.Surplus) && a.Takeover == b.Takeover && a.Inexact == b.Inexact && a.Truncated == b.Truncated &&
		a.Snapshot == b.Snapshot && a.Resync == b.Resync && a.ResyncAfter == b.ResyncAfter && a.Format1 == b.Format1 && a.Recorded == b.Recorded
}
