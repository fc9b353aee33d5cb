package connector

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// A chunkQueue holds a reader's chunks, in the order of their blocks, until they are taken. Its methods may be called concurrently.
//
// A chunk gets its place before it is decoded, and can be taken once it and all before it are ready.
// The queue is the source's backpressure: no block is fetched while it holds its limit in bytes.
type chunkQueue struct {
	limit int
	// room signals that bytes have left the queue.
	room chan struct{}

	mu     sync.Mutex
	chunks []*Chunk
	// bytes is the size of the ready chunks, and what has been reserved for the others.
	bytes int
	// rows counts those of the ready chunks.
	rows int
	// end is why no chunk will be added.
	end error
	// failure, once taken, voids the rest of the queue.
	failure *sql.Error
	// taken holds each partition's offset after the chunks that have been taken.
	taken map[int32]int64
}

func newChunkQueue(limit int) *chunkQueue {
	return &chunkQueue{limit: limit, room: make(chan struct{}, 1), taken: map[int32]int64{}}
}

// awaitRoom returns when another chunk may be added, or else why none will be.
func (q *chunkQueue) awaitRoom(ctx context.Context) error {
	for {
		q.mu.Lock()
		full, end := q.bytes >= q.limit, q.end
		q.mu.Unlock()
		if err := cmp.Or(end, ctx.Err()); err != nil || !full {
			return err
		}
		select {
		case <-q.room:
		case <-ctx.Done():
		}
	}
}

// add gives a place to a chunk that is not ready yet, and counts some bytes for it until it is.
func (q *chunkQueue) add(c *Chunk, reserved int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	c.ready, c.reserved = false, reserved
	q.chunks = append(q.chunks, c)
	q.bytes += reserved
}

// complete makes a chunk ready.
func (q *chunkQueue) complete(c *Chunk) {
	q.mu.Lock()
	defer q.mu.Unlock()
	c.ready = true
	q.bytes += c.size - c.reserved
	q.rows += c.Rows.Len()
	if c.reserved > c.size {
		feed.Signal(q.room)
	}
}

// close notes why no chunk will be added.
func (q *chunkQueue) close(end error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.end = cmp.Or(q.end, end)
}

// take removes and returns the ready chunks, until their sizes reach maxBytes.
func (q *chunkQueue) take(maxBytes int) []*Chunk {
	q.mu.Lock()
	defer q.mu.Unlock()
	var count, bytes int
	for count < len(q.chunks) && q.chunks[count].ready && bytes < maxBytes && q.failure == nil {
		q.failure = q.chunks[count].failure
		bytes += q.chunks[count].size
		count++
	}
	if count == 0 {
		return nil
	}
	chunks := slices.Clone(q.chunks[:count])
	for _, c := range chunks {
		q.taken[c.Partition] = c.Mark.Offset
		q.rows -= c.Rows.Len()
	}
	clear(q.chunks[:count])
	q.chunks, q.bytes = q.chunks[count:], q.bytes-bytes
	feed.Signal(q.room)
	return chunks
}

// held returns about how much is in the queue.
func (q *chunkQueue) held() (rows, bytes int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.rows, q.bytes
}

// outcome reports whether every chunk of a range has been taken, or else the fault after the last that could be.
func (q *chunkQueue) outcome() (done bool, failed *sql.Error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.failure != nil:
		return false, q.failure
	case q.end == nil || len(q.chunks) > 0:
		return false, nil
	case errors.Is(q.end, io.EOF):
		return true, nil
	default:
		return false, feed.AsSQL(q.end, sql.IOError)
	}
}

// offsets returns how far each partition has been taken.
func (q *chunkQueue) offsets() map[int32]int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return maps.Clone(q.taken)
}
