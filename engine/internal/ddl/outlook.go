package ddl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// A Prospect says what the commit of a draft would do about one object.
type Prospect struct {
	// Object is as the draft has it. Old is nil if that has made it.
	Object, Old *catalog.Object
	// Built says that the object is filled, and Rebuilt that some of its old state is made anew from its inputs.
	Built, Rebuilt bool
	// Sentences say what is kept, read again and sent.
	Sentences []string
	// Impossible, unless empty, lists the reasons why the commit would be refused.
	Impossible []string
}

func (p *Prospect) say(format string, args ...any) {
	p.Sentences = append(p.Sentences, fmt.Sprintf(format, args...))
}

// Outlook returns the prospects of the views, sinks and indexes that the draft's commit would build, each after those that it reads.
// Then come those of the sources that get another input, and of the views and sinks that stay as they are while an input's rows change.
func Outlook(ctx context.Context, r *Runner) (all []Prospect, _ error) {
	items, err := build.Survey(r.Snapshot, r.Draft, nil)
	if err != nil {
		return nil, err
	}
	for _, it := range items {
		if it.Plan == nil && it.New.Kind != catalog.Index {
			continue
		}
		p := Prospect{Object: it.New, Old: it.Old, Built: true}
		if err := p.describeBuild(ctx, r, it); err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	for _, o := range r.Draft.Changed() {
		if old := r.Draft.Base.Get(o.ID); old != nil && graph.Redirected(old, o) {
			p := Prospect{Object: o, Old: old}
			p.say("It finishes its old input, and reads the new one as a new source would. Its views keep their rows.")
			all = append(all, p)
		}
	}
	return append(all, followers(r, items)...), nil
}

func (p *Prospect) describeBuild(ctx context.Context, r *Runner, it *build.Item) error {
	if it.New.Kind == catalog.Index {
		p.say("It is filled from %s.", edit.Describe(r.Names.Get(it.New.On)))
		return nil
	}
	if it.Old != nil {
		p.describeState(it)
	}
	var inputs []string
	lost, err := build.Forgotten(r.Snapshot, r.Names.Catalog, it)
	if err != nil {
		return err
	}
	for _, id := range it.Rereads() {
		input := r.Names.Get(id)
		gone, err := lostFrom(ctx, r, input)
		if err != nil {
			return err
		}
		inputs, lost = append(inputs, edit.Describe(input)), append(lost, gone...)
	}
	switch {
	case inputs == nil && it.Old != nil:
		p.say("It reads no input again.")
	case inputs != nil:
		p.say("It reads all of %s%s.", strings.Join(inputs, " and "), either(it.Old != nil, " again", ""))
		p.Rebuilt = it.Old != nil
	}
	p.describeOutput(it)
	for _, l := range lost {
		if it.NeedsWholeHistory() {
			p.Impossible = append(p.Impossible, "It needs history that is gone: "+l.Message+". The option history = 'available' builds from what is left.")
		} else {
			p.say("Some history is gone: %s.", l.Message)
		}
	}
	return nil
}

func (p *Prospect) describeState(it *build.Item) {
	switch kept, rebuilt := countStateful(it); {
	case kept+rebuilt == 0:
	case rebuilt == 0:
		p.say("It keeps all its state.")
	case kept > 0:
		p.say("It keeps the state of %d of its %d operators that have any.", kept, kept+rebuilt)
	case it.Obstacle != "":
		p.say("It keeps no state, since %s.", it.Obstacle)
	default:
		p.say("It keeps no state.")
	}
}

func (p *Prospect) describeOutput(it *build.Item) {
	switch sink := it.New.Kind == catalog.Sink; {
	case it.Manner == build.Reconcile:
		p.say("It reads its output back, and sends the keys whose rows differ.")
	case it.Manner == build.FromNowOn && sink:
		p.say("It sends what it has not sent yet, and from then on the new query's rows. It sends nothing old again.")
	case it.Manner == build.FromNowOn:
		p.say("Its rows stay, and the new query rules from now on.")
	case sink && policy.Of(it.New).Snapshot:
		p.say("It sends all the rows that exist, and then their changes.")
	case sink:
		p.say("It sends only later changes.")
	}
}

// followers returns the prospects of the views and sinks that get the difference of a replaced view.
func followers(r *Runner, items []*build.Item) (all []Prospect) {
	c := r.Names.Catalog
	followed := differingInputs(c, items)
	if len(followed) == 0 {
		return nil
	}
	for _, o := range c.All() {
		if followed[o.ID] == nil || o.Kind == catalog.View || o.Plan == nil || r.Draft.IsNew(o) || r.Draft.Replaces(o) {
			continue
		}
		p, view := Prospect{Object: o, Old: r.Draft.Base.Get(o.ID)}, followed[o.ID].Name
		switch {
		case o.Kind == catalog.Sink && o.AppendOnly:
			p.say("It sends the rows that %s gains. If %[1]s loses a row, the change is refused, unless %[1]s has the option history = 'keep'.", view)
		case o.Kind == catalog.Sink:
			p.say("It sends the rows that differ through the change of %s.", view)
		case reliesOnPast(o):
			p.say("It keeps its state and takes the change of %s. If that alters rows which it relies on, it is built again.", view)
		default:
			p.say("It keeps its state and takes the change of %s.", view)
		}
		all = append(all, p)
	}
	return all
}

// differingInputs gives, for each object that depends on views whose readers get a difference, the first of those views.
func differingInputs(c *catalog.Catalog, items []*build.Item) map[catalog.ID]*catalog.Object {
	first := map[catalog.ID]*catalog.Object{}
	for _, it := range items {
		if it.Manner != build.Difference {
			continue
		}
		for queue := c.Dependants(it.New.ID); len(queue) > 0; queue = queue[1:] {
			if id := queue[0].ID; first[id] == nil {
				first[id], queue = it.New, append(queue, c.Dependants(id)...)
			}
		}
	}
	return first
}

// reliesOnPast reports whether a view's plan takes it that an input's old rows stay as they are.
func reliesOnPast(view *catalog.Object) bool {
	p, err := plan.Decode(view.Plan)
	return err == nil && slices.ContainsFunc(p.Scans(), func(scan plan.ScanUse) bool { return scan.AppendOnly || len(scan.TimeColumns) > 0 })
}

// lostFrom tells of the history of an input that could not be read again.
func lostFrom(ctx context.Context, r *Runner, input *catalog.Object) ([]*sql.Error, error) {
	if r.Snapshot.Catalog.Get(input.ID) == nil && input.ID >= catalog.FirstID {
		return nil, nil
	}
	return r.Core.Builds.Lost(ctx, r.Snapshot, input)
}

func isKept(it *build.Item, node int) bool { return it.Graft != nil && it.Graft.Origins[node].Kept }

// countStateful counts the operators with state that an item keeps, and those that it fills.
func countStateful(it *build.Item) (kept, rebuilt int) {
	for id := range it.Plan.Nodes {
		switch {
		case !it.Plan.Stateful(plan.NodeID(id)):
		case isKept(it, id):
			kept++
		default:
			rebuilt++
		}
	}
	return kept, rebuilt
}
