// Package jobs keeps a Flink cluster running just the jobs that the catalog's views need.
//
// Every step is written to the catalog before it is asked of the cluster, and can
// be asked twice. So one routine, settle, serves a statement, a retry and a restart.
package jobs

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/flink"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/core"
	"github.com/weirdb/weir/engine/internal/status"
	"github.com/weirdb/weir/sql"
)

// The options of a view that concern its job.
const (
	OptionEngine      = "engine"
	OptionParallelism = "parallelism"
	OptionInterval    = "checkpoint_interval"
)

// Parallelism returns the parallelism that a view asks for.
func Parallelism(view *catalog.Object) int {
	n, _ := strconv.Atoi(view.Options[OptionParallelism])
	return cmp.Or(n, 1)
}

var errNoGateway = sql.Errorf(sql.ObjectNotInPrerequisiteState, "engine = 'flink' needs a Flink cluster, and this server has been given none").
	WithHint("Start it with --flink-gateway and the URL of Flink's SQL Gateway.")

// A Supervisor looks after the jobs. Its methods may be called concurrently.
type Supervisor struct {
	core    *core.Core
	gateway *flink.Gateway // nil if there is none
	poll    time.Duration
	logger  *slog.Logger
	stop    context.CancelFunc
	running sync.WaitGroup

	// turn is full while someone deals with the cluster. It guards the rest.
	turn    chan struct{}
	manager *flink.Manager
	status  map[string]status.Job
	// completed holds the last checkpoint that each job was seen to have completed.
	completed map[string]int64
	// landmarks holds the starts of the jobs whose landmarks have moved since they were last stored.
	landmarks map[string][]catalog.JobStart
	stored    time.Time
}

// New returns a supervisor of the cluster behind a gateway's URL, which may be empty.
func New(gateway string, poll time.Duration, logger *slog.Logger) (s *Supervisor, err error) {
	s = &Supervisor{poll: cmp.Or(poll, 5*time.Second), logger: logger, turn: make(chan struct{}, 1), status: map[string]status.Job{}}
	s.completed, s.landmarks = map[string]int64{}, map[string][]catalog.JobStart{}
	if gateway != "" {
		s.gateway, err = flink.NewGateway(gateway)
	}
	return s, err
}

// Start begins to watch the jobs of a database. While it has none, the cluster is left alone.
func (s *Supervisor) Start(c *core.Core) {
	ctx, stop := context.WithCancel(context.Background())
	s.core, s.stop = c, stop
	s.running.Go(func() {
		for ctx.Err() == nil {
			_ = s.Settle(ctx) // Each job's status has its error.
			select {
			case <-time.After(s.poll):
			case <-ctx.Done():
			}
		}
	})
}

// Close stops watching. The jobs keep running.
func (s *Supervisor) Close() {
	s.stop()
	s.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), s.poll+time.Second)
	defer cancel()
	_ = s.inTurn(ctx, func() error { return s.storeLandmarks(ctx) }) // The older landmarks stand otherwise.
	if s.gateway != nil {
		s.gateway.Close()
	}
}

