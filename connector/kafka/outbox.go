package kafka

import (
	"context"
	"sync"

	"github.com/weirdb/weir/connector/internal/feed"
)

// An outbox passes runs from a feed's fetchers to its reader, in the order in which they were put.
//
// It has room for one response, so that the decoders have work while the next is fetched. Marks need no room.
// A fetcher therefore gets as far as its first response, which End waits for, even if the reader takes nothing.
type outbox struct {
	// response holds a token while the outbox has a response.
	response chan struct{}
	// news holds a token if the outbox may have changed since the reader looked.
	news chan struct{}

	mu      sync.Mutex
	parcels []parcel
	closed  bool
}

// A parcel is the runs of one call. No two are of the same partition.
type parcel struct {
	runs       []run
	isResponse bool
}

func newOutbox() *outbox {
	return &outbox{response: make(chan struct{}, 1), news: make(chan struct{}, 1)}
}

// putMarks adds runs that have no records.
func (o *outbox) putMarks(marks []run) {
	if len(marks) > 0 {
		o.change(func() { o.parcels = append(o.parcels, parcel{runs: marks}) })
	}
}

// putResponse adds the runs of a response, once the reader has taken the last.
func (o *outbox) putResponse(ctx context.Context, runs []run) error {
	if len(runs) == 0 {
		return nil
	}
	select {
	case o.response <- struct{}{}:
		o.change(func() { o.parcels = append(o.parcels, parcel{runs: runs, isResponse: true}) })
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// close says that nothing more will be put.
func (o *outbox) close() { o.change(func() { o.closed = true }) }

func (o *outbox) change(edit func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	edit()
	feed.Signal(o.news)
}

// take waits for the next parcel's runs, for one goroutine at a time. It returns none once the outbox is closed and empty.
func (o *outbox) take(ctx context.Context) ([]run, error) {
	for {
		if runs, closed := o.pop(); runs != nil || closed {
			return runs, nil
		}
		select {
		case <-o.news:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (o *outbox) pop() (runs []run, closed bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.parcels) == 0 {
		return nil, o.closed
	}
	first := o.parcels[0]
	o.parcels[0], o.parcels = parcel{}, o.parcels[1:]
	if first.isResponse {
		<-o.response
	}
	return first.runs, o.closed
}
