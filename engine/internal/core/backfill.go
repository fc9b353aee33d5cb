package core

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// sliceBatches is how many batches of stored rows a backfill reads between two steps.
const sliceBatches = 32

// A backfill brings a new node up to date, a slice at a time between steps.
//
// A stored input is scanned in key order, always at the latest epoch, and its
// live changes reach the node only if they are behind the cursor. A source's
// live rows reach the node from the start, while a private reader supplies the
// messages before them; a source never retracts, so the order does not matter.
// But a lookup does not correct its answers, so where there is one the sources
// are put off until the scans are over.
//
// None of this is journalled. The node is in no catalog until it is whole, and
// a start discards whatever such a node has stored.
type backfill struct {
	planned *catalog.Catalog
	also    Edit
	done    outcome
	// creator, unless nil, gives the backfill up when it ends, even within a step.
	creator context.Context
	// eager starts the node's sources at once, and leaves it out of the catalog
	// when it has been filled. Its creator then decides what becomes of it.
	eager, filled bool
	// replaces is the view whose name the node has, if it is to replace one.
	replaces catalog.ID
	// transfer, unless nil, feeds the node from operators of that view.
	transfer *transfer
	// wholeHistory refuses a source whose start has been deleted.
	wholeHistory bool
	// failure is why the backfill was given up.
	failure error
	// discard throws the node's output away while it is being built.
	discard bool

	// scans holds the stored inputs that have rows left. The first is under way.
	scans  []catalog.ID
	cursor []byte
	// copiesMet serves the markReader of the scan that is under way.
	copiesMet map[string]int64
	// replays holds the sources that have earlier messages left.
	replays map[catalog.ID]*replay
	pace    pace
	// sources lists every source among the inputs, and putOff those that the node does not hear yet.
	sources, putOff []catalog.ID
	// unchecked holds the rows that a unique index has gained since its keys were checked.
	unchecked []*changelog.Batch
	rowsRead  int64
	warnings  []*sql.Error
}

func (s *sequencer) startBackfill(obj *catalog.Object, b *backfill) error {
	if err := b.stillPossible(obj, s.catalog); err != nil {
		return err
	}
	// Any checkpoint that holds state under this id also holds the catalog that has used it up.
	s.catalog = s.catalog.Clone()
	obj.ID = s.catalog.NewID()
	if b.transfer != nil {
		if err := s.startTransfer(b); err != nil {
			return err
		}
	}
	n, err := s.addNode(obj, startingProgress())
	if err != nil {
		return err
	}
	n.backfill, b.replays, b.pace = b, map[catalog.ID]*replay{}, s.options.newPace()
	if old := s.nodes[b.replaces]; old != nil {
		n.Raised = raisesAmong(old.Raised, n.peers)
	}
	if b.discard {
		n.rows = nil
	}
	s.link()
	for _, id := range scanOrder(n) {
		// The plan relies on what its inputs promised when it was made.
		if was, is := b.planned.Get(id), s.nodes[id].obj; was != nil && n.plan != nil && (was.Home != is.Home || was.RetractsExpired() != is.RetractsExpired()) {
			return s.check(s.abandon(n, errConflict.WithDetail("The %s %q was changed meanwhile.", is.Kind, is.Name)))
		}
		if s.nodes[id].rows == nil {
			b.sources = append(b.sources, id)
		} else if b.scans = append(b.scans, id); b.wholeHistory {
			if err := b.warn(freesRows(s.nodes[id].obj)); err != nil {
				return s.check(s.abandon(n, err))
			}
		}
	}
	if b.putOff = b.sources; n.plan == nil || len(n.plan.LookupRelations()) == 0 {
		if err := s.startReplays(n); err != nil {
			return s.check(s.abandon(n, err))
		}
	}
	s.tuneSources()
	return nil
}

// scanOrder lists a node's inputs with those that lookups read first, so that
// existing rows find the existing answers.
func scanOrder(n *node) []catalog.ID {
	looked := map[catalog.ID]int{}
	if n.plan != nil {
		for _, id := range n.plan.LookupRelations() {
			looked[id] = -1
		}
	}
	return slices.SortedFunc(maps.Keys(n.reads), func(a, b catalog.ID) int {
		return cmp.Or(cmp.Compare(looked[a], looked[b]), cmp.Compare(a, b))
	})
}

// stillPossible returns why obj can no longer be added to a catalog, if there is a reason.
func (b *backfill) stillPossible(obj *catalog.Object, current *catalog.Catalog) error {
	if other := current.Find(obj.Schema, obj.Name); other != nil && other.ID != b.replaces {
		return sql.Errorf(sql.DuplicateTable, "relation %q already exists", obj.Name)
	}
	if old := current.Get(b.replaces); b.transfer != nil && (old == nil || old.StoredAt() != b.transfer.home) {
		return errConflict.WithDetail("The view %q was replaced or dropped meanwhile.", obj.Name)
	}
	for _, id := range append([]catalog.ID{obj.On}, obj.Depends...) {
		before, now := b.planned.Get(id), current.Get(id)
		switch {
		case before == nil:
		case now == nil:
			return sql.Errorf(sql.UndefinedTable, "%s %q was dropped while %q was being built", before.Kind, before.Name, obj.Name)
		case !slices.EqualFunc(before.Columns, now.Columns, sameLayout):
			return sql.Errorf(sql.SerializationFailure, "%s %q was altered while %q was being built", now.Kind, now.Name, obj.Name)
		}
	}
	return nil
}

