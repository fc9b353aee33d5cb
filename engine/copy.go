package engine

import (
	"context"
	"io"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/copydata"
	"github.com/weirdb/weir/engine/internal/dml"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A copier runs COPY in both directions.
type copier struct {
	tx        *transaction
	settings  *sessionSettings
	scopes    *scopeSource
	describer *statementDescriber
	writer    *writer
	execute   executeFunc
}

func (cp *copier) run(ctx context.Context, c call, statement *parser.Copy) (tag string, err error) {
	var rows int64
	if statement.From {
		rows, err = cp.copyIn(ctx, c, statement)
	} else {
		rows, err = cp.copyOut(ctx, c, statement)
	}
	return countTag("COPY", rows), err
}

func (cp *copier) copyIn(ctx context.Context, c call, statement *parser.Copy) (rows int64, err error) {
	load := func(how attemptKind) error {
		scope, err := cp.scopes.open(nil)
		if err != nil {
			return err
		}
		defer scope.Release()
		table, err := scope.Names.Existing(statement.Table)
		if err != nil {
			return err
		}
		if err := cp.tx.writableTable("COPY FROM", table); err != nil {
			return err
		}
		cp.tx.read(scope)
		loader, err := dml.NewLoader(ctx, scope, statement.Table, statement.Columns, how != inTransaction)
		if err != nil {
			return err
		}
		columns := make([]Column, len(loader.Columns))
		for i, column := range loader.Columns {
			columns[i] = Column{Name: column.Name, Type: column.Type}
		}
		format, err := cp.format(statement, columns)
		if err != nil {
			return err
		}
		data, err := c.out.CopyIn(format.Binary, len(columns))
		if err != nil {
			return err
		}
		return format.Read(data, func(b *changelog.Batch) error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			rows += int64(b.Len())
			return loader.Load(ctx, b)
		})
	}
	if cp.writer.alone(c) {
		// The data can be read only once, so there is no second attempt.
		_, err = cp.writer.attempt(ctx, &mutation{run: load}, beforeCommit, cp.tx.commitWaiting)
	} else {
		err = load(inTransaction)
	}
	return rows, err
}

func (cp *copier) format(statement *parser.Copy, columns []Column) (*copydata.Format, error) {
	names, types := make([]string, len(columns)), make([]sql.Type, len(columns))
	for i, c := range columns {
		names[i], types[i] = c.Name, c.Type
	}
	return copydata.NewFormat(statement, names, types, cp.settings.current.Clock())
}

func (cp *copier) copyOut(ctx context.Context, c call, statement *parser.Copy) (rows int64, err error) {
	inner := &Statement{Params: c.statement.Params, parsed: &parsed{syntax: statement.Source}}
	if err := cp.describer.describe(inner); err != nil {
		return 0, err
	}
	if inner.Columns == nil {
		return 0, sql.Errorf(sql.FeatureNotSupported, "COPY query must have a RETURNING clause")
	}
	format, err := cp.format(statement, inner.Columns)
	if err != nil {
		return 0, err
	}
	out := &copyOutput{Output: c.out, scopes: cp.scopes, format: format, columns: len(inner.Columns)}
	inner.described = true
	c.statement, c.out = inner, out
	if _, err := cp.execute(ctx, c); err != nil {
		return 0, err
	}
	return out.rows, out.close()
}

// A copyOutput sends a statement's rows as the data of COPY. It starts that as
// late as it can, so that most errors come before it.
type copyOutput struct {
	Output
	scopes  *scopeSource
	format  *copydata.Format
	columns int
	rows    int64
	data    io.WriteCloser
	writer  *copydata.Writer
}

func (*copyOutput) Start([]Column) {}

func (o *copyOutput) open() (err error) {
	if o.data != nil {
		return nil
	}
	if o.data, err = o.CopyOut(o.format.Binary, o.columns); err == nil {
		o.writer, err = o.format.NewWriter(o.data, o.scopes.appendText)
	}
	return err
}

func (o *copyOutput) Rows(b *changelog.Batch) error {
	if err := o.open(); err != nil {
		return err
	}
	o.rows += int64(b.Len())
	return o.writer.Write(b)
}

func (o *copyOutput) Idle() error {
	if err := o.open(); err != nil {
		return err
	}
	return o.Output.Idle()
}

func (o *copyOutput) close() error {
	if err := o.open(); err != nil {
		return err
	}
	if err := o.writer.Close(); err != nil {
		return err
	}
	return o.data.Close()
}
