package formats_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// at returns the members of the source of a change that is a transaction of its own.
func at(lsn int) string {
	return fmt.Sprintf(`"lsn":%d,"sequence":"[\"%d\",\"%[1]d\"]","ts_ms":%[1]d`, lsn, lsn-1)
}

func written(op string, id int, body string, lsn int) []string {
	return []string{keyOf(id) + "^" + pg(op, "", document(id, body, 0), at(lsn))}
}

func deleted(id, lsn int) []string {
	return []string{keyOf(id) + "^" + pg("d", keyOf(id), "", at(lsn)), keyOf(id) + "^"}
}

func moved(from, to, lsn int) []string {
	remove, tombstone, create := keyChange(from, to, 0, lsn)
	place := strings.NewReplacer(fmt.Sprint(`"lsn":`, lsn), at(lsn))
	return []string{place.Replace(remove), tombstone, place.Replace(create)}
}

func TestRepeatedKeyChange(t *testing.T) {
	r := newRig(t)
	ada, move, bruno := written("c", 1, `"Ada"`, 10), moved(1, 2, 100), written("c", 1, `"Bruno"`, 200)
	for name, c := range map[string]struct{ events, want []string }{
		"the old key is used again": {slices.Concat(move, bruno), []string{"1|Bruno|0", "2|Ada|0"}},
		"the new key is deleted":    {slices.Concat(move, written("u", 2, toast, 200), deleted(2, 300)), nil},
		"the row moves on":          {slices.Concat(written("u", 1, toast, 50), move, bruno, moved(2, 3, 300)), []string{"1|Bruno|0", "3|Ada|0"}},
		"two rows exchange keys":    {slices.Concat(written("c", 3, `"Cleo"`, 50), move, moved(3, 1, 200), moved(2, 3, 300)), []string{"1|Cleo|0", "3|Ada|0"}},
		"an updated row is deleted": {slices.Concat(written("u", 1, toast, 50), deleted(1, 60)), nil},
	} {
		t.Run(name, func(t *testing.T) {
			x := r.table(t, documents, "DEBEZIUM").send(ada...).send(c.events...).has(c.want...)
			x.send(c.events...).has(c.want...)
			r.Restart()
			for _, event := range c.events {
				x.send(event).has(c.want...)
			}
		})
	}
	t.Run("under other message keys", func(t *testing.T) {
		var events []string
		for _, event := range slices.Concat(ada, move, bruno, move, bruno) {
			events = append(events, strings.Replace(event, `{"id":`, `{"code":`, 1))
		}
		r.table(t, documents, "DEBEZIUM").send(events...).has("1|Bruno|0", "2|Ada|0")
	})
	t.Run("flattened", func(t *testing.T) {
		events := []string{move[1], keyOf(2) + "^" + document(2, toast, 0) + "^__debezium.oldkey=" + keyOf(1), keyOf(1) + "^" + document(1, `"Bruno"`, 0)}
		r.table(t, documents, "UPSERT").send(keyOf(1)+"^"+document(1, `"Ada"`, 0)).send(events...).send(events...).has("1|Bruno|0", "2|Ada|0")
	})
	t.Run("a low position in a restored database is no repeat", func(t *testing.T) {
		restored := keyOf(1) + "^" + pg("c", "", document(1, `"new"`, 0), `"lsn":20,"ts_ms":900000`)
		r.table(t, documents, "DEBEZIUM").send(ada...).send(move...).send(restored).has("1|new|0", "2|Ada|0")
	})
	t.Run("from before a truncate", func(t *testing.T) {
		truncate := "^" + pg("t", "", "", at(150))
		x := r.table(t, documents, "DEBEZIUM").send(ada...).send(move...).send(truncate).send(bruno...).has("1|Bruno|0")
		r.Restart()
		x.send(move...).has("1|Bruno|0").send(truncate).send(bruno...).has("1|Bruno|0")
	})
	t.Run("a truncate overtakes the delete", func(t *testing.T) {
		x := r.topic(t, 2).create(documents, "DEBEZIUM").send(ada...).has("1|Ada|0")
		x.sendTo(1, move[2], "^"+pg("t", "", "", at(150))).has()
		x.send(move[:2]...).send(bruno...).has("1|Bruno|0")
	})
}

