package deploy

import (
	"context"
	"fmt"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/parser"
)

// unwanted returns the objects of a catalog that are in the files' schemas and not in the files, without the parts of tables.
func (p *planner) unwanted(c *catalog.Catalog) []*catalog.Object {
	return slices.DeleteFunc(c.Everything(), func(o *catalog.Object) bool {
		if !p.desired.scope[o.Schema] || definition.IsPart(c, o) {
			return true
		}
		next := keyOf(o).in(p.desired.catalog)
		return next != nil && p.desired.declarations[next.ID] != nil && !mustRecreate(version{o, c}, version{next, p.desired.catalog})
	})
}

// makeWay drops the unwanted objects that nothing else needs. Any other has to stay until its
// dependants have been replaced, so it is given another name if the files want its own.
func (p *planner) makeWay(ctx context.Context) {
	unwanted := p.unwanted(p.live)
	going := idSet(unwanted)
	staying := slices.DeleteFunc(p.live.Everything(), func(o *catalog.Object) bool {
		return going[o.ID] || going[o.On] && definition.IsPart(p.live, o)
	})
	needed := idSet(withNeeds(p.live, staying))
	for _, o := range staying {
		for _, stored := range o.Expressions() {
			for _, named := range (version{o, p.live}).namedIn(stored) {
				needed[named.ID] = true
			}
		}
	}
	for _, o := range dependantsFirst(p.live, unwanted) {
		e := p.noteDrop(o)
		p.dropping[o.ID] = e
		if !needed[o.ID] {
			p.do(ctx, step{statement: drop(o), about: e})
			continue
		}
		for _, part := range p.live.Parts(o.ID) {
			if definition.IsPart(p.live, part) {
				p.setAside(ctx, part, e)
			}
		}
		p.setAside(ctx, o, e)
	}
}

func (p *planner) setAside(ctx context.Context, o *catalog.Object, e *entry) {
	// A function is in the way of any other overload, to which its callers must go over.
	overloaded := o.Kind == catalog.Function && len(p.desired.catalog.Overloads([]string{o.Schema}, o.Name).All()) > 0
	if keyOf(o).in(p.desired.catalog) != nil || overloaded {
		p.do(ctx, step{statement: alter(o, parser.Rename{To: fmt.Sprint("weir_dropped_", o.ID)}), about: e})
	}
}

// dropLeftovers drops the unwanted objects that had to stay.
func (p *planner) dropLeftovers(ctx context.Context) {
	if p.refused() {
		return // What was refused may still need them.
	}
	for _, o := range dependantsFirst(p.draft(), p.unwanted(p.draft())) {
		e := p.dropping[o.ID]
		if e == nil {
			// It has been a column's sequence until now.
			e = p.noteDrop(o)
		}
		p.do(ctx, step{statement: drop(o), about: e})
		if e.refusal != nil {
			e.refusal.Hint = "Change or drop those first."
		}
	}
}

// dependantsFirst returns objects in an order in which they can be dropped. Sequences come last, since defaults use them.
func dependantsFirst(c *catalog.Catalog, objects []*catalog.Object) []*catalog.Object {
	var sequences, others []*catalog.Object
	listed := idSet(objects)
	for _, o := range slices.Backward(withNeeds(c, objects)) {
		switch {
		case !listed[o.ID]:
		case o.Kind != catalog.Sequence:
			others = append(others, o)
		case !listed[o.On]:
			sequences = append(sequences, o)
		}
	}
	return append(others, sequences...)
}

func (p *planner) noteDrop(o *catalog.Object) *entry {
	e := p.entryOf(o)
	e.action = remove
	switch {
	case o.Kind == catalog.Table:
		e.losses = append(e.losses, "Its rows are lost.")
	case o.Kind == catalog.Sequence:
		e.losses = append(e.losses, "Its position is lost.")
	case o.Kind == catalog.Secret:
		e.losses = append(e.losses, "Its value is lost.")
	case o.Kind == catalog.MaterializedView && !canBeMadeAgain(p.live, o):
		e.losses = append(e.losses, "Its rows are lost, and its inputs may not give them again.")
	case o.Kind == catalog.Sink && p.hasHeir(o):
		e.losses = append(e.losses, "Its position is lost, so the new sink with its destination sends everything again. ALTER SINK ... RENAME TO keeps that.")
	case o.Kind == catalog.Sink:
		e.details = append(e.details, "It sends nothing more. What it has sent stays.")
	case connector.TraitsOf(o).Replicates:
		e.details = append(e.details, "Its database stops keeping a log for it.")
	}
	return e
}

// hasHeir reports whether the files have a new sink that writes where one does.
func (p *planner) hasHeir(sink *catalog.Object) bool {
	return !connector.TraitsOf(sink).Discards && slices.ContainsFunc(p.desired.catalog.All(), func(o *catalog.Object) bool {
		return o.Kind == catalog.Sink && keyOf(o).in(p.live) == nil && connector.EndOf(o) == connector.EndOf(sink)
	})
}

// noteLostSources tells of the rows that a view had from a source which is dropped. Whatever takes that one's place may lack its history.
func (p *planner) noteLostSources(e *entry, old *catalog.Object) {
	if old == nil || old.Kind != catalog.MaterializedView {
		return
	}
	for _, input := range withNeeds(p.live, []*catalog.Object{old}) {
		if input.Kind == catalog.Source && p.dropping[input.ID] != nil {
			e.losses = append(e.losses, "What it had from the source "+input.SQLName()+" is lost, unless its new inputs give that again.")
		}
	}
}

// canBeMadeAgain reports whether a materialized view holds nothing but what follows from the rows that the server stores.
func canBeMadeAgain(c *catalog.Catalog, view *catalog.Object) bool {
	if view.Job != "" || view.Options[policy.TTL] != "" || view.KeptRows {
		return false
	}
	physical, err := plan.Decode(view.Plan)
	if err != nil || slices.ContainsFunc(physical.Nodes, func(n *plan.Node) bool { return n.DependsOnTiming() || n.Unrepeatable() != "" }) {
		return false
	}
	for id := range physical.Reads() {
		input := c.Get(id)
		if input == nil || !input.Stored() || input.Options[policy.TTL] != "" && !input.RetractsExpired() {
			return false
		}
	}
	return true
}
