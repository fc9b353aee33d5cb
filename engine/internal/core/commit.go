package core

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
)

// maxStepCommits bounds the commits that share a step.
const maxStepCommits = 4096

// A Write is a transaction's changes to one table.
type Write struct {
	// Table is the definition that the rows were made and checked for.
	Table *catalog.Object
	// Rows has every column. It retracts each row that is deleted or updated,
	// exactly as it was read, and inserts each new one.
	// The changes of one key are in the order in which they were made.
	Rows []*changelog.Batch
	// More, unless nil, yields the changes that follow Rows, in order, which need not fit in memory together.
	// It may be called several times, from any one goroutine, until Commit or Define returns. Its batches may be kept.
	More incremental.Slices
	// Read is the earliest epoch in which a row that it retracts may have been read.
	Read changelog.Epoch
}

type commit struct {
	writes    []Write
	unchanged []unchangedRow
	verdict   error
	done      outcome
}

// Commit applies writes, at most one to a table, in one epoch. It returns when
// that is durable and visible in every view. It fails with 40001 if a retracted
// row or a table's definition has changed since it was read, and with 23505 if
// a unique key is taken; the epoch that conflicts is then visible too.
//
// Once the writes are queued, ctx has no effect: a sequenced step never rolls back.
func (c *Core) Commit(ctx context.Context, writes []Write) error {
	writes, err := loaded(writes)
	if err != nil {
		return err
	}
	queued := &commit{writes: consolidated(writes), done: newOutcome()}
	queued.unchanged = unchangedRows(writes, queued.writes)
	if ctx.Err() != nil { // The queue nearly always has room, and select would then choose at random.
		return context.Cause(ctx)
	}
	select {
	case c.commits <- queued:
		return c.await(context.Background(), queued.done) //nolint:contextcheck // see above
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.stopping.Done():
		return c.stopCause()
	}
}

// loaded returns writes with all of their changes in Rows.
func loaded(writes []Write) ([]Write, error) {
	for i, w := range writes {
		if w.More == nil {
			continue
		}
		rows := slices.Clone(w.Rows)
		err := w.More(func(batches []*changelog.Batch) error {
			rows = append(rows, batches...)
			return nil
		})
		if err != nil {
			return nil, err
		}
		writes = slices.Clone(writes)
		writes[i].Rows, writes[i].More = rows, nil
	}
	return writes, nil
}

func consolidated(writes []Write) []Write {
	net := make([]Write, len(writes))
	for i, w := range writes {
		net[i] = Write{Table: w.Table, Rows: changelog.Consolidate(w.Rows), Read: w.Read}
	}
	return net
}

// takeCommits judges the commits that wait, and adds those that pass to r.
func (s *sequencer) takeCommits(r *record) ([]*commit, error) {
	commits := s.waiting
	s.waiting = nil
	for len(s.commits) > 0 && len(commits) < maxStepCommits {
		commits = append(commits, <-s.commits)
	}
	if len(commits) == 0 {
		return nil, nil
	}
	judge := newJudge(s)
	for _, c := range commits {
		if c.verdict = s.diskFull; c.verdict != nil {
			continue
		}
		if c.verdict = judge.admitCommit(c, r); judge.fault != nil {
			return nil, judge.fault
		}
	}
	for _, in := range r.Inputs {
		in.batches = gathered(in.batches, s.options.BatchRows)
		in.Batches = len(in.batches)
	}
	return commits, nil
}

// gathered joins neighbouring small batches, up to a number of rows. The
// journal, the relation and each operator have a cost per batch that is many times that per row.
func gathered(batches []*changelog.Batch, most int) []*changelog.Batch {
	const smallBytes = 1 << 20
	joined := batches[:0]
	for len(batches) > 0 {
		n, rows, size := 1, batches[0].Len(), batches[0].Size()
		for ; n < len(batches) && rows+batches[n].Len() <= most && size+batches[n].Size() <= smallBytes; n++ {
			rows, size = rows+batches[n].Len(), size+batches[n].Size()
		}
		b := batches[0]
		if n > 1 {
			b = b.Empty(rows)
			for _, part := range batches[:n] {
				b.AppendRange(part, 0, part.Len())
			}
		}
		joined, batches = append(joined, b), batches[n:]
	}
	return joined
}

