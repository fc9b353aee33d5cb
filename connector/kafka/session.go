package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/routine"
)

const (
	// watchEvery is how often a feed looks for new partitions and leaders.
	watchEvery = 2 * time.Second
	// watchAtMost bounds that when fetches keep failing.
	watchAtMost = 20 * time.Millisecond
)

var errMoved = errors.New("the topic's partitions have changed")

// session fetches from each leader for as long as a layout holds. The fault of one
// broker or partition does not end it. It returns nil at the end of the range.
func (f *Feed) session(ctx context.Context, l layout) (next layout, err error) {
	if err := f.admit(l); err != nil {
		return l, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var fetchers, watchers sync.WaitGroup
	watchers.Go(func() {
		next = f.awaitChange(ctx, l)
		cancel(errMoved)
	})
	for _, partitions := range l.byBroker() {
		var cursors []*cursor
		for _, p := range partitions {
			if c := f.cursors[p]; !c.done() {
				cursors = append(cursors, c)
			}
		}
		watchers.Go(func() { f.watchEnds(ctx, l, partitions) })
		fetchers.Go(func() {
			if err := f.fetchFrom(ctx, l, cursors); err != nil {
				cancel(err)
			}
		})
	}
	fetchers.Wait()
	err = context.Cause(ctx)
	cancel(nil)
	watchers.Wait()
	return next, err
}

// awaitChange returns the first layout that is not l, or l when ctx ends.
func (f *Feed) awaitChange(ctx context.Context, l layout) layout {
	for routine.Sleep(ctx, watchAtMost) {
		select {
		case <-time.After(watchEvery):
		case <-f.poke:
		case <-ctx.Done():
		}
		now, err := f.topic.describe(ctx)
		if ctx.Err() != nil {
			break
		}
		f.monitor.setTrouble(err)
		if err == nil && !now.equal(l) {
			return now
		}
	}
	return l
}

// lookAgain has the layout looked at soon.
func (f *Feed) lookAgain() { feed.Signal(f.poke) }

// watchEnds keeps the ends of one broker's partitions current, also while they are not being fetched.
func (f *Feed) watchEnds(ctx context.Context, l layout, partitions []int32) {
	for routine.Sleep(ctx, watchEvery) {
		ends := f.topic.offsetsOf(ctx, l, partitions, latest)
		if ctx.Err() != nil {
			return
		}
		for _, partition := range partitions {
			f.monitor.update(partition, func(p *partitionState) {
				p.listFault = ends.faults[partition]
				if p.listFault == nil && p.sound {
					p.end, p.heard = max(p.end, ends.offsets[partition]), time.Now()
				}
			})
		}
	}
}

// admit gives each partition of a layout a cursor, and tells it of its leader.
func (f *Feed) admit(l layout) error {
	if err := f.checkIdentity(l); err != nil {
		return err
	}
	known := f.want.From.Offsets
	if f.want.Until != nil {
		known = f.want.Until.Offsets
	}
	for _, partition := range slices.Concat(slices.Collect(maps.Keys(l.leaders)), slices.Collect(maps.Keys(known))) {
		if f.cursors[partition] == nil {
			f.cursors[partition] = f.newCursor(partition)
		}
	}
	f.fresh, f.want.SkipLost = false, false
	var within []*cursor
	var marks []run
	var lost error
	for _, partition := range slices.Sorted(maps.Keys(f.cursors)) {
		c := f.cursors[partition]
		leader, exists := l.leaders[partition]
		c.valid = c.valid && leader == c.leader
		if leader != c.leader {
			c.leader, c.retryAt, c.backoff = leader, time.Time{}, 0
		}
		if _, bounded := known[partition]; exists && (bounded || f.want.Until == nil) {
			within = append(within, c)
		}
		switch {
		case c.done() && !c.begun:
			// No leader is needed for a range that is empty.
			c.next, c.begun = c.until, true
			marks = append(marks, f.run(c))
		case !exists && !c.done() && (c.next > 0 || f.want.Until != nil):
			// A topic that has no id was made anew with fewer partitions.
			if !c.begun && c.skipDiverged {
				c.next, c.history = 0, History{Rewinds: c.history.Rewinds + 1}
				marks = append(marks, f.run(c))
			} else {
				lost = fatal{feed.Lost("topic %q no longer has partition %d, which had been read", f.topic.name, partition)}
			}
		}
	}
	if lost != nil {
		return lost
	}
	f.monitor.begin(f.topicID, within)
	for _, c := range within {
		f.monitor.update(c.partition, func(p *partitionState) { p.finished = c.done() })
	}
	f.fetched.putMarks(marks)
	return nil
}

// checkIdentity makes sure that a layout is of the topic that was being read.
func (f *Feed) checkIdentity(l layout) error {
	id := l.topicID()
	if differ(f.topicID, id) {
		if !f.want.SkipLost {
			return fatal{feed.Lost("topic %q is not the one that was being read: it has been made anew, or is on another cluster", f.topic.name)}
		}
		f.want.From, f.start = Position{}, Position{}
	}
	if differ(f.start.TopicID, id) {
		f.start = Position{} // All that the topic holds was written after the source was created.
	}
	if id != "" {
		f.topicID = id
	}
	return nil
}
