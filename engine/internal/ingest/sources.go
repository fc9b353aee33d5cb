// Package ingest turns what connectors have read into the inputs of entries, and keeps event time.
//
//	sources.go  starting and stopping readers to suit the graph
//	source.go   one relation's reader
//	intake.go   taking a step's messages; pace.go says how many
//	linger.go   waiting for more of a backlog; giveway.go has a backlog wait for a lane
//	jobview.go  the changelog of a view that Flink computes
//	clocks.go   the watermarks of sources and tables; clock.go has one of them, and files.go follows its files
//	raise.go    letting a view go on without an input that is idle
//	drain.go    waiting for sources to be read, as FLUSH does
//	reread.go   a query's own reading of a source
package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/sql"
)

// Sources runs the readers of all connectors. The methods that take a context may be called concurrently, and the others are the loop's.
type Sources struct {
	Clocks *Clocks

	loop *loop.Loop
	all  map[*graph.Node]*Source
	// transactions is shared by the readers of tables that follow upstream transactions.
	transactions connector.Transactions
	pace         Pace
	linger       linger
	courtesy     courtesy
	// nextExpiry is when rejected messages are next checked for age.
	nextExpiry int64
}

// New returns the sources of a loop. None runs until Tune.
func New(l *loop.Loop) *Sources {
	s := &Sources{loop: l, all: map[*graph.Node]*Source{}, pace: NewPace(l.Options)}
	s.Clocks = newClocks(l, s)
	return s
}

// Of returns the source of a node that reads a connector, and otherwise nil.
func (s *Sources) Of(n *graph.Node) *Source {
	src := s.all[n]
	if src == nil && n.ReadsConnector() {
		src = &Source{sources: s, node: n}
		s.all[n] = src
	}
	return src
}

// Tune starts, stops and reopens readers to suit the graph. A table's
// connector always runs, and a source's while something in the catalog reads it.
func (s *Sources) Tune() error {
	g := s.loop.Machine.Graph
	for n, src := range s.all {
		if g.Node(n.ID()) != n {
			src.stop()
			delete(s.all, n)
		}
	}
	e := s.loop.NewEntry()
	var starting []*Source
	for _, n := range g.Sources {
		src, columns := s.Of(n), wantedColumns(n)
		needed := !n.Object.Paused && (n.Rows != nil && startsSources(n) || n.Rows == nil && slices.ContainsFunc(n.Readers, startsSources))
		if !needed || src.object != n.Object || !covers(src.columns, columns) {
			src.stop()
		}
		switch {
		case n.Rows == nil && len(n.Readers) == 0 && n.Position.Begun():
			e.Restarted = append(e.Restarted, n.ID())
			s.Clocks.forget(n)
		case needed && src.object == nil:
			starting = append(starting, src)
			if !n.Position.Begun() && len(n.Rejects.Logged) > 0 {
				e.Cleared = append(e.Cleared, n.ID())
			}
		}
	}
	s.Clocks.relink()
	if len(e.Restarted)+len(e.Cleared) > 0 {
		if err := s.loop.Submit(e); err != nil {
			return err
		}
	}
	for _, src := range starting {
		src.start(wantedColumns(src.node), false)
	}
	return nil
}

// startsSources reports whether a node makes its own connector run, and those of the sources that it reads.
func startsSources(n *graph.Node) bool { return n.Build == nil || n.Build.Eager }

func wantedColumns(n *graph.Node) []bool {
	if n.Rows != nil {
		return nil
	}
	return graph.ColumnsInUse(n.Object, n.Readers...)
}

// SkipLost makes a source that has stopped at a gap go on from the first message there is.
func (s *Sources) SkipLost(ctx context.Context, id catalog.ID) error {
	return s.loop.Do(ctx, func() error {
		if src := s.all[s.loop.Machine.Graph.Node(id)]; src != nil && src.object != nil {
			columns := src.columns
			src.stop()
			src.start(columns, true)
		}
		return nil
	})
}

// Confirm tells each reader how much of what it has delivered would survive a crash.
func (s *Sources) Confirm() {
	if len(s.all) == 0 {
		return
	}
	published := s.loop.Publisher.Epoch()
	for _, src := range s.all {
		// A source that is in no catalog yet must leave no trace at its other end.
		if src.node.Build == nil {
			src.confirm(published)
		}
	}
}

// CatchingUp reports whether some source is far behind.
func (s *Sources) CatchingUp() bool {
	return slices.ContainsFunc(s.loop.Machine.Graph.Sources, func(n *graph.Node) bool { return s.Of(n).behind })
}

// Close stops every reader.
func (s *Sources) Close() {
	for _, src := range s.all {
		src.stop()
	}
}

// ReadOptions returns how a reader of some columns runs. Any goroutine may call it.
func (s *Sources) ReadOptions(columns []bool) connector.ReadOptions {
	o := s.loop.Options
	return connector.ReadOptions{
		QueueBytes: o.StepBytes(), Columns: columns, Files: o.Files, Decoders: o.Workers, BatchRows: o.BatchRows,
		Wake: s.loop.Wake, Transactions: &s.transactions,
	}
}

// Complete returns decoded rows with the columns that no message supplies filled in. Any goroutine may call it.
func (s *Sources) Complete(obj *catalog.Object, rows *changelog.Batch, now int64) *changelog.Batch {
	for i, column := range obj.Columns {
		if !column.RowID && !column.ProcessingTime {
			continue
		}
		words := slices.Repeat([]int64{now}, rows.Len())
		if column.RowID {
			first := s.loop.Machine.NextRowIDs(len(words))
			for row := range words {
				words[row] = first + int64(row)
			}
		}
		rows = change.WithColumn(rows, i, column.Type, words)
	}
	return rows
}

// TrimLogs adds to an entry the retraction of the rejected messages that are past their bounds.
func (s *Sources) TrimLogs(e *machine.Entry) error {
	byAge := e.Now >= s.nextExpiry
	if byAge {
		s.nextExpiry = e.Now + time.Minute.Microseconds()
	}
	for n := range s.loop.Machine.Rejecting() {
		for log, size := range n.Rejects.Logged {
			if n.Build == nil && (size > rejects.MaxLogBytes || byAge && size > 0) {
				if err := n.Rejects.Trim(s.loop.Store.Latest(), log, n.ID(), e.Now, e.Adder(log)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// covers reports whether have includes every column of want.
func covers(have, want []bool) bool {
	for c := range have {
		if !have[c] && (want == nil || want[c]) {
			return false
		}
	}
	return true
}

// NameFault puts a connector's name into its fault.
func NameFault(obj *catalog.Object, err error) *sql.Error {
	fault := sql.Errorf(sql.ConnectionFailure, "%v", err)
	errors.As(err, &fault)
	named := sql.Errorf(fault.Code, "%s %q: %s", obj.Kind, obj.Name, fault.Message)
	named.Detail, named.Hint = fault.Detail, fault.Hint
	return named
}