func (s *Supervisor) inTurn(ctx context.Context, f func() error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return f()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Reach fails unless the cluster answers.
func (s *Supervisor) Reach(ctx context.Context) error {
	_, err := s.states(ctx)
	return err
}

func (s *Supervisor) states(ctx context.Context) (map[string]flink.State, error) {
	if s.gateway == nil {
		return nil, errNoGateway
	}
	return s.gateway.States(ctx)
}

// Create starts a new job, and then applies the edit that adds its view. If either
// fails the job has no view, and is cancelled like that of a view which was dropped.
func (s *Supervisor) Create(ctx context.Context, job *catalog.Job, addView commit.Edit) error {
	if err := s.Reach(ctx); err != nil {
		return err
	}
	if err := flink.ResolveStarts(ctx, job); err != nil {
		return err
	}
	return s.inTurn(ctx, func() error {
		job.Run.Planned = time.Now().Unix()
		if err := s.record(ctx, job); err != nil {
			return err
		}
		if err := flink.CreateTopic(ctx, job); err != nil {
			return err
		}
		if err := s.submit(ctx, job); err != nil {
			return err
		}
		s.report(job, status.Starting, nil)
		return s.core.Commits.Define(ctx, addView)
	})
}

// Settle brings the named jobs, or else all, to what the catalog asks. It returns the first thing that stands in the way.
func (s *Supervisor) Settle(ctx context.Context, names ...string) error {
	return s.inTurn(ctx, func() (first error) {
		snapshot, err := s.core.Snapshot()
		if err != nil {
			return err
		}
		c := snapshot.Catalog
		snapshot.Release()
		views := map[string]*catalog.Object{}
		for _, o := range c.Objects {
			views[o.Job] = o
		}
		list := sync.OnceValues(func() (map[string]flink.State, error) { return s.states(ctx) })
		for _, name := range slices.Sorted(maps.Keys(c.Jobs)) {
			if len(names) > 0 && !slices.Contains(names, name) {
				continue
			}
			job := new(*c.Jobs[name])
			state, err := s.tend(ctx, job, views[name], c, list)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			first = cmp.Or(first, err)
			s.report(job, state, err)
			if views[name] == nil && err == nil {
				delete(s.status, name)
				delete(s.completed, name)
			}
		}
		if time.Since(s.stored) >= storeEvery {
			first = cmp.Or(first, s.storeLandmarks(ctx))
		}
		return first
	})
}

// A listing returns the states of the jobs that the cluster lists, by id.
type listing func() (map[string]flink.State, error)

// tend looks after one job, whose view is nil if it has been dropped.
func (s *Supervisor) tend(ctx context.Context, job *catalog.Job, view *catalog.Object, c *catalog.Catalog, list listing) (status.State, error) {
	switch {
	case view == nil && job.Restored:
		return status.Retrying, s.forget(ctx, job)
	case view == nil:
		states, err := list()
		if err != nil {
			return status.Retrying, err
		}
		return status.Retrying, s.retire(ctx, job, states[flink.ID(job)])
	case job.Damaged:
		return status.Failed, job.Fault
	}
	unchecked := cmp.Or(s.checkChangelog(ctx, job), s.checkInputs(ctx, job), s.checkSchemas(ctx, job, c))
	if job.Damaged {
		return status.Failed, job.Fault
	}
	if job.Restored {
		return s.observe(ctx, job, list)
	}
	states, err := list()
	if err != nil {
		return status.Retrying, err
	}
	run, err := s.confirm(ctx, job, states[flink.ID(job)])
	if err != nil {
		return status.Retrying, err
	}
	state, err := s.settle(ctx, job, run, Parallelism(view))
	if state == status.Running && err == nil {
		err = s.checkDropped(ctx, job, view)
	}
	if job.Damaged {
		return status.Failed, job.Fault
	}
	return state, cmp.Or(err, unchecked)
}

var errRestored = sql.Errorf(sql.ObjectNotInPrerequisiteState,
	"the data folder was restored from a backup, and leaves the job alone until ALTER MATERIALIZED VIEW ... RESUME or ALTER SYSTEM RESUME")

// observe follows a job that another server may own, and asks nothing of the cluster but its health.
// A run that has finished or is not listed says nothing, since the owner may have rescaled the job.
func (s *Supervisor) observe(ctx context.Context, job *catalog.Job, list listing) (status.State, error) {
	states, _ := list() // The view is paused, whether or not the cluster answers.
	state := states[flink.ID(job)]
	if state == flink.Failed || state == flink.Canceled {
		return s.lost(ctx, job, "the job is "+strings.ToLower(string(state))+" on the cluster")
	}
	if state.Live() {
		health, err := s.health(ctx, job)
		if err == nil {
			err = s.judge(ctx, job, state, health)
		}
		if err != nil {
			return status.Paused, fmt.Errorf("%w; %w", errRestored, err)
		}
	}
	if job.Fault != nil {
		return status.Failed, job.Fault
	}
	return status.Paused, errRestored
}

// confirm returns the state of a run. The list of jobs leaves out one whose master is slow, so it proves no absence.
func (s *Supervisor) confirm(ctx context.Context, job *catalog.Job, listed flink.State) (state flink.State, err error) {
	if listed != "" {
		return listed, nil
	}
	err = s.askManager(ctx, func(m *flink.Manager) (err error) {
		state, err = m.State(ctx, job)
		return err
	})
	return state, err
}

func (s *Supervisor) report(job *catalog.Job, state status.State, err error) {
	latest := status.Job{ID: flink.ID(job), State: state}
	if err != nil {
		latest.Error = err.Error()
		if latest.Error != s.status[job.Name].Error {
			s.logger.Warn("a Flink job is in trouble", "name", job.Name, "cause", err)
		}
	}
	s.status[job.Name] = latest
	s.core.Status.ReportJobs(maps.Clone(s.status))
}

// record makes a job's present description durable.
func (s *Supervisor) record(ctx context.Context, job *catalog.Job) error {
	return s.core.Commits.Define(ctx, func(next *catalog.Catalog) error {
		recorded := *job
		if known := next.Jobs[job.Name]; known != nil {
			recorded.Restored = known.Restored // A statement may have taken the job over meanwhile.
		}
		next.PutJob(&recorded)
		return nil
	})
}

func (s *Supervisor) forget(ctx context.Context, job *catalog.Job) error {
	return s.core.Commits.Define(ctx, func(next *catalog.Catalog) error {
		next.RemoveJob(job.Name)
		return nil
	})
}

func (s *Supervisor) health(ctx context.Context, job *catalog.Job) (h flink.Health, err error) {
	err = s.askManager(ctx, func(m *flink.Manager) (err error) {
		h, err = m.Health(ctx, job)
		return err
	})
	return h, err
}

// askManager finds the job manager, again after each failure since it may have moved.
func (s *Supervisor) askManager(ctx context.Context, ask func(*flink.Manager) error) (err error) {
	if s.manager == nil {
		if s.manager, err = s.gateway.Manager(ctx); err != nil {
			return err
		}
	}
	if err := ask(s.manager); err != nil {
		s.manager = nil
		return fmt.Errorf("ask the job manager about the job: %w", err)
	}
	return nil
}
