package upstream

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/weirdb/weir/connector/envelope/debezium"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
)

// The model has two tables of two partitions each, and then the topic of transactions.
const boundaries = 4

// A row is named by its table and key. Its partition follows from those.
type row struct{ table, key int }

// A message is an event that gives a row a value, or deletes it if that is zero; or a BEGIN or an END.
type message struct {
	decode.Event
	row
	value int
	begin *Boundary
	end   *End
}

// A history is what a database has done, and what a Debezium that crashes now and then has written of it.
type history struct {
	*rand.Rand
	transactions [][]message
	// states holds the database's rows before each transaction, and after the last.
	states []map[row]int
	topics [5][]message
	clock  int64
}

func newHistory(r *rand.Rand, transactions int) *history {
	h := &history{Rand: r, states: []map[row]int{{}}}
	for n := range transactions {
		state := maps.Clone(h.states[n])
		var changes []message
		for i := range 1 + r.IntN(8) {
			lsn := uint64(100*(n+1) + i)
			m := message{row: row{r.IntN(2), r.IntN(6)}, value: int(lsn)}
			m.Event = decode.Event{Kind: decode.RowEvent, Identity: lsn, Transaction: debezium.TransactionKey([]byte(strconv.Itoa(n)))}
			m.Place.Position[0] = lsn
			switch chance := r.IntN(40); {
			case chance == 0 && i == 0:
				m.Kind = decode.TruncateEvent
			case chance < 8:
				m.value = 0
			}
			m.applyTo(state)
			changes = append(changes, m)
		}
		h.transactions, h.states = append(h.transactions, changes), append(h.states, state)
	}
	return h
}

func (m message) applyTo(state map[row]int) {
	switch {
	case m.Kind == decode.TruncateEvent:
		maps.DeleteFunc(state, func(r row, _ int) bool { return r.table == m.table })
	case m.value == 0:
		delete(state, m.row)
	default:
		state[m.row] = m.value
	}
}

// An offset is a transaction, and how many of its changes have been sent.
type offset struct{ transaction, changes int }

// run returns what Debezium sends from an offset on, and the offset after each message.
// With renumber, it begins the transaction again and numbers what is left of it from 1.
func (h *history) run(from offset, renumber bool) (messages []message, offsets []offset) {
	for n := from.transaction; n < len(h.transactions); n, from.changes = n+1, 0 {
		counts := []Count{{"0", 0}, {"1", 0}, {"undeclared", 3}}
		if renumber || from.changes == 0 {
			messages, offsets = append(messages, message{begin: &Boundary{ID: fmt.Sprint(n, ":", 100*(n+1))}}), append(offsets, offset{n, from.changes})
		}
		for i, m := range h.transactions[n] {
			if i >= from.changes || !renumber {
				counts[m.table].Events++
			}
			if m.Order = counts[m.table].Events; i >= from.changes {
				messages, offsets = append(messages, m), append(offsets, offset{n, i + 1})
			}
		}
		end := &End{Boundary: Boundary{ID: fmt.Sprint(n, ":", 100*(n+1)+99)}, Counts: counts}
		messages, offsets = append(messages, message{end: end}), append(offsets, offset{n + 1, 0})
	}
	return messages, offsets
}

// snapshot returns the rows of the state before a transaction.
func (h *history) snapshot(transaction int) (messages []message) {
	for table := range 2 {
		first := len(messages)
		for key := range 6 {
			if value := h.states[transaction][row{table, key}]; value != 0 {
				m := message{row: row{table, key}, value: value, Event: decode.Event{Kind: decode.RowEvent, Marker: decode.Within}}
				m.Place = feed.Place{Snapshot: true, Position: position{uint64(100*transaction + 99)}}
				messages = append(messages, m)
			}
		}
		if len(messages) > first {
			messages[first].Marker = decode.FirstOfTable
			messages[len(messages)-1].Marker = decode.LastOfTable
		}
	}
	if len(messages) > 0 {
		messages[len(messages)-1].Marker = decode.Last
	}
	return messages
}

// write appends messages to the topics. Those from safe on may be lost, in each partition from another one.
func (h *history) write(messages []message, safe int) {
	var lostFrom [5]int
	for p := range lostFrom {
		lostFrom[p] = safe + h.IntN(len(messages)-safe+1)
	}
	h.clock += 5_000_000
	for i, m := range messages {
		p := 2*m.table + m.key%2
		if m.begin != nil || m.end != nil {
			p = boundaries
		}
		if h.clock += 1000; i < lostFrom[p] {
			m.Offset, m.Timestamp = int64(len(h.topics[p])), h.clock
			h.topics[p] = append(h.topics[p], m)
		}
	}
}

