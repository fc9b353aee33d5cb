package build

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/planner/plan"
)

// An arrangement is made when the first view needs it, and goes with the last. It is in the catalog,
// but belongs to nobody and is in no schema. What a builder knows of arrangements belongs to the loop.
type arrangements struct {
	// wanted counts, by name, the jobs that need each. making holds those that one of them is building.
	wanted map[string]int
	making map[string]bool
}

// provide sees that each arrangement which a job's plan reads exists, and lasts as long as the job.
func (all *arrangements) provide(ctx context.Context, j *Job) error {
	if j.object.Plan == nil {
		return nil
	}
	p, err := plan.Decode(j.object.Plan)
	if err != nil {
		return err
	}
	needed := p.Arrangements()
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		mine, err := all.claim(ctx, j, name)
		if mine {
			err = all.build(ctx, j, needed[name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// claim waits until an arrangement exists, or is the job's to make, and reports the latter.
func (all *arrangements) claim(ctx context.Context, j *Job, name string) (mine bool, err error) {
	err = j.loop.Until(ctx, func() (bool, error) {
		if all.making[name] {
			return false, nil
		}
		all.wanted[name]++
		mine = j.loop.Machine.Graph.Arrangements[name] == nil
		if mine {
			all.making[name] = true
		}
		j.cleanups = append(j.cleanups, func() error {
			all.wanted[name]--
			if all.wanted[name] == 0 {
				delete(all.wanted, name)
			}
			return nil
		})
		return true, nil
	})
	return mine, err
}

// NewArrangement returns the object that keeps an arrangement of a table.
func NewArrangement(a *plan.Arrangement, table *catalog.Object) (_ *catalog.Object, err error) {
	obj := &catalog.Object{Kind: catalog.Arrangement, Name: a.Name(), On: table.ID, Unique: true}
	for i, column := range slices.Concat(a.Columns, table.Key) {
		obj.Columns, obj.Key = append(obj.Columns, catalog.Column{Type: table.Columns[column].Type}), append(obj.Key, i)
	}
	obj.Plan, err = a.Plan(table.Key, table.Types()).Encode()
	return obj, err
}

func (all *arrangements) build(ctx context.Context, j *Job, a *plan.Arrangement) error {
	obj, err := NewArrangement(a, j.spec.Planned.Get(a.Relation))
	maker := j.NewJob(obj, Spec{Planned: j.spec.Planned, possible: j.spec.possible})
	maker.name = j.name
	j.unseen = append(j.unseen, maker)
	// It fails only if the database has stopped.
	defer func() { _ = j.loop.Do(context.Background(), func() error { return all.made(j, maker) }) }()
	if err != nil {
		return err
	}
	if err := maker.Fill(ctx); err != nil {
		return err
	}
	return maker.Finish(ctx, func() (bool, error) {
		m := j.loop.Machine
		if m.Catalog().Get(a.Relation) == nil {
			return true, j.loop.ActUnseen(&machine.ShareBuild{Node: maker.Node})
		}
		next := m.NextCatalog()
		next.Put(obj)
		return true, j.loop.Act(&machine.Attach{Node: maker.Node}, next)
	})
}

// made lets other jobs have an arrangement, or try to make it. Its job ends, unless its table is in no catalog yet.
func (all *arrangements) made(j, maker *Job) error {
	delete(all.making, maker.object.Name)
	j.loop.Wake()
	if maker.Node != nil && maker.Node.Build != nil && maker.Node.Build.Readable {
		return nil
	}
	j.unseen = j.unseen[:len(j.unseen)-1]
	return maker.end()
}

// unused lists the arrangements that nothing will read once a catalog is the present one.
func (b *Builder) unused(next *catalog.Catalog) (ids []catalog.ID) {
	stays := func(reader *graph.Node) bool { return reader.Build != nil || next.Get(reader.ID()) != nil }
	for name, n := range b.loop.Machine.Graph.Arrangements {
		if n.Build != nil {
			continue
		}
		if next.Get(n.Object.On) == nil || b.arrangements.wanted[name] == 0 && !slices.ContainsFunc(n.Readers, stays) {
			ids = append(ids, n.ID())
		}
	}
	return ids
}

// PruneArrangements is for the loop. It takes those that nothing will read out of a catalog that is about to be adopted.
func (b *Builder) PruneArrangements(next *catalog.Catalog) {
	if !slices.ContainsFunc(next.Changed(b.loop.Machine.Catalog()), b.adjoinsArrangement) {
		return
	}
	for _, id := range b.unused(next) {
		next.Remove(id)
	}
}

// adjoinsArrangement reports whether an object's node reads an arrangement, or is a table that has one.
func (b *Builder) adjoinsArrangement(id catalog.ID) bool {
	isArrangement := func(n *graph.Node) bool { return n.Object.Kind == catalog.Arrangement }
	n := b.loop.Machine.Graph.Node(id)
	return n != nil && (slices.ContainsFunc(n.Inputs, isArrangement) || slices.ContainsFunc(n.Readers, isArrangement))
}

// DropUnusedArrangements is for the loop. It makes an epoch without those that a job or a crash has left behind, if there are any.
func (b *Builder) DropUnusedArrangements() error {
	var unused []catalog.ID
	for name, n := range b.loop.Machine.Graph.Arrangements {
		if len(n.Readers) == 0 && n.Build == nil && b.arrangements.wanted[name] == 0 {
			unused = append(unused, n.ID())
		}
	}
	if unused == nil {
		return nil
	}
	e := b.loop.NewEntry()
	e.Catalog = b.loop.Machine.NextCatalog()
	for _, id := range unused {
		e.Catalog.Remove(id)
	}
	return b.loop.Submit(e)
}
