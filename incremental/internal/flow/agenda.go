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
	instance   *Instance
	entries    *storage.Bag
	slots      *storage.Ordered
	key, bound []byte
	// taken holds some entries of one slot, each up to its place in ends.
	taken []byte
	ends  []int
	// listed holds, by vnode, recent times that are known to be in slots.
	listed *[vnodes][4]int64
}

// Agenda opens an agenda, which takes two table numbers.
func (in *Instance) Agenda(number int) *Agenda {
	return &Agenda{
		instance: in,
		entries:  in.Bag(number, true),
		slots:    in.spanning(number+1, func(key []byte) byte { return key[changelog.WordKeySize] }),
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
// earliest first. visit may add entries that are not.
func (a *Agenda) Take(before int64, visit func(entry []byte) error) error {
	a.bound = changelog.AppendWordKey(a.bound[:0], before)
	slots := a.slots.Ascend(nil, a.bound)
	for slots.Next() {
		if err := a.takeSlot(slots.Key(), visit); err != nil {
			return err
		}
	}
	return slots.Err()
}

func (a *Agenda) takeSlot(key []byte, visit func(entry []byte) error) (err error) {
	for more := true; more; {
		a.taken, a.ends = a.taken[:0], a.ends[:0]
		more, err = a.entries.Pop(key, func(entry []byte, _ int64) {
			a.taken = append(a.taken, entry...)
			a.ends = append(a.ends, len(a.taken))
		})
		if err != nil {
			return err
		}
		start := 0
		for _, end := range a.ends {
			if err := a.instance.Poll(); err != nil {
				return err
			}
			if err := visit(a.taken[start:end:end]); err != nil {
				return err
			}
			start = end
		}
	}
	place, _ := a.recent(changelog.DecodeWordKey(key), key[changelog.WordKeySize])
	*place = 0
	return a.slots.Delete(key)
}
