package benchmarks

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/flink"
	"github.com/weirdb/weir/tests/benchmarks/report"
	"github.com/weirdb/weir/tests/rig/kafka"
)

var bidRate = flag.Int("rate", 50_000, "events a second in Freshness")

const (
	auctionColumns = "id BIGINT, seller BIGINT"
	bidColumns     = "auction BIGINT, bidder BIGINT, price BIGINT, extra VARCHAR"
	takings        = "SELECT a.id, a.seller, COUNT(*) AS bids, SUM(b.price) AS total FROM bid b JOIN auction a ON a.id = b.auction GROUP BY a.id, a.seller"
)

// A subscriber passes each row that the query's result gains to see, until ctx ends or see fails.
type subscriber func(ctx context.Context, see func(row [][]byte) error) error

// BenchmarkFreshness measures, for every bid, the time from the broker's
// acknowledgement until a subscriber has a row that counts it. The runs follow
// one another, after a warm-up, in one stream whose state keeps growing.
//
// The broker's log is in memory, which stands for a disk of its own. In the last case it
// shares Weir's, where the journal's syncs wait whenever the kernel writes that log out.
func BenchmarkFreshness(b *testing.B) {
	measure(b, "Weir", func(b *testing.B, r *report.Result) { weirFreshness(b, r, startBroker(b, memoryDir(b))) })
	if !*alone {
		measure(b, "Flink", func(b *testing.B, r *report.Result) {
			broker := startBroker(b, memoryDir(b))
			freshness(b, r, broker, func(auctions, bids string) subscriber { return flinkSubscriber(b, broker, auctions, bids) })
		})
	}
	measure(b, report.SharedDisk, func(b *testing.B, r *report.Result) { weirFreshness(b, r, startBroker(b, b.TempDir())) })
}

func memoryDir(b *testing.B) string {
	dir, err := os.MkdirTemp("/dev/shm", "broker")
	check(b, err)
	b.Cleanup(func() { check(b, os.RemoveAll(dir)) })
	return dir
}

func weirFreshness(b *testing.B, r *report.Result, broker *kafka.Broker) {
	d := startWeir(b)
	var before int
	freshness(b, r, broker, func(auctions, bids string) subscriber {
		follow := weirSubscriber(d, broker, auctions, bids)
		before = d.checkpoints()
		return follow
	})
	r.Add(report.Checkpoints, float64(d.checkpoints()-before))
}

func freshness(b *testing.B, r *report.Result, broker *kafka.Broker, start func(auctions, bids string) subscriber) {
	warmUp, run := int(2*duration.Seconds())**bidRate, int(3*duration.Seconds())**bidRate
	t := newTraffic(warmUp + *repeats*run)
	const auctions, bids = "auction", "bid"
	broker.CreateTopic(b, auctions, 1)
	broker.CreateTopic(b, bids, 1)
	broker.Produce(b, auctions, 0, t.auctions()...)
	subscribe := start(auctions, bids)

	limit := time.Duration(len(t.seen) / *bidRate)*time.Second + 5*time.Minute
	bounded, release := context.WithTimeoutCause(b.Context(), limit, errors.New("not every bid was seen"))
	defer release()
	ctx, stop := context.WithCancelCause(bounded)
	var subscribing sync.WaitGroup
	defer subscribing.Wait()
	defer stop(nil)
	subscribing.Go(func() { stop(subscribe(ctx, t.see)) })
	producer := broker.Client(b, kgo.DefaultProduceTopic(bids), kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()))
	check(b, t.produce(ctx, producer, *bidRate))
	select {
	case <-t.done:
	case <-ctx.Done():
		b.Fatal(context.Cause(ctx))
	}

	for from := warmUp; from < len(t.seen); from += run {
		delays := make([]float64, run)
		for i := range delays {
			// A row can overtake the acknowledgement, which comes by another connection.
			delays[i] = max(0, t.seen[from+i]-t.acknowledged[from+i]).Seconds() * 1000
		}
		slices.Sort(delays)
		rate := float64(run) / (t.acknowledged[from+run-1] - t.acknowledged[from]).Seconds()
		if rate < 0.95*float64(*bidRate) {
			b.Fatalf("the broker took only %.0f events a second", rate)
		}
		r.Add(report.Events, rate)
		r.Add(report.P50, delays[run/2])
		r.Add(report.P99, delays[run*99/100])
		r.Add(report.Longest, delays[run-1])
	}
}

func (d *database) checkpoints() (n int) {
	check(d.b, d.conn.QueryRow(d.b.Context(), "SELECT checkpoints FROM weir.server").Scan(&n))
	return n
}

// weirSubscriber follows a materialized view with SUBSCRIBE, and so sees only what is durable.
func weirSubscriber(d *database, broker *kafka.Broker, auctions, bids string) subscriber {
	conn := d.connect()
	d.query("CREATE SOURCE auction (%s) WITH (%s) FORMAT PLAIN ENCODE JSON", auctionColumns, broker.Options(auctions))
	d.query("CREATE SOURCE bid (%s) WITH (%s) FORMAT PLAIN ENCODE JSON", bidColumns, broker.Options(bids))
	d.query("CREATE MATERIALIZED VIEW takings AS " + takings)
	return func(ctx context.Context, see func([][]byte) error) error {
		rows := conn.PgConn().ExecParams(ctx, "SUBSCRIBE takings", nil, nil, nil, nil)
		for rows.NextRow() {
			// A row starts with its epoch and its weight.
			if row := rows.Values(); string(row[1]) == "1" {
				if err := see(row[2:]); err != nil {
					return err
				}
			}
		}
		_, err := rows.Close()
		return fmt.Errorf("the subscription ended: %w", err)
	}
}

// flinkSubscriber reads what Flink's print connector writes to a pipe, which does not
// wait for a checkpoint. Flink is set for latency: no mini-batches, buffers sent every millisecond, and G1.
func flinkSubscriber(b *testing.B, broker *kafka.Broker, auctions, bids string) subscriber {
	driver := flinkWithKafka(b)
	script := fmt.Sprintf("CREATE TABLE auction (%s) WITH ('format' = 'json', %s); CREATE TABLE bid (%s) WITH ('format' = 'json', %s); %s",
		auctionColumns, flink.TopicOptions(broker.Addr, auctions), bidColumns, flink.TopicOptions(broker.Addr, bids), takings)
	return func(ctx context.Context, see func([][]byte) error) error {
		ctx, kill := context.WithCancel(ctx)
		defer kill()
		cmd, err := driver.Command(ctx, []string{"-Xms8g", "-Xmx8g", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20"}, []string{
			"driver.sink=print", "table.exec.mini-batch.enabled=false", "table.optimizer.agg-phase-strategy=ONE_PHASE", "execution.buffer-timeout.interval=1ms",
		}, script)
		if err != nil {
			return err
		}
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return err
		}
		// A line is like 2> +U[7, 1007, 3, 950].
		for lines := bufio.NewScanner(stdout); err == nil && lines.Scan(); {
			if _, change, gained := bytes.Cut(lines.Bytes(), []byte("> +")); gained {
				err = see(bytes.Split(bytes.Trim(change, "IU[]"), []byte(", ")))
			}
		}
		kill()
		return errors.Join(err, fmt.Errorf("flink ended: %w\n%s", cmd.Wait(), &stderr))
	}
}
