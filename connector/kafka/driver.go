package kafka

import (
	"context"
	"encoding/json"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/file"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// Driver is connector = 'kafka'.
var Driver = &connector.Driver{
	Name:     "kafka",
	Stream:   optionTopic,
	Fixed:    []string{optionTopic, optionStartMode, optionProgress},
	Secret:   []string{optionPassword, pemKey + ".pem"},
	ReadFile: file.ReadFile,
	Connection: connector.Connection{
		Family:   "kafka",
		Options:  clusterOptions,
		Synonyms: map[string]string{optionBrokersS: optionBrokers},
	},
	Source: &connector.Source{
		Options:        sourceOptions,
		Delivers:       connector.Messages,
		Replayable:     true,
		ChangesOutside: true,
		Check:          checkSource,
		Open:           openSource,
		End:            sourceEnd,
		Lost:           sourceLost,
		Topics:         topics{},
	},
	Sink: &connector.Sink{
		Options: sinkOptions,
		Formats: []string{
			"PLAIN ENCODE JSON", "PLAIN ENCODE AVRO", "UPSERT ENCODE JSON", "UPSERT ENCODE AVRO", "DEBEZIUM ENCODE JSON", "DEBEZIUM ENCODE AVRO",
			"PLAIN ENCODE PROTOBUF", "UPSERT ENCODE PROTOBUF",
		},
		Linger:    20 * time.Millisecond,
		Shared:    true,
		Validate:  func(out connector.Output) error { return validateSink(out.Options) },
		Check:     checkSink,
		Provision: provisionSink,
		Open:      openSink,
	},
}

// checkSource checks that the topic can be read. The first time, it records where the source starts.
func checkSource(ctx context.Context, in connector.Input) ([]*sql.Error, error) {
	topic, err := Dial(in.Options, in.Files)
	if err != nil {
		return nil, err
	}
	defer topic.Close()
	c := in.Object.Connector
	if c.Start != nil {
		return topic.Check(ctx, in.Options)
	}
	start, warnings, err := topic.Start(ctx, in.Options)
	if err != nil {
		return nil, err
	}
	c.Start, start.Offsets = start.Offsets, nil
	c.StartLog, err = json.Marshal(start)
	return warnings, err
}

// startOf returns the position at which a source starts. Format 1 has only its offsets.
func startOf(c *catalog.Connector) (start Position, err error) {
	if c.StartLog != nil {
		err = json.Unmarshal(c.StartLog, &start)
	}
	start.Offsets = c.Start
	return start, err
}

func openSource(in connector.Input, want feed.Range) (feed.Feed, error) {
	start, err := startOf(in.Object.Connector)
	if err != nil {
		return nil, err
	}
	f, err := openFeed(in.Options, in.Files, &start, spanOf(want))
	if err != nil {
		return nil, err
	}
	if group := groupOf(in.Object); group != "" && want.Until == nil && !in.Object.Restored {
		f.reportTo(group)
	}
	return f, nil
}

// groupOf returns the consumer group that a source reports its offsets to, if any.
func groupOf(obj *catalog.Object) string {
	if group, given := obj.Connector.Options[optionGroup]; given {
		return group
	}
	return "weir." + obj.Schema + "." + obj.Name
}

func sourceEnd(ctx context.Context, in connector.Input) (feed.Position, error) {
	topic, err := Dial(in.Options, in.Files)
	if err != nil {
		return feed.Position{}, err
	}
	defer topic.Close()
	end, err := topic.End(ctx)
	return end.asEnd(), err
}

func sourceLost(ctx context.Context, in connector.Input, read feed.Position) ([]*sql.Error, error) {
	start, err := startOf(in.Object.Connector)
	if err != nil {
		return nil, err
	}
	topic, err := Dial(in.Options, in.Files)
	if err != nil {
		return nil, err
	}
	defer topic.Close()
	return topic.Lost(ctx, start, unpackPosition(read))
}

// topics implements connector.Topics.
type topics struct{}

func (topics) Cluster(options option.Set) string { return brokersOf(options) }

func (topics) Sibling(options option.Set, topic string) option.Set {
	other := Connection(options, topic)
	other[optionGroup] = ""
	return other
}

func (topics) StartsAtEarliest(options option.Set) bool {
	mode, err := startMode(options)
	return err == nil && mode == "earliest"
}
