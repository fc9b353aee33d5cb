package ingest

import (
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/storage"
)

// takeChangelog is takeFrom for a view that a Flink job computes. Its messages are changes already.
func (t *Intake) takeChangelog(src *Source) error {
	n := src.node
	committed := src.reader.TakeCommitted(n.Object)
	src.watch()
	if committed != nil && src.failed == nil {
		if err := t.takeCommitted(src, committed); err != nil {
			return err
		}
	}
	if fault := src.failed; fault != n.Broken && (fault != nil || committed != nil && committed.Drained) {
		t.entry.Input(n.ID()).Job = &machine.JobState{Fault: fault}
	}
	return nil
}

// takeCommitted adds whole transactions of a job's, unless they cannot follow the view's rows.
func (t *Intake) takeCommitted(src *Source, committed *connector.Committed) error {
	n, e := src.node, t.entry
	if !n.Position.Begun() && committed.Start > 0 {
		// A reader that has no position begins at whatever is left of its topic.
		src.fail(sql.Errorf(sql.SnapshotTooOld, "the first %d messages of its changelog are no longer in the topic %q", committed.Start, n.Object.Job))
		return nil
	}
	sound, err := holdsRetracted(t.sources.loop.Store.Latest(), n.Object, committed.Changes)
	if err != nil {
		return err
	}
	if !sound {
		src.fail(sql.Errorf(sql.DataException, "its changelog retracts a row that it does not have").
			WithHint("Nothing but the view's job may write to the topic %q. Drop the view and create it again.", n.Object.Job))
		return nil
	}
	in := e.Input(n.ID())
	in.Marks = connector.AppendMark(in.Marks, committed.Mark)
	for _, chunk := range committed.Rejected {
		src.LogDeadLetters(e, chunk.Partition, chunk.DeadLetters)
	}
	t.logReportedLate(src, committed.Late)
	for _, b := range committed.Changes {
		e.Add(n.ID(), b)
	}
	t.noteRows(src, len(committed.Changes) > 0)
	return nil
}

// logReportedLate adds the rows that a view's job has left out. Their data is the message as it came.
func (t *Intake) logReportedLate(src *Source, reports []connector.Report) {
	rows := changelog.NewBatch(systable.LateRows.Types(), len(reports))
	for _, report := range reports {
		source := t.sources.loop.Machine.Graph.Node(report.Source)
		if source == nil || source.Clock == nil {
			continue // The job did not write this.
		}
		t.entry.Input(source.ID()).Late++
		if source.Policy.DropLate {
			continue
		}
		data := sql.NewVector(sql.JSONB.Type(), 1)
		if codec.ParseInto(data, report.Message, time.UTC) != nil {
			data.AppendNull()
		}
		instant, id := eventtime.Instants(source.Object), sql.WordValue(int64(report.Source))
		rows.AppendValues(1, append(src.logHead(t.entry),
			sql.WordValue(instant(report.Time)), sql.WordValue(instant(report.Watermark)), data.Value(0), id, id, sql.WordValue(1))...)
	}
	t.entry.Add(systable.LateRows.ID, rows)
}

// holdsRetracted reports whether a view has every row that consolidated changes retract.
func holdsRetracted(rows *storage.Snapshot, view *catalog.Object, changes []*changelog.Batch) (bool, error) {
	var key, row, other []byte
	for _, b := range changes {
		if !b.Retracts() {
			continue
		}
		if view.AppendOnly {
			return false, nil
		}
		stored := b.Empty(1)
		for i, weight := range b.Weights {
			key, row = changelog.AppendKey(key[:0], b, view.Key, i), changelog.AppendRow(row[:0], b.Columns, i)
			stored.Reset()
			if err := rows.Get(view.StoredAt(), key, stored); err != nil {
				return false, err
			}
			for j, count := range stored.Weights {
				if other = changelog.AppendRow(other[:0], stored.Columns, j); string(other) == string(row) {
					weight += count
				}
			}
			if weight < 0 {
				return false, nil
			}
		}
	}
	return true, nil
}