// TestRandomKeyChanges reads as a backlog a topic in which few keys are used again and again.
func TestRandomKeyChanges(t *testing.T) {
	r := newRig(t)
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, flattened := rand.New(rand.NewPCG(seed, 0)), seed%2 == 1
			var partitions [3][]string
			emit := func(id int, whole, flat string) {
				partitions[id%3] = append(partitions[id%3], map[bool]string{false: whole, true: flat}[flattened])
			}
			bodies := map[int]string{}
			for n := range 4000 {
				id, other := random.IntN(9), random.IntN(9)
				_, taken := bodies[other]
				switch _, exists := bodies[id]; {
				case !exists || random.IntN(4) == 0:
					bodies[id] = fmt.Sprint("body", n)
					emit(id, insert(id, bodies[id]), keyOf(id)+"^"+document(id, `"`+bodies[id]+`"`, 0))
				case taken:
					delete(bodies, id)
					emit(id, keyOf(id)+"^"+pg("d", keyOf(id), ""), keyOf(id)+"^")
				default:
					remove, tombstone, create := keyChange(id, other, 0, n)
					flat := keyOf(other) + "^" + document(other, toast, 0) + "^__debezium.oldkey=" + keyOf(id)
					bodies[other] = bodies[id]
					delete(bodies, id)
					if random.IntN(3) == 0 {
						bodies[other] = fmt.Sprint("body", n)
						create, flat = strings.Replace(create, toast, `"`+bodies[other]+`"`, 1), strings.Replace(flat, toast, `"`+bodies[other]+`"`, 1)
					}
					emit(id, remove, tombstone)
					emit(other, create, flat)
				}
			}
			x := r.topic(t, 3)
			for partition, records := range partitions {
				x.sendTo(int32(partition), records...)
			}
			var want []string
			for _, id := range slices.Sorted(maps.Keys(bodies)) {
				want = append(want, fmt.Sprintf("%d|%s|0", id, bodies[id]))
			}
			x.create(documents, map[bool]string{false: "DEBEZIUM", true: "UPSERT"}[flattened]).has(want...)
		})
	}
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("with repeats, seed ", seed), func(t *testing.T) { randomRepeats(t, r, seed) })
	}
}

// randomRepeats sends a history in which Kafka Connect often goes back, having written each partition up to a point of its own.
func randomRepeats(t *testing.T, r *rig, seed uint64) {
	random, partitions := rand.New(rand.NewPCG(seed, 1)), 1+2*int(seed%2)
	x := r.topic(t, int32(partitions)).create(documents, "DEBEZIUM")
	bodies := map[int]string{}
	var history []string
	send := func(events []string, crash bool) {
		for partition := range partitions {
			own := slices.DeleteFunc(slices.Clone(events), func(event string) bool { return int(event[len(`{"id":`)]-'0')%partitions != partition })
			if crash {
				own = own[:random.IntN(len(own)+1)]
			}
			x.sendTo(int32(partition), own...)
		}
	}
	// starts holds where each transaction begins in the history.
	var starts []int
	for round := range 8 {
		sent := len(history)
		for range 30 {
			starts = append(starts, len(history))
			id, other, lsn := random.IntN(9), random.IntN(9), 10*len(starts)
			_, taken := bodies[other]
			switch _, exists := bodies[id]; {
			case !exists || random.IntN(6) == 0:
				bodies[id] = fmt.Sprint("body", lsn)
				history = append(history, written(map[bool]string{false: "c", true: "u"}[exists], id, `"`+bodies[id]+`"`, lsn)...)
			case random.IntN(4) == 0:
				history = append(history, written("u", id, toast, lsn)...)
			case taken:
				delete(bodies, id)
				history = append(history, deleted(id, lsn)...)
			default:
				bodies[other] = bodies[id]
				delete(bodies, id)
				history = append(history, moved(id, other, lsn)...)
			}
		}
		send(history[sent:], true)
		if round == 4 {
			r.Restart()
		}
		send(history[starts[random.IntN(30*round+1)]:], false)
		var want []string
		for _, id := range slices.Sorted(maps.Keys(bodies)) {
			want = append(want, fmt.Sprintf("%d|%s|0", id, bodies[id]))
		}
		x.has(want...)
	}
}
