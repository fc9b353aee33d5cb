package flow

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
)

// Reminders says when each of a shard's keys next needs attention, as a frontier advances.
//
// State: key -> time, and an agenda of the keys.
type Reminders struct {
	instance *Instance
	times    *storage.Map
	agenda   *Agenda
	slack    int64
	value    []byte
}

// Slack is a delay, of about a second, that does no harm to the freeing of state.
const Slack = 1<<20 - 1

// Reminders opens a set of reminders, which takes three table numbers. They come
// up to slack late, so that many share each time; it is zero or Slack.
func (in *Instance) Reminders(number int, slack int64) *Reminders {
	return &Reminders{instance: in, times: in.Map(number), agenda: in.Agenda(number + 1), slack: slack}
}

// Set asks for a reminder of an Edge key once the frontier is above time, unless an earlier one is set.
func (r *Reminders) Set(key []byte, time int64) error {
	time |= r.slack
	old, found, err := r.times.Get(key)
	if err != nil || time == Never || found && changelog.DecodeWordKey(old) <= time {
		return err
	}
	r.value = changelog.AppendWordKey(r.value[:0], time)
	if err := r.times.Put(key, r.value); err != nil {
		return err
	}
	return r.agenda.Add(time, key, key)
}

// Take visits and clears the reminders that the frontier is above. visit may set later ones.
func (r *Reminders) Take(frontier int64, visit func(key []byte) error) error {
	return r.agenda.Take(frontier, func(keys *Entries) error {
		if err := r.times.Prefetch(keys.Len(), keys.At); err != nil {
			return err
		}
		for i := range keys.Len() {
			if err := r.takeKey(keys.At(i), frontier, visit); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Reminders) takeKey(key []byte, frontier int64, visit func(key []byte) error) error {
	if err := r.instance.Poll(); err != nil {
		return err
	}
	time, found, err := r.times.Get(key)
	if !found || changelog.DecodeWordKey(time) >= frontier {
		return err // an earlier reminder took this one's place
	}
	if err := r.times.Delete(key); err != nil {
		return err
	}
	return visit(key)
}
