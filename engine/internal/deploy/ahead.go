package deploy

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// moveAhead takes the steps that cannot be in a transaction out of it, with those that they need.
func (p *planner) moveAhead() {
	var loners []*catalog.Object
	for _, id := range p.desired.objects {
		o := p.wanted(id).Object
		if ddl.OnItsOwn(p.desired.declarations[id].Statement) && p.isNew(o) {
			loners = append(loners, o)
		}
	}
	moved := map[*entry]bool{}
	for _, o := range withNeeds(p.desired.catalog, loners) {
		if p.desired.declarations[o.ID] == nil || !p.moveObject(version{o, p.desired.catalog}) {
			continue
		}
		moved[p.entryOf(o)] = true
		if p.live.Schemas[o.Schema] == nil {
			moved[p.schemaEntry(o.Schema)] = true
		}
	}
	for e := range moved {
		e.details = append(e.details, "That is done first, outside the transaction, and undone if the rest fails.")
	}
	p.ahead = slices.DeleteFunc(slices.Clone(p.together), func(s step) bool { return !moved[s.about] })
	p.together = slices.DeleteFunc(p.together, func(s step) bool { return moved[s.about] })
}

func (p *planner) isNew(o *catalog.Object) bool {
	old := keyOf(o).in(p.live)
	return old == nil || mustRecreate(version{old, p.live}, version{o, p.desired.catalog})
}

// moveObject reports whether an object has steps that go ahead. It refuses the object if they could not be undone.
func (p *planner) moveObject(next version) bool {
	e, old := p.entryOf(next.Object), keyOf(next.Object).in(p.live)
	if old == nil {
		return true
	}
	last := -1
	for i, s := range p.together {
		if s.about == e {
			last = i
		}
	}
	if last < 0 {
		return false
	}
	if !p.isNew(next.Object) && (old.Kind.HasOwnNames() || feedOf(next) == database) {
		p.together[last].undo = reversal(next, version{old, p.live})
	} else {
		p.together[last].undo = nil
	}
	if p.together[last].undo == nil {
		refusal := sql.Errorf(sql.FeatureNotSupported, "it would have to be replaced outside the transaction, where that cannot be undone").
			WithDetail("A source that replicates a database, its tables and a view on Flink are made first, with all that they need.").
			WithHint("Deploy twice: add those only the second time.")
		e.refuse(p.desired.declarations[next.ID].locateRefusal(refusal))
	}
	return true
}

// reversal returns the statements that give an object its old secret or options again, or nil if there are none.
func reversal(changed, old version) []parser.Statement {
	text, err := definition.CreateWithSecrets(old.catalog, old.Object)
	if err != nil {
		return nil
	}
	declared, err := parser.Parse(text)
	if err != nil {
		return nil
	}
	return compare(changed, old, declared[0]).statements
}
