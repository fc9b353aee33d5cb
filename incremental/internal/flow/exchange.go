package flow

import "github.com/weirdb/weir/changelog"

// vnodes is the number of virtual nodes that keys hash to. Each shard owns some.
const vnodes = 256

// patience is how many full batches a worker holds for a busy shard before it
// waits for the lock.
const patience = 4

func vnodeOf(key []byte) byte { return byte(changelog.Hash(key) % vnodes) }

func ownerOf(vnode byte, shards int) int { return int(vnode) * shards / vnodes }

// An exchange carries one worker's rows for one input of a sharded stage.
type exchange struct {
	to    *Stage
	input int
	key   []int

	keys    changelog.Keys
	rows    [][]int32          // by shard, the rows of the batch being routed
	waiting []*changelog.Batch // by shard
}

// route sorts a batch by shard, and pushes the shares that are full.
func (e *exchange) route(b *changelog.Batch, out *Output) error {
	shards := len(e.to.shards)
	if e.waiting == nil {
		e.rows, e.waiting = make([][]int32, shards), make([]*changelog.Batch, shards)
	}
	if shards == 1 {
		return e.routeWhole(0, b, out)
	}
	e.keys.Encode(b, e.key)
	for row := range b.Len() {
		shard := ownerOf(vnodeOf(e.keys.At(row)), shards)
		e.rows[shard] = append(e.rows[shard], int32(row))
	}
	for shard, rows := range e.rows {
		if len(rows) == 0 {
			continue
		}
		if e.rows[shard] = rows[:0]; len(rows) == b.Len() {
			return e.routeWhole(shard, b, out)
		}
		e.share(shard, b).AppendRows(b, rows)
		if err := e.offer(shard, out); err != nil {
			return err
		}
	}
	return nil
}

// routeWhole takes a batch that is all for one shard, as when it comes from an
// operator with the same key. If it can, it pushes it with no copy.
func (e *exchange) routeWhole(shard int, b *changelog.Batch, out *Output) error {
	if lock := &e.to.shards[shard]; 4*b.Len() >= out.worker.circuit.BatchRows && lock.TryLock() {
		defer lock.Unlock()
		return e.to.push(shard, e.input, b, out)
	}
	e.share(shard, b).AppendRange(b, 0, b.Len())
	return e.offer(shard, out)
}

func (e *exchange) share(shard int, like *changelog.Batch) *changelog.Batch {
	if e.waiting[shard] == nil {
		e.waiting[shard] = like.Empty(0)
	}
	return e.waiting[shard]
}

// offer pushes a shard's share once it is full and the shard is free. It waits
// only when the share may grow no more.
func (e *exchange) offer(shard int, out *Output) error {
	b, lock := e.waiting[shard], &e.to.shards[shard]
	fill := max(b.Len()/out.worker.circuit.BatchRows, b.Size()/changelog.BatchBytes)
	switch {
	case fill >= patience:
		caller := out.worker.enter(nil)
		lock.Lock()
		out.worker.enter(caller)
	case fill == 0 || !lock.TryLock():
		return nil
	}
	defer lock.Unlock()
	return e.deliver(shard, out)
}

// deliver pushes whatever waits for a shard that the caller has to itself.
func (e *exchange) deliver(shard int, out *Output) error {
	if e.waiting == nil || e.waiting[shard] == nil || e.waiting[shard].Len() == 0 {
		return nil
	}
	b := e.waiting[shard]
	defer b.Reset()
	return e.to.push(shard, e.input, b, out)
}
