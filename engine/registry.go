package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql"
)

// A sessionRegistry holds the activity of each open session. Its methods may be called concurrently.
type sessionRegistry struct {
	// limit bounds the sessions that are open at once.
	limit int

	mu     sync.Mutex
	byID   map[uint32]*activity
	lastID uint32
}

// register gives a new session its process id, and the name of its temporary schema.
func (r *sessionRegistry) register(a *activity) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.byID) >= r.limit {
		return sql.Errorf(sql.TooManyConnections, "sorry, too many clients already").
			WithHint("The limit is %d. --max-connections sets it, within the process's limit on open files.", r.limit)
	}
	for a.id == 0 || r.byID[a.id] != nil {
		r.lastID = (r.lastID + 1) & (1<<31 - 1)
		a.id = r.lastID
	}
	a.tempSchema = catalog.TempSchema(a.id)
	r.byID[a.id] = a
	return nil
}

func (r *sessionRegistry) unregister(a *activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byID, a.id)
}

// find returns the activity of the session with a process id, or nil.
func (r *sessionRegistry) find(id uint32) *activity {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byID[id]
}

// backends describes every session, in order of process id.
func (r *sessionRegistry) backends() []system.Backend {
	r.mu.Lock()
	sessions := slices.SortedFunc(maps.Values(r.byID), func(a, b *activity) int { return cmp.Compare(a.id, b.id) })
	r.mu.Unlock()
	backends := make([]system.Backend, len(sessions))
	for i, a := range sessions {
		backends[i] = a.backend()
	}
	return backends
}
