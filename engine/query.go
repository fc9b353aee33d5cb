package engine

import (
	"context"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/query"
)

// A queryRunner runs queries, and sends their rows as they are computed.
type queryRunner struct {
	tx     *transaction
	plans  *statementPlanner
	writer *writer
}

// run sends a query's rows. One that writes or locks rows may have to be run again, so it is left to the writer.
func (q *queryRunner) run(ctx context.Context, c call) (tag string, err error) {
	scope, p, err := q.plans.open(ctx, c)
	if err != nil {
		return "", err
	}
	if p.change != nil {
		scope.Release()
		return q.writer.write(ctx, c)
	}
	defer scope.Release()
	q.tx.read(scope)
	c.out.Start(p.columns)
	return runQuery(ctx, scope, p, c.out)
}

func runQuery(ctx context.Context, scope *query.Scope, p *plan, out Output) (tag string, err error) {
	var rows int64
	err = scope.Rows(ctx, p.rows, func(b *changelog.Batch) error {
		rows += int64(b.Len())
		return out.Rows(b)
	})
	return countTag("SELECT", rows), err
}
