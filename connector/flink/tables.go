// Package flink runs views' queries on an Apache Flink cluster.
//
// Read it in this order:
//
//	tables.go   how a job reaches the sources, and its changelog's topic; avro.go matches columns to a schema
//	topics.go   what Weir itself does on the job's brokers; inputs.go notices a log that has been replaced
//	job.go      a job's settings, and what can be done to it
//	gateway.go  the SQL Gateway's protocol
//	manager.go  what only the job manager knows; fault.go classes a job's errors, and dropped.go counts the rows that it drops
package flink

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/format/avro"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/formats"
	"github.com/weirdb/weir/connector/internal/registry"
	"github.com/weirdb/weir/connector/internal/spelling"
	"github.com/weirdb/weir/connector/kafka"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
)

// hidden stands for a secret.
const hidden = "********"

// EventTime holds a source's options of event time, in microseconds.
type EventTime struct {
	IdleTimeout, MaxFutureSkew int64
	AdvanceWhenIdle            bool
}

// Tables implements planner.FlinkTables, and fills in a job's Topic, Starts and Secrets.
type Tables struct {
	// Inputs collects the sources and tables that the script reads.
	Inputs []*catalog.Object
	Job    *catalog.Job
	// Hide leaves secrets out of the script, which then cannot run.
	Hide bool
	// EventTime returns a source's options of event time.
	EventTime func(*catalog.Object) EventTime

	output map[string]string
}

func (t *Tables) hide(secret string) string {
	if t.Hide {
		return hidden
	}
	if secret != "" && !slices.Contains(t.Job.Secrets, secret) {
		t.Job.Secrets = append(t.Job.Secrets, secret)
	}
	return secret
}

// Input implements planner.FlinkTables. For Avro it asks the schema registry.
func (t *Tables) Input(obj *catalog.Object) (in planner.FlinkInput, err error) {
	c := obj.Connector
	switch {
	case c == nil || obj.Job != "" || c.Name() != kafka.Driver.Name:
		return in, sql.Unsupported("reading %s %q with engine = 'flink'", obj.Kind, obj.Name).
			WithHint("Flink reads only sources and tables that have a Kafka connector.")
	case c.Format != "plain" && c.Format != "debezium" || c.Encode != "json" && c.Encode != "avro":
		return in, sql.Unsupported("FORMAT %s ENCODE %s with engine = 'flink'", strings.ToUpper(c.Format), strings.ToUpper(c.Encode))
	}
	if err := connector.CheckUnlocked(c); err != nil {
		return in, err
	}
	in.Decoding, t.Inputs = formats.Options(c), append(t.Inputs, obj)
	in.PlaceholderSpellings, in.PlaceholderNumbers = decode.PlaceholderForms(in.Decoding)
	in.ClockSlack = feed.ClockSlack
	refused := slices.Concat([]string{"database.name", "table.name", "transaction.topic", decode.OptionEncoding}, spelling.Options)
	if c.Encode == "json" {
		refused = append(refused, registry.OptionURLs)
	}
	for _, name := range refused {
		if _, given := in.Decoding[name]; given {
			return in, sql.Unsupported("the option %q of %q with engine = 'flink'", name, obj.Name)
		}
	}
	if in.Options, err = kafka.ForFlink(c.Options, t.hide); err != nil {
		return in, err
	}
	if t.output == nil {
		t.output, t.Job.Topic = maps.Clone(in.Options), kafka.Connection(c.Options, t.Job.Name)
	}
	group := fmt.Sprintf("%s-%d", t.Job.Name, len(t.Inputs))
	t.Job.Starts = append(t.Job.Starts, catalog.JobStart{Topic: kafka.Connection(c.Options, c.Options["topic"]), Group: group, Offsets: c.Start})
	maps.Copy(in.Options, map[string]string{
		"format": "raw", "properties.isolation.level": "read_committed", "scan.topic-partition-discovery.interval": "10 s",
		// Only this way of starting lets the job fail at messages that are gone.
		"scan.startup.mode": "group-offsets", "properties.auto.offset.reset": "none",
		"properties.allow.auto.create.topics": "false",
		"properties.group.id":                 group, "properties.commit.offsets.on.checkpoint": "false",
	})
	if obj.Watermark != nil {
		rules := t.EventTime(obj)
		in.Options["scan.watermark.idle-timeout"] = fmt.Sprintf("%d ms", max(1, rules.IdleTimeout/1000))
		in.MaxFutureSkew, in.AdvanceWhenIdle = rules.MaxFutureSkew, rules.AdvanceWhenIdle
	}
	if c.Encode == "avro" {
		maps.Copy(in.Options, avro.ForFlink(in.Decoding, t.hide))
		if in.Fields, in.KeyIsRecord, err = avroFields(obj); err != nil {
			return in, err
		}
		if err := checkOlderSchemas(obj, in.Fields); err != nil {
			return in, err
		}
		noteFields(t.Job, obj, in.Fields)
	}
	return in, nil
}

// Output implements planner.FlinkTables. The changelog is on the first input's brokers.
func (t *Tables) Output() map[string]string {
	maps.Copy(t.output, map[string]string{
		"topic": t.Job.Name, "format": "debezium-json", "sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": t.Job.Name,
		// This is the most that a broker allows by default.
		"properties.transaction.timeout.ms": "900000",
	})
	return t.output
}

// Changelog returns the connector through which a view reads its job's changelog, whose changes have the given columns.
func Changelog(job *catalog.Job, columns []catalog.Column) *catalog.Connector {
	options := maps.Clone(job.Topic)
	options[connector.OptionDriver] = kafka.Driver.Name
	return &catalog.Connector{Options: options, Changelog: columns}
}
