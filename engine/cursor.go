package engine

import (
	"context"
	"math"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/parser"
)

// cursorCommands runs DECLARE, FETCH, MOVE and CLOSE.
type cursorCommands struct {
	tx         *transaction
	portals    *portalSet
	plans      *statementPlanner
	subscriber *subscriber
	writer     *writer
}

// declare opens a cursor. It takes its snapshot now, and computes rows as they are fetched.
func (cc *cursorCommands) declare(ctx context.Context, c call, d *parser.Declare) error {
	switch {
	case d.Binary:
		return sql.Unsupported("a BINARY cursor").WithHint("Ask for binary results when binding the FETCH.")
	case !d.Hold && !cc.tx.explicit && !cc.tx.block:
		return outsideBlock("DECLARE CURSOR")
	}
	portal := &Portal{statement: c.statement, hold: d.Hold}
	if statement := subscribed(d); statement != nil {
		feed, columns, err := cc.subscriber.open(ctx, c, statement)
		if err != nil {
			return err
		}
		portal.Columns = columns
		portal.rows = newPuller(func(ctx context.Context, out Output) (string, error) { return "", follow(ctx, feed, out) }, feed.Close)
		portal.rows.waits = true
	} else if err := cc.openQuery(ctx, c, d, portal); err != nil {
		return err
	}
	err := cc.portals.add(d.Name, portal, len(cc.tx.savepoints))
	if err != nil {
		portal.rows.close()
	}
	return err
}

// openQuery gives a portal the rows of a query. Rows that it locks are computed and locked at once.
func (cc *cursorCommands) openQuery(ctx context.Context, c call, d *parser.Declare, portal *Portal) error {
	scope, p, err := cc.plans.open(ctx, c)
	if err != nil {
		return err
	}
	portal.Columns = p.columns
	if p.change == nil {
		cc.tx.read(scope)
		portal.rows = newPuller(func(ctx context.Context, out Output) (string, error) { return runQuery(ctx, scope, p, out) }, scope.Release)
		if d.Scroll {
			portal.scroll = portal.newScroller(scope.Workspace)
		} else if !d.NoScroll {
			portal.trail = &trail{scroller: portal.newScroller(scope.Workspace)}
		}
		return nil
	}
	scope.Release()
	switch {
	case len(p.Steps) > 0:
		return sql.Errorf(sql.FeatureNotSupported, "DECLARE CURSOR must not contain data-modifying statements in WITH")
	case d.Scroll:
		return sql.Unsupported("DECLARE SCROLL CURSOR ... %s", p.Locks[0].Strength)
	case d.Hold:
		return sql.Unsupported("DECLARE CURSOR WITH HOLD ... %s", p.Locks[0].Strength)
	}
	var run changeRun
	defer func() { run.result.Returning.Close() }()
	if err := cc.writer.change(ctx, c, &run); err != nil {
		return err
	}
	rows := run.result.Returning
	run.result.Returning, portal.Columns = nil, run.plan.columns
	portal.rows = newPuller(func(ctx context.Context, out Output) (string, error) { return "", rows.Each(ctx, out.Rows) }, rows.Close)
	return nil
}

// fetch runs FETCH and MOVE.
func (cc *cursorCommands) fetch(ctx context.Context, c call, f *parser.Fetch) (tag string, err error) {
	p, err := cc.portals.cursor(f.Cursor)
	if err != nil {
		return "", err
	}
	if _, declared := p.statement.syntax.(*parser.Declare); !declared {
		return "", sql.Unsupported("FETCH from a portal that DECLARE did not make")
	}
	tag, out := "FETCH", c.out
	if f.Move {
		tag, out = "MOVE", skipRows{out}
	}
	d := demand{ready: true}
	for _, o := range f.Options {
		if d.deadline, err = fetchDeadline(o); err != nil {
			return "", err
		}
	}
	out.Start(p.Columns)
	if p.trail != nil && p.goesBack(f) {
		p.scroll, p.trail = p.trail.scroller, nil
	}
	var rows int64
	if p.scroll != nil {
		rows, err = p.scroll.fetch(ctx, f, out)
	} else {
		rows, err = p.fetchForwards(ctx, f, d, out)
	}
	return countTag(tag, rows), err
}

// fetchDeadline reads the one option of FETCH.
func fetchDeadline(o parser.Option) (time.Time, error) {
	if err := connector.CheckOptions(map[string]string{o.Name: o.Value}, "timeout"); err != nil {
		return time.Time{}, err
	}
	if value, err := codec.ParseText(sql.Interval.Type(), []byte(o.Value), time.UTC); err == nil {
		if micros, ok := datetime.DecodeInterval(value.Bytes).Duration(); ok && micros >= 0 {
			return time.Now().Add(time.Duration(min(micros, math.MaxInt64/1000)) * time.Microsecond), nil
		}
	}
	return time.Time{}, sql.Errorf(sql.InvalidParameterValue, "invalid timeout %q: expected a length of time such as '1s'", o.Value).At(o.Pos)
}

// skipRows is the Output of MOVE.
type skipRows struct{ Output }

func (skipRows) Start([]Column)              {}
func (skipRows) Rows(*changelog.Batch) error { return nil }

// close runs CLOSE.
func (cc *cursorCommands) close(name string) (tag string, err error) {
	if name == "" {
		cc.portals.closeAll()
		return "CLOSE CURSOR ALL", nil
	}
	_, err = cc.portals.cursor(name)
	cc.portals.close(name)
	return "CLOSE CURSOR", err
}
