package kafka

import (
	"context"
	"os"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// checkSink checks a sink's options, and makes no connection.
func checkSink(options option.Set) error {
	if name := options[optionProgress]; name != "" && name == options[optionTopic] {
		return options.Invalid(optionProgress, "another topic than the sink's own")
	}
	_, err := producerOptions(options)
	return err
}

// prepareSink checks that the topic can be reached, and makes or checks the topic of progress.
// The topic itself is made only by a cluster that makes topics when they are first used.
func prepareSink(statement context.Context, options option.Set, files *os.Root) (warnings []*sql.Error, err error) {
	t, err := Dial(options, files)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	ctx, cancel := context.WithTimeout(statement, 2*patience)
	defer cancel()
	if _, err = t.End(ctx); feed.Missing(err) && t.autoCreate(ctx) {
		warnings, err = append(warnings, sql.Errorf(sql.Warning, "topic %q did not exist, and Kafka has made it with its defaults", t.name)), t.await(ctx)
	}
	if err == nil {
		err = t.checkTimeout(ctx, options)
	}
	if err != nil {
		return nil, err
	}
	forProgress := t.sibling(progressTopic(options))
	_, err = forProgress.End(ctx)
	if feed.Missing(err) {
		return warnings, forProgress.makeForProgress(ctx)
	}
	if err != nil {
		return nil, err
	}
	more, err := forProgress.checkForProgress(ctx)
	return append(warnings, more...), err
}

// checkTimeout refuses a transaction timeout that is known to be above the cluster's limit.
func (t *Topic) checkTimeout(ctx context.Context, options option.Set) error {
	ctx, cancel := context.WithTimeout(ctx, patience/2)
	defer cancel()
	admin := kadm.NewClient(t.client)
	cluster, err := admin.BrokerMetadata(ctx)
	if err != nil {
		return t.unreachable(err)
	}
	timeout, _ := transactionTimeout(options) // checkSink has checked it.
	// A user may not be allowed to see a broker's settings. The sink then hears of the limit when it connects.
	brokers, _ := admin.DescribeBrokerConfigs(ctx, cluster.Controller)
	for _, broker := range brokers {
		for _, c := range broker.Configs {
			limit, err := strconv.ParseInt(c.MaybeValue(), 10, 64)
			if c.Key == "transaction.max.timeout.ms" && err == nil && limit < timeout.Milliseconds() {
				return errTimeoutTooLong(timeout)
			}
		}
	}
	return nil
}

func errTimeoutTooLong(timeout time.Duration) error {
	return sql.Errorf(sql.InvalidParameterValue, "a transaction timeout of %d ms is above the brokers' transaction.max.timeout.ms", timeout.Milliseconds()).
		WithHint("Set the option %s lower.", optionTimeout)
}

// sibling returns another topic on the same client.
func (t *Topic) sibling(name string) *Topic {
	other := *t
	other.name = name
	return &other
}

// autoCreate asks the cluster to make the topic, and reports whether it has.
func (t *Topic) autoCreate(ctx context.Context) bool {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &t.name}}, true
	if _, err := request.RequestWith(ctx, t.client); err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, patience/2)
	defer cancel()
	return t.await(ctx) == nil
}

// await waits for a topic that is being made.
func (t *Topic) await(ctx context.Context) error {
	for {
		if _, err := t.End(ctx); !feed.Missing(err) || !sleep(ctx, 50*time.Millisecond) {
			return err
		}
	}
}
