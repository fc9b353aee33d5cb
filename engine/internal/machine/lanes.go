package machine

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/backlog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/storage"
)

// lanes keeps the nodes that lag.
//
// Such a node merges the epochs of its backlog into few steps. A reader of it could not tell what it held in the
// middle of one, and so must not end a step of its own there. Hence a node ends a step at each stop that a reader
// may use: those that all lanes share, the epochs of the snapshots that are in use, and its readers' goals.
// Each of those was the newest epoch when it became a stop, so no lane had gone past it.
type lanes struct {
	m *Machine
	// stops lists the shared ones, in order.
	stops []graph.Stop
	// stopWanted says that the present epoch is to be one.
	stopWanted bool
	ids        logIDs
	// aheads has those of the lanes that are between two runs.
	aheads map[*graph.Lane]aheads
}

// maxStops is the number of shared stops from which the older ones are thinned out.
const maxStops = 1024

// start makes a node lag, with all that reads it. They have had every epoch before the present one.
func (l *lanes) start(first *graph.Node) {
	for _, n := range graph.Downstream(first) {
		if n.Lane == nil {
			l.open(n, l.m.epoch-1)
		}
	}
	// The entry may have raised an input, which later rows must be judged by.
	l.stopWanted = true
	l.m.Graph.ListLagging()
}

func (l *lanes) open(n *graph.Node, applied changelog.Epoch) {
	n.Lane = &graph.Lane{Applied: applied, Shown: applied, Saving: graph.Unsaved, Backlogs: map[catalog.ID]catalog.ID{}}
	l.m.Graph.SetTimer(n)
	l.m.savedNodes.touch(n)
}

// overran makes the node of a task lag. Its state is as it was before the task.
func (l *lanes) overran(t *task) error {
	m, n := l.m, t.node
	if n.Build == nil {
		m.effects.Lagged = append(m.effects.Lagged, n.ID())
	}
	l.start(n)
	l.postpone(t)
	// What the operators hold outside their tables has not been rolled back.
	return m.nodes.reopen(n)
}

// postpone puts a task's input in its node's backlogs.
func (l *lanes) postpone(t *task) {
	n, record := t.node, backlog.Record{Epoch: l.m.epoch, Now: l.m.now}
	if len(n.Inputs) == 0 {
		record.Change, record.Frontiers = t.own, t.frontiers
		l.record(n, n.ID(), record)
	}
	for _, input := range n.Inputs {
		record.Change, record.Frontiers = change.Change{}, input.Frontiers
		if input.Lane == nil {
			l.record(n, input.ID(), record)
		}
		for _, d := range t.inbox {
			if d.from == input.ID() {
				record.Change = d.change
				l.record(n, d.from, record)
			}
		}
	}
}

// leastRowBytes is what even a narrow row counts for in a step. Operators take as much or more for each row, in keys and buffers.
const leastRowBytes = 256

// Weigh returns how much of a step's bytes some rows of a given size use up.
func Weigh(rows, bytes int) int { return max(bytes, leastRowBytes*rows) }

// record adds to the backlog that a lagging node has of one input.
func (l *lanes) record(n *graph.Node, input catalog.ID, r backlog.Record) {
	if n.Broken != nil && input != n.ID() {
		return
	}
	lane := n.Lane
	backlog.Append(l.backlogOf(lane, input), r)
	if lane.Recorded <= lane.Applied {
		lane.WaitingSince = r.Now
	}
	lane.Recorded = max(lane.Recorded, r.Epoch)
	for _, b := range r.Change.Rows {
		lane.Unstopped += Weigh(b.Len(), b.Size())
	}
	l.stopWanted = l.stopWanted || lane.Unstopped > l.m.options.StepBytes
}

// backlogOf returns the log in which an input's changes wait for a lane.
func (l *lanes) backlogOf(lane *graph.Lane, input catalog.ID) *storage.Log {
	if lane.Backlogs[input] == 0 {
		lane.Backlogs[input] = l.ids.take()
	}
	return l.m.Store.Log(lane.Backlogs[input])
}

// stop makes the present epoch a shared stop.
func (l *lanes) stop(flush bool) {
	m := l.m
	l.stopWanted = false
	if len(m.Graph.Lagging) == 0 {
		return
	}
	for _, n := range m.Graph.Lagging {
		n.Lane.Unstopped = 0
	}
	if len(l.stops) >= maxStops {
		// A lane that is this far behind is paused or stuck, and can take larger steps.
		l.stops[1].Flush = l.stops[1].Flush || l.stops[0].Flush
		l.stops = l.stops[1:]
	}
	l.stops = append(l.stops, graph.Stop{Epoch: m.epoch, Now: m.now, Flush: flush})
}

// endEntry moves each lane that has nothing to do on as far as its inputs are.
func (l *lanes) endEntry(e *Entry, advanced bool) {
	if advanced && (l.stopWanted || e.Flush) {
		l.stop(e.Flush)
	}
	l.dropAheads()
	least := l.m.epoch
	for _, n := range l.m.Graph.Lagging {
		if !n.Computing && !l.hasWork(n) {
			n.Lane.Applied = max(n.Lane.Applied, l.limit(n))
		}
		l.show(n)
		least = min(least, n.Lane.Applied)
	}
	for len(l.stops) > 0 && l.stops[0].Epoch <= least {
		l.stops = l.stops[1:]
	}
}

