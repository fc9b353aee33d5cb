package connector

import (
	"context"
	"runtime/debug"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// guard runs f, and returns a panic in it as an internal error. A bug that one message sets off must stop its source and not the server.
func guard(f func()) (fault *sql.Error) {
	defer func() {
		if p := recover(); p != nil {
			fault = sql.Errorf(sql.InternalError, "internal error: %v", p).WithDetail("%s", debug.Stack())
		}
	}()
	f()
	return nil
}

// nextBlock is the feed's Next, which runs the format's code too to frame a file.
func (r *Reader) nextBlock(ctx context.Context, block *feed.Block) (err error) {
	if fault := guard(func() { err = r.feed.Next(ctx, block) }); fault != nil {
		return fault
	}
	return err
}

// abandon makes c a chunk that stops the source just before a block whose decoding panicked.
func abandon(c *Chunk, block *feed.Block, fault *sql.Error) {
	c.Output = decode.Output{Rows: changelog.NewBatch(nil, 0)}
	c.Partition, c.Mark, c.failure, c.size, c.pool = block.Mark.Partition, block.Mark, fault, chunkOverhead, nil
	if len(block.Messages) > 0 {
		c.Mark = c.Mark.Before(block.Messages[0].Offset)
	}
}

// background runs f beside the decoders. A panic in it stops the source at the chunks that have been taken.
func (r *Reader) background(f func()) {
	r.workers.Go(func() {
		if fault := guard(f); fault != nil {
			r.mu.Lock()
			r.failure = fault
			r.mu.Unlock()
			r.announce()
		}
	})
}
