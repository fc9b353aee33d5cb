package ddl

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/flink"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/jobs"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// planJob translates a view's query, and gives the view all that follows from that.
func planJob(scope *query.Scope, v *catalog.Object, q *parser.Query, columns []parser.Ident, tables *flink.Tables) error {
	tables.EventTime = func(o *catalog.Object) flink.EventTime {
		p := policy.Of(o)
		return flink.EventTime{IdleTimeout: p.IdleTimeout, MaxFutureSkew: p.MaxFutureSkew, AdvanceWhenIdle: p.AdvanceWhenIdle}
	}
	planned, err := scope.Planner(nil).FlinkView(q, columns, v.Options, tables, scope.Names.CheckReads)
	if err != nil {
		return err
	}
	interval, err := policy.Duration(cmp.Or(v.Options[jobs.OptionInterval], "10 seconds"))
	job := tables.Job
	job.Statements, job.Interval, job.Run.Parallelism = planned.Statements, interval/1000, jobs.Parallelism(v)
	v.Job, v.Connector = job.Name, flink.Changelog(job, planned.Changelog)
	v.Query, v.Binding, v.TimeZone, v.Depends = q.Text(), planned.Binding, scope.Env.Zone.String(), planned.Depends
	v.Columns, v.Key, v.AppendOnly = planned.Columns, planned.Key, planned.AppendOnly
	return err
}

func createOnFlink(ctx context.Context, r *Runner, s *parser.CreateView) error {
	trial := r.editor(r.Names.Catalog)
	v, err := newMaterializedView(trial, s)
	if v == nil || err != nil {
		r.tell(trial.Notices)
		return err
	}
	// The job is given the sources' passwords.
	if err := r.Names.CheckSuperuser("use engine = 'flink'"); err != nil {
		return err
	}
	job := &catalog.Job{Name: "weir-" + strings.ToLower(rand.Text())}
	tables := &flink.Tables{Job: job}
	if err := planJob(r.Scope, v, s.Query, s.Columns, tables); err != nil {
		return err
	}
	if r.rehearsal {
		return r.edit(ctx, func(e *edit.Editor) error {
			v.ID = e.Catalog.NewID()
			e.Catalog.Put(v)
			e.Catalog.PutJob(job)
			return nil
		})
	}
	if err := checkTopics(ctx, r, v, tables.Inputs); err != nil {
		return err
	}
	var notices []*sql.Error
	return r.Jobs.Create(ctx, job, r.asEdit(func(e *edit.Editor) error {
		for _, id := range v.Depends {
			if e.Catalog.Get(id) == nil {
				return changedMeanwhile(r.Names.Get(id))
			}
		}
		if _, err := e.Schema(v.Schema); err != nil {
			return err
		}
		if _, err := e.ExistingRole(v.Owner); err != nil {
			return err
		}
		if err := e.CheckNameFree(v.Schema, v.Name); err != nil {
			return err
		}
		v.ID = e.Catalog.NewID()
		e.Catalog.Put(v)
		return nil
	}, &notices))
}

// checkTopics warns of the topics that have lost their start. It refuses a table's, since the job would miss rows that the table has.
func checkTopics(ctx context.Context, r *Runner, v *catalog.Object, inputs []*catalog.Object) error {
	for _, input := range inputs {
		lost, err := r.Core.Sources.Lost(ctx, r.Snapshot, input)
		if err != nil {
			return err
		}
		if len(lost) > 0 && input.Stored() && v.Options[policy.History] != policy.HistoryAvailable {
			return sql.Errorf(sql.ObjectNotInPrerequisiteState, "Flink reads the topic of table %q, which no longer holds all its rows", input.Name).
				WithDetail("%s", lost[0].Message).WithHint("Have a new snapshot written to the topic, and set the option history = 'available'.")
		}
		r.warn(lost)
	}
	return nil
}

// ExplainsFlink reports whether an EXPLAIN asks for Flink SQL, or is of a view on Flink.
func ExplainsFlink(scope *query.Scope, e *parser.Explain) bool {
	if s, ok := e.Statement.(*parser.CreateView); ok && (option.AsksForFlink(s.Options) || checkNotReplaced(scope, s) != nil) {
		return true
	}
	return slices.ContainsFunc(e.Options, func(o parser.Option) bool {
		return o.Name == "flink" && !slices.Contains([]string{"false", "off", "0"}, strings.ToLower(o.Value))
	})
}

// ExplainFlink returns the script that Flink would be given, without its secrets.
func ExplainFlink(scope *query.Scope, e *parser.Explain) ([]string, error) {
	for _, o := range e.Options {
		if o.Name != "flink" {
			return nil, sql.Unsupported("EXPLAIN %s of Flink SQL", strings.ToUpper(o.Name)).At(o.Pos)
		}
	}
	s, ok := e.Statement.(*parser.CreateView)
	if q, isQuery := e.Statement.(*parser.Query); isQuery {
		s = &parser.CreateView{Query: q}
	} else if !ok || !s.Materialized {
		return nil, sql.Unsupported("EXPLAIN (FLINK) of anything but a query or a materialized view")
	} else if err := checkNotReplaced(scope, s); err != nil {
		return nil, err
	}
	v := &catalog.Object{Kind: catalog.MaterializedView, Options: map[string]string{jobs.OptionEngine: "flink"}}
	if err := option.Set(v, s.Options); err != nil {
		return nil, err
	}
	job := &catalog.Job{Name: "weir-job"}
	if err := planJob(scope, v, s.Query, s.Columns, &flink.Tables{Job: job, Hide: true}); err != nil {
		return nil, err
	}
	return flink.Script(job), nil
}
