// Package demo runs a small shop on a Kafka broker inside the process, so that
// Weir can be tried with nothing else installed.
//
//	shop.sql    the shop's tables, source, views and sink
//	traffic.go  its orders and customers, with some that are late, broken or fraudulent
//	demo.go     the broker, and the clock that feeds it
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

//go:embed shop.sql
var script string

// Suggestions is text that tells a newcomer what to try in psql.
const Suggestions = `    SELECT * FROM revenue ORDER BY window_start DESC LIMIT 5 \watch 1
    SELECT * FROM top_products ORDER BY revenue DESC;
    SELECT * FROM fraud_alerts ORDER BY window_start DESC LIMIT 5;
    SELECT payload, error FROM weir.dead_letters LIMIT 5;
    SELECT event_time, watermark FROM weir.late_rows LIMIT 5;
`

// history is how long the shop has been trading when it starts, so that every view has something to show.
const history = 2 * time.Minute

// A Shop is a broker on loopback and the traffic that is produced to it.
type Shop struct {
	cluster  *kfake.Cluster
	producer *kgo.Client
	stop     context.CancelFunc
	stopped  sync.WaitGroup
}

// Start opens the shop, with its broker on the given port, or on a free one if
// that is zero. It trades until ctx ends or it is closed.
func Start(ctx context.Context, port int) (*Shop, error) {
	cluster, err := kfake.NewCluster(kfake.Ports(port), kfake.AllowAutoTopicCreation(), kfake.DefaultNumPartitions(1),
		kfake.SeedTopics(2, ordersTopic), kfake.SeedTopics(1, customersTopic, "alerts"))
	if err != nil {
		return nil, fmt.Errorf("start the demo's broker: %w", err)
	}
	// kfake forgets to list the aborted transactions of the partition with which a response reaches its limit.
	cluster.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		request.(*kmsg.FetchRequest).MaxBytes = math.MaxInt32
		return nil, nil, false
	})
	s := &Shop{cluster: cluster}
	if s.producer, err = kgo.NewClient(kgo.SeedBrokers(s.Broker()), kgo.ProducerLinger(0)); err != nil {
		cluster.Close()
		return nil, err
	}
	ctx, s.stop = context.WithCancel(ctx)
	t := newTraffic(time.Now().Add(-history), func(topic string, key, value []byte) {
		s.producer.Produce(ctx, &kgo.Record{Topic: topic, Key: key, Value: value}, nil)
	})
	t.advance(time.Now())
	if err := s.producer.Flush(ctx); err != nil {
		s.Close()
		return nil, err
	}
	s.stopped.Go(func() {
		for ticks := time.Tick(tick); ctx.Err() == nil; {
			t.advance(<-ticks)
		}
	})
	return s, nil
}

// Broker returns the broker's address.
func (s *Shop) Broker() string { return s.cluster.ListenAddrs()[0] }

// Statements returns the SQL that makes the shop's objects and waits for their first rows, in order.
func (s *Shop) Statements() []string {
	var rows []string
	for i, p := range products {
		rows = append(rows, fmt.Sprintf("(%d, '%s', '%s')", i+1, p.name, p.category))
	}
	text := strings.NewReplacer("$broker", s.Broker(), "$products", strings.Join(rows, ", "), "\r\n", "\n").Replace(script)
	return strings.Split(strings.TrimSuffix(text, ";\n"), ";\n\n")
}

// Close stops the traffic and the broker.
func (s *Shop) Close() {
	s.stop()
	s.stopped.Wait()
	s.producer.Close()
	s.cluster.Close()
}
