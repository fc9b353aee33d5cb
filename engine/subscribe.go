package engine

import (
	"context"
	"errors"
	"time"

	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/subscribe"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A subscriber starts subscriptions, and sends their rows.
type subscriber struct {
	scopes *scopeSource
	// login is the role that the client logged in as.
	login string
}

// open starts a SUBSCRIBE. The caller closes it.
func (s *subscriber) open(ctx context.Context, c call, statement *parser.Subscribe) (*subscribe.Feed, []Column, error) {
	// A subscription follows commits, so it starts from the newest whatever the transaction has pinned.
	scope, err := s.scopes.open(c.params)
	if err != nil {
		return nil, nil, err
	}
	defer scope.Release()
	if !scope.Draft.Empty() {
		return nil, nil, draft.CommitFirst("cannot subscribe in a transaction that has defined something")
	}
	if err := scope.Refresh(); err != nil {
		return nil, nil, err
	}
	p, err := subscribe.Prepare(scope, statement)
	if err != nil {
		return nil, nil, err
	}
	columns := resultOf(p.Columns)
	if len(p.Params) > len(c.params) {
		return nil, nil, sql.Errorf(sql.UndefinedParameter, "there is no parameter $%d", len(c.params)+1)
	}
	if c.statement.syntax == statement {
		if err := c.check(columns); err != nil {
			return nil, nil, err
		}
	}
	feed, err := p.Open(ctx, scope, s.login)
	return feed, columns, err
}

// run carries out a SUBSCRIBE, which ends only by an error.
func (s *subscriber) run(ctx context.Context, c call, statement *parser.Subscribe) error {
	feed, columns, err := s.open(ctx, c, statement)
	if err != nil {
		return err
	}
	defer feed.Close()
	c.out.Start(columns)
	return follow(ctx, feed, c.out)
}

// follow sends a feed's rows for ever. If a FETCH reads them, it waits only as long as that will.
func follow(ctx context.Context, feed *subscribe.Feed, out Output) error {
	reader, fetched := out.(*relay)
	for {
		var deadline time.Time
		if fetched {
			deadline = reader.deadline
		}
		err := feed.Next(ctx, deadline, out.Rows)
		if errors.Is(err, subscribe.ErrDeadline) {
			reader.expired, err = true, nil
		}
		if err == nil {
			err = out.Idle()
		}
		if err != nil {
			return err
		}
	}
}

// subscribed returns the SUBSCRIBE that a statement runs, or nil.
func subscribed(statement parser.Statement) *parser.Subscribe {
	switch s := statement.(type) {
	case *parser.Subscribe:
		return s
	case *parser.Declare:
		return subscribed(s.Source)
	case *parser.Copy:
		return subscribed(s.Source)
	}
	return nil
}
