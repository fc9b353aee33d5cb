package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// followsInput is said of an object whose own statement is as it was.
const followsInput = "It follows a change of what it reads."

// A planner makes a plan. It rehearses each step as it finds it, and compares the next object with the
// result. So it sees what the earlier steps do to that object, such as a new column behind a star.
type planner struct {
	*Plan
	// rehearsal has the catalog as the steps so far leave it.
	rehearsal *ddl.Runner
	live      *catalog.Catalog
	desired   *desired
	// steps is the list of the plan that is being filled.
	steps *[]step
	// dropping has the entry of each object that the server has and the files lack.
	dropping map[catalog.ID]*entry
	// failure is an error that is not about the files, such as a cancellation. No step is tried after one.
	failure error
}

func (p *planner) draft() *catalog.Catalog { return p.rehearsal.Names.Catalog }

func (p *planner) plan(ctx context.Context) error {
	p.steps = &p.together
	err := p.rehearsal.Together(ctx, func() error {
		p.roles(ctx)
		p.schemas(ctx)
		p.makeWay(ctx)
		for _, id := range p.desired.objects {
			p.define(ctx, p.wanted(id))
		}
		p.dropLeftovers(ctx)
		return p.failure
	})
	switch {
	case p.failure != nil:
		return p.failure
	case p.refused():
		// The draft is not what the files ask for, so nothing that follows from it is worth telling.
		return nil
	case err != nil:
		return err
	}
	p.steps = &p.access
	p.alignAccess(ctx)
	p.alignOwningColumns(ctx)
	if p.failure != nil {
		return p.failure
	}
	if len(p.together) > 0 {
		p.verify()
		if err := p.foresee(ctx); err != nil {
			return err
		}
		p.moveAhead()
	}
	p.noteOtherSchemas()
	return nil
}

func (p *planner) wanted(id catalog.ID) version {
	return version{p.desired.catalog.Get(id), p.desired.catalog}
}

func (p *planner) refused() bool {
	return slices.ContainsFunc(p.entries, func(e *entry) bool { return e.refusal != nil })
}

// do rehearses a step, and adds it to the plan. If it fails, what it is about is refused.
func (p *planner) do(ctx context.Context, s step) {
	if p.failure != nil || s.about.refusal != nil {
		return
	}
	err := s.run(ctx, p.rehearsal)
	refusal, isRefusal := errors.AsType[*sql.Error](s.blame(err))
	switch {
	case err == nil:
		*p.steps = append(*p.steps, s)
	case isRefusal && ctx.Err() == nil:
		s.about.refuse(refusal)
	default:
		p.failure = err
	}
}

func (p *planner) schemas(ctx context.Context) {
	for _, name := range slices.Sorted(maps.Keys(p.desired.schemas)) {
		e := p.schemaEntry(name)
		if p.live.Schemas[name] == nil {
			e.action = create
			p.do(ctx, step{
				statement: &parser.CreateSchema{Name: parser.Ident{Name: name, Pos: -1}}, from: p.desired.schemas[name], about: e,
				undo: []parser.Statement{&parser.Drop{Kind: parser.Schema, Names: []parser.Name{{Name: name, Pos: -1}}}},
			})
		}
	}
}

func (p *planner) schemaEntry(name string) *entry {
	return p.entry("schema", function.QuoteIdentifier(name))
}

// define makes one of the files' objects, or changes the one that the server has.
func (p *planner) define(ctx context.Context, next version) {
	e, d := p.entryOf(next.Object), p.desired.declarations[next.ID]
	old := keyOf(next.Object).in(p.live)
	isNew := p.isNew(next.Object)
	if isNew && e.action == remove {
		e.action = rebuild
		e.details = append(e.details, "It is dropped and made anew.")
	} else if isNew {
		e.action = create
	}
	if p.awaitsRefused(next) {
		return
	}
	if isNew {
		p.create(ctx, next, d, e)
		return
	}
	present := version{keyOf(old).in(p.draft()), p.draft()}
	if present.Object == nil {
		// An index goes with a column that is dropped, even if that is added again.
		e.action = rebuild
		p.create(ctx, next, d, e)
		return
	}
	diff := difference{details: []string{followsInput}, statements: []parser.Statement{creation(d.Statement, true)}}
	if !p.rehearsal.IsBroken(present.ID) {
		diff = compare(present, next, d.Statement)
	}
	if !diff.empty() {
		p.change(ctx, version{old, p.live}, next, diff)
	}
	p.renameSequences(ctx, next, d, e)
}

// awaitsRefused reports whether an object needs one that has been refused, whose error it would only echo.
func (p *planner) awaitsRefused(v version) bool {
	for _, id := range needs(v.Object) {
		needed := v.catalog.Get(id)
		if needed == nil || p.desired.declarations[id] == nil {
			continue
		}
		if e := p.entryOf(needed); e.refusal != nil || e.blocked {
			p.entryOf(v.Object).blocked = true
			p.entryOf(v.Object).details = []string{"It cannot be planned while " + e.title() + " is held up."}
			return true
		}
	}
	return false
}

