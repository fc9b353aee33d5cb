package core

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
)

// A source is the shared reader of a relation's connector.
type source struct {
	reader *connector.Reader // nil unless it runs
	// obj and columns are what the reader was opened with.
	obj     *catalog.Object
	columns []bool
	// failed is the fault that has stopped the source.
	failed *sql.Error
	// behind says that the source fell far behind and has not caught up since.
	behind     bool
	lastBehind time.Time
	// caughtUp says that the reader has once had no message waiting.
	caughtUp bool
	// status is the reader's, as of the last step.
	status connector.Status
	// changes is used if the relation is a table whose messages replace rows by key.
	changes changeFeed
	// waits dates the messages that have yet to be taken.
	waits waits
	// held lists the partitions that wait for the others to catch up in event time.
	held   []int32
	warned int // how many of the reader's warnings have been passed on
}

// begun reports whether any of a node's messages has been through a step.
func (n *node) begun() bool { return n.Position.Begun() }

// tuneSources starts, stops and reopens readers to suit the graph. A table's
// connector always runs, and a source's while something in the catalog reads it.
func (s *sequencer) tuneSources() {
	for _, n := range s.sources {
		src := n.source
		needed := n.rows != nil || slices.ContainsFunc(n.readers, (*node).startsSources)
		columns := columnsInUse(n.obj, n.readers...)
		if n.rows != nil {
			columns = nil
		}
		needed = needed && !n.obj.Paused
		if !needed || src.obj != n.obj || !covers(src.columns, columns) {
			s.stopSource(n)
		}
		if n.rows == nil && len(n.readers) == 0 && n.begun() {
			// The next dependant needs every message, so the source starts afresh.
			p := startingProgress()
			if p.Logged = n.Logged; n.Clock != nil {
				p.Clock, n.judge = n.Clock.Rewound(), nil
			}
			n.progress, s.shown.sources = p, nil
		}
		if needed && src.obj == nil {
			s.startSource(n, columns, false)
		}
	}
}

// startsSources reports whether a node makes the sources that it reads run.
func (n *node) startsSources() bool { return n.backfill == nil || n.backfill.eager }

// listening reports whether a source would hear of a new message.
func (src *source) listening() bool {
	return src.reader != nil && src.failed == nil && src.status.Trouble == nil
}

// SkipLost makes a source that has stopped at a gap go on from the first message there is.
func (c *Core) SkipLost(ctx context.Context, id catalog.ID) error {
	return c.do(ctx, func(s *sequencer) error {
		if n := s.nodes[id]; n != nil && n.source != nil && n.source.obj != nil {
			columns := n.source.columns
			s.stopSource(n)
			s.startSource(n, columns, true)
		}
		return nil
	})
}

func (s *sequencer) startSource(n *node, columns []bool, skipLost bool) {
	if !n.begun() && len(n.Logged) > 0 {
		// The messages that were rejected before will be again.
		for _, log := range rejectLogs {
			_ = s.check(s.forget(log, n.obj.ID))
		}
		n.Logged = nil
	}
	options := s.readOptions(columns)
	options.From, options.SkipLost = n.Position.Clone(), skipLost
	// A step takes only its share from each source, so a queue of twice that keeps the decoders busy.
	options.QueueBytes = min(options.QueueBytes, max(2*options.QueueBytes/len(s.sources), minStepBytes))
	reader, err := connector.Open(n.obj, options)
	*n.source = source{reader: reader, obj: n.obj, columns: columns}
	if err != nil {
		n.source.reader = nil
		s.failSource(n, err)
	}
}

func (s *sequencer) stopSource(n *node) {
	if n.source.reader != nil {
		s.closing.Go(n.source.reader.Close)
	}
	*n.source = source{}
}

func (s *sequencer) failSource(n *node, err error) {
	n.source.failed, n.source.behind = sourceError(n.obj, err), false
	s.options.Logger.Error("a source has stopped", "name", n.obj.Name, "cause", err)
}

// stopConnectors closes whatever a node runs in the background.
func (s *sequencer) stopConnectors(n *node) {
	if n.source != nil {
		s.stopSource(n)
	}
	s.stopCourier(n)
	if n.backfill != nil {
		for _, r := range n.backfill.replays {
			s.closing.Go(r.reader.Close)
		}
		if t := n.backfill.transfer; t != nil {
			t.close()
		}
	}
}

func (c *Core) readOptions(columns []bool) connector.ReadOptions {
	return connector.ReadOptions{
		QueueBytes: c.options.stepBytes(),
		Columns:    columns, Files: c.options.Files, Decoders: c.options.Workers, BatchRows: c.options.BatchRows, Wake: c.wake,
		Transactions: &c.transactions,
	}
}

// columnsInUse says which of a relation's columns the given nodes read; nil means all.
func columnsInUse(obj *catalog.Object, readers ...*node) []bool {
	used := make([]bool, len(obj.Columns))
	if keepsTime(obj) {
		used[timeColumn(obj)] = true
	}
	for _, r := range readers {
		if r.obj.Kind == catalog.Index {
			return nil
		}
		for _, c := range r.reads[obj.ID] {
			used[c] = true
		}
	}
	return used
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

// takeWarnings returns the reader's warnings that have not been passed on yet.
func (src *source) takeWarnings() []*sql.Error {
	if src.reader == nil {
		return nil
	}
	warnings := src.reader.Status().Warnings[src.warned:]
	src.warned += len(warnings)
	return warnings
}

// sourceError puts a connector's name into its fault.
func sourceError(obj *catalog.Object, err error) *sql.Error {
	fault := sql.Errorf(sql.ConnectionFailure, "%v", err)
	errors.As(err, &fault)
	named := sql.Errorf(fault.Code, "%s %q: %s", obj.Kind, obj.Name, fault.Message)
	named.Detail, named.Hint = fault.Detail, fault.Hint
	return named
}
