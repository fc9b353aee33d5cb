// Package replicate keeps tables equal to those of other databases.
//
// Each source has a follower, which reads one log on a goroutine of its own. It works out what whole upstream transactions
// do to the tables, and lands that in one epoch with the position after them. A snapshot is copied beside the log, and
// lands in an epoch whose position is past its own. So every epoch shows the tables as the database once had them.
//
//	sources.go    starting and stopping followers to suit the catalog
//	follower.go   one source: its start, and its retries
//	revise.go     the changes of its tables' definitions
//	session.go    one stream of the log, and the landing of its transactions
//	pending.go    the changes that have been read and not landed; changes.go has those of one table
//	resolver.go   turning upserts and deletes into retractions and insertions
//	written.go    the rows of a transaction that is too large for memory
//	multiset.go   the check of a table that has no key
//	copy.go       snapshots; copyjob.go takes them, and held.go keeps the changes that come meanwhile
//	health.go     what has been failing, and for how long
//	await.go      what statements ask for and wait on: FLUSH, CREATE and RESYNC
//	leftovers.go  the removal of what a dropped source has made upstream
//	report.go     what weir.sources shows
package replicate

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/loop"
)

// Sources runs all sources that replicate. The methods that take a context may be called concurrently, and the others are the loop's.
type Sources struct {
	loop      *loop.Loop
	followers map[catalog.ID]*follower
	removals  map[*catalog.Leftover]*removal
}

// New returns the sources of a loop. None runs until Tune.
func New(l *loop.Loop) *Sources {
	return &Sources{loop: l, followers: map[catalog.ID]*follower{}, removals: map[*catalog.Leftover]*removal{}}
}

// Tune starts and stops followers to suit the catalog, and tells each of its tables.
func (s *Sources) Tune() {
	g := s.loop.Machine.Graph
	tables := map[catalog.ID][]*catalog.Object{}
	for _, n := range g.Replicating {
		if u := n.Object.Upstream; u != nil && u.Fault == nil {
			tables[u.Source] = append(tables[u.Source], n.Object)
		}
	}
	var dropped []*follower
	for id, f := range s.followers {
		if g.Node(id) == nil {
			f.stop()
			dropped = append(dropped, f)
			delete(s.followers, id)
		}
	}
	for _, n := range g.Replicating {
		if !n.Replicates() {
			continue
		}
		f := s.followers[n.ID()]
		if f == nil || f.source.Connector != n.Object.Connector || isPaused(f.source) != isPaused(n.Object) {
			s.followers[n.ID()] = startFollower(s.loop, n.Object, tables[n.ID()], f)
		} else {
			f.setTables(tables[n.ID()])
		}
	}
	s.tuneRemovals(dropped)
}

// isPaused reports whether a source is to leave its log alone.
func isPaused(source *catalog.Object) bool { return source.Paused || source.Restored }

// Confirm tells each database how much of its log has been applied so that it would survive a crash.
func (s *Sources) Confirm() {
	for _, f := range s.followers {
		f.confirm(s.loop.Publisher.Epoch())
	}
}

// Close stops all that runs.
func (s *Sources) Close() {
	for _, f := range s.followers {
		f.stop()
	}
}

// sameTables reports whether two lists of tables ask the same of a driver.
func sameTables(a, b []*catalog.Object) bool { return slices.EqualFunc(a, b, sameTable) }

// sameTable reports whether two versions of a table ask the same of a driver. The columns change only with the Upstream.
func sameTable(a, b *catalog.Object) bool {
	return a != nil && b != nil && a.ID == b.ID && a.Upstream == b.Upstream
}
