package machine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/storage"
)

// The names of a checkpoint's blobs. Each object and each node has its own, so that a checkpoint writes only those that have changed.
const (
	// CatalogBlob has all of the catalog but its objects, whose blobs are named by ObjectBlobs and their ids. In format 1 it has those too.
	CatalogBlob  = "catalog"
	ObjectBlobs  = CatalogBlob + "/"
	progressBlob = "progress"
	nodeBlobs    = progressBlob + "/"
)

func blobName(prefix string, id catalog.ID) string {
	return prefix + strconv.FormatUint(uint64(id), 10)
}

// savedProgress is the blob that says where a checkpoint stands.
type savedProgress struct {
	Epoch     changelog.Epoch `json:"epoch"`
	Now       int64           `json:"now"`
	LastRowID int64           `json:"lastRowID"`
	NextID    catalog.ID      `json:"nextID,omitempty"`
	Stops     []graph.Stop    `json:"stops,omitempty"`
	// Nodes is stored here only by format 1.
	Nodes map[catalog.ID]*savedNode `json:"nodes,omitempty"`
}

// Load returns the machine as the store's last checkpoint has it.
func Load(options Options) (*Machine, error) {
	if options.Computing == nil {
		options.Computing = func(work func()) { work() }
	}
	m := &Machine{Graph: graph.New(), Store: options.Store, options: options}
	m.nodes, m.lanes = nodes{m}, lanes{m: m, aheads: map[*graph.Lane]aheads{}}
	m.step = stepper{m: m, waiting: map[*graph.Node]*task{}}
	m.lateRows = lateRows{m: m, owners: map[*graph.Node]struct{}{}}
	m.savedNodes = savedNodes{m: m, copies: map[*graph.Node]*savedNode{}, touched: map[*graph.Node]struct{}{}}
	saved, err := m.loadBlobs()
	if err != nil {
		return nil, fmt.Errorf("load the checkpoint: %w", err)
	}
	if m.system, err = systable.OpenWriter(m.Store); err != nil {
		return nil, err
	}
	m.epoch, m.now, m.lanes.stops = saved.Epoch, saved.Now, saved.Stops
	m.IDs.SkipTo(max(saved.NextID, m.catalog.NextID))
	m.lastRowID.Store(saved.LastRowID)
	return m, m.loadNodes(saved.Nodes)
}

func (m *Machine) loadBlobs() (saved savedProgress, err error) {
	m.catalog, m.savedCatalog = catalog.New(), catalog.New()
	data, err := m.Store.Meta(progressBlob)
	if data == nil {
		return saved, err
	}
	if err := json.Unmarshal(data, &saved); err != nil {
		return saved, err
	}
	if saved.Nodes == nil {
		saved.Nodes, err = loadSavedNodes(m.Store)
	}
	if err := errors.Join(err, m.loadCatalog()); err != nil {
		return saved, err
	}
	// The checkpoint that stores the marks of a restored folder also deletes the blob that asks for them.
	restored, err := m.Store.Meta(storage.RestoredBlob)
	if restored != nil {
		m.catalog = m.catalog.Clone()
		m.catalog.MarkRestored(connector.ChangesOutside)
		m.options.Logger.Warn("this folder was restored from a backup: sinks, consumer groups and Flink jobs wait for ALTER SYSTEM RESUME")
	}
	return saved, err
}

func (m *Machine) loadCatalog() error {
	data, err := m.Store.Meta(CatalogBlob)
	if err != nil {
		return err
	}
	m.catalog, err = catalog.Decode(data, m.Keys())
	if err != nil || len(m.catalog.Objects) > 0 {
		return err // The next cut gives each object a blob.
	}
	objects, err := m.Store.MetaUnder(ObjectBlobs)
	if err != nil {
		return err
	}
	for _, data := range objects {
		obj, err := catalog.DecodeObject(data, m.Keys())
		if err != nil {
			return err
		}
		m.catalog.Put(obj)
	}
	m.savedCatalog = m.catalog
	return nil
}