// A judge checks commits against every sequenced epoch, published or not, and
// against the commits before them in their own step.
type judge struct {
	*sequencer
	// accepted and trial give, for the keys that this step's earlier commits and
	// the present one touch, the row that now holds the key: nil for none.
	accepted, trial map[slot][]byte
	found           map[catalog.ID]*changelog.Batch
	fault           error // of the disk
}

// A slot is a key of a table or unique index.
type slot struct {
	relation catalog.ID
	key      string
}

func newJudge(s *sequencer) *judge {
	return &judge{sequencer: s, accepted: map[slot][]byte{}, trial: map[slot][]byte{}, found: map[catalog.ID]*changelog.Batch{}}
}

var errConflict = sql.Errorf(sql.SerializationFailure, "could not serialize access due to concurrent update")

// admit adds writes to r, or returns why not.
func (j *judge) admit(writes []Write, r *record) error {
	clear(j.trial)
	for _, w := range writes {
		n := j.nodes[w.Table.ID]
		if n == nil || n.obj != w.Table {
			return errConflict.WithDetail("The table %q was altered or dropped.", w.Table.Name)
		}
		if n.heldBy != nil {
			return n.heldBy
		}
		if err := j.checkKeys(n.obj, w.Rows); err != nil {
			return err
		}
		for _, index := range n.indexes {
			if !index.obj.Unique {
				continue
			}
			if err := j.checkKeys(index.obj, w.Rows); err != nil {
				return err
			}
		}
	}
	for key, row := range j.trial {
		j.accepted[key] = row
	}
	for _, w := range writes {
		if n := j.nodes[w.Table.ID]; n.Clock != nil {
			j.fault = errors.Join(j.fault, j.admitTransaction(r, n, w.Rows))
			continue
		}
		for _, b := range w.Rows {
			r.add(w.Table.ID, b)
		}
	}
	return nil
}

// checkKeys checks consolidated changes, retractions first, against one unique key.
func (j *judge) checkKeys(obj *catalog.Object, batches []*changelog.Batch) error {
	// A row id is new when it is inserted, or else was retracted just before.
	byRowID := len(obj.Key) == 1 && obj.Columns[obj.Key[0]].RowID
	if byRowID && !slices.ContainsFunc(batches, (*changelog.Batch).Retracts) {
		return nil
	}
	var keys changelog.Keys
	for _, b := range batches {
		keys.Encode(b, obj.Key)
		for i, weight := range b.Weights {
			if changelog.HasNull(b, obj.Key, i) {
				continue
			}
			at := slot{obj.ID, string(keys.At(i))}
			holder, row := j.holder(obj, at), changelog.AppendRow([]byte{}, b.Columns, i)
			switch {
			case weight < 0 && (weight < -1 || holder == nil || !bytes.Equal(holder, row)):
				return errConflict
			case weight < 0:
				j.trial[at] = nil
			case weight > 1 || holder != nil:
				return DuplicateKey(obj, b, i)
			default:
				j.trial[at] = row
			}
		}
	}
	return nil
}

// holder returns the row that holds a key, or nil.
func (j *judge) holder(obj *catalog.Object, at slot) []byte {
	if row, ok := j.trial[at]; ok {
		return row
	}
	if row, ok := j.accepted[at]; ok {
		return row
	}
	found := j.found[obj.ID]
	if found == nil {
		found = changelog.NewBatch(obj.Types(), 1)
		j.found[obj.ID] = found
	}
	found.Reset()
	if err := j.latest().Find(obj.ID, []byte(at.key), found); err != nil {
		j.fault = err
	}
	if found.Len() == 0 {
		return nil
	}
	return changelog.AppendRow([]byte{}, found.Columns, 0)
}