// stream writes the whole history in runs that crash. With forget, some lose their offset and take a new snapshot.
func (h *history) stream(renumber, forget bool) {
	for from := (offset{}); from.transaction < len(h.transactions); {
		messages, offsets := h.run(from, renumber)
		safe := min(1+h.IntN(40), len(messages))
		crash := min(safe+h.IntN(20), len(messages))
		h.write(messages[:crash], safe)
		from = offsets[safe-1]
		later := offsets[crash-1].transaction + 1 + h.IntN(3)
		if forget && h.IntN(3) == 0 && safe > 10 && later < len(h.transactions) && h.hasBothTables(later) {
			rows := h.snapshot(later)
			h.write(rows, len(rows))
			from = offset{later, 0}
		}
	}
}

func (h *history) hasBothTables(transaction int) bool {
	return h.states[transaction][row{0, 0}] != 0 && h.states[transaction][row{1, 0}] != 0
}

// follow reads the topics in a random order, and fails unless the tables go through states of the database, in order, to its last.
func (h *history) follow() error {
	o := Order{Transactional: true}
	for table := range 2 {
		t := NewTable(strconv.Itoa(table), func(c string) bool { return c == strconv.Itoa(table) }, feed.Position{})
		o.Tables = append(o.Tables, t)
		t.Partition(0)
		t.Partition(1)
	}
	o.Restart()
	tables, at := map[row]int{}, 0
	for step := 0; !maps.Equal(tables, h.states[len(h.transactions)]); step++ {
		h.read(&o, step < 1000)
		o.Settle(1 + h.IntN(10))
		h.answer(&o)
		for table, t := range o.Tables {
			for _, run := range t.TakeRuns() {
				if run.Partition == nil {
					message{row: row{table: table}, Event: decode.Event{Kind: decode.TruncateEvent}}.applyTo(tables)
				}
				for range run.Events {
					if offset, apply := run.Partition.Pop(); apply {
						h.topics[2*table+int(run.Partition.Number)][offset].applyTo(tables)
					}
				}
			}
		}
		ahead := slices.IndexFunc(h.states[at:], func(state map[row]int) bool { return maps.Equal(state, tables) })
		if ahead < 0 || step > 5000 {
			return fmt.Errorf("step %d: after transaction %d the tables are %v; %s", step, at, tables, o.Obstacle())
		}
		at += ahead
	}
	return nil
}

// read hands over one message, or now and then restarts the order.
func (h *history) read(o *Order, mayRestart bool) {
	switch topic := h.IntN(5); {
	case topic < boundaries:
		if p := o.Tables[topic/2].Partition(int32(topic % 2)); int(p.Next) < len(h.topics[topic]) {
			p.Add(&h.topics[topic][p.Next].Event)
		}
	case mayRestart && h.IntN(100) == 0:
		o.Restart()
	case int(o.EndsRead) < len(h.topics[boundaries]):
		m := h.topics[boundaries][o.EndsRead]
		o.EndsRead++
		if m.begin != nil {
			o.Begin(Boundary{Offset: m.Offset, Timestamp: m.Timestamp, ID: m.begin.ID})
		} else {
			o.Add(End{Boundary: Boundary{Offset: m.Offset, Timestamp: m.Timestamp, ID: m.end.ID}, Counts: m.end.Counts})
		}
	}
	for topic, messages := range h.topics[:boundaries] {
		p := o.Tables[topic/2].Partition(int32(topic % 2))
		p.Behind = int(p.Next) < len(messages)
	}
}

// answer gives the barrier that is wanted.
func (h *history) answer(o *Order) {
	if b := o.WantedBarrier(); b != nil {
		for i, t := range o.Tables {
			b.Tables[t] = map[int32]int64{0: int64(len(h.topics[2*i])), 1: int64(len(h.topics[2*i+1]))}
		}
		b.Ends = int64(len(h.topics[boundaries]))
		o.SetBarrier(b)
	}
}

func TestTablesGoThroughStatesOfTheirDatabase(t *testing.T) {
	for _, c := range []struct {
		name             string
		renumber, forget bool
	}{{"numbers go on", false, false}, {"numbers start again", true, false}, {"offsets are lost", true, true}} {
		t.Run(c.name, func(t *testing.T) {
			failures := 0
			for seed := uint64(0); seed < 200 && failures < 5; seed++ {
				h := newHistory(rand.New(rand.NewPCG(seed, 0)), 30)
				h.stream(c.renumber, c.forget)
				if err := h.follow(); err != nil {
					t.Errorf("seed %d: %v", seed, err)
					failures++
				}
			}
		})
	}
}
