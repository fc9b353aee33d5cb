package kafka

import (
	"context"
	"os"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/undo"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/sql"
)

// validateSink checks a sink's options, and makes no connection.
func validateSink(options option.Set) error {
	if name := options[optionProgress]; name != "" && name == options[optionTopic] {
		return options.Invalid(optionProgress, "another topic than the sink's own")
	}
	_, err := producerOptions(options)
	return err
}

// checkSink checks that the sink's topics and schemas are there or can be made, and makes none.
func checkSink(statement context.Context, out connector.Output) ([]*sql.Error, error) {
	t, err := Dial(out.Options, out.Files)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	ctx, cancel := context.WithTimeout(statement, 2*patience)
	defer cancel()
	warnings, err := t.checkForOutput(ctx, out.Options)
	if err != nil {
		return nil, err
	}
	more, err := t.sibling(progressTopic(out.Options)).checkForProgress(ctx)
	if err != nil {
		return nil, err
	}
	out.Spec.Registration.DryRun = true
	_, err = out.Messages(statement)
	return append(warnings, more...), err
}

// checkForOutput refuses a topic, or a transaction timeout, that the cluster is known not to take.
func (t *Topic) checkForOutput(ctx context.Context, options option.Set) (warnings []*sql.Error, err error) {
	_, unreadable := t.End(ctx)
	if unreadable != nil && !feed.Missing(unreadable) {
		return nil, unreadable
	}
	settings, err := t.brokerSettings(ctx)
	if err != nil {
		return nil, err
	}
	timeout, _ := transactionTimeout(options) // validateSink has checked it.
	limit, err := strconv.ParseInt(settings["transaction.max.timeout.ms"], 10, 64)
	if err == nil && limit < timeout.Milliseconds() {
		return nil, errTimeoutTooLong(timeout)
	}
	if unreadable == nil {
		return nil, nil
	}
	if settings["auto.create.topics.enable"] == "false" {
		return nil, unreadable
	}
	return []*sql.Error{sql.Errorf(sql.Warning, "topic %q does not exist, so Kafka is asked to make it with its defaults", t.name)}, nil
}

// brokerSettings returns the settings of one broker. It returns none to a user who may not see them.
func (t *Topic) brokerSettings(ctx context.Context) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience/2)
	defer cancel()
	admin := kadm.NewClient(t.client)
	cluster, err := admin.BrokerMetadata(ctx)
	if err != nil {
		return nil, t.unreachable(err)
	}
	brokers, _ := admin.DescribeBrokerConfigs(ctx, cluster.Controller) // The sink hears of a limit when it connects.
	settings := map[string]string{}
	for _, broker := range brokers {
		for _, c := range broker.Configs {
			settings[c.Key] = c.MaybeValue()
		}
	}
	return settings, nil
}

// provisionSink makes the topic of progress, and registers the schemas if the format has any.
// The topic itself is made only by a cluster that makes topics when they are first used.
func provisionSink(statement context.Context, out connector.Output, made *undo.Log) error {
	t, err := Dial(out.Options, out.Files)
	if err != nil {
		return err
	}
	defer t.Close()
	ctx, cancel := context.WithTimeout(statement, 2*patience)
	defer cancel()
	noteMade := func(topic string) {
		made.Add(func(ctx context.Context) error { return deleteUnused(ctx, Connection(out.Options, topic), out.Files) })
	}
	_, err = t.End(ctx)
	if feed.Missing(err) {
		// The cluster may make it even if the wait for it fails.
		noteMade(t.name)
		if t.autoCreate(ctx) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	forProgress := t.sibling(progressTopic(out.Options))
	_, err = forProgress.End(ctx)
	if feed.Missing(err) {
		var created bool
		created, err = forProgress.makeForProgress(ctx)
		if created {
			noteMade(forProgress.name)
		}
	}
	if err != nil {
		return err
	}
	out.Spec.Registration.Made = made
	_, err = out.Messages(statement)
	return err
}

// deleteUnused deletes a topic, unless a record has been written to it.
func deleteUnused(ctx context.Context, options option.Set, files *os.Root) error {
	t, err := Dial(options, files)
	if err != nil {
		return err
	}
	defer t.Close()
	written, err := t.positionAt(ctx, lastWritten)
	if feed.Missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, end := range written.Offsets {
		if end > 0 {
			return nil
		}
	}
	return t.Delete(ctx)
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
		if _, err := t.End(ctx); !feed.Missing(err) || !routine.Sleep(ctx, 50*time.Millisecond) {
			return err
		}
	}
}
