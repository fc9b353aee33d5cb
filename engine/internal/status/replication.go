package status

import (
	"fmt"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/reshape"
	"github.com/weirdb/weir/sql"
)

// A Log describes how far a source has followed the log of its database. A figure may be Unknown.
type Log struct {
	// Position is as the database's own tools write it. It is empty until the source has begun.
	Position string
	// Lag is in bytes for PostgreSQL, and in transactions for MySQL.
	Lag int64
	// RetainedBytes is how much of the log the database keeps for the source.
	RetainedBytes int64
}

// replicated describes a source that replicates a database, or one of its tables.
func (s survey) replicated(n *graph.Node) Source {
	report := s.replication.Report(n.Object)
	row := Source{Object: n.Object, Partition: -1, State: Running}
	row.Watermark = changelog.NoFrontier.Close
	row.Log = &Log{Position: report.Position.Shown(), Lag: max(report.Lag, Unknown), RetainedBytes: max(report.RetainedBytes, Unknown)}
	source, table := n.Object, n.Object.Upstream
	if table != nil {
		source, row.Log.RetainedBytes = s.loop.Machine.Catalog().Get(table.Source), Unknown
	}
	switch gate := s.loop.Gate; {
	case table != nil && table.Fault != nil:
		row.State, row.Error, row.Log = Failed, withHint(n.Object.Unreadable()), nil
	case source.Restored:
		row.State, row.Error = Paused, "it was restored from a backup, and leaves its database alone until RESUME takes it over"
	case source.Paused:
		row.State = Paused
	case report.Fault != nil:
		row.State, row.Error = Failed, withHint(report.Fault)
	case gate.HeldBy(n) != nil:
		row.State, row.Error = Paused, gate.HeldBy(n).Message
	case gate.DiskFull != nil:
		row.State, row.Error = Retrying, gate.DiskFull.Error()
	case report.Trouble != nil:
		row.State, row.Error = Retrying, report.Trouble.Message
	case report.Position == "":
		row.State, row.Error = Starting, report.Obstacle
	case table != nil && table.Copy != catalog.NoCopy:
		row.State, row.Error = Backfilling, report.Obstacle
	case report.HeldBy != nil:
		row.State, row.Error = Lagging, fmt.Sprintf("it waits while table %q is copied again", report.HeldBy.Name)
	case table != nil:
		row.Error = reshape.Advice(n.Object)
	}
	return row
}

func withHint(fault *sql.Error) string {
	if fault.Hint == "" {
		return fault.Message
	}
	return fault.Message + ". " + fault.Hint
}
