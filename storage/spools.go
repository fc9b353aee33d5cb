package storage

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/disk"
)

// spoolsBlob names the meta blob that says which logs of a checkpoint name which spools.
const spoolsBlob = "spools"

// spools keeps track of a store's spools.
//
// A sealed spool may be named by the journal, or by a log in the last checkpoint. So it is
// deleted by the first checkpoint that is cut after its last reference has gone.
type spools struct {
	lastID atomic.Uint64
	// memory is what all spools hold there, and unsealed the size of those that are being filled.
	memory, unsealed atomic.Int64

	mu sync.Mutex
	// open holds the sealed spools that have references, and retired lists those that have none.
	open    map[SpoolID]*Spool
	retired []SpoolID
	// logged holds the references of the stored logs that have not been opened.
	logged map[changelog.RelationID][]loggedSpool
	// stored lists the spools that were on disk at the start.
	stored []SpoolID
}

// A storedReference is an entry of spoolsBlob.
type storedReference struct {
	Log   changelog.RelationID `json:"log"`
	Epoch changelog.Epoch      `json:"epoch"`
	Spool SpoolID              `json:"spool"`
}

func (all *spools) register(s *Spool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open[s.id] = s
}

func (all *spools) retire(s *Spool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.open, s.id)
	all.retired = append(all.retired, s.id)
}

func (all *spools) takeLogged(log changelog.RelationID) []loggedSpool {
	all.mu.Lock()
	defer all.mu.Unlock()
	logged := all.logged[log]
	delete(all.logged, log)
	return logged
}

// loadSpools finds the spools on disk, and opens those that stored logs name.
func (s *Store) loadSpools() error {
	all := &s.spools
	all.open, all.logged = map[SpoolID]*Spool{}, map[changelog.RelationID][]loggedSpool{}
	c := s.view.Cursor([]byte(disk.SpoolsPrefix))
	defer c.Close()
	for from := []byte{}; c.Seek(from, nil, false); from = disk.PrefixEnd(nil, c.Key()[:8]) {
		all.lastID.Store(binary.BigEndian.Uint64(c.Key()))
		all.stored = append(all.stored, SpoolID(all.lastID.Load()))
	}
	if err := c.Err(); err != nil {
		return err
	}
	data, err := s.Meta(spoolsBlob)
	if data == nil {
		return err
	}
	var references []storedReference
	if err := json.Unmarshal(data, &references); err != nil {
		return disk.Damaged("the list of spools is damaged: %v", err)
	}
	for _, r := range references {
		spool, err := s.OpenSpool(r.Spool)
		if err != nil {
			return err
		}
		all.logged[r.Log] = append(all.logged[r.Log], loggedSpool{r.Epoch, spool})
	}
	return nil
}

// OpenSpool returns a reference to a spool that an earlier process sealed. It must come before SweepSpools.
func (s *Store) OpenSpool(id SpoolID) (*Spool, error) {
	if spool := s.spools.open[id]; spool != nil {
		spool.Retain()
		return spool, nil
	}
	header, err := s.view.Get(append(spoolPrefix(id), headerKey...))
	if err != nil {
		return nil, err
	}
	spool := &Spool{store: s, id: id, sealed: true}
	if err := json.Unmarshal(header, &spool.spoolHeader); err != nil {
		return nil, disk.Damaged("spool %d is missing or damaged: %v", id, err)
	}
	for i := range spool.Parts {
		spool.parts = append(spool.parts, spool.part(i))
	}
	for i := range spool.Chunks {
		key := binary.BigEndian.AppendUint64(nil, uint64(i))
		spool.chunks = append(spool.chunks, chunk{key: key, spill: spool.parts[0], spillKey: key})
	}
	spool.Retain()
	s.spools.register(spool)
	return spool, nil
}

// SweepSpools has the next checkpoint delete the spools of earlier processes that nothing has opened.
func (s *Store) SweepSpools() {
	all := &s.spools
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, id := range all.stored {
		if all.open[id] == nil {
			all.retired = append(all.retired, id)
		}
	}
	all.stored = nil
}

// HasGarbage reports whether a checkpoint would give back the space of a spool or of a dropped owner.
func (s *Store) HasGarbage() bool {
	s.spools.mu.Lock()
	defer s.spools.mu.Unlock()
	return len(s.spools.retired)+len(s.dropped) > 0
}

// freezeSpools makes w delete the retired spools, and returns meta with the list of those that logs name.
// A log that is trimmed after this only has its spool kept for longer.
func (s *Store) freezeSpools(w *disk.Write, meta map[string][]byte) map[string][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := &s.spools
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, id := range all.retired {
		w.Deletes = append(w.Deletes, disk.PrefixSpan(spoolPrefix(id)))
	}
	all.retired = nil
	var references []storedReference
	list := func(log changelog.RelationID, spools []loggedSpool) {
		for _, logged := range spools {
			references = append(references, storedReference{log, logged.epoch, logged.spool.id})
		}
	}
	for id, l := range s.logs {
		list(id, l.spools)
	}
	for id, spools := range all.logged {
		list(id, spools)
	}
	blobs := map[string][]byte{spoolsBlob: nil}
	maps.Copy(blobs, meta)
	if references != nil {
		blobs[spoolsBlob], _ = json.Marshal(references) // Numbers always have an encoding.
	}
	return blobs
}
