// Package compute works out what one step does to one table, view, sink or index.
//
// It changes nothing but the operators' state. The caller stores the result and passes it on, or
// throws it away and has the state rolled back. So a step can run on any goroutine, and be given up.
//
//	unit.go      what is computed, and with what means
//	step.go      a step's input and output
//	relation.go  a table or source, and an index
//	view.go      a view or sink
//	probed.go    the rows that its delta joins read; shared.go computes one of those for many views
//	expiry.go    the ttl of any of them; deadline.go says when a row expires
//	fault.go     whose fault a failed step is
package compute

import (
	"context"
	"fmt"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage"
)

// Env is what all units share. Nothing in it changes an answer.
type Env struct {
	Store              *storage.Store
	Workers, BatchRows int
	// KeyBytes, if positive, stops a view in which an operator needs more memory for one key.
	KeyBytes int64
	// OutputBytes is the size from which a step's output goes to a spool.
	OutputBytes int
	// Nanos, unless nil, reads a monotonic clock for the operators' counters.
	Nanos func() int64
}

// An object stores its rows under one id. Whatever else it stores is under an id plus one of these.
const (
	ChangeLog     catalog.ID = 1 << 30
	ExpiryState   catalog.ID = 2 << 30
	OperatorState catalog.ID = 3 << 30
)

// A Unit computes the steps of one definition of an object. One goroutine makes them at a time.
// Its fields never change, and others may read them meanwhile.
type Unit struct {
	Object *catalog.Object
	Policy policy.Policy
	// Layout says how the object's rows are stored, or would be.
	Layout storage.Layout
	// Plan and Flow are those of a view or sink.
	Plan *plan.Plan
	Flow *incremental.Dataflow
	// Probed is the plan's.
	Probed map[catalog.ID][]int
	// Expiry is nil without a ttl.
	Expiry *Expiry
	// States lists all state that a step may change.
	States []*storage.State

	env      *Env
	producer producer
}

// A producer is the part of a step that differs between the kinds of object.
type producer interface {
	// produce returns the change of the object's rows, before any ttl.
	produce(ctx context.Context, u *Unit, s *Step, out *Output) (change.Change, error)
}

// Options holds what an object's definition does not say of its unit.
type Options struct {
	// FixedTTL counts the ttl as format 1 did.
	FixedTTL bool
	// Taps lists the nodes of the plan whose changes are wanted too.
	Taps []plan.NodeID
}

// Open returns the unit of an object, over whatever state it has stored.
func Open(env *Env, obj *catalog.Object, options Options) (*Unit, error) {
	u := &Unit{env: env, producer: relation{}}
	if obj.Kind == catalog.Index {
		u.producer = index{}
	}
	if obj.Plan != nil {
		if err := u.openDataflow(obj, options.Taps); err != nil {
			return nil, fmt.Errorf("start %s %q: %w", obj.Kind, obj.Name, err)
		}
	}
	return u.Redefined(obj, options)
}

// Redefined returns the unit for another definition of the same plan. It takes the place of u.
func (u *Unit) Redefined(obj *catalog.Object, options Options) (*Unit, error) {
	next := &Unit{Object: obj, Policy: policy.Of(obj), Layout: LayoutOf(obj), Plan: u.Plan, Flow: u.Flow, Probed: u.Probed, env: u.env, producer: u.producer}
	if next.Policy.TTL > 0 {
		var err error
		if next.Expiry, err = newExpiry(next, options.FixedTTL); err != nil {
			return nil, fmt.Errorf("ttl of %q: %w", obj.Name, err)
		}
	}
	for _, owner := range next.StateOwners() {
		next.States = append(next.States, u.env.Store.State(owner))
	}
	return next, nil
}

// LayoutOf says how an object's rows are stored.
func LayoutOf(obj *catalog.Object) storage.Layout {
	types := obj.Types()
	return storage.Layout{
		Types: types, Key: obj.Key,
		// A unique index may hold many rows whose keys have a NULL.
		Unique:     obj.Unique && obj.Kind != catalog.Index,
		AppendOnly: obj.AppendOnly && len(obj.Key) == 0 && policy.Of(obj).TTL == 0,
		KeysAlone:  obj.Kind == catalog.Arrangement && !slices.ContainsFunc(types, needsRow),
	}
}

// needsRow reports whether an arrangement cannot take a value of some type from its key.
// A numeric would be fitted to the type, which the table may have widened since.
func needsRow(t sql.Type) bool { return !codec.KeyDecodes(t) || t.Kind == sql.Numeric }

// StateOwners lists the ids under which the unit has state.
func (u *Unit) StateOwners() (owners []catalog.ID) {
	if u.Expiry != nil {
		owners = append(owners, u.Object.StoredAt()+ExpiryState)
	}
	for id := 0; u.Plan != nil && id < len(u.Plan.Nodes); id++ {
		owners = append(owners, u.Object.Place(id).Home+OperatorState)
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

// Places returns where each node of a view's plan keeps its state.
func Places(obj *catalog.Object, p *plan.Plan, state func(catalog.ID) *storage.State) (all []incremental.Place) {
	for id := range p.Nodes {
		place := obj.Place(id)
		all = append(all, incremental.Place{State: state(place.Home + OperatorState), Number: place.Number})
	}
	return all
}

// Config says how an object's dataflows run, but not where their state is.
func (e *Env) Config(obj *catalog.Object) (incremental.Config, error) {
	zone, err := obj.Zone()
	return incremental.Config{Workers: e.Workers, BatchRows: e.BatchRows, MaxBytes: e.KeyBytes, Env: function.Env{Zone: zone}, Clock: e.Nanos}, err
}

// UsesFrontiersOf reports whether it matters to the unit which of an input's rows are behind the watermark.
func (u *Unit) UsesFrontiersOf(input catalog.ID) bool {
	return u.Flow != nil && u.Flow.UsesFrontiersOfRows(input)
}

// ReadsHistoryOf reports whether the unit's query has changes() of an input.
func (u *Unit) ReadsHistoryOf(input catalog.ID) bool {
	return u.Flow != nil && u.Flow.ReadsHistory(input)
}

// MayLeaveOut reports whether a row of an input can come too late for the unit.
func (u *Unit) MayLeaveOut(input catalog.ID) bool { return u.Flow != nil && u.Flow.MayLeaveOut(input) }