func (p *planner) create(ctx context.Context, next version, d *declaration, e *entry) {
	s := step{statement: creation(d.Statement, false), from: d, about: e, undo: []parser.Statement{drop(next.Object)}}
	switch declared := s.statement.(type) {
	case *parser.CreateIndex:
		declared.Name.Name = next.Name
	case *parser.ImportSchema:
		if keyOf(next.Object).in(p.draft()) != nil {
			return // It came with an earlier table.
		}
		s.statement, s.undo = p.importOfMissing(d)
	}
	p.do(ctx, s)
	p.renameSequences(ctx, next, d, e)
}

// importOfMissing returns an IMPORT of those of a declaration's tables that the server lacks, and what drops them again.
func (p *planner) importOfMissing(d *declaration) (_ *parser.ImportSchema, undo []parser.Statement) {
	missing := *d.Statement.(*parser.ImportSchema)
	missing.Only, missing.Except = nil, nil
	for _, id := range p.desired.objects {
		if t := p.wanted(id); p.desired.declarations[id] == d && keyOf(t.Object).in(p.draft()) == nil {
			missing.Only, undo = append(missing.Only, parser.Ident{Name: t.Upstream.Table, Pos: -1}), append(undo, drop(t.Object))
		}
	}
	return &missing, undo
}

// renameSequences gives the sequences of a table's columns the names that the files give them.
func (p *planner) renameSequences(ctx context.Context, table version, d *declaration, e *entry) {
	for _, rename := range d.renames {
		name := rename.Statement.(*parser.Alter).Changes[0].(parser.Rename).To
		named := table.catalog.Find(table.Schema, name)
		if named == nil {
			continue // A later statement has renamed it again.
		}
		if present := (version{named, table.catalog}).counterpartIn(p.draft()); present != nil && present.Name != name {
			e.changed("Renames the sequence " + present.Name + " to " + name + ".")
			p.do(ctx, step{statement: alter(present, parser.Rename{To: name}), from: rename, about: e})
		}
	}
}

func (p *planner) change(ctx context.Context, old, next version, diff difference) {
	e, d := p.entryOf(next.Object), p.desired.declarations[next.ID]
	// What the user has edited says more than what the earlier steps have made of it.
	if edited := compare(old, next, d.Statement); !edited.empty() {
		e.changed(edited.details...)
	} else {
		e.changed(followsInput)
	}
	e.losses = append(e.losses, diff.losses...)
	if old.Job != "" && slices.ContainsFunc(diff.statements, replacesView) {
		diff.refuse("A view on Flink cannot be replaced. " + renameHint)
	}
	if len(diff.obstacles) > 0 {
		e.refuse(d.locateRefusal(sql.Errorf(sql.FeatureNotSupported, "%s", strings.Join(diff.obstacles, " "))))
	}
	for _, statement := range diff.statements {
		p.do(ctx, step{statement: statement, from: d, about: e})
	}
	if diff.refills {
		e.changed("After the commit, its messages are read again to fill the new columns.")
		p.afterwards = append(p.afterwards, step{statement: alter(old.Object, parser.Resync{}), from: d, about: e})
	}
}

func replacesView(statement parser.Statement) bool {
	_, replaces := statement.(*parser.CreateView)
	return replaces
}

// verify refuses each object that the steps have not made as the files have it, so that no change is passed over in silence.
func (p *planner) verify() {
	for _, id := range p.desired.objects {
		next, d := p.wanted(id), p.desired.declarations[id]
		remaining := []string{"It would be missing."}
		if made := keyOf(next.Object).in(p.draft()); made != nil {
			diff := compare(version{made, p.draft()}, next, d.Statement)
			remaining = slices.Concat(diff.details, diff.obstacles)
		}
		if len(remaining) > 0 {
			refusal := sql.Unsupported("this change").WithDetail("What no statement would do: %s", strings.Join(remaining, " ")).WithHint(renameHint)
			p.entryOf(next.Object).refuse(d.locateRefusal(refusal))
		}
	}
}

// foresee adds what the commit would keep, read again and send, also for the dependants that are carried along.
func (p *planner) foresee(ctx context.Context) error {
	prospects, err := ddl.Outlook(ctx, p.rehearsal)
	if err != nil {
		return err
	}
	for _, prospect := range prospects {
		o := prospect.Object
		if definition.IsPart(p.draft(), o) {
			continue
		}
		e := p.entryOf(o)
		if prospect.Built && e.action == keep {
			e.changed(followsInput)
		}
		if e.action == change && (prospect.Rebuilt || prospect.Built && (prospect.Old == nil || o.Kind == catalog.Index)) {
			e.action = rebuild
			p.noteLostSources(e, prospect.Old)
		}
		e.details = append(e.details, prospect.Sentences...)
		if len(prospect.Impossible) > 0 {
			e.refuse(sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s", strings.Join(prospect.Impossible, " ")))
		}
	}
	return nil
}

// noteOtherSchemas tells of the objects that the files have no say over.
func (p *planner) noteOtherSchemas() {
	counts := map[string]int{}
	for _, o := range p.live.Everything() {
		if !p.desired.scope[o.Schema] && !catalog.IsSystemSchema(o.Schema) && !o.IsTemporary() && !definition.IsPart(p.live, o) {
			counts[o.Schema]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		e := p.schemaEntry(name)
		e.details = append(e.details, fmt.Sprintf("The files define nothing in it, so what it holds is left alone (%d in all).", counts[name]))
	}
}