// hasWork reports whether a lagging node needs a step to be as of the present epoch, as far as is known yet.
func (l *lanes) hasWork(n *graph.Node) bool {
	lane := n.Lane
	flushed := func(s graph.Stop) bool { return s.Flush && s.Epoch > lane.Applied }
	return lane.Recorded > lane.Applied || n.Feeding() ||
		n.NextDue() <= l.m.now && lane.Applied < l.m.epoch || n.Due != graph.Never && slices.ContainsFunc(l.stops, flushed)
}

// limit returns the last epoch that all of a node's inputs have applied. One that is being fed has no epochs.
func (l *lanes) limit(n *graph.Node) changelog.Epoch {
	limit := l.m.epoch
	for _, input := range n.Inputs {
		if !input.Feeding() {
			limit = min(limit, input.AppliedThrough(l.m.epoch))
		}
	}
	return limit
}

// show lets a lane's log be read as far as a crash would not change it.
func (l *lanes) show(n *graph.Node) {
	lane := n.Lane
	if n.Build != nil {
		lane.Shown = lane.Applied // A crash ends its readers too.
	}
	if lane.Saving != graph.Saved {
		return
	}
	shown := lane.Applied
	for _, input := range n.Inputs {
		if input.Lane != nil {
			shown = min(shown, input.Lane.Shown)
		}
	}
	lane.Shown = max(lane.Shown, shown)
}

// stopsOf returns, in order, the stops that a node can reach now. held lists the epochs of the snapshots that are in use.
// It also reports whether the node must make a step for each epoch between them.
func (l *lanes) stopsOf(n *graph.Node, held []graph.Stop) (stops []graph.Stop, eachEpoch bool) {
	lane, limit := n.Lane, l.limit(n)
	if lane.Goal.Epoch <= lane.Applied || limit == l.m.epoch {
		lane.Goal = graph.Stop{Epoch: l.m.epoch, Now: l.m.now}
	}
	all := slices.Concat(l.stops, held)
	eachEpoch = len(n.Inputs) == 0
	for _, reader := range graph.Downstream(n) {
		all = append(all, reader.Lane.Goal)
		eachEpoch = eachEpoch || reader.Unit.Plan != nil && reader.Unit.Plan.DependsOnSteps()
	}
	slices.SortStableFunc(all, func(a, b graph.Stop) int { return cmp.Compare(a.Epoch, b.Epoch) })
	flush := false
	for _, s := range all {
		flush = s.Epoch > lane.Applied && (flush || s.Flush)
		last := len(stops) - 1
		switch {
		case s.Epoch <= lane.Applied || s.Epoch < lane.NoStopBefore || s.Epoch > limit:
			continue
		case last >= 0 && stops[last].Epoch == s.Epoch:
			stops[last].Now, stops[last].Flush = max(stops[last].Now, s.Now), stops[last].Flush || flush
		default:
			stops = append(stops, graph.Stop{Epoch: s.Epoch, Now: s.Now, Flush: flush})
		}
		flush = false
	}
	return stops, eachEpoch
}

// trim forgets what a node has taken of its backlogs.
func (l *lanes) trim(lane *graph.Lane, through func(input catalog.ID) changelog.Epoch) {
	for input, owner := range lane.Backlogs {
		l.m.Store.Log(owner).Trim(through(input))
	}
}

// dropBacklogs discards all that a lane has yet to take, and gives up the run that is under way.
func (l *lanes) dropBacklogs(lane *graph.Lane) {
	if lane.Cancel != nil {
		lane.Cancel()
	}
	for _, owner := range lane.Backlogs {
		l.m.nodes.dropOwner(owner)
	}
	clear(lane.Backlogs)
	lane.Recorded = 0
}

// close ends a node's lane.
func (l *lanes) close(n *graph.Node) {
	l.dropBacklogs(n.Lane)
	n.Lane = nil
	l.m.Graph.SetTimer(n)
}

// logIDs hands out the ids of backlogs and other logs that belong to no object. They count down from the end
// of the range for ttl state, whose ids count up. The zero value is ready.
type logIDs struct {
	taken catalog.ID
	free  []catalog.ID
}

func (ids *logIDs) take() catalog.ID {
	if last := len(ids.free) - 1; last >= 0 {
		id := ids.free[last]
		ids.free = ids.free[:last]
		return id
	}
	ids.taken++
	return compute.OperatorState - ids.taken
}

// has reports whether an id is one of those handed out.
func (ids *logIDs) has(id catalog.ID) bool {
	return id < compute.OperatorState && id >= compute.OperatorState-ids.taken
}

// restore notes which ids a checkpoint has in use.
func (ids *logIDs) restore(used map[catalog.ID]bool) {
	for left := len(used); left > 0; {
		ids.taken++
		if id := compute.OperatorState - ids.taken; used[id] {
			left--
		} else {
			ids.free = append(ids.free, id)
		}
	}
}
