package jobs

import (
	"context"
	"reflect"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/flink"
	"github.com/weirdb/weir/engine/internal/status"
	"github.com/weirdb/weir/sql"
)

// storeEvery is how often landmarks that have moved are stored. Each time costs a checkpoint.
const storeEvery = 30 * time.Second

// checkInputs looks for a source's topic that is no longer the log which the job has been reading.
// A landmark moves only while the job runs, so that a new partition stays new until the job can have found it.
func (s *Supervisor) checkInputs(ctx context.Context, job *catalog.Job) error {
	starts, moved := s.landmarks[job.Name]
	if !moved {
		starts = job.Starts
	}
	newer, loss, err := flink.CheckInputs(ctx, starts)
	switch {
	case loss != "":
		return s.damage(ctx, job, sql.Errorf(sql.SnapshotTooOld, "%s", loss))
	case err == nil && s.status[job.Name].State == status.Running && !reflect.DeepEqual(newer, starts):
		s.landmarks[job.Name] = newer
	}
	return err
}

// storeLandmarks makes durable those that have moved.
func (s *Supervisor) storeLandmarks(ctx context.Context) error {
	if len(s.landmarks) == 0 {
		return nil
	}
	err := s.core.Commits.Define(ctx, func(next *catalog.Catalog) error {
		for name, starts := range s.landmarks {
			if known := next.Jobs[name]; known != nil {
				job := *known
				job.Starts = starts
				next.PutJob(&job)
			}
		}
		return nil
	})
	if err == nil {
		s.landmarks, s.stored = map[string][]catalog.JobStart{}, time.Now()
	}
	return err
}
