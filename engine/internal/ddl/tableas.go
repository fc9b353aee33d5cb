package ddl

import (
	"context"
	"slices"
	"strconv"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/dml"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// createTableAs makes a table, and writes the query's rows to it.
// If the query has run, the tag counts those rows.
func createTableAs(ctx context.Context, r *Runner, s *parser.CreateTableAs) (tag string, err error) {
	q, err := r.Planner(r.ParamTypes).StoredQuery(s.Query)
	if err != nil {
		return "", err
	}
	if err := r.Names.CheckReads(q.Depends); err != nil {
		return "", err
	}
	if err := r.CheckFilled(q); err != nil {
		return "", err
	}
	if len(q.Locks) > 0 {
		return "", sql.Unsupported("%s in CREATE TABLE AS", q.Locks[0].Strength).WithHint("Create the table, and fill it with INSERT.")
	}
	r.warn(q.Warnings)
	statement, err := dml.Prepare(r.Scope, q, nil)
	if err != nil {
		return "", err
	}
	trial := r.trial()
	drafted, err := addTableAs(trial, s, q.Columns)
	if drafted == nil {
		r.tell(trial.Notices)
		return "", err
	}
	rows := func(emit func(*changelog.Batch) error) error { return r.Rows(ctx, incremental.NewQuery(q.Plan), emit) }
	if len(q.Steps) > 0 && !s.NoData && !r.rehearsal {
		var result dml.Result
		defer func() { result.Returning.Close() }()
		if err := statement.Run(ctx, r.Scope, false, &result); err != nil {
			return "", err
		}
		rows = func(emit func(*changelog.Batch) error) error { return result.Returning.Each(ctx, emit) }
	}
	err = r.edit(ctx, func(e *edit.Editor) error {
		t, err := addTableAs(e, s, q.Columns)
		if err != nil || s.NoData || r.rehearsal {
			return err
		}
		log := r.Writes.Log(t)
		err = rows(func(b *changelog.Batch) error {
			columns := append(slices.Clip(b.Columns), newRowIDs(r.Scope, b.Len()))
			return log.Append(&changelog.Batch{Columns: columns, Weights: b.Weights}, 0, b.Len(), 1)
		})
		tag = "SELECT " + strconv.Itoa(log.Len())
		return err
	})
	return tag, err
}

func addTableAs(e *edit.Editor, s *parser.CreateTableAs, columns []planner.Column) (*catalog.Object, error) {
	t, err := e.NewObject(catalog.Table, s.Name, s.IfNotExists)
	if t == nil {
		return nil, err
	}
	if len(s.Columns) > len(columns) {
		return nil, sql.Errorf(sql.SyntaxError, "too many column names were specified")
	}
	columns = slices.Clone(columns)
	for i, c := range s.Columns {
		columns[i].Name = c.Name
	}
	for _, c := range columns {
		if err := appendColumn(t, catalog.Column{Name: c.Name, Type: c.Type}); err != nil {
			return nil, err
		}
	}
	if err := option.Set(t, s.Options); err != nil {
		return nil, err
	}
	if err := option.CheckTime(t); err != nil {
		return nil, err
	}
	if err := setCommitAction(t, s.OnCommit); err != nil {
		return nil, err
	}
	keyByRowID(t)
	t.ID, t.Definition, t.TimeZone = e.Catalog.NewID(), s.Text(), e.Env.Zone.String()
	e.Catalog.Put(t)
	return t, nil
}

// newRowIDs returns n row ids that no row has yet.
func newRowIDs(scope *query.Scope, n int) *sql.Vector {
	ids := sql.NewVector(sql.Int8.Type(), n)
	for id := scope.Core.NextRowIDs(n); ids.Len() < n; id++ {
		ids.AppendWord(id)
	}
	return ids
}
