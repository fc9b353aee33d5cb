package upstream

import (
	"slices"
	"time"
)

// flightTime is how long a message that Debezium sent before another may take to reach its partition after it.
const flightTime = 250 * time.Millisecond

// A moment counts the barriers that have been asked for.
type moment int64

// A Barrier is the ends of all the partitions, as the brokers gave them after some moment.
// Once they are reached, everything that had been written by that moment has been read.
type Barrier struct {
	// Delay is how long to wait before asking the brokers.
	Delay time.Duration
	// Tables is to be filled with the end of each table's partitions, and Ends with that of the topic of transactions.
	Tables map[*Table]map[int32]int64
	Ends   int64

	after moment
}

type barriers struct {
	now moment
	// need is what the last Settle lacked, asked is being fetched, and last has been.
	need, asked, last *Barrier
}

func (b *barriers) forgetBarrier() { b.need, b.asked, b.last = nil, nil, nil }

// WantedBarrier returns a barrier to be filled and passed to SetBarrier, or nil.
func (o *Order) WantedBarrier() *Barrier {
	if o.need == nil || o.asked != nil && o.asked.Delay <= o.need.Delay {
		return nil
	}
	o.asked = &Barrier{Delay: o.need.Delay, Tables: map[*Table]map[int32]int64{}, after: o.now}
	o.now++
	return o.asked
}

// Awaits reports whether a barrier is still wanted.
func (o *Order) Awaits(b *Barrier) bool { return b == o.asked }

// SetBarrier takes a barrier that has been filled.
func (o *Order) SetBarrier(b *Barrier) {
	if !o.Awaits(b) {
		return
	}
	o.asked, o.last = nil, b
	for t, ends := range b.Tables {
		for number, end := range ends {
			t.Partition(number).barrier = end
		}
	}
}

// Busy reports whether more may be settled with no further message from Debezium.
func (o *Order) Busy() bool {
	return o.need != nil || o.last != nil && !o.hasReachedBarrier() || slices.ContainsFunc(o.Tables, (*Table).isReading)
}

func (t *Table) isReading() bool {
	return t.Reread != nil && !t.Reread.Done || slices.ContainsFunc(t.partitions, func(p *Partition) bool { return p.Behind && !p.Waiting() })
}

// hasBarrier reports whether there is a barrier from at least delay after a moment, and asks for one if not.
func (o *Order) hasBarrier(since moment, delay time.Duration) bool {
	if o.last != nil && o.last.after >= since && o.last.Delay >= delay {
		return true
	}
	if o.need == nil || delay < o.need.Delay {
		o.need = &Barrier{Delay: delay}
	}
	return false
}

// hasReadAll reports whether reading on could not bring anything that was sent before a moment.
func (o *Order) hasReadAll(since moment, delay time.Duration) bool {
	return o.hasBarrier(since, delay) && o.hasReachedBarrier()
}

// hasReachedBarrier reports whether each topic and partition is read up to the last barrier, or has something that waits.
func (o *Order) hasReachedBarrier() bool {
	for _, t := range o.Tables {
		horizon := t.horizon(o.Transactional)
		for _, p := range t.partitions {
			if p.Next < p.barrier && (!p.Waiting() || horizon.holds(p, p.head()) && !horizon.owner.Waiting()) {
				return false
			}
		}
	}
	return len(o.pending) > 0 || o.EndsRead >= o.last.Ends
}
