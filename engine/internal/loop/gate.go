package loop

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/sql"
)

// A Gate says which tables and sources take input. The zero value is open to all.
type Gate struct {
	// DiskFull, unless nil, refuses writes and holds back sources and backfills.
	DiskFull error

	// full gives, for each backlog that is, the error for a write to what feeds it. held has that for each such relation.
	full map[backlogOf]*sql.Error
	held map[*graph.Node]*sql.Error
	// reserved holds the tables that a large transaction is being checked against.
	reserved map[catalog.ID]bool
	// locks gives the holder of each relation that is locked.
	locks map[catalog.ID]*Holder
}

// SetFull notes that a node's backlog is full, or with nil that it is not. A sink has two: lane says which is meant.
func (g *Gate) SetFull(n *graph.Node, lane bool, why *sql.Error) {
	key := backlogOf{n, lane}
	if (g.full[key] == nil) == (why == nil) {
		return
	}
	if why == nil {
		delete(g.full, key)
	} else {
		if g.full == nil {
			g.full = map[backlogOf]*sql.Error{}
		}
		g.full[key] = why
	}
	g.holdInputs()
}

// A backlogOf names the changes that wait for a node's lane, or for a sink's other end.
type backlogOf struct {
	node *graph.Node
	lane bool
}

// Full reports what SetFull was last told.
func (g *Gate) Full(n *graph.Node, lane bool) bool { return g.full[backlogOf{n, lane}] != nil }

func (g *Gate) relink(nodes *graph.Graph) {
	maps.DeleteFunc(g.full, func(b backlogOf, _ *sql.Error) bool {
		return nodes.Node(b.node.ID()) != b.node || b.lane && b.node.Lane == nil
	})
	g.holdInputs()
}

func (g *Gate) holdInputs() {
	g.held = map[*graph.Node]*sql.Error{}
	for b, why := range g.full {
		for _, n := range graph.Upstream(b.node) {
			g.held[n] = why
		}
	}
}

// HeldBy says which full backlog a relation feeds, and so why it takes no input. It is nil if there is none.
func (g *Gate) HeldBy(n *graph.Node) *sql.Error { return g.held[n] }

// Busy reports whether a table's rows or unique indexes are not to be had for checking a change against. That passes by itself.
func (g *Gate) Busy(n *graph.Node) bool { return g.BusyFor(nil, n) }

// BusyFor is Busy for a transaction that may have locked the table itself.
func (g *Gate) BusyFor(h *Holder, n *graph.Node) bool {
	lags := func(index *graph.Node) bool { return index.Object.Unique && index.Lane != nil }
	holder := g.locks[n.ID()]
	return holder != nil && holder != h || g.reserved[n.ID()] || n.Lane != nil || slices.ContainsFunc(n.Indexes, lags)
}

// Closed reports whether a relation takes no input now, for either reason.
func (g *Gate) Closed(n *graph.Node) bool { return g.HeldBy(n) != nil || g.Busy(n) }

// Reserve makes a table busy, or ends that.
func (g *Gate) Reserve(table catalog.ID, reserved bool) {
	if !reserved {
		delete(g.reserved, table)
		return
	}
	if g.reserved == nil {
		g.reserved = map[catalog.ID]bool{}
	}
	g.reserved[table] = true
}
