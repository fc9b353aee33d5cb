package upstream

import (
	"encoding/json"
	"slices"
	"strconv"
	"testing"

	"github.com/weirdb/weir/connector/envelope/debezium"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
)

// resume returns the order of one table that goes on from a stored position.
func resume(t *testing.T, stored string) (*Order, *Table) {
	var from feed.Position
	if err := json.Unmarshal([]byte(stored), &from); err != nil {
		t.Fatal(err)
	}
	table := NewTable("t", func(string) bool { return true }, from)
	o := &Order{Tables: []*Table{table}, Transactional: from.Commit.Offset > 0}
	o.Restart()
	return o, table
}

// changeIn returns the event of transaction n, which has only that one.
func changeIn(n int, offset int64) *decode.Event {
	return &decode.Event{
		Offset: offset, Timestamp: 1, Kind: decode.RowEvent, Order: 1, Place: feed.Place{Position: position{uint64(n)}},
		Transaction: debezium.TransactionKey([]byte(strconv.Itoa(n))),
	}
}

// endOf returns the END of transaction n, which is at the offset n-1.
func endOf(n int) End {
	return End{Boundary: Boundary{Offset: int64(n - 1), ID: strconv.Itoa(n), Time: int64(n)}, Counts: []Count{{"t", 1}}}
}

func expectApplied(t *testing.T, o *Order, want ...int64) {
	t.Helper()
	o.Settle(100)
	var got []int64
	for _, run := range o.Tables[0].TakeRuns() {
		for range run.Events {
			if offset, apply := run.Partition.Pop(); apply {
				got = append(got, offset)
			}
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("applied the offsets %v, want %v; %s", got, want, o.Obstacle())
	}
}

func TestPositionOfFormat1KnowsItsRepeats(t *testing.T) {
	o, table := resume(t, `{"offsets":{"0":2},"topicID":"t","commit":{"offset":2,"topicID":"x"}}`)
	table.Identify("x")
	for n := 1; n <= 3; n++ {
		o.Add(endOf(n))
		table.Partition(0).Add(changeIn(n, int64(n+1)))
	}
	expectApplied(t, o, 4)
}

func TestPositionOfFormat1IsSearchedForRowsAfterATruncate(t *testing.T) {
	o, table := resume(t, `{"offsets":{"0":0,"1":7},"topicID":"t"}`)
	table.Partition(0).Add(&decode.Event{Kind: decode.TruncateEvent, Place: feed.Place{Position: position{5}}})
	expectApplied(t, o)
	if table.Reread == nil || !slices.Equal(table.Reread.Partitions, []Overtaken{{Number: 1, Until: 7}}) {
		t.Fatalf("the truncate asks for %+v", table.Reread)
	}
	table.Reread.Done = true
	expectApplied(t, o, 0)
}

func TestEndsAtOffsetsThatTheBrokerUsesAgainAreApplied(t *testing.T) {
	o, table := resume(t, `{"offsets":{"0":2},"commit":{"offset":2,"time":2,"tracked":true,"partitions":{"0":{"end":2}}}}`)
	o.Add(endOf(1))
	again := endOf(3)
	again.Offset = 1
	o.Add(again)
	table.Partition(0).Add(changeIn(3, 2))
	expectApplied(t, o, 2)
}

func TestCompactedHistoryIsWithheldUntilItsEnd(t *testing.T) {
	o, table := resume(t, `{"offsets":{"0":1},"commit":{"offset":1}}`)
	for n := 1; n <= 4; n++ {
		o.Add(endOf(n))
	}
	// The fourth transaction has replaced the event of the second.
	table.Partition(0).Add(changeIn(3, 2))
	o.Settle(100)
	b := o.WantedBarrier()
	b.Ends, b.Tables[table] = 4, map[int32]int64{0: 3}
	o.SetBarrier(b)
	o.Settle(100)
	if table.Offset != 3 || !o.Withholds() {
		t.Fatalf("the table is at %d, and withheld: %t", table.Offset, o.Withholds())
	}
	table.Partition(0).Add(changeIn(4, 3))
	expectApplied(t, o, 2, 3)
	if o.Withholds() {
		t.Fatal("the table is still withheld")
	}
}

func TestEventsWhoseEndsReuseOffsetsAndGiveNoTimeAreApplied(t *testing.T) {
	o, table := resume(t, `{"offsets":{"0":2},"commit":{"offset":2,"tracked":true,"newest":{"position":[2,0,0,0]},"partitions":{"0":{"end":2}}}}`)
	o.Add(End{Boundary: Boundary{Offset: 0, ID: "3"}, Counts: []Count{{"t", 1}}})
	table.Partition(0).Add(changeIn(3, 2))
	expectApplied(t, o, 2)
}

func TestSnapshotKeepsRowsOfFormat1WhoseOriginIsUnknown(t *testing.T) {
	o, table := resume(t, `{"offsets":{"0":2},"topicID":"t"}`)
	p := table.Partition(0)
	p.Add(&decode.Event{Offset: 2, Kind: decode.RowEvent, Place: feed.Place{Position: position{5}}})
	p.Add(&decode.Event{Offset: 3, Kind: decode.RowEvent, Marker: decode.Last, Place: feed.Place{Position: position{9}, Snapshot: true}})
	expectApplied(t, o, 2, 3)
}

func TestTruncateBehindAHigherPositionWaitsForNoPartitionThatWaitsForIt(t *testing.T) {
	o, table := resume(t, `{"offsets":{"0":0,"1":0},"topicID":"t"}`)
	table.Partition(0).Add(&decode.Event{Kind: decode.RowEvent, Place: feed.Place{Position: position{9}}})
	table.Partition(0).Add(&decode.Event{Offset: 1, Kind: decode.TruncateEvent, Place: feed.Place{Position: position{5}}})
	table.Partition(1).Add(&decode.Event{Kind: decode.RowEvent, Place: feed.Place{Position: position{6}}})
	table.Partition(1).Behind = true
	expectApplied(t, o, 0)
}
