package connector

import (
	"context"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/sql"
)

// largeBytes is the size above which the memory of a block or a chunk is not kept for reuse.
const largeBytes = 4 * feed.BlockBytes

// A worker is one of the goroutines that turn a reader's blocks into chunks.
//
// Each worker in turn takes a block from the feed and a place in the queue, so
// chunks keep the feed's order, and a block is decoded by the core that read it.
type worker struct {
	*Reader
	block    feed.Block
	decoders decoders
}

// run decodes blocks until the feed ends or ctx does.
func (w *worker) run(ctx context.Context) {
	defer w.announce()
	for {
		w.block.Reset()
		c, blockBytes := w.fetch(ctx)
		if c == nil {
			return
		}
		fault := routine.Guard(func() error { return w.decode(ctx, c, blockBytes) })
		if ctx.Err() != nil {
			return
		}
		if fault != nil {
			abandon(c, &w.block, feed.AsSQL(fault, sql.InternalError))
			w.queue.complete(c)
			return // The decoder may have been left in any state.
		}
		w.queue.complete(c)
		w.announce()
		if blockBytes > largeBytes {
			// A decoder's scratch memory grows to the size of the largest value.
			w.block = feed.Block{}
			clear(w.decoders)
		}
	}
}

// fetch waits for room and fills the worker's block. It returns the block's place in the queue and its size, or nil at the end.
func (w *worker) fetch(ctx context.Context) (_ *Chunk, blockBytes int) {
	w.turn.Lock()
	defer w.turn.Unlock()
	err := w.queue.awaitRoom(ctx)
	if err == nil {
		// The feed runs the format's code too, to frame a file.
		err = routine.Guard(func() error { return w.feed.Next(ctx, &w.block) })
	}
	if err != nil {
		w.queue.close(err)
		return nil, 0
	}
	c, ok := w.spare.Get().(*Chunk)
	if !ok {
		c = &Chunk{}
	}
	c.pool = &w.spare
	// Every worker may have a block of the usual size in hand. Only what is beyond that uses up the queue.
	blockBytes = w.block.Size()
	w.queue.add(c, max(0, blockBytes-feed.BlockBytes))
	return c, blockBytes
}

// decode fills a chunk from the worker's block.
func (w *worker) decode(ctx context.Context, c *Chunk, blockBytes int) error {
	decoder, err := w.decoders.of(w.specs, &w.block)
	if err != nil {
		return err
	}
	decoder.Decode(ctx, &w.block, &c.Output)
	c.Partition, c.Mark, c.again, c.failure = w.block.Mark.Partition, w.block.Mark, w.again, nil
	c.Files = w.block.Files
	if w.spec.Strict && len(c.DeadLetters) > 0 {
		first := c.DeadLetters[0]
		c.Output, c.Mark = c.Before(first), c.Mark.Before(first.Offset)
		c.failure = stoppedAt(c.Partition, first.Offset, "decoded", first.Error)
		if c.Files != nil {
			c.Files.File.Unread = true
		}
	}
	c.size = chunkOverhead + c.Output.Size()
	if w.again != nil && !w.block.Rereadable {
		c.block, w.block = w.block, c.block
		c.size += blockBytes
	}
	if max(c.size, blockBytes) > largeBytes {
		c.pool = nil
	}
	return nil
}

// abandon makes c a chunk that stops the source just before a block whose decoding panicked.
func abandon(c *Chunk, block *feed.Block, fault *sql.Error) {
	c.Output, c.Files = decode.Output{Rows: changelog.NewBatch(nil, 0)}, nil
	c.Partition, c.Mark, c.failure, c.size, c.pool = block.Mark.Partition, block.Mark, fault, chunkOverhead, nil
	if len(block.Messages) > 0 {
		c.Mark = c.Mark.Before(block.Messages[0].Offset)
	}
}
