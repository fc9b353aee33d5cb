package engine

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/sequence"
)

// ownSequences has the positions of the sequences that a transaction has made or restarted. No other draws on those positions.
type ownSequences map[catalog.ID]ownSequence

type ownSequence struct {
	at sequence.Position
	// restartedFrom has the position that each restart has left, which a rollback returns to.
	restartedFrom []sequence.Position
}

// moveSequence makes a sequence the transaction's own, at a position.
func (t *transaction) moveSequence(o *catalog.Object, to sequence.Position) {
	if t.sequences == nil {
		t.sequences = ownSequences{}
	}
	t.sequences[o.ID] = ownSequence{at: to, restartedFrom: t.sequences[o.ID].restartedFrom}
}

// restartSequence moves a sequence in a way that a rollback undoes.
func (t *transaction) restartSequence(o *catalog.Object, to sequence.Position) {
	if s, own := t.sequences[o.ID]; own {
		s.restartedFrom = append(slices.Clip(s.restartedFrom), s.at)
		t.sequences[o.ID] = s
	}
	t.moveSequence(o, to)
}

// rolledBackTo returns the positions after a rollback to a savepoint. That undoes a restart, but gives no value back.
func (own ownSequences) rolledBackTo(saved ownSequences, d draft.Draft) ownSequences {
	kept := ownSequences{}
	for id, s := range own {
		then, was := saved[id]
		if !was && (d.Empty() || d.Base.Get(id) != nil) {
			continue
		}
		if restarts := len(then.restartedFrom); len(s.restartedFrom) > restarts {
			s = ownSequence{at: s.restartedFrom[restarts], restartedFrom: then.restartedFrom}
		}
		kept[id] = s
	}
	return kept
}

// recordedIn returns a draft in which each new sequence begins where the transaction has left it.
func (own ownSequences) recordedIn(d draft.Draft) draft.Draft {
	if len(own) == 0 {
		return d
	}
	next := d.Catalog.Clone()
	for id, s := range own {
		if o := next.Get(id); o != nil && d.IsNew(o) {
			o = o.Clone()
			o.Counter = new(*o.Counter)
			o.Counter.Begin = new(catalog.Position(s.at))
			next.Put(o)
		}
	}
	return d.With(d.Base, next)
}

// storeRestarts follows a commit. It moves the sequences that were committed before, and that the transaction has restarted.
func (own ownSequences) storeRestarts(e *Engine, d draft.Draft) error {
	if len(own) == 0 {
		return nil
	}
	c, err := e.catalog()
	if err != nil {
		return err
	}
	for id, s := range own {
		if o := c.Get(id); o != nil && !d.IsNew(o) {
			if err := e.sequences.Set(o, s.at); err != nil {
				return err
			}
		}
	}
	return nil
}
