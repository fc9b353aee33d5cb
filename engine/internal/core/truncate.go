package core

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
)

// Truncate deletes every row of the given tables in one epoch, however many
// they are. It returns, and fails, as Commit does.
func (c *Core) Truncate(ctx context.Context, tables []*catalog.Object) error {
	done := newOutcome()
	err := c.do(ctx, func(s *sequencer) error {
		r, refusal := s.newRecord(), s.store.Room()
		for _, table := range tables {
			if refusal == nil {
				refusal = newJudge(s).admit([]Write{{Table: table}}, r)
			}
			r.input(table.ID).Truncate = true
		}
		if refusal == nil {
			if err := s.check(s.step(r, true)); err != nil {
				return err
			}
		}
		s.replyWhenPublished(done, refusal)
		return nil
	})
	if err != nil {
		return err
	}
	return c.await(context.Background(), done) //nolint:contextcheck // a sequenced step never rolls back
}

// truncated returns the change that replaces all of a table's rows by the given ones.
func (s *sequencer) truncated(n *node, rows []*changelog.Batch) (change, error) {
	output := collector{sequencer: s, types: n.types}
	err := s.retractStored(n, &output)
	for ; err == nil && len(rows) > 0; rows = rows[1:] {
		err = output.take(0, rows[0])
	}
	return output.net(), err
}

// truncations returns the number of batches that come before each of an input's truncations.
func (in *input) truncations() []int {
	if in.Truncate && in.TruncateAfter == nil {
		return []int{0}
	}
	return in.TruncateAfter
}

// retractStored gives output the retraction of each row that a node stores.
func (s *sequencer) retractStored(n *node, output *collector) error {
	defer s.outdate()
	_, err := s.latest().Scan(n.obj.StoredAt(), storage.Scan{}, func(b *changelog.Batch) error { return output.take(0, negated(b)) })
	return err
}

// negated reverses the weights of a batch, in place.
func negated(b *changelog.Batch) *changelog.Batch {
	for i, weight := range b.Weights {
		b.Weights[i] = -weight
	}
	return b
}
