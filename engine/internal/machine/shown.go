package machine

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// Shown is what a snapshot holds of the machine. Nothing in it changes.
type Shown struct {
	Epoch   changelog.Epoch
	Now     int64
	Catalog *catalog.Catalog
	Rows    *storage.Snapshot
	// Failing has the views with failed rows, and gives the fault of any that is broken.
	Failing map[catalog.ID]*sql.Error
	// Positions says how far each source that keeps no rows has been read.
	Positions map[catalog.ID]connector.Position
	// Lags describes the nodes that lag. Their rows and failures are as of the epochs that they have applied.
	Lags map[catalog.ID]Lag
}

// A Lag is how far a lagging node has got.
type Lag struct {
	// Applied and Shown are as in graph.Lane.
	Applied, Shown changelog.Epoch
	Object         *catalog.Object
}

// shownCache holds the maps that snapshots share. A change sets one to nil, and the next snapshot gets a new one.
type shownCache struct {
	failing   map[catalog.ID]*sql.Error
	positions map[catalog.ID]connector.Position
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
		}
	}
	if c.positions == nil {
		c.positions = map[catalog.ID]connector.Position{}
		for _, n := range m.Graph.Sources {
			if n.Rows == nil {
				c.positions[n.ID()] = n.Position.Clone()
			}
		}
	}
	shown := Shown{Epoch: m.epoch, Now: m.now, Catalog: m.catalog, Rows: m.Store.Latest(), Failing: c.failing, Positions: c.positions}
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
