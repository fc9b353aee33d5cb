package dml

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// A Loader inserts rows that give some of a table's columns, as COPY does.
type Loader struct {
	// Columns lists the columns that the rows give.
	Columns []catalog.Column

	writer *Writer
	// fill makes a whole row of the given columns and the defaults, and compute adds the computed columns to that.
	fill, compute []*expr.Expr
}

// NewLoader returns a loader of the named columns, or of all that take a value if none is named.
func NewLoader(ctx context.Context, scope *query.Scope, name parser.Name, columns []parser.Ident, alone bool) (*Loader, error) {
	table, err := scope.Names.Existing(name)
	if err == nil {
		err = Writable(scope, table, catalog.Insert)
	}
	if err != nil {
		return nil, err
	}
	given, err := givenColumns(table, columns)
	if err != nil {
		return nil, err
	}
	l := &Loader{}
	for _, i := range given {
		l.Columns = append(l.Columns, table.Columns[i])
	}
	for i, c := range table.Columns {
		value, whole := c.ImpliedValue(), expr.Unstyled(c.Computed)
		if at := slices.Index(given, i); at >= 0 {
			value = expr.Checked(expr.Column(at, c.Type))
		}
		if whole == nil {
			whole = expr.Column(i, c.Type)
		}
		l.fill, l.compute = append(l.fill, value), append(l.compute, whole)
	}
	l.writer, err = NewWriter(ctx, scope, table, alone)
	return l, err
}

func givenColumns(table *catalog.Object, names []parser.Ident) ([]int, error) {
	generated := func(i int) bool { return table.Columns[i].Computed != nil || table.Columns[i].ProcessingTime }
	if len(names) == 0 {
		return slices.DeleteFunc(table.Visible(), generated), nil
	}
	var given []int
	for _, name := range names {
		switch i := table.Column(name.Name); {
		case i < 0:
			return nil, sql.Errorf(sql.UndefinedColumn, "column %q of relation %q does not exist", name.Name, table.Name)
		case slices.Contains(given, i):
			return nil, sql.Errorf(sql.DuplicateColumn, "column %q specified more than once", name.Name)
		case generated(i):
			return nil, sql.Errorf(sql.InvalidColumnReference, "column %q is a generated column", name.Name)
		default:
			given = append(given, i)
		}
	}
	return given, nil
}

// Load inserts a batch of rows.
func (l *Loader) Load(ctx context.Context, b *changelog.Batch) error {
	scope := l.writer.scope
	return Project(ctx, scope, l.fill, b, func(_ []int32, filled *changelog.Batch) error {
		return Project(ctx, scope, l.compute, filled, func(_ []int32, whole *changelog.Batch) error {
			// The writer replaces some vectors, and the program's list of them is not its to change.
			return l.writer.Insert(ctx, &changelog.Batch{Columns: slices.Clone(whole.Columns), Weights: whole.Weights})
		})
	})
}
