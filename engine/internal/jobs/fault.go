package jobs

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/flink"
	"github.com/weirdb/weir/engine/internal/status"
	"github.com/weirdb/weir/sql"
)

// setFault records why reads of a job's view fail, or with nil that they do not.
func (s *Supervisor) setFault(ctx context.Context, job *catalog.Job, fault *sql.Error) error {
	if job.Damaged || reflect.DeepEqual(job.Fault, fault) {
		return nil
	}
	job.Fault = fault
	return s.record(ctx, job)
}

// damage records that a job's view lacks changes, whatever the job does from now on.
func (s *Supervisor) damage(ctx context.Context, job *catalog.Job, fault *sql.Error) error {
	job.Fault, job.Damaged = fault, true
	return s.record(ctx, job)
}

// lost reports a job that cannot go on. Another would write its changes to the changelog again.
func (s *Supervisor) lost(ctx context.Context, job *catalog.Job, cause string) (status.State, error) {
	if err := s.setFault(ctx, job, sql.Errorf(sql.ExternalRoutineException, "%s", cause)); err != nil {
		return status.Retrying, err
	}
	return status.Failed, job.Fault
}

func restarting(health flink.Health) *sql.Error {
	return sql.Errorf(sql.ExternalRoutineException, "Flink is restarting the job: %s", health.Fault)
}

// judge decides from a run's health whether its view can be read. An outage leaves that as it was.
func (s *Supervisor) judge(ctx context.Context, job *catalog.Job, state flink.State, health flink.Health) error {
	s.completed[job.Name] = health.Checkpoint
	switch {
	case health.Kind == flink.InputGone:
		return s.damage(ctx, job, sql.Errorf(sql.SnapshotTooOld, "messages that the job has yet to read are no longer in their topic: %s", health.Fault))
	case !state.Live():
		return nil
	case health.Kind == flink.BadRow:
		return s.setFault(ctx, job, restarting(health))
	case health.Fault == "":
		return s.setFault(ctx, job, nil)
	default:
		return nil
	}
}

// checkChangelog looks for changes that Kafka has thrown away. It needs no answer from Flink.
func (s *Supervisor) checkChangelog(ctx context.Context, job *catalog.Job) error {
	id, err := flink.LostTransaction(ctx, job, s.completed[job.Name])
	if err != nil || id == "" {
		return err
	}
	return s.damage(ctx, job, sql.Errorf(sql.SnapshotTooOld,
		"changes are lost: Kafka aborted the transaction %q, which the job did not commit within the transaction timeout", id))
}

// checkDropped looks for rows that a running job has dropped without a report.
func (s *Supervisor) checkDropped(ctx context.Context, job *catalog.Job, view *catalog.Object) error {
	if !connector.Reports(view) {
		return nil
	}
	var rows int64
	err := s.askManager(ctx, func(m *flink.Manager) (err error) {
		rows, err = m.DroppedRows(ctx, job)
		return err
	})
	if err != nil || rows == 0 {
		return err
	}
	return s.damage(ctx, job, sql.Errorf(sql.ExternalRoutineException, "rows are lost: Flink has dropped %d as late, with no record", rows))
}

// checkSchemas looks for a change of an input's Avro schema that the job cannot follow.
func (s *Supervisor) checkSchemas(ctx context.Context, job *catalog.Job, c *catalog.Catalog) error {
	for _, id := range slices.Sorted(maps.Keys(job.Fields)) {
		change, err := flink.ChangedField(job, c.Get(id))
		if err != nil {
			return err
		}
		if change != "" {
			return s.damage(ctx, job, sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s", change))
		}
	}
	return nil
}
