// Package kafka is the driver of Kafka topics.
//
// Read it in this order:
//
//	driver.go    what the driver declares
//	position.go  what a source stores of each partition
//	survey.go    who leads each partition, by the word of several brokers
//	layout.go    the newest that has been heard of that
//	feed.go      what a reader sees
//	session.go   one fetcher for each leader, for as long as the layout holds
//	cursor.go    where a partition is read next, and what a loss does to that
//	validate.go  whether a leader's log has the records that were read
//	fetch.go     fetch requests and their answers
//	outbox.go    from the fetchers to the reader
//	run.go       answers into messages, by way of piece.go, unpack.go and record.go
//	monitor.go   the ends and faults of the partitions
//	sink.go      a sink's messages, which producer.go writes in transactions
package kafka

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

const (
	optionTopic    = "topic"
	optionBrokers  = "properties.bootstrap.server"
	optionBrokersS = "properties.bootstrap.servers"
	optionClientID = "properties.client.id"
)

var (
	// clusterOptions say how to reach a cluster, and clientOptions how to reach a topic.
	clusterOptions = slices.Concat([]string{optionBrokers, optionBrokersS, optionClientID, optionProtocol}, saslOptions, tlsOptions)
	clientOptions  = slices.Concat([]string{optionTopic}, clusterOptions)
)

// patience is how long a statement waits for a cluster to answer.
const patience = 5 * time.Second

// A Topic is a topic and a client of its cluster.
type Topic struct {
	name    string
	brokers string
	login   string // the user of SASL, if any
	// client sends the requests that any broker can answer or route, and cluster those for one broker.
	client  *kgo.Client
	cluster *cluster
}

// Dial returns the topic that options name. It makes no connection yet.
// Certificates are read from beneath files.
func Dial(options option.Set, files *os.Root, extra ...kgo.Opt) (*Topic, error) {
	name, err := options.Required(optionTopic)
	if err != nil {
		return nil, err
	}
	brokers := brokersOf(options)
	if brokers == "" {
		_, err := options.Required(optionBrokers)
		return nil, err
	}
	opts, err := security(options, files)
	if err != nil {
		return nil, err
	}
	seeds := strings.FieldsFunc(brokers, func(r rune) bool { return r == ',' || r == ' ' })
	opts = append(opts, kgo.ClientID(cmp.Or(options[optionClientID], "weir")), kgo.DisableClientMetrics(), kgo.DialTimeout(patience/2))
	client, err := kgo.NewClient(slices.Concat(opts, []kgo.Opt{kgo.SeedBrokers(seeds...), kgo.RequestRetries(len(seeds))}, extra)...)
	if err != nil {
		return nil, sql.Errorf(sql.InvalidParameterValue, "cannot use the Kafka brokers %q: %v", brokers, err)
	}
	return &Topic{name: name, brokers: brokers, client: client, cluster: newCluster(seeds, opts), login: options[optionUser]}, nil
}

// Close ends the topic's connections.
func (t *Topic) Close() {
	t.client.Close()
	t.cluster.close()
}

// brokersOf returns the addresses that options give for the cluster.
func brokersOf(options option.Set) string {
	return cmp.Or(options[optionBrokers], options[optionBrokersS])
}

// Connection returns the options that say how to reach the cluster, with another topic.
func Connection(options option.Set, topic string) option.Set {
	other := maps.Clone(options)
	maps.DeleteFunc(other, func(name, _ string) bool { return !slices.Contains(clientOptions, name) })
	other[optionTopic] = topic
	return other
}
