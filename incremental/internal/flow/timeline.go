package flow

import (
	"encoding/binary"
	"math/bits"

	"github.com/weirdb/weir/storage"
)

// A Timeline holds entries until a frontier passes their times, which may all differ.
//
// An entry waits in an agenda under its time rounded down, the more coarsely the further off that is. So many
// entries share each slot. One whose slot comes before its time moves to a finer slot, a few times at most.
//
// State: that of an agenda, whose entries are the time, the length of the shard key, that key and the entry.
type Timeline struct {
	instance *Instance
	agenda   *Agenda
	entry    []byte
}

// Timeline opens a timeline, which takes two table numbers.
func (in *Instance) Timeline(number int) *Timeline {
	return &Timeline{instance: in, agenda: in.Agenda(number)}
}

// slotOf returns a time from the frontier up to the given one, whose low bits are zero.
func slotOf(time, frontier int64) int64 {
	const digitBits = 3
	highest := max(bits.Len64(uint64(time^frontier))-1, 0)
	return time &^ (1<<(highest-highest%digitBits) - 1)
}

// Add holds an entry that belongs with an Edge key. Its time is not below the present frontier.
func (t *Timeline) Add(time, frontier int64, key, entry []byte) error {
	t.entry = binary.LittleEndian.AppendUint64(t.entry[:0], uint64(time))
	t.entry = binary.AppendUvarint(t.entry, uint64(len(key)))
	t.entry = append(append(t.entry, key...), entry...)
	return t.agenda.Add(slotOf(time, frontier), key, t.entry)
}

// Take visits and removes the entries whose times are below a frontier, in no order. visit may add later ones.
func (t *Timeline) Take(frontier int64, visit func(time int64, key, entry []byte) error) error {
	return t.agenda.Take(frontier, func(entries *Entries) (err error) {
		for i := 0; i < entries.Len() && err == nil; i++ {
			whole := entries.At(i)
			time := int64(binary.LittleEndian.Uint64(whole))
			keySize, n := binary.Uvarint(whole[8:])
			key, entry := whole[8+n:][:keySize], whole[8+n:][keySize:]
			if time < frontier {
				err = visit(time, key, entry)
			} else {
				err = t.agenda.Add(slotOf(time, frontier), key, whole)
			}
		}
		if err != nil {
			return err
		}
		return t.instance.Interrupted()
	})
}

// A KeySet holds Edge keys, and can list those of its shard.
//
// State: vnode, key -> nothing.
type KeySet struct {
	table *storage.Ordered
	key   []byte
}

// KeySet opens a set of keys.
func (in *Instance) KeySet(number int) *KeySet {
	return &KeySet{table: in.spanning(number, func(key []byte) byte { return key[0] })}
}

// Set adds a key, or removes it.
func (s *KeySet) Set(key []byte, present bool) error {
	s.key = append(append(s.key[:0], vnodeOf(key)), key...)
	if present {
		return s.table.Put(s.key, nil)
	}
	return s.table.Delete(s.key)
}

// Each visits the shard's keys. visit may remove those that it has been given.
func (s *KeySet) Each(visit func(key []byte) error) error {
	keys := s.table.Ascend(nil, nil)
	for keys.Next() {
		if err := visit(keys.Key()[1:]); err != nil {
			return err
		}
	}
	return keys.Err()
}
