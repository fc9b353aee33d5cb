package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/core"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/status"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner"
	physical "github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// measures reports whether an EXPLAIN tells of a plan that runs, and not of one that would.
func measures(e *parser.Explain) bool {
	_, running := e.Statement.(*parser.Running)
	asked, _ := planner.AnalysisOf(e) // explainer.run reports the error
	return running || asked.Analyze
}

// An analysis gathers the report of an EXPLAIN that measures.
type analysis struct {
	explainReport
	// remarks, unless nil, has what is to be said of each node beside its figures.
	remarks []string
}

// An explainer runs EXPLAIN. It measures a plan that runs, and leaves any other to the lister.
type explainer struct {
	core     *core.Core
	scopes   *scopeSource
	lister   *lister
	queries  *queryRunner
	writer   *writer
	preparer *preparer
}

func (x *explainer) run(ctx context.Context, c call, e *parser.Explain) (err error) {
	if execute, ok := e.Statement.(*parser.Execute); ok {
		return x.runPrepared(ctx, c, e, execute)
	}
	if !measures(e) {
		return x.lister.send(ctx, c)
	}
	a := new(analysis)
	if a.Analysis, err = planner.AnalysisOf(e); err != nil {
		return err
	}
	measured, start := c, time.Now()
	measured.out, measured.analysis = Discard{}, a
	switch inner := e.Statement.(type) {
	case *parser.Running:
		a.Summary, err = false, x.analyzeRunning(ctx, a, inner)
	case *parser.Query:
		_, err = x.queries.run(ctx, measured)
	case *parser.Write:
		_, err = x.writer.write(ctx, measured)
	default:
		err = sql.Unsupported("EXPLAIN ANALYZE of CREATE").
			WithHint("Create it, then use EXPLAIN ANALYZE MATERIALIZED VIEW name or EXPLAIN ANALYZE SINK name.")
	}
	if err != nil {
		return err
	}
	a.took = time.Since(start)
	l, err := a.listing()
	if err != nil {
		return err
	}
	return l.send(c.out)
}

// runPrepared runs EXPLAIN EXECUTE.
func (x *explainer) runPrepared(ctx context.Context, c call, e *parser.Explain, execute *parser.Execute) error {
	st, err := x.preparer.prepared.find(execute.Name)
	if err != nil {
		return err
	}
	if st.syntax == nil || plannable(st.syntax) != st.syntax {
		return sql.Unsupported("EXPLAIN of a prepared statement that is neither a query nor a write")
	}
	if c.params, err = x.preparer.arguments(execute, st.Params); err != nil {
		return err
	}
	resolved := *e
	resolved.Statement = st.syntax
	c.statement = &Statement{Params: st.Params, parsed: &parsed{syntax: &resolved}}
	// A position might be in the text of the PREPARE.
	return locate(x.run(ctx, c, &resolved), "")
}

// watch has the statement's plans described as they run in scope.
func (a *analysis) watch(ctx context.Context, scope *query.Scope, p *plan) {
	relation := func(id catalog.ID) *catalog.Object {
		if i := slices.IndexFunc(p.Steps, func(step planner.Step) bool { return step.Result.ID == id }); i >= 0 {
			return p.Steps[i].Result
		}
		return scope.Names.Get(id)
	}
	lines, trees := map[*physical.Plan][]string{}, map[*physical.Plan]planner.Tree{}
	scope.Report = func(ran *physical.Plan, stats []incremental.NodeStats) error {
		if err := a.describe(ctx, planner.Outline{Plan: ran, Get: relation}, stats); err != nil {
			return err
		}
		lines[ran], trees[ran] = a.lines, a.tree
		a.lines = p.Lines(func(q *planner.Query) []string { return lines[q.Plan] })
		a.tree = p.Tree(func(q *planner.Query) planner.Tree { return trees[q.Plan] })
		return nil
	}
}

func (x *explainer) analyzeRunning(ctx context.Context, a *analysis, named *parser.Running) error {
	return x.scopes.inspect(func(r names.Resolver) error {
		o, err := r.Existing(named.Name)
		if err == nil {
			err = ddl.CheckKind(o, named.Kind)
		}
		if err == nil {
			err = mayRead(r, o)
		}
		if err != nil {
			return err
		}
		all, err := x.core.Status.Status()
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all.Flows, func(f status.Flow) bool { return f.Object.ID == o.ID })
		if i < 0 {
			return sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s %q has no operators that run in this server", o.Kind, o.Name)
		}
		f := all.Flows[i]
		a.remarks, err = sharingRemarks(x.core.Status, r, f.Outline.Plan, o.ID, o.TimeZone)
		if err != nil {
			return err
		}
		return a.describe(ctx, f.Outline, f.Operators)
	})
}

// describe sets the lines to a plan with the figures of weir.operators.
func (a *analysis) describe(ctx context.Context, outline planner.Outline, stats []incremental.NodeStats) error {
	if !a.Analyze {
		a.lines = outline.Lines(a.remarks)
		return nil
	}
	figures := make([]string, len(stats))
	for i, s := range stats {
		if figures[i] = fmt.Sprintf("rows_in=%d rows_out=%d", s.RowsIn, s.RowsOut); s.Stateful() {
			state, err := s.State(ctx)
			if err != nil {
				return err
			}
			figures[i] += fmt.Sprintf(" state_rows=%d state_bytes=%d", state.Rows, state.Bytes)
		}
		if a.Timing {
			figures[i] += " busy=" + milliseconds(time.Duration(s.BusyNanos))
		}
		if a.remarks != nil && a.remarks[i] != "" {
			figures[i] += "; " + a.remarks[i]
		}
	}
	a.lines, a.tree = outline.Lines(figures), outline.Tree(figures)
	return nil
}
