package machine

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// Shown is what a snapshot holds of the machine. Nothing in it changes.
type Shown struct {
	Epoch   changelog.Epoch
	Now     int64
	Catalog *catalog.Catalog
	Rows    *storage.Snapshot
	// Failing has the views with failed rows, and gives the fault of any that is broken, and of each table that is unreadable.
	Failing map[catalog.ID]*sql.Error
	// Sources describes each source that keeps no rows.
	Sources map[catalog.ID]SourceProgress
	// Lags describes the nodes that lag. Their rows and failures are as of the epochs that they have applied.
	Lags map[catalog.ID]Lag
}

// SourceProgress is how far a source has been read.
type SourceProgress struct {
	Position connector.Position
	// Followed says that a view or sink in the catalog reads the source, even if it has had nothing yet.
	Followed bool
}

func progressOf(source *graph.Node) SourceProgress {
	inCatalog := func(reader *graph.Node) bool { return reader.Build == nil }
	return SourceProgress{Position: source.Position.Clone(), Followed: slices.ContainsFunc(source.Readers, inCatalog)}
}

// A Lag is how far a lagging node has got.
type Lag struct {
	// Applied and Shown are as in graph.Lane.
	Applied, Shown changelog.Epoch
	Object         *catalog.Object
}

// shownCache holds the maps that snapshots share. A change sets one to nil, and the next snapshot gets a new one.
type shownCache struct {
	failing map[catalog.ID]*sql.Error
	sources map[catalog.ID]SourceProgress
}

// outdate follows the coming, going or redefinition of a node.
func (c *shownCache) outdate(n *graph.Node) {
	_, failed := c.failing[n.ID()]
	if failed || n.Errors > 0 || n.Broken != nil || n.Object.Unreadable() != nil {
		c.failing = nil
	}
	isSource := func(n *graph.Node) bool { return n.Object.Kind == catalog.Source }
	if isSource(n) || slices.ContainsFunc(n.Inputs, isSource) {
		c.sources = nil
	}
}

// Show returns the present state, which may not be durable yet, with a reference to its rows.
func (m *Machine) Show() Shown {
	c := &m.shown
	if c.failing == nil {
		c.failing = map[catalog.ID]*sql.Error{}
		for _, n := range m.Graph.All {
			if n.Errors > 0 || n.Broken != nil {
				c.failing[n.ID()] = n.Broken
			}
			if why := n.Object.Unreadable(); why != nil {
				c.failing[n.ID()] = why
			}
		}
	}
	if c.sources == nil {
		c.sources = map[catalog.ID]SourceProgress{}
		for _, n := range m.Graph.Sources {
			if n.Rows == nil {
				c.sources[n.ID()] = progressOf(n)
			}
		}
	}
	shown := Shown{Epoch: m.epoch, Now: m.now, Catalog: m.catalog, Rows: m.Store.Latest(), Failing: c.failing, Sources: c.sources}
	shown.Rows.Retain()
	if lagging := m.Graph.Lagging; len(lagging) > 0 {
		shown.Lags = make(map[catalog.ID]Lag, len(lagging))
		for _, n := range lagging {
			if !n.Feeding() {
				shown.Lags[n.ID()] = Lag{Applied: n.Lane.Applied, Shown: n.Lane.Shown, Object: n.Object}
			}
		}
	}
	return shown
}
