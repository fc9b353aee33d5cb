package flow

import (
	"slices"

	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A Site is a plan node's place in a circuit that is being built.
type Site struct {
	*Circuit
	Node   *plan.Node
	Inputs []*plan.Node
	// From holds the stage that gives each input's rows.
	From []*Stage
	// FromBehind, unless nil, gives the rows from behind a watermark to an aggregate that cuts
	// its own windows. It must pass their groups through a Gate with OutputChecks.
	FromBehind   *Stage
	OutputChecks []Check
	// Number tells the node's counters and failures from other nodes'.
	Number int
	// State returns the owner of the node's tables, whose ids begin at FirstTable.
	State      func() *storage.State
	FirstTable storage.TableID
	// Clocks returns the clock of an input's column, or nil if it has no frontier.
	// The input Own is the node's output.
	Clocks func(input, column int) *Clock
	// Read says which output columns are read; the others may be nil. Nil means all.
	Read []bool

	// stages counts the sharded stages, which number their tables by it. Local
	// ones may come and go with the number of workers.
	stages int
}

// SiteTables is the number of table ids that a site may use.
const SiteTables = 1 << 20

// Own stands for a node's output where an input's number is asked for.
const Own = -1

// An Edge leads a stage's output into a sharded stage. Rows with equal values
// in the Key columns meet in one shard.
type Edge struct {
	From *Stage
	Key  []int
	// Port says which of From's outputs the edge takes. Most operators emit only at zero.
	Port int
}

// A Constructor makes one of a stage's operators. It may be called again between steps, for the same Instance.
type Constructor func(*Instance) (Operator, error)

// InputTypes returns the types of an input's columns.
func (s *Site) InputTypes(input int) []sql.Type { return s.Inputs[input].Types }

// AppendOnly reports whether an input never retracts.
func (s *Site) AppendOnly(input int) bool { return s.AdHoc || s.Inputs[input].AppendOnly }

// Local adds a stage with one operator per worker. A constructor's error is kept for Err.
func (s *Site) Local(construct Constructor, from ...*Stage) *Stage {
	edges := make([]Edge, len(from))
	for i, f := range from {
		edges[i].From = f
	}
	return s.add(construct, edges, false, s.Workers)
}

// Sharded adds a stage with one operator per shard of the edges' keys, or only
// one if they have no columns. A constructor's error is kept for Err.
func (s *Site) Sharded(construct Constructor, edges ...Edge) *Stage {
	shards := s.Workers
	if len(edges) == 0 || len(edges[0].Key) == 0 {
		shards = 1
	}
	return s.add(construct, edges, true, shards)
}

func (s *Site) add(construct Constructor, edges []Edge, sharded bool, instances int) *Stage {
	st := s.newStage(s.Number, edges, sharded, instances)
	first := s.FirstTable + storage.TableID(s.stages)<<4
	if sharded {
		s.stages++
	}
	for i := range st.shards {
		st.shards[i].instance = &Instance{Site: s, Shard: i, stage: st, firstTable: first, construct: construct}
		op, err := construct(st.shards[i].instance)
		if err != nil {
			s.fail(err)
			break
		}
		st.shards[i].op = op
		if alarm, ok := op.(Alarm); ok {
			st.alarms = append(st.alarms, alarm)
		}
	}
	return st
}

// An Instance is what a Constructor is given. An operator numbers its tables
// from 0 to 15, and the numbers are part of its stored layout.
type Instance struct {
	*Site
	Shard int

	stage      *Stage
	firstTable storage.TableID
	construct  Constructor
	polls      uint
	footprint
}

// Clock returns the clock of an input's column, or nil if it has no frontier.
// The operator is then sealed in every step in which the clock moves.
func (in *Instance) Clock(input, column int) *Clock {
	clock := in.Clocks(input, column)
	if clock != nil && in.Shard == 0 && !slices.Contains(in.stage.clocks, clock) {
		in.stage.clocks = append(in.stage.clocks, clock)
	}
	return clock
}

// Adopt counts the tables of a circuit that the operator runs as its own.
func (in *Instance) Adopt(inner *Circuit) {
	for _, st := range inner.stages {
		in.stage.tables = append(in.stage.tables, st.tables...)
	}
}

func (in *Instance) table(number int) storage.TableID {
	id := in.firstTable + storage.TableID(number)
	if in.Shard == 0 && !slices.Contains(in.stage.tables, id) {
		in.stage.tables = append(in.stage.tables, id)
	}
	return id
}

// Map opens a table from keys to values.
func (in *Instance) Map(number int) *storage.Map { return in.State().Map(in.table(number), in.Shard) }

// Bag opens a table from keys to weighted rows. An append-only one is written
// without reading, and may list a row more than once.
func (in *Instance) Bag(number int, appendOnly bool) *storage.Bag {
	return in.State().Bag(in.table(number), in.Shard, appendOnly)
}

// Ordered opens a sorted table whose scans stay within one shard's key.
func (in *Instance) Ordered(number int) *storage.Ordered {
	return in.State().Ordered(in.table(number), in.Shard, nil)
}

// spanning opens a sorted table whose scans span keys. A shard sees those of its own virtual nodes.
func (in *Instance) spanning(number int, vnode func(key []byte) byte) *storage.Ordered {
	shard, shards := in.Shard, len(in.stage.shards)
	owns := func(key []byte) bool { return ownerOf(vnode(key), shards) == shard }
	if shards == 1 {
		owns = nil
	}
	return in.State().Ordered(in.table(number), shard, owns)
}