func sameLayout(a, b catalog.Column) bool { return a.Type == b.Type && a.Hidden == b.Hidden }

// admit returns those of an input's live changes that the scan will not meet.
func (b *backfill) admit(input *node, batches []*changelog.Batch) (passed []*changelog.Batch) {
	if !b.awaitsScan(input) {
		return batches
	}
	for _, batch := range batches {
		if rows := b.passed(input, batch); len(rows) > 0 {
			passed = append(passed, batch.Select(rows))
		}
	}
	return passed
}

// admitBehind is admit for rows that came behind the watermark.
func (b *backfill) admitBehind(input *node, all []incremental.Behind) (passed []incremental.Behind) {
	if !b.awaitsScan(input) {
		return all
	}
	for _, behind := range all {
		if rows := b.passed(input, behind.Rows); len(rows) > 0 {
			passed = append(passed, behind.Select(rows))
		}
	}
	return passed
}

// awaitsScan reports whether an input has rows left to scan, or is a source that has been put off.
func (b *backfill) awaitsScan(input *node) bool {
	return slices.Contains(b.scans, input.obj.ID) || slices.Contains(b.putOff, input.obj.ID)
}

// passed returns the rows that lie behind the cursor, of an input that awaits its scan.
func (b *backfill) passed(input *node, batch *changelog.Batch) []int32 {
	if slices.Index(b.scans, input.obj.ID) != 0 || b.cursor == nil {
		return nil
	}
	return input.rows.Passed(batch, b.cursor)
}

// unfinished reports whether an input has earlier rows to come.
func (b *backfill) unfinished(input *node) bool {
	return b.awaitsScan(input) || b.replays[input.obj.ID] != nil
}

// frontiers returns how far the earlier rows of an unfinished input have come.
func (b *backfill) frontiers(input *node) frontiers {
	r := b.replays[input.obj.ID]
	if r == nil || input.Frontiers == nil {
		return nil
	}
	return frontiers{timeColumn(input.obj): eventtime.Frontier(min(r.judge.Watermark, input.Clock.Watermark), input.obj.Watermark.Lateness)}
}

// advanceBackfills gives each backfill one slice, and reports whether any had work.
func (s *sequencer) advanceBackfills() (busy bool, err error) {
	for _, n := range s.backfills {
		// One may have been given up just now, when an earlier one took its name.
		if s.nodes[n.obj.ID] != n || n.backfill.filled && n.backfill.transfer == nil {
			continue
		}
		worked, err := s.advanceBackfill(n)
		if err != nil {
			return false, err
		}
		busy = busy || worked
	}
	return busy, nil
}

func (s *sequencer) advanceBackfill(n *node) (worked bool, err error) {
	b := n.backfill
	var taken intake
	s.now = s.newRecord().Now
	defer taken.release()
	var refusal error
	current := b.transfer == nil
	if len(b.scans) > 0 {
		err = s.scanSlice(n)
	} else if refusal = s.startReplays(n); refusal == nil {
		if refusal = s.replaySlice(n, &taken); refusal == nil {
			current, refusal = s.transferSlice(n)
		}
	}
	finished := current && !b.filled && len(b.scans)+len(b.putOff)+len(b.replays) == 0
	if finished {
		s.enqueue(n)
	}
	if worked = n.queued || len(taken.chunks) > 0; err == nil && n.queued {
		s.flushing = finished
		s.outdate()
		start := time.Now()
		if err = s.runReady(); taken.full {
			b.pace.note(time.Since(start))
		}
	}
	if err == nil && refusal == nil {
		refusal, err = s.checkUnique(n)
	}
	switch {
	case err != nil:
		return false, err
	case refusal != nil:
		return true, s.abandon(n, refusal)
	case n.Broken != nil:
		return true, s.abandon(n, n.Broken)
	case finished && b.eager:
		b.filled = true
		b.done <- nil
	case finished:
		return true, s.attach(n)
	}
	return worked, nil
}

func (s *sequencer) scanSlice(n *node) (err error) {
	b := n.backfill
	input := s.nodes[b.scans[0]]
	scan := storage.Scan{Columns: columnsInUse(input.obj, n), Resume: b.cursor, Limit: sliceBatches * s.options.BatchRows}
	marks, err := s.newMarkReader(n, input)
	if err != nil {
		return err
	}
	if marks != nil {
		scan.Columns = nil
	}
	b.cursor, err = s.latest().Scan(input.obj.StoredAt(), scan, func(rows *changelog.Batch) error {
		b.rowsRead += int64(rows.Len())
		if marks == nil {
			s.deliver(n, input.obj.ID, []*changelog.Batch{rows})
			return nil
		}
		c, err := s.readMarks(marks, rows)
		s.deliver(n, input.obj.ID, c.punctual, c.behind...)
		return err
	})
	if b.cursor == nil {
		b.scans = b.scans[1:]
	}
	s.enqueue(n)
	return err
}
