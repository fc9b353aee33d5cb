package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/sql"
)

// progressSegmentBytes is small, since Kafka never compacts the newest segment and a sink reads
// the whole topic at each start. Confluent Cloud takes no less than 50 MiB.
const progressSegmentBytes = "52428800"

const progressHint = "Make a topic with cleanup.policy=compact, and name it in the option " + optionProgress + "."

func progressTopic(options option.Set) string {
	return cmp.Or(options[optionProgress], options[optionTopic]+".weir-progress")
}

// makeForProgress makes the topic, to hold the progress of sinks. It reports false if another has just made it.
func (t *Topic) makeForProgress(ctx context.Context) (created bool, err error) {
	created, err = t.createForProgress(ctx, kadm.NewClient(t.client).CreateTopics)
	if err != nil {
		return false, err
	}
	return created, t.await(ctx)
}

// A topicCreator makes topics, or only asks whether they could be made.
type topicCreator func(ctx context.Context, partitions int32, replicas int16, settings map[string]*string, topics ...string) (kadm.CreateTopicResponses, error)

// createForProgress reports false if the topic exists already.
func (t *Topic) createForProgress(ctx context.Context, create topicCreator) (created bool, err error) {
	settings := map[string]*string{"cleanup.policy": new("compact"), "segment.bytes": new(progressSegmentBytes)}
	try := func() error {
		responses, err := create(ctx, 1, -1, settings, t.name)
		return cmp.Or(err, responses.Error())
	}
	err = try()
	if errors.Is(err, kerr.PolicyViolation) || errors.Is(err, kerr.InvalidConfig) {
		// A hosted cluster may have other limits on the size of segments, or not let it be set.
		delete(settings, "segment.bytes")
		err = try()
	}
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return false, sql.Errorf(sql.ConnectionFailure, "cannot make the topic %q, which records the sink's progress: %v", t.name, err).WithHint(progressHint)
	}
	return err == nil, nil
}

// checkForProgress refuses a topic that is missing and cannot be made, or from which Kafka would delete a sink's last record.
func (t *Topic) checkForProgress(ctx context.Context) (warnings []*sql.Error, err error) {
	_, err = t.End(ctx)
	if feed.Missing(err) {
		_, err = t.createForProgress(ctx, kadm.NewClient(t.client).ValidateCreateTopics)
		return nil, err
	}
	if err != nil {
		return nil, err
	}
	settings, err := t.settings(ctx)
	if err != nil {
		warning := sql.Errorf(sql.Warning, "cannot tell whether topic %q is compacted: %v", t.name, err)
		return []*sql.Error{warning.WithDetail("The sink stops if its progress is deleted from there.")}, nil
	}
	if policy := settings["cleanup.policy"]; strings.TrimSpace(policy) != "compact" {
		return nil, sql.Errorf(sql.InvalidParameterValue, "topic %q has cleanup.policy=%s, so it could lose the sink's progress", t.name, policy).
			WithHint(progressHint)
	}
	return nil, nil
}

func (t *Topic) settings(ctx context.Context) (map[string]string, error) {
	described, err := kadm.NewClient(t.client).DescribeTopicConfigs(ctx, t.name)
	if err != nil {
		return nil, err
	}
	topic, err := described.On(t.name, nil)
	settings := map[string]string{}
	for _, c := range topic.Configs {
		settings[c.Key] = c.MaybeValue()
	}
	return settings, cmp.Or(err, topic.Err)
}

// Peek returns the sink's progress as far as it can be read without disturbing its writer, or nil if there is none.
func (p *Producer) Peek(ctx context.Context) (*progress.Record, error) {
	return p.readProgress(ctx, latest)
}

// Fence aborts what any other producer of the sink has left open, bars it from
// writing more, and returns the sink's progress, or nil if there is none.
func (p *Producer) Fence(ctx context.Context) (*progress.Record, error) {
	err := p.within(ctx, func(ctx context.Context) error {
		_, _, err := p.topic.client.ProducerID(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	end, err := p.topic.positionAt(ctx, lastWritten)
	if err != nil {
		return nil, err
	}
	p.ends, p.topicID = end.Offsets, end.TopicID
	return p.readProgress(ctx, lastWritten)
}

// readProgress reads on in the topic of progress up to one of its ends, and returns the sink's last record so far.
func (p *Producer) readProgress(ctx context.Context, until int64) (*progress.Record, error) {
	end, err := p.progress.positionAt(ctx, until)
	if feed.Missing(err) {
		// A broker may not have heard of a topic that the others have.
		end, err = p.awaitProgressTopic(ctx, until)
	}
	p.progressGone = feed.Missing(err)
	if p.progressGone {
		p.read, p.last = Position{}, nil
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if end.TopicID != p.read.TopicID {
		p.read, p.last = Position{}, nil
	}
	err = p.scan(ctx, p.progress, p.read.Offsets, end, func(meta feed.Meta, value []byte) error {
		if string(meta.Key) == p.identity {
			p.last = progress.Parse(value)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the sink's progress: %w", err)
	}
	p.read = Position{TopicID: end.TopicID, Offsets: furthest(p.read.Offsets, end.Offsets)}
	return p.last, nil
}

func (p *Producer) awaitProgressTopic(ctx context.Context, until int64) (Position, error) {
	bounded, cancel := context.WithTimeout(ctx, patience/2)
	defer cancel()
	_ = p.progress.await(bounded) // The next call tells how it ended.
	return p.progress.positionAt(ctx, until)
}

func (p *Producer) remakeProgressTopic(ctx context.Context) error {
	_, err := p.progress.makeForProgress(ctx)
	return err
}