func (m *Machine) loadNodes(saved map[catalog.ID]*savedNode) error {
	for _, obj := range slices.Concat(systable.All, m.catalog.All(), m.catalog.Arrangements()) {
		if !graph.Flows(obj) {
			continue
		}
		if _, err := m.nodes.add(obj, *cmp.Or(saved[obj.ID], &savedNode{Progress: graph.StartingProgress()})); err != nil {
			return err
		}
	}
	m.nodes.link()
	var owners []catalog.ID
	backlogs := map[catalog.ID]bool{}
	for _, n := range m.Graph.All {
		owners = append(owners, n.Owners()...)
		if h := &n.History; h.Log == nil && h.Since < h.Changed {
			h.Since = h.Changed
			m.Store.Log(n.ID() + compute.ChangeLog).Trim(h.Since) // Its subscribers are gone.
		}
	}
	for _, n := range m.Graph.Lagging {
		n.Lane.Shown = n.Lane.Applied
		for _, id := range n.Lane.Backlogs {
			backlogs[id] = true
		}
	}
	m.lanes.ids.restore(backlogs)
	// Whatever else is stored belongs to a backfill that did not finish.
	return errors.Join(m.Store.Retain(owners), m.system.Sweep(func(id catalog.ID) bool { return m.Graph.Node(id) != nil }))
}

// Replay is Apply for an entry that the journal has given back.
func (m *Machine) Replay(e *Entry) (Effects, error) {
	m.lastRowID.Store(e.LastRowID)
	if e.Patch != nil {
		e.Catalog = m.catalog.Patched(e.Patch)
	}
	return m.Apply(e)
}

// Cut sets aside the state after the last entry, for the caller to commit. It then calls Checkpointed.
// A lane that is in a run is as it was before the run.
func (m *Machine) Cut() (*storage.Checkpoint, error) {
	saved := savedProgress{Epoch: m.epoch, Now: m.now, LastRowID: m.LastRowID(), NextID: m.IDs.Next(), Stops: m.lanes.stops}
	progress, err := json.Marshal(saved)
	blobs := map[string][]byte{progressBlob: progress, storage.RestoredBlob: nil}
	if err := errors.Join(err, m.savedNodes.update(blobs), m.saveCatalog(blobs)); err != nil {
		return nil, err
	}
	for _, n := range m.Graph.Lagging {
		if n.Lane.Saving == graph.Unsaved {
			n.Lane.Saving = graph.Cut
		}
	}
	return m.Store.Cut(blobs), nil
}

// saveCatalog adds to a cut's blobs what has changed in the catalog since the last.
func (m *Machine) saveCatalog(blobs map[string][]byte) (err error) {
	if m.catalog == m.savedCatalog {
		return nil
	}
	for _, id := range m.catalog.Changed(m.savedCatalog) {
		var data []byte
		if obj := m.catalog.Get(id); obj != nil {
			data, err = obj.Encode(m.Keys())
		}
		if err != nil {
			return err
		}
		blobs[blobName(ObjectBlobs, id)] = data
	}
	m.savedCatalog = m.catalog
	blobs[CatalogBlob], err = m.catalog.WithoutObjects().Encode(m.Keys())
	return err
}

// Checkpointed notes that the last cut has been committed.
func (m *Machine) Checkpointed() {
	m.Store.Outdate()
	for _, n := range m.Graph.Lagging {
		if n.Lane.Saving == graph.Cut {
			n.Lane.Saving = graph.Saved
		}
		m.lanes.show(n)
	}
}

// AwaitsCheckpoint reports whether some lane cannot go on, or be read, until there has been another cut.
func (m *Machine) AwaitsCheckpoint() bool {
	return slices.ContainsFunc(m.Graph.Lagging, func(n *graph.Node) bool { return n.Build == nil && n.Lane.Saving == graph.Unsaved })
}
