package upstream

import (
	"slices"

	"github.com/weirdb/weir/connector/envelope/debezium"
	"github.com/weirdb/weir/connector/internal/feed"
)

// Memory is how many transactions, at least, are remembered by their ids. Older ones are known by their places and times.
const Memory = 1 << 18

// commitSlack is how far, in milliseconds, the times of commits may be out of their order in the log.
const commitSlack = 10_000

// A Boundary is a BEGIN or an END.
type Boundary struct {
	// Offset and Timestamp are the Kafka record's, in the topic of transactions.
	Offset, Timestamp int64
	ID                string
	// Time is the database's, in milliseconds, or zero.
	Time int64
}

// An End closes a transaction.
type End struct {
	Boundary
	Counts []Count

	key uint64
	// lsn is the position of the commit in PostgreSQL, and zero for other databases.
	lsn uint64
	// begins describes the BEGINs before the END.
	begins begins
	// abandoned says that no END will come. The offset is that of the message which showed so.
	abandoned bool
	// mixed says that the events are to be had from several runs of Debezium, of which none need show in full:
	// the END has come again, or the last run's repeats lie behind later transactions.
	mixed bool
	// arrival dates the reading of the END.
	arrival moment
}

// begins describes the BEGINs of one transaction. Debezium before 3.6.1 sends
// another whenever it is restarted inside the transaction.
type begins struct {
	key         uint64
	count       int
	first, last Boundary
	// superseded says that a new snapshot has taken the transaction's place.
	superseded bool
}

// ends is what has been read of the topic of transactions.
type ends struct {
	// EndsRead is the offset up to which the topic has been read.
	EndsRead int64
	// forgetful says that some ENDs are not remembered.
	forgetful bool
	// forgotten is a Kafka timestamp at or before which ENDs may have been deleted unread.
	forgotten int64
	// newest is the latest commit time that has been read.
	newest int64

	// open is the transaction that has begun and not ended, if its count is above zero.
	open    begins
	pending []End
	// recent and older map a transaction's key to its first END.
	recent, older map[uint64]remembered
}

type remembered struct{ offset, time int64 }

func newEnds() ends { return ends{recent: map[uint64]remembered{}} }

// Forget notes that ENDs up to a Kafka timestamp may be gone.
func (o *Order) Forget(timestamp int64) { o.forgetful, o.forgotten = true, timestamp }

// Begin notes a BEGIN.
func (o *Order) Begin(b Boundary) {
	key := debezium.TransactionKey([]byte(b.ID))
	if o.hasEnded(key, b) || o.isAncient(b.Time, o.newest) {
		return
	}
	if o.open.key != key {
		o.abandon(b)
		o.open = begins{key: key, first: b}
	}
	o.open.count, o.open.last = o.open.count+1, b
}

// abandon ends the open transaction, if there is one, because a later one has begun.
// Debezium sends whole transactions in order, so it has started again from a later position.
func (o *Order) abandon(later Boundary) {
	if o.open.count == 0 {
		return
	}
	end := End{Boundary: o.open.last, key: o.open.key, abandoned: true}
	_, end.lsn = debezium.SplitTransactionID([]byte(end.ID))
	end.Offset = later.Offset
	o.queue(end)
}

// Add queues the next END, unless it is a repeat.
func (o *Order) Add(end End) {
	txid, lsn := debezium.SplitTransactionID([]byte(end.ID))
	end.key, end.lsn = debezium.TransactionKey(txid), lsn
	if o.hasEnded(end.key, end.Boundary) {
		o.noteRepeat(end.key)
		return
	}
	if o.open.key == end.key {
		end.begins, o.open = o.open, begins{}
	}
	o.queue(end)
}

func (o *Order) queue(end End) {
	if len(o.recent) == Memory {
		o.forgetful = o.forgetful || o.older != nil
		o.older, o.recent = o.recent, map[uint64]remembered{}
	}
	o.recent[end.key], o.newest = remembered{end.Offset, end.Time}, max(o.newest, end.Time)
	for _, t := range o.Tables {
		if t.hasLost(end.Boundary) {
			t.rewind(end.Offset)
		}
	}
	if o.Needs(end.Boundary) {
		end.arrival = o.now
		o.pending = enqueue(o.pending, end)
	}
}

func (o *Order) noteRepeat(key uint64) {
	first, _ := o.find(key)
	i, found := slices.BinarySearchFunc(o.pending, first.offset, func(e End, offset int64) int { return int(e.Offset - offset) })
	if found {
		o.pending[i].mixed, o.pending[i].arrival = true, o.now
	}
}

// hasEnded reports whether a BEGIN or END is of a transaction whose END has been read.
// A PostgreSQL that has been restored uses ids again, but at a later time.
func (o *Order) hasEnded(key uint64, b Boundary) bool {
	first, known := o.find(key)
	if !known {
		return false
	}
	_, lsn := debezium.SplitTransactionID([]byte(b.ID))
	return lsn == 0 || first.time == 0 || b.Time <= first.time+feed.ClockSlack
}

// isAncient reports whether a commit time shows an unknown transaction to be a repeat of one that is no longer remembered.
func (o *Order) isAncient(time, newest int64) bool {
	return o.forgetful && time != 0 && time < newest-commitSlack
}

// Needs reports whether some table has yet to apply an END. If none has, its counts may be left out.
func (o *Order) Needs(end Boundary) bool {
	return slices.ContainsFunc(o.Tables, func(t *Table) bool { return t.Offset <= end.Offset || t.hasLost(end) })
}

// hasLost reports whether an END is too new to be the one that the table applied at its offset.
// The broker has then lost the tail of the topic, and used its offsets again.
func (t *Table) hasLost(end Boundary) bool {
	return end.Offset >= t.TrackedFrom && end.Offset < t.Offset && t.Time != 0 && end.Time > t.Time
}

// rewind makes the table apply the ENDs from an offset on.
func (t *Table) rewind(offset int64) {
	t.Offset, t.Unproven, t.TrackedFrom = offset, min(t.Unproven, offset), min(t.TrackedFrom, offset)
	for _, p := range t.partitions {
		p.End = min(p.End, offset)
	}
}

// Pending returns the number of ENDs that wait to be applied.
func (o *Order) Pending() int { return len(o.pending) }

// oldest returns the first pending END, or nil.
func (o *Order) oldest() *End {
	if len(o.pending) == 0 {
		return nil
	}
	return &o.pending[0]
}

func (o *Order) find(key uint64) (first remembered, ok bool) {
	if first, ok = o.recent[key]; !ok {
		first, ok = o.older[key]
	}
	return first, ok
}
