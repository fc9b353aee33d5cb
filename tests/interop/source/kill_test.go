package source_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/process"
)

const (
	loadKeys = 97
	// badEvery is how often the load has a message that is not JSON.
	badEvery = 5000
)

// load produces {"k": i mod loadKeys, "n": i} for i from 1. The function that it
// returns stops it, and gives the last i once all are in the topic.
func load(t *testing.T, b *kafka.Broker, topic string) (finish func() int) {
	client := b.Client(t, kgo.DefaultProduceTopic(topic))
	ctx, stop := context.WithCancel(t.Context())
	produced := make(chan int, 1)
	go func() {
		i := 0
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			var records []*kgo.Record
			for range 500 {
				i++
				records = append(records, &kgo.Record{Key: fmt.Append(nil, i), Value: fmt.Appendf(nil, `{"k":%d,"n":%d}`, i%loadKeys, i)})
				if i%badEvery == 0 {
					records = append(records, kgo.StringRecord("bad"))
				}
			}
			if err := client.ProduceSync(context.WithoutCancel(ctx), records...).FirstErr(); err != nil && ctx.Err() == nil {
				t.Error(err)
			}
		}
		produced <- i
	}()
	return func() int {
		stop()
		return <-produced
	}
}

func TestKillUnderLoad(t *testing.T) {
	kafka.Each(t, func(t *testing.T, b *kafka.Broker) {
		v := process.StartVictim(t)
		v.Rows(`CREATE SOURCE s (k int, n bigint) WITH (`+b.CreateTopic(t, "load", 4)+`) FORMAT PLAIN ENCODE JSON`,
			`CREATE TABLE keys (k int PRIMARY KEY)`,
			`CREATE MATERIALIZED VIEW joined AS SELECT k, count(*) AS c, sum(n) AS total, max(n) AS last FROM s JOIN keys USING (k) GROUP BY k`,
			`CREATE MATERIALIZED VIEW seen AS SELECT count(*) AS c FROM s`)
		finish := load(t, b, "load")
		const kills = 10
		for k := range kills {
			time.Sleep(rand.N(600 * time.Millisecond))
			v.Rows(fmt.Sprintf(`INSERT INTO keys VALUES (%d)`, k))
			shown := v.Rows(`SELECT c FROM seen`)[0]
			v.Restart()
			if v.Rows(`SELECT c >= ` + shown + ` FROM seen`)[0] != "t" {
				t.Fatalf("the count went back from %s", shown)
			}
		}
		n := finish()
		var want []string
		for k := range kills {
			count, total, last := 0, 0, 0
			for i := 1; i <= n; i++ {
				if i%loadKeys == k {
					count, total, last = count+1, total+i, i
				}
			}
			want = append(want, fmt.Sprintf("%d|%d|%d|%d", k, count, total, last))
		}
		want = append(want, fmt.Sprint(n), fmt.Sprint(n/badEvery))
		got := slices.Concat(v.Rows(`FLUSH`, `SELECT * FROM joined ORDER BY k`), v.Rows(`SELECT c FROM seen`), v.Rows(`SELECT count(*) FROM weir.dead_letters`))
		if !slices.Equal(got, want) {
			t.Fatalf("after %d messages\n got %q\nwant %q", n, got, want)
		}
	})
}
