// Package deltajoin holds the join of tables that keeps no state.
//
// Law:   put the tables in any order. The join's change is the sum, over the tables, of one table's
// changes joined to the tables before it as they are after the step, and to those after it as they were before.
// State: none. It reads the tables' own rows, by key or through a shared arrangement.
// Cost:  per changed row, the rows that its path finds.
//
//	deltajoin.go  the operator, and what it is given for a step
//	path.go       the stages of a path, and the columns that each needs
//	probe.go      finding one table's rows
//	sieve.go      testing rows
package deltajoin

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/rowwise"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// A Join is what the workers of one delta join share. Its owner sets Finders or Sharing before each step.
type Join struct {
	*plan.DeltaJoin
	// Ports has the stage that is fed each table's changes. Shared is fed in their place if another join has worked out the rows.
	Ports  []*flow.Stage
	Shared *flow.Stage

	// Finders has an entry for each probe of each path that is fed.
	Finders [][]Finders
	Sharing *plan.Sharing
}

// Finders find a table's rows as one probe must see them. Arrangement is nil unless the probe has one.
type Finders struct{ Table, Arrangement *storage.Finder }

// Build adds the stages of a delta join, and returns the last.
func Build(site *flow.Site, op *plan.DeltaJoin) (*Join, *flow.Stage) {
	j := &Join{DeltaJoin: op, Finders: make([][]Finders, len(op.Tables))}
	ports := make([]*flow.Stage, len(op.Tables)+1)
	for i := range ports {
		ports[i] = rowwise.Union(site)
	}
	j.Ports, j.Shared = ports[:len(op.Tables)], ports[len(op.Tables)]
	return j, site.Local(func(in *flow.Instance) (flow.Operator, error) {
		return &worker{Join: j, batchRows: in.BatchRows, paths: make([]*path, len(op.Tables))}, nil
	}, ports...)
}

// A worker is the operator. It holds nothing back, but is sealed so that its circuit counts its buffers.
type worker struct {
	*Join
	batchRows int
	// paths has those that have been used.
	paths []*path
	// sharing is what shared was made for.
	sharing *plan.Sharing
	shared  *result
}

func (w *worker) Push(input int, b *changelog.Batch, out *flow.Output) (err error) {
	if input == len(w.Tables) {
		return w.pushShared(b, out)
	}
	if w.paths[input] == nil {
		w.paths[input], err = newPath(w.Join, input, w.batchRows)
		if err != nil {
			return err
		}
	}
	return w.paths[input].push(b, out)
}

func (w *worker) pushShared(b *changelog.Batch, out *flow.Output) (err error) {
	if w.sharing != w.Sharing {
		w.shared, err = newResult(w.Sharing.Condition, w.Sharing.Output)
		if err != nil {
			return err
		}
		w.sharing = w.Sharing
	}
	return w.shared.push(b, out)
}

func (*worker) Seal(*flow.Output) error { return nil }
