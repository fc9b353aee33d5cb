package engine

import (
	"maps"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/sequence"
)

// ownSequences has the positions of the sequences that a transaction has made or restarted. No other draws on those positions.
type ownSequences map[catalog.ID]sequence.Position

// moveSequence makes a sequence the transaction's own, at a position.
func (t *transaction) moveSequence(o *catalog.Object, to sequence.Position) {
	if t.sequences == nil {
		t.sequences = ownSequences{}
	}
	t.sequences[o.ID] = to
}

// rolledBackTo returns the positions after a rollback to a savepoint. That undoes a restart, but gives no value back.
func (own ownSequences) rolledBackTo(saved ownSequences, d draft.Draft) ownSequences {
	kept := maps.Clone(own)
	maps.DeleteFunc(kept, func(id catalog.ID, _ sequence.Position) bool {
		_, was := saved[id]
		return !was && (d.Empty() || d.Base.Get(id) != nil)
	})
	return kept
}

// recordedIn returns a draft in which each new sequence begins where the transaction has left it.
func (own ownSequences) recordedIn(d draft.Draft) draft.Draft {
	if len(own) == 0 {
		return d
	}
	next := d.Catalog.Clone()
	for id, at := range own {
		if o := next.Get(id); o != nil && d.IsNew(o) {
			o = o.Clone()
			o.Counter = new(*o.Counter)
			o.Counter.Begin = new(catalog.Position(at))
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
	for id, at := range own {
		if o := c.Get(id); o != nil && !d.IsNew(o) {
			if err := e.sequences.Set(o, at); err != nil {
				return err
			}
		}
	}
	return nil
}
