package replicate

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// A Report is what is known of a source, for it or for one of its tables.
type Report struct {
	// Position is how far the tables have followed the log. The Backlog is from the last look at the database.
	Position upstream.Position
	upstream.Backlog
	// Fault, unless nil, has stopped the source. Trouble, unless nil, is being retried.
	Fault, Trouble *sql.Error
	// HeldBy, unless nil, is a table whose snapshot the whole source waits for.
	HeldBy *catalog.Object
}

// Report describes a source that replicates, or a replicated table.
func (s *Sources) Report(o *catalog.Object) Report {
	source := o.ID
	if o.Upstream != nil {
		source = o.Upstream.Source
	}
	f := s.followers[source]
	// An entry that is being applied may have added the source, or removed it.
	if f == nil || s.loop.Machine.Graph.Node(source) == nil {
		return Report{Backlog: unknownBacklog}
	}
	r := Report{Position: f.position(), Backlog: f.health.lastBacklog(), Fault: f.health.halted(), Trouble: f.health.trouble(source)}
	for _, t := range *f.tables.Load() {
		if holdsSource(t) {
			r.HeldBy = t
		}
		if r.Trouble == nil && (t.ID == o.ID || holdsSource(t)) {
			r.Trouble = f.health.trouble(t.ID)
		}
	}
	return r
}
