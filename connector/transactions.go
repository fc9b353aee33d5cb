package connector

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/envelope/debezium"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/formats"
	"github.com/weirdb/weir/connector/internal/upstream"
	"github.com/weirdb/weir/sql"
)

// Transactions makes each upstream transaction arrive in one step, across the
// readers of tables that name the same transaction.topic. The zero value is ready.
//
// The engine passes its one Transactions to each Open. In each step it calls
// Advance, then Take on every such reader, which returns all that Advance
// released whatever the bound. The tables that run at a start are opened before the first Advance.
type Transactions struct {
	mu     sync.Mutex
	groups map[string]*group
}

// Advance releases the transactions that are complete, until each group's have about so many events.
// It reports whether more could be released at once. It never blocks.
func (t *Transactions) Advance(events int) (more bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, g := range t.groups {
		g.advance(math.MaxInt, max(events, stepEvents))
		more = more || g.more
	}
	return more
}

// FollowsTransactions reports whether obj's reader takes part in Advance.
func FollowsTransactions(obj *catalog.Object) bool { return transactionTopic(obj) != "" }

// transactionTopic returns the topic of the upstream transactions that obj follows, if any.
func transactionTopic(obj *catalog.Object) string {
	if obj.Connector == nil {
		return ""
	}
	return cmp.Or(obj.Connector.Options[debezium.OptionTransactions], obj.Connector.EncodeOptions[debezium.OptionTransactions])
}

// joinGroup gives a reader of Debezium's or Canal's events the member that puts them in order. Other readers need none.
func joinGroup(r *Reader, in *input, o ReadOptions) {
	switch {
	case FollowsTransactions(in.Object):
		o.Transactions.join(r, in, o)
	case in.spec.Envelope.Ordered && in.source.Topics != nil && o.Until == nil:
		// A table that follows no transactions is a group by itself, which advances when it is taken from.
		new(Transactions).join(r, in, o)
	}
}

// join adds a reader to its group, in place of any earlier one of the same relation.
func (t *Transactions) join(r *Reader, in *input, o ReadOptions) {
	t.mu.Lock()
	defer t.mu.Unlock()
	obj := in.Object
	name := in.source.Topics.Cluster(in.Options) + " " + transactionTopic(obj)
	if t.groups[name] == nil {
		if t.groups == nil {
			t.groups = map[string]*group{}
		}
		t.groups[name] = &group{owner: t, name: name, order: upstream.Order{Transactional: FollowsTransactions(obj)}}
	}
	g := t.groups[name]
	r.member = newMember(g, r, obj, o)
	g.members = append(slices.DeleteFunc(g.members, func(m *member) bool { return m.obj.ID == obj.ID }), r.member)
	g.changed = true
}

func (m *member) leave() {
	m.cancel()
	g := m.group
	g.owner.mu.Lock()
	var ends *Reader
	if i := slices.Index(g.members, m); i >= 0 {
		g.members, g.changed = slices.Delete(g.members, i, i+1), true
		if len(g.members) == 0 {
			ends, g.ends = g.ends, nil
			delete(g.owner.groups, g.name)
		}
	}
	g.owner.mu.Unlock()
	if ends != nil {
		ends.Close()
	}
	m.reader.announce()
}

// A waiter is a FLUSH that waits for a group to apply what it can of the messages before some ends.
type waiter struct {
	ends map[*Reader]Position
	done chan struct{}
}

// end returns the member's position once every transaction that is complete now has been released.
func (m *member) end(ctx context.Context) (Position, error) {
	g, w := m.group, &waiter{ends: map[*Reader]Position{}, done: make(chan struct{})}
	if !g.order.Transactional {
		return m.endAlone(ctx)
	}
	g.owner.mu.Lock()
	members := slices.Clone(g.members)
	g.owner.mu.Unlock()
	end, err := End(ctx, endsOf(m.obj), Env{Files: m.options.Files})
	if w.ends[nil] = end; err != nil && !feed.Missing(err) {
		return end, err
	}
	for _, other := range members {
		if w.ends[other.reader], err = other.reader.feedEnd(ctx); err != nil {
			return Position{}, err
		}
	}
	g.owner.mu.Lock()
	g.waiters = append(g.waiters, w)
	g.owner.mu.Unlock()
	m.reader.announce()
	select {
	case <-w.done:
	case <-m.reader.closed:
		return Position{}, sql.Errorf(sql.ObjectNotInPrerequisiteState, "the reader has been closed")
	case <-ctx.Done():
		return Position{}, context.Cause(ctx)
	}
	g.owner.mu.Lock()
	defer g.owner.mu.Unlock()
	if failed := cmp.Or(m.failed, g.failed); failed != nil {
		return Position{}, failed
	}
	return m.position.Clone(), nil
}

