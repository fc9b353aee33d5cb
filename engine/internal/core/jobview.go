package core

import (
	"cmp"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// takeChangelog is takeFrom for a view that a Flink job computes. Its messages are changes already.
func (s *sequencer) takeChangelog(r *record, n *node, taken *intake) error {
	committed := n.source.reader.TakeCommitted(n.obj)
	s.watch(n)
	if committed != nil && n.source.failed == nil {
		if err := s.takeCommitted(r, n, committed, taken); err != nil {
			return err
		}
	}
	if fault := n.source.failed; fault != n.Broken && (fault != nil || committed != nil && committed.Drained) {
		// A step, though it may be empty, publishes whether reads of the view fail.
		r.input(n.obj.ID)
		n.Broken, s.shown.failing = fault, nil
	}
	return nil
}

// takeCommitted adds whole transactions of a job's to r, unless they cannot follow the view's rows.
func (s *sequencer) takeCommitted(r *record, n *node, committed *connector.Committed, taken *intake) error {
	if !n.begun() && committed.Start > 0 {
		// A reader that has no position begins at whatever is left of its topic.
		s.failSource(n, sql.Errorf(sql.SnapshotTooOld, "the first %d messages of its changelog are no longer in the topic %q", committed.Start, n.obj.Job))
		return nil
	}
	sound, err := s.holdsRetracted(n, committed.Changes)
	if err != nil {
		return err
	}
	if !sound {
		s.failSource(n, sql.Errorf(sql.DataException, "its changelog retracts a row that it does not have").
			WithHint("Nothing but the view's job may write to the topic %q. Drop the view and create it again.", n.obj.Job))
		return nil
	}
	r.input(n.obj.ID).addMark(committed.Mark)
	for _, chunk := range committed.Rejected {
		s.logDeadLetters(r, n, chunk)
	}
	s.logReportedLate(r, n, committed.Late)
	for _, b := range committed.Changes {
		r.add(n.obj.ID, b)
	}
	taken.urgent = taken.urgent || len(committed.Changes) > 0 && time.Since(n.source.lastBehind) > calmPeriod
	return nil
}

// logReportedLate adds to r the rows that a view's job has left out. Their data is the message as it came.
func (s *sequencer) logReportedLate(r *record, n *node, reports []connector.Report) {
	rows := changelog.NewBatch(LateRows.Types(), len(reports))
	for _, report := range reports {
		source := s.nodes[report.Source]
		if source == nil || source.Clock == nil {
			continue // The job did not write this.
		}
		source.Clock.Late++
		n.LeftOut++
		if source.policy.DropLate {
			continue
		}
		data := sql.NewVector(sql.JSONB.Type(), 1)
		if codec.ParseInto(data, report.Message, time.UTC) != nil {
			data.AppendNull()
		}
		instant, id := instants(source.obj), sql.WordValue(int64(report.Source))
		rows.AppendValues(1, append(s.logHead(n, r),
			sql.WordValue(instant(report.Time)), sql.WordValue(instant(report.Watermark)), data.Value(0), id, id, sql.WordValue(1))...)
	}
	r.add(LateRows.ID, rows)
}

// jobError returns the error that a read of a view on Flink must fail with, if any.
func (s *Snapshot) jobError(view *catalog.Object) error {
	fault := s.failing[view.ID]
	if job := s.Catalog.Jobs[view.Job]; job != nil && job.Fault != nil {
		fault = job.Fault
	}
	if fault == nil {
		return nil
	}
	return fault.WithDetail("The materialized view %q, which Flink computes, has stopped.", view.Name).
		WithHint("Unless the cause passes, drop the view and create it again.")
}

// holdsRetracted reports whether a view has every row that consolidated changes retract.
func (s *sequencer) holdsRetracted(n *node, changes []*changelog.Batch) (bool, error) {
	var key, row, other []byte
	for _, b := range changes {
		if !b.Retracts() {
			continue
		}
		if n.obj.AppendOnly {
			return false, nil
		}
		stored := b.Empty(1)
		for i, weight := range b.Weights {
			key, row = changelog.AppendKey(key[:0], b, n.obj.Key, i), changelog.AppendRow(row[:0], b.Columns, i)
			stored.Reset()
			if err := s.latest().Get(n.obj.StoredAt(), key, stored); err != nil {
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

// Starting is the state of a view whose job is not known to run yet.
const Starting State = "starting"

// JobStatus describes a Flink job.
type JobStatus struct {
	ID    string
	State State
	Error string
}

// ReportJobs replaces what is known of the jobs, by name.
func (c *Core) ReportJobs(jobs map[string]JobStatus) { c.jobs.Store(&jobs) }

// jobViewStatus gives the state of a view's job, unless something keeps its changelog from being read.
func (s *sequencer) jobViewStatus(n *node, snapshot *Snapshot) ViewStatus {
	var job JobStatus
	if jobs := s.jobs.Load(); jobs != nil {
		job = (*jobs)[n.obj.Job]
	}
	v := ViewStatus{FlowStatus: FlowStatus{Object: n.obj}, Rows: snapshot.Count(n.obj), JobID: job.ID}
	v.State, v.Error, _ = s.sourceState(n)
	if v.State == Running || job.State == Failed {
		v.State, v.Error = cmp.Or(job.State, Starting), job.Error
	}
	return v
}

// Engine names what computes the view.
func (v ViewStatus) Engine() string {
	if v.Object.Job != "" {
		return "flink"
	}
	return "local"
}
