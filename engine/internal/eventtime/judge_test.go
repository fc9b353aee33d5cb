package eventtime

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/sql"
)

func runOf(partition int32, first int64, times ...int64) Run {
	run := Run{Partition: partition, Times: &sql.Vector{Type: sql.Timestamp.Type(), Words: times}}
	for i := range times {
		run.Offsets = append(run.Offsets, first+int64(i))
	}
	return run
}

func TestRowsAreJudgedByTheirOwnPartition(t *testing.T) {
	j := NewJudge(Rules{Delay: 5}, NewClock(), nil)
	j.Partition(1)
	v := j.Messages(runOf(0, 0, 100, 95, 94, 85, 84), 1000)
	if !slices.Equal(v.Behind, []int32{2, 3, 4}) || v.Watermarks[0] != 95 {
		t.Fatalf("verdict %+v", v)
	}
	if j.Advance(); j.Watermark != None || !j.Holds(1) || j.Holds(0) {
		t.Fatalf("a silent partition did not hold the watermark, which is %d", j.Watermark)
	}
	if v := j.Messages(runOf(1, 0, 19, 20), 1000); len(v.Behind) > 0 {
		t.Fatalf("verdict %+v", v)
	}
	if j.Advance(); j.Watermark != 15 {
		t.Fatalf("watermark %d, want 15", j.Watermark)
	}
	j.Partition(1).Idle = true
	if j.Advance(); j.Watermark != 95 {
		t.Fatalf("watermark %d, want 95", j.Watermark)
	}
	if v := j.Messages(runOf(1, 2, 21), 1000); len(v.Behind) != 1 {
		t.Fatalf("a row of an idle partition escaped the source's watermark: %+v", v)
	}
}

func TestAFastClockMovesNoWatermark(t *testing.T) {
	j := NewJudge(Rules{MaxFutureSkew: 5}, NewClock(), nil)
	j.Messages(runOf(0, 0, 105, 106, Final), 100)
	stamped := runOf(0, 3, 206, 150)
	stamped.Arrivals = []int64{200, 200}
	v := j.Messages(stamped, 1000)
	if j.Advance(); j.Watermark != 150 || len(v.Behind) > 0 {
		t.Fatalf("watermark %d, verdict %+v", j.Watermark, v)
	}
}

func TestALoneLeapMovesNoWatermark(t *testing.T) {
	const far = 400 * maxLeap
	for _, c := range []struct {
		times []int64
		want  int64
	}{
		{[]int64{1, 2, far, 3}, 3},
		{[]int64{1, 2, far}, 2},
		{[]int64{far, 1, 2}, 2},
		{[]int64{1, far, 2, far + 1, 3}, 3},
		{[]int64{1, 2, far, far + 1}, far + 1},
		{[]int64{1, 2, far, far - maxLeap}, far},
		{[]int64{1, 2, far, 2 * far}, far},
		{[]int64{1, 2, 2 + maxLeap, 3}, 2 + maxLeap},
	} {
		for size := 1; size <= len(c.times); size++ {
			j, offset := NewJudge(Rules{}, NewClock(), nil), int64(0)
			for times := range slices.Chunk(c.times, size) {
				j.Messages(runOf(0, offset, times...), 10*far)
				offset += int64(len(times))
			}
			if j.Advance(); j.Watermark != c.want {
				t.Errorf("%v in runs of %d: watermark %d, want %d", c.times, size, j.Watermark, c.want)
			}
		}
	}
}

func TestASecondReadingOfATruncatedLogDecidesTheSame(t *testing.T) {
	first := NewJudge(Rules{}, NewClock(), nil)
	first.Partition(1)
	first.Messages(runOf(0, 0, 10, 20, 90), 1000)
	first.Rewind(0, 2)
	want := first.Messages(runOf(0, 2, 30), 1000)
	got := NewJudge(Rules{}, first.Rewound(), first.Made).Messages(runOf(0, 0, 10, 20, 30), 1000)
	if !slices.Equal(want.Watermarks, []int64{90}) || !slices.Equal(got.Watermarks, want.Watermarks) {
		t.Fatalf("verdict %+v, then %+v", want, got)
	}
}

// read judges partitions in random runs and order, and returns which rows were late.
func read(r *rand.Rand, j *Judge, topic [][]int64, between func() (now int64)) map[[2]int64]bool {
	late, next := map[[2]int64]bool{}, make([]int, len(topic))
	for left := len(topic) * len(topic[0]); left > 0; {
		p := r.IntN(len(topic))
		times := topic[p][next[p]:min(next[p]+1+r.IntN(6), len(topic[p]))]
		for _, row := range j.Messages(runOf(int32(p), int64(next[p]), times...), between()).Behind {
			late[[2]int64{int64(p), int64(next[p]) + int64(row)}] = true
		}
		j.Advance()
		next[p], left = next[p]+len(times), left-len(times)
	}
	return late
}

func TestEveryReadingDecidesTheSame(t *testing.T) {
	total := 0
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		topic := make([][]int64, 3)
		for p := range topic {
			for i := range int64(60) {
				topic[p] = append(topic[p], i*10+r.Int64N(60)+r.Int64N(20)/19*500)
			}
		}
		rules, now := Rules{Delay: 20, MaxFutureSkew: 20}, int64(0)
		first := NewJudge(rules, NewClock(), nil)
		want := read(r, first, topic, func() int64 {
			first.Partition(r.Int32N(3)).Idle = r.IntN(3) == 0
			now += 12
			return now
		})
		again := NewJudge(rules, first.Rewound(), first.Made)
		if got := read(r, again, topic, func() int64 { return 1e9 }); !maps.Equal(got, want) || len(again.Made) > 0 {
			t.Fatalf("seed %d: late rows %v, then %v", seed, want, got)
		}
		total += len(want)
	}
	if total == 0 {
		t.Fatal("no row was late")
	}
}

func TestAPartitionWaitsOnlyForOthersWithMessagesLeft(t *testing.T) {
	c := NewClock()
	for number, watermark := range []int64{0, 100, 105, 200, 300} {
		c.Partition(int32(number)).Watermark = watermark
	}
	if got := c.Ahead(10, func(number int32) bool { return number%4 != 0 }); !slices.Equal(got, []int32{3}) {
		t.Fatalf("partitions %v wait, want 3 alone", got)
	}
}