// endAlone is end for a table that follows no transactions. It leaves out only a snapshot that is incomplete.
func (m *member) endAlone(ctx context.Context) (Position, error) {
	end, err := m.reader.feedEnd(ctx)
	if err != nil {
		return end, err
	}
	g, w := m.group, &waiter{ends: map[*Reader]Position{m.reader: end}, done: make(chan struct{})}
	g.owner.mu.Lock()
	g.waiters = append(g.waiters, w)
	g.owner.mu.Unlock()
	for waiting := true; waiting; {
		before := g.advances.Load()
		m.reader.announce()
		select {
		case <-w.done:
			waiting = false
		case <-time.After(stallTime):
			if g.advances.Load() == before {
				return end, nil // Nothing is being taken, and the engine knows why.
			}
		case <-m.reader.closed:
			return end, nil
		case <-ctx.Done():
			return end, context.Cause(ctx)
		}
	}
	g.owner.mu.Lock()
	defer g.owner.mu.Unlock()
	if g.failed != nil || g.order.Obstacle() == "" {
		return end, nil
	}
	return m.position.Clone(), nil
}

// endsOf describes the topic of obj's transactions as a source.
func endsOf(obj *catalog.Object) *catalog.Object {
	c := &catalog.Connector{
		Options: driverOf(obj.Connector).Source.Topics.Sibling(obj.Connector.Options, transactionTopic(obj)),
		Format:  "plain", Encode: obj.Connector.Encode, EncodeOptions: formats.Options(obj.Connector),
	}
	delete(c.EncodeOptions, debezium.OptionTransactions)
	c.Options[OptionDriver], c.Options[decode.OptionOnError] = obj.Connector.Name(), "fail"
	text := sql.Text.Type()
	return &catalog.Object{Kind: catalog.Source, Connector: c, Columns: []catalog.Column{
		{Name: "status", Type: text, NotNull: true}, {Name: "id", Type: text, NotNull: true}, {Name: "data_collections", Type: text},
		{Name: "ts_ms", Type: sql.Int8.Type()},
	}}
}

// checkTransactions verifies what following upstream transactions needs.
func checkTransactions(ctx context.Context, in *input) ([]*sql.Error, error) {
	obj := in.Object
	name := transactionTopic(obj)
	if _, err := holdBackOf(obj); err != nil || name == "" {
		return nil, err
	}
	if !in.source.Topics.StartsAtEarliest(in.Options) {
		return nil, sql.Unsupported("%s with a start other than the earliest", debezium.OptionTransactions)
	}
	end, err := End(ctx, endsOf(obj), in.Env)
	switch {
	case feed.Missing(err):
		return []*sql.Error{sql.Errorf(sql.Warning, "topic %q does not exist yet, and until it does only snapshots are applied", name).
			WithHint("Debezium writes it when provide.transaction.metadata is true.")}, nil
	case len(end.Offsets) > 1:
		return nil, manyPartitions(name)
	}
	return nil, err
}

func manyPartitions(topic string) *sql.Error {
	return sql.Errorf(sql.ObjectNotInPrerequisiteState, "topic %q has several partitions, and so does not give the order of commits", topic).
		WithHint("The topic that %s names must have one partition.", debezium.OptionTransactions)
}

func holdBackOf(obj *catalog.Object) (int64, error) {
	return formats.Options(obj.Connector).Count(debezium.OptionHoldBack, 256<<20)
}
