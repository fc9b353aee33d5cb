package flow

import (
	"math"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
)

// An Agenda lists entries by the time at which they are due. It suits many
// entries at few times, as with windows: adding one only appends.
//
// State: time, vnode -> entries; and a sorted table of those keys.
type Agenda struct {
	entries    *storage.Bag
	slots      *storage.Ordered
	key, bound []byte
	// taken holds some entries of one slot.
	taken Entries
	// listed holds, by vnode, recent times that are known to be in slots.
	listed *[vnodes][4]int64
}

// Entries are a few kilobytes of an agenda's entries.
type Entries struct {
	data []byte
	// ends holds where each entry ends in data.
	ends []int
}

// Len returns the number of entries.
func (e *Entries) Len() int { return len(e.ends) }

// At returns an entry.
func (e *Entries) At(i int) []byte {
	start, end := 0, e.ends[i]
	if i > 0 {
		start = e.ends[i-1]
	}
	return e.data[start:end:end]
}

func (e *Entries) add(entry []byte, _ int64) {
	e.data = append(e.data, entry...)
	e.ends = append(e.ends, len(e.data))
}

// Agenda opens an agenda, which takes two table numbers.
func (in *Instance) Agenda(number int) *Agenda {
	return &Agenda{
		entries: in.Bag(number, true),
		slots:   in.spanning(number+1, func(key []byte) byte { return key[changelog.WordKeySize] }),
	}
}

// recent returns the place in listed for a slot, and the mark that stands for
// its time there. The mark zero also stands for none.
func (a *Agenda) recent(time int64, vnode byte) (place *int64, mark int64) {
	if a.listed == nil {
		a.listed = new([vnodes][4]int64)
	}
	return &a.listed[vnode][uint64(time)*0x9e3779b97f4a7c15>>62], time ^ math.MinInt64
}

// Add lists an entry that belongs with the given Edge key.
func (a *Agenda) Add(time int64, shardKey, entry []byte) error {
	vnode := vnodeOf(shardKey)
	a.key = append(changelog.AppendWordKey(a.key[:0], time), vnode)
	if place, mark := a.recent(time, vnode); *place != mark || mark == 0 {
		*place = mark
		if err := a.slots.Put(a.key, nil); err != nil {
			return err
		}
	}
	return a.entries.Add(a.key, entry, 1)
}

// Take visits and removes the entries that are due before the given time,
// earliest first. visit gets several at a time, so that it can prefetch their
// state, and may add entries that are not due.
func (a *Agenda) Take(before int64, visit func(*Entries) error) error {
	a.bound = changelog.AppendWordKey(a.bound[:0], before)
	slots := a.slots.Ascend(nil, a.bound)
	for slots.Next() {
		if err := a.takeSlot(slots.Key(), visit); err != nil {
			return err
		}
	}
	return slots.Err()
}

func (a *Agenda) takeSlot(key []byte, visit func(*Entries) error) (err error) {
	for more := true; more; {
		a.taken.data, a.taken.ends = a.taken.data[:0], a.taken.ends[:0]
		more, err = a.entries.Pop(key, a.taken.add)
		if err != nil {
			return err
		}
		if err := visit(&a.taken); err != nil {
			return err
		}
	}
	place, _ := a.recent(changelog.DecodeWordKey(key), key[changelog.WordKeySize])
	*place = 0
	return a.slots.Delete(key)
}
