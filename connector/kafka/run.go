package kafka

import (
	"runtime"
	"sync"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// A run is what one response held of one partition. It is unpacked a piece
// at a time, shortly before that is decoded, and the rest stays as it came.
type run struct {
	// mark is the position after the records that have been given.
	mark feed.Mark
	// history reaches to the end of the pieces.
	history History
	leader  leader
	pieces  []piece
	// open, unless nil, is the start of the first piece.
	open *unpacked
	// small says that what was unpacked last took no more than maxKeptBuffer. It is false until something has been.
	small bool
	// lastTime is the timestamp of the last record given, in milliseconds. A message has it in microseconds, which may overflow.
	lastTime int64
}

func (r *run) spent() bool { return len(r.pieces) == 0 }

// give moves the run's next records, up to limit and feed.BlockBytes, to an empty block.
// A fault is returned only by a call that gives nothing, and so comes up once the records before it have been given.
func (r *run) give(b *feed.Block, limit int) error {
	if !r.spent() {
		from := r.mark.Offset
		if fault := r.fill(b, limit); fault != nil && r.mark.Offset == from {
			return sql.Errorf(sql.DataCorrupted, "the records of partition %d from offset %d are damaged: %v", r.mark.Partition, from, fault).
				WithHint("ALTER ... RESUME fetches them again.")
		}
	}
	if n := len(b.Messages); n > 0 {
		newest := r.history.Last.Newest * 1000
		for i := range b.Meta {
			newest = max(newest, b.Meta[i].Timestamp)
		}
		r.history.Last = fingerprintOf(b.Messages[n-1].Offset, r.lastTime, b.Meta[n-1].Key, b.Messages[n-1].Value)
		r.history.Last.Newest = newest / 1000
	}
	b.Mark = r.mark
	b.Mark.SplitName, b.Mark.Split = splitName(b.Mark.Partition), r.history.pack(b.Mark.Offset)
	return nil
}

// fill adds records of the first piece to a block, and moves the mark past them.
func (r *run) fill(b *feed.Block, limit int) error {
	p := &r.pieces[0]
	if r.open == nil {
		r.open = p.unpack()
		r.small = r.open.plainBytes <= maxKeptBuffer
	}
	u, size := r.open, 0
	var names headerNames
	b.Buffer = b.Buffer[:0]
	for ; u.next < len(u.sections); u.next++ {
		for s := &u.sections[u.next]; s.count > 0; {
			if len(b.Messages) >= limit || size >= feed.BlockBytes {
				return nil
			}
			offset, recordBytes, ok := s.read(b, r.mark.Offset, p.end, &names)
			if !ok {
				return errFewerRecords
			}
			if recordBytes > 0 {
				r.lastTime = s.lastTime
			}
			r.mark.Offset, size = min(max(r.mark.Offset, offset+1), p.end), size+recordBytes
		}
	}
	for i := range u.batches {
		r.mark.Offset = min(max(r.mark.Offset, p.batches[i].end), p.end)
	}
	if u.fault != nil {
		return u.fault
	}
	p.batches, r.open = p.batches[u.batches:], nil
	u.release()
	if len(p.batches) == 0 {
		*p, r.pieces = piece{}, r.pieces[1:]
	}
	return nil
}

// unpack returns the start of the piece. It waits for that if another goroutine is at it.
func (p *piece) unpack() *unpacked {
	ahead := p.ahead
	if ahead == nil {
		return unpack(p.batches)
	}
	p.ahead = nil
	return ahead()
}

// unpackAhead has other goroutines decompress the pieces that will be given next, if the runs take turns in their order.
// It keeps up to one piece begun for each core. A batch does not say how large it will be, so a run
// gets further ahead than its first piece only while its batches have been found to be small.
func unpackAhead(runs []run) {
	cores := runtime.GOMAXPROCS(0)
	room := cores
	for _, r := range runs {
		for i := range r.pieces {
			if r.pieces[i].ahead != nil {
				room--
			}
		}
	}
	for turn := range cores + 1 {
		for _, r := range runs[:min(len(runs), cores+1)] {
			if room <= 0 {
				return
			}
			if turn >= len(r.pieces) || (turn == 0 && r.open != nil) || (turn > 0 && !r.small) {
				continue
			}
			if p := &r.pieces[turn]; p.ahead == nil && p.isCompressed() {
				p.beginUnpacking()
				room--
			}
		}
	}
}

func (p *piece) beginUnpacking() {
	batches := p.batches
	ahead := sync.OnceValue(func() *unpacked { return unpack(batches) })
	p.ahead = ahead
	go func() {
		defer func() { _ = recover() }() // The reader gets the same panic from its own call, and stops only its source.
		ahead()
	}()
}
