package jobs

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/flink"
	"github.com/weirdb/weir/engine/internal/status"
	"github.com/weirdb/weir/sql"
)

const (
	// inFlight is how long a submission that was given up may still reach the cluster.
	inFlight = 10 * time.Minute
	// endTime is how long a job that has been stopped may take to end, with its transactions.
	endTime = 30 * time.Second
)

// settle takes the next steps of a job that a view needs. Flink says that its run is in the given state.
func (s *Supervisor) settle(ctx context.Context, job *catalog.Job, state flink.State, parallelism int) (status.State, error) {
	switch {
	case state == "" && job.Run.Accepted:
		return s.lost(ctx, job, "the Flink cluster no longer knows the job")
	case state == "":
		return s.start(ctx, job)
	case !job.Run.Accepted:
		job.Run.Accepted = true
		if err := s.record(ctx, job); err != nil {
			return status.Retrying, err
		}
	}
	health, unknown := s.health(ctx, job)
	if unknown == nil {
		if err := s.judge(ctx, job, state, health); err != nil {
			return status.Retrying, err
		}
	}
	switch {
	case job.Damaged:
		return status.Failed, job.Fault
	case state == flink.Finished && job.Run.Stopping && unknown != nil:
		return status.Retrying, unknown
	case state == flink.Finished && job.Run.Stopping && health.Savepoint != "":
		return s.resume(ctx, job, health.Savepoint, parallelism)
	case state == flink.Canceled && job.Run.Stopping:
		return s.repeat(ctx, job, parallelism)
	case state == flink.Failed:
		return s.lost(ctx, job, "the job has failed: "+cmp.Or(health.Fault, "see Flink's log"))
	case !state.Live():
		return s.lost(ctx, job, "the job was ended on the cluster, where it is "+strings.ToLower(string(state)))
	case health.Kind == flink.StartExpired:
		return status.Retrying, cmp.Or(flink.CommitStarts(ctx, job), error(restarting(health)))
	case job.Run.Parallelism != parallelism && health.Fault != "":
		// No savepoint can be taken of a run that cannot start, as for want of slots.
		return s.abandon(ctx, job, parallelism, health)
	case job.Run.Parallelism != parallelism && health.Fault == "" && state == flink.Running:
		return s.rescale(ctx, job, parallelism)
	case health.Fault != "":
		return status.Retrying, restarting(health)
	case state != flink.Running:
		return status.Starting, unknown
	default:
		return status.Running, unknown
	}
}

// start submits a run that Flink does not know. Its submission may have been tried before.
func (s *Supervisor) start(ctx context.Context, job *catalog.Job) (status.State, error) {
	end, _, err := flink.Written(ctx, job)
	if err != nil {
		return status.Retrying, err
	}
	if end != job.Run.Offset {
		return s.lost(ctx, job, "the job has written changes, and the Flink cluster no longer knows it")
	}
	if err := s.submit(ctx, job); err != nil {
		return status.Retrying, err
	}
	return status.Starting, nil
}

func (s *Supervisor) submit(ctx context.Context, job *catalog.Job) error {
	if err := flink.CommitStarts(ctx, job); err != nil {
		return err
	}
	if err := s.gateway.Submit(ctx, job); err != nil {
		return err
	}
	job.Run.Accepted = true
	return s.record(ctx, job)
}

func (s *Supervisor) noteStopping(ctx context.Context, job *catalog.Job) error {
	if job.Run.Stopping {
		return nil
	}
	job.Run.Stopping = true
	return s.record(ctx, job)
}

// abandon cancels a run and repeats it, unless it has written changes.
func (s *Supervisor) abandon(ctx context.Context, job *catalog.Job, parallelism int, health flink.Health) (status.State, error) {
	end, _, err := flink.Written(ctx, job)
	if err == nil && end != job.Run.Offset {
		return status.Retrying, restarting(health)
	}
	if err == nil {
		err = s.noteStopping(ctx, job)
	}
	if err == nil {
		err = s.cancel(ctx, job)
	}
	if err != nil {
		return status.Retrying, err
	}
	return s.repeat(ctx, job, parallelism)
}

// repeat follows a run that was cancelled with one from the same state. start refuses that if the first has written.
func (s *Supervisor) repeat(ctx context.Context, job *catalog.Job, parallelism int) (status.State, error) {
	job.Run = catalog.Run{Number: job.Run.Number + 1, Parallelism: parallelism, Savepoint: job.Run.Savepoint, Offset: job.Run.Offset, Planned: time.Now().Unix()}
	delete(s.completed, job.Name) // The new run numbers its checkpoints from the same state again.
	if err := s.record(ctx, job); err != nil {
		return status.Retrying, err
	}
	return s.start(ctx, job)
}

func (s *Supervisor) rescale(ctx context.Context, job *catalog.Job, parallelism int) (status.State, error) {
	if err := s.noteStopping(ctx, job); err != nil {
		return status.Retrying, err
	}
	savepoint, err := s.gateway.Stop(ctx, job)
	if err != nil {
		return status.Retrying, fmt.Errorf("take a savepoint, to change the parallelism: %w", err)
	}
	return s.resume(ctx, job, savepoint, parallelism)
}

// resume follows a run that has stopped at a savepoint with the next.
func (s *Supervisor) resume(ctx context.Context, job *catalog.Job, savepoint string, parallelism int) (status.State, error) {
	next := catalog.Run{Number: job.Run.Number + 1, Parallelism: parallelism, Savepoint: savepoint, Planned: time.Now().Unix()}
	err := await(ctx, "the job's last transaction", func() (settled bool, err error) {
		next.Offset, settled, err = flink.Written(ctx, job)
		return settled, err
	})
	if err != nil {
		return status.Retrying, err
	}
	job.Run = next
	if err := s.record(ctx, job); err != nil {
		return status.Retrying, err
	}
	return s.start(ctx, job)
}

// retire cancels a job that has no view, deletes its changelog and forgets it.
func (s *Supervisor) retire(ctx context.Context, job *catalog.Job, listed flink.State) error {
	state, unknown := s.confirm(ctx, job, listed)
	if state.Live() || unknown != nil {
		if err := s.cancel(ctx, job); err != nil {
			return err
		}
	}
	if err := flink.DeleteTopic(ctx, job); err != nil {
		return err
	}
	if state == "" && !job.Run.Accepted && time.Since(time.Unix(job.Run.Planned, 0)) < inFlight {
		return nil
	}
	return s.forget(ctx, job)
}

func (s *Supervisor) cancel(ctx context.Context, job *catalog.Job) error {
	known, err := s.gateway.Cancel(ctx, job)
	if err != nil || !known {
		return err
	}
	return await(ctx, "the job", func() (bool, error) {
		states, err := s.states(ctx)
		if err != nil {
			return false, err
		}
		state, err := s.confirm(ctx, job, states[flink.ID(job)])
		return !state.Live(), err
	})
}

// await waits for something to end.
func await(ctx context.Context, what string, ended func() (bool, error)) error {
	for deadline := time.Now().Add(endTime); time.Now().Before(deadline); {
		if done, err := ended(); done || err != nil {
			return err
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return sql.Errorf(sql.ExternalRoutineException, "%s has not ended within %s", what, endTime)
}
