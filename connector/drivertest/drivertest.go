// Package drivertest is the suite that every driver passes. It plays the engine's part: it takes chunks, journals their
// marks, tells the source what is durable, writes epochs, and crashes between any two of those.
//
// A driver's test calls Source and Sink with a function that makes a fresh other end. Every relation has the columns of a Row.
package drivertest

import (
	"encoding/json"
	"flag"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
)

var seed = flag.Uint64("driver-seed", 1, "the seed of the crashes in the suite of drivers")

// A Row is a row of every relation in the suite.
type Row struct {
	ID   int64  `json:"id"`
	Text string `json:"text"`
}

// JSON returns the row as an object.
func (r Row) JSON() []byte {
	text, _ := json.Marshal(r) // A number and a string cannot fail.
	return text
}

// Relation returns a table or a sink with the columns of a Row. The format is such as "plain json", or empty.
func Relation(kind catalog.Kind, format string, options map[string]string) *catalog.Object {
	c := &catalog.Connector{Options: options}
	c.Format, c.Encode, _ = strings.Cut(format, " ")
	return &catalog.Object{
		Kind: kind, Schema: "public", Name: "r", Connector: c, Key: []int{0}, Unique: true, AppendOnly: true,
		Columns: []catalog.Column{{Name: "id", Type: sql.Int8.Type(), NotNull: true}, {Name: "text", Type: sql.Text.Type()}},
	}
}

// timeout bounds every wait. Nothing that passes takes nearly as long.
const timeout = time.Minute

// await waits for something that a driver does in the background.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stored returns a value as it is after it has been in the data folder.
func stored[T any](t *testing.T, value T) (read T) {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	must(t, json.Unmarshal(data, &read))
	return read
}

// wantEachOnce fails unless got has each id below count exactly once.
func wantEachOnce(t *testing.T, got []int64, count int64) {
	t.Helper()
	want := make([]int64, count)
	for i := range want {
		want[i] = int64(i)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		t.Fatalf("got the ids %v, want each below %d once", got, count)
	}
}

// checkOptions fails unless CREATE accepts an object, and refuses it with an option that does not exist.
func checkOptions(t *testing.T, obj *catalog.Object, env connector.Env) {
	_, err := connector.Check(t.Context(), obj, env)
	must(t, err)
	misspelt := obj.Clone()
	misspelt.Connector = new(*obj.Connector)
	misspelt.Connector.Options = maps.Clone(obj.Connector.Options)
	misspelt.Connector.Options["no.such.option"] = "1"
	_, err = connector.Check(t.Context(), misspelt, env)
	if err == nil || !strings.Contains(err.Error(), `unknown option "no.such.option"`) {
		t.Errorf("an option that does not exist gave %v", err)
	}
}

// largeRows lists the sizes of the rows with which memory is tested, and largeTotal what those of each size come to.
var largeRows = []int{100_000, 1_000_000, 10_000_000}

const largeTotal = 160_000_000

// A heapGauge notes the most memory that has been live beyond what was at first.
type heapGauge struct{ first, most int }

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func newHeapGauge() *heapGauge {
	runtime.GC() // A pool lets go of its contents at the second collection.
	return &heapGauge{first: liveHeap()}
}

func (g *heapGauge) sample() { g.most = max(g.most, liveHeap()-g.first) }

// check fails if more has been live than some buffers and a few copies of one row.
func (g *heapGauge) check(t *testing.T, rowBytes int) {
	t.Helper()
	t.Logf("at most %d MiB were live", g.most>>20)
	if bound := 48<<20 + 6*rowBytes; g.most > bound {
		t.Errorf("that is more than %d MiB", bound>>20)
	}
}
