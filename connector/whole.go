package connector

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/routine"
)

// wholeTime bounds the wait for a schema registry or a store, during which no step is made.
const wholeTime = 3 * time.Second

// Whole returns the chunk's rows with the columns that are not in use too, for
// the record of late rows. It is slow, and works for a relation with a watermark
// whose messages are still to be had; otherwise it returns Rows.
func (c *Chunk) Whole() *changelog.Batch {
	if c.again == nil || c.Rows.Len() == 0 {
		return c.Rows
	}
	var rows *changelog.Batch
	_ = routine.Guard(func() error { // Without the other columns, the record is still of use.
		rows = c.again.whole(c)
		return nil
	})
	if rows == nil {
		return c.Rows
	}
	return rows
}

// A rereader decodes every column of a relation.
type rereader struct {
	mu       sync.Mutex
	specs    *specs
	decoders decoders
	// blocks is nil if the driver cannot read a block again, and once the reader is closed.
	blocks feed.Rereader
}

// newRereader returns nil if no chunk of the reader will need one.
func newRereader(in *input, o ReadOptions) (*rereader, error) {
	if in.Object.Watermark == nil || o.Columns == nil {
		return nil, nil
	}
	r := &rereader{specs: &specs{plain: in.spec.Whole()}, decoders: decoders{}}
	if in.source.Rereader == nil {
		return r, nil
	}
	// What a driver reads of a file may depend on the columns in use.
	whole, err := newInput(in.Object, in.Env, nil)
	if err != nil {
		return nil, err
	}
	r.specs = whole.specs
	r.blocks, err = in.source.Rereader(whole.Input)
	return r, err
}

// whole returns nil if the chunk's rows cannot be had again.
func (r *rereader) whole(c *Chunk) (rows *changelog.Batch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), wholeTime)
	defer cancel()
	// With more columns, the same rows may take several blocks.
	for wanted := c.Offsets; len(wanted) > 0; {
		block := &c.block
		if len(block.Messages) == 0 {
			block = new(feed.Block)
			if r.blocks == nil || r.blocks.Reread(ctx, wanted[0], c.Mark, block) != nil {
				return nil
			}
		}
		d, err := r.decoders.of(r.specs, block)
		if err != nil {
			return nil
		}
		var out decode.Output
		d.Decode(ctx, block, &out)
		count := min(len(out.Offsets), len(wanted))
		if count == 0 || !slices.Equal(out.Offsets[:count], wanted[:count]) {
			return nil
		}
		out.Rows.Truncate(count)
		wanted = wanted[count:]
		if rows == nil {
			rows = out.Rows
		} else {
			rows.AppendRange(out.Rows, 0, count)
		}
	}
	return rows
}

func (r *rereader) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.blocks != nil {
		r.blocks.Close()
		r.blocks = nil
	}
}
