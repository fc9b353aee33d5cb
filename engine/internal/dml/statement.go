package dml

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
)

// A Statement is a planned write, or a query that writes or locks rows, which its role may run.
//
// It has a part for its main plan, and one for each of its steps. The parts run one after
// another. All read the statement's snapshot, so none sees what another has written.
type Statement struct {
	// parts is in the order in which they run.
	parts []*part
}

// A part is one plan of a statement.
type part struct {
	// write is nil for a query.
	write *planner.Write
	rows  *incremental.Query
	// types are those of the rows that the part gives.
	types []sql.Type
	// result is the relation that other parts scan for those rows. It is nil for the main plan.
	result *catalog.Object
}

// A Result is what a statement did.
type Result struct {
	// Rows counts those that a write has changed, or that a query gives.
	Rows int64
	// Returning is nil for a write with no such clause. The caller closes it.
	Returning *txn.RowList
}

// Prepare checks the privileges that a statement needs to write and to lock. write is nil for a query, and otherwise has q.
func Prepare(scope *query.Scope, q *planner.Query, write *planner.Write) (*Statement, error) {
	s := &Statement{}
	for _, step := range q.Steps {
		s.parts = append(s.parts, &part{write: step.Write, rows: incremental.NewQuery(step.Query.Plan), types: step.Result.Types(), result: step.Result})
	}
	main := &part{write: write, rows: incremental.NewQuery(q.Plan)}
	for _, c := range q.Columns {
		main.types = append(main.types, c.Type)
	}
	early := slices.IndexFunc(q.Steps, func(step planner.Step) bool { return step.Late })
	if early < 0 {
		early = len(q.Steps)
	}
	s.parts = slices.Insert(s.parts, early, main)
	for _, p := range s.parts {
		if err := checkWrite(scope, p.write); err != nil {
			return nil, err
		}
	}
	for _, lock := range q.Locks {
		if err := scope.Names.CheckThrough(lock.Views, lock.Table, catalog.Update); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// WritesOnlyTemporary reports whether each table that the statement writes is a temporary one.
func (s *Statement) WritesOnlyTemporary() bool {
	return !slices.ContainsFunc(s.parts, func(p *part) bool { return p.write != nil && !p.write.Table.IsTemporary() })
}

// Upserts reports whether the statement decides what to do by whether a key is taken.
func (s *Statement) Upserts() bool {
	return slices.ContainsFunc(s.parts, func(p *part) bool { return p.write != nil && (p.write.Conflict != nil || p.write.Merge != nil) })
}

// Run carries out the statement. With alone set, the caller commits straight after it.
// It fills in result as it goes, so that the caller can close it also after an error or a panic.
func (s *Statement) Run(ctx context.Context, scope *query.Scope, alone bool, result *Result) error {
	defer scope.DropIntermediates()
	r := &statementRun{scope: scope, alone: alone}
	for _, p := range s.parts {
		own := result
		if p.result != nil {
			own = new(Result)
		}
		if p.write == nil || len(p.types) > 0 {
			own.Returning = scope.Workspace.NewList(p.types)
		}
		if p.result != nil {
			scope.AddIntermediate(p.result.ID, own.Returning)
		}
		if err := r.run(ctx, p, own); err != nil {
			return err
		}
	}
	return nil
}

// A statementRun is one run of a Statement.
type statementRun struct {
	scope *query.Scope
	alone bool
	// writers has that of each part so far.
	writers []*Writer
}

func (r *statementRun) run(ctx context.Context, p *part, result *Result) error {
	if p.write == nil {
		return r.scope.Rows(ctx, p.rows, func(b *changelog.Batch) error {
			result.Rows += int64(b.Len())
			return result.Returning.Append(b)
		})
	}
	// An INSERT finds a taken key before it checks a view's condition, so it cannot leave that to the commit.
	writer, err := NewWriter(ctx, r.scope, p.write.Table, r.alone && len(p.write.Checks) == 0)
	if err != nil {
		return err
	}
	e := &execution{Write: p.write, Writer: writer, rows: p.rows, result: result, earlier: writer.log.All()}
	if i := slices.IndexFunc(r.writers, func(w *Writer) bool { return w.log == writer.log }); i >= 0 {
		writer.start = r.writers[i].start
	}
	r.writers = append(r.writers, writer)
	return e.run(ctx)
}
