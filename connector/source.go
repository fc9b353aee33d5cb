package connector

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/file"
	"github.com/weirdb/weir/connector/internal/kafka"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

var sourceOptions = map[string][]string{"kafka": kafka.SourceOptions, "file": file.Options}

func checkSource(ctx context.Context, obj *catalog.Object, env Env, engineOptions []string) ([]*sql.Error, error) {
	options := option.Set(obj.Connector.Options)
	if _, err := options.Required(optionConnector); err != nil {
		return nil, err
	}
	known, ok := sourceOptions[kind(obj)]
	if !ok {
		return nil, sql.Unsupported("connector %q", options[optionConnector]).WithHint("A source's connector is 'kafka' or 'file'.")
	}
	if err := decode.CheckFormat(obj); err != nil {
		return nil, err
	}
	if err := options.Check(slices.Concat(known, decode.Options(obj.Connector), engineOptions, []string{optionConnector})); err != nil {
		return nil, err
	}
	if err := CheckOptions(obj.Connector.EncodeOptions, decode.Options(obj.Connector)...); err != nil {
		return nil, err
	}
	if len(obj.Checks) > 0 {
		return nil, sql.Unsupported("a CHECK constraint on a relation with a connector")
	}
	spec, err := decode.NewSpec(obj, nil)
	if err != nil {
		return nil, err
	}
	if _, err := spec.NewDecoder(); err != nil {
		return nil, err
	}
	if kind(obj) == "file" {
		return checkFiles(ctx, obj, env)
	}
	if spec.Registry != nil {
		if _, err := spec.Registry.Latest(ctx, options["topic"]+"-value"); err != nil {
			return nil, err
		}
	}
	warnings, err := checkTopic(ctx, obj.Connector, env)
	if err != nil {
		return nil, err
	}
	more, err := checkTransactions(ctx, obj, env)
	return append(warnings, more...), err
}

// Columns returns the columns of a relation that declares none, from the newest
// schema in the registry. For a changing format it also names those of the primary key.
func Columns(ctx context.Context, c *catalog.Connector) (columns []catalog.Column, key []string, err error) {
	if c.Encode != "avro" {
		return nil, nil, sql.Errorf(sql.InvalidObjectDefinition, "columns must be declared, except with ENCODE AVRO")
	}
	return decode.Columns(ctx, c)
}

// groupOf returns the consumer group that a source reports its offsets to, if any.
func groupOf(obj *catalog.Object) string {
	if group, given := obj.Connector.Options[kafka.OptionGroup]; given {
		return group
	}
	return "weir." + obj.Schema + "." + obj.Name
}

func checkTopic(ctx context.Context, c *catalog.Connector, env Env) ([]*sql.Error, error) {
	topic, err := kafka.Dial(c.Options, env.Files)
	if err != nil {
		return nil, err
	}
	defer topic.Close()
	if c.Start != nil {
		return topic.Check(ctx, c.Options)
	}
	start, warnings, err := topic.Start(ctx, c.Options)
	if err != nil {
		return nil, err
	}
	c.Start, start.Offsets = start.Offsets, nil
	c.StartLog, err = json.Marshal(start)
	return warnings, err
}

// startOf returns the position at which a Kafka source starts. Format 1 has only its offsets.
func startOf(c *catalog.Connector) (start Position, err error) {
	if c.StartLog != nil {
		err = json.Unmarshal(c.StartLog, &start)
	}
	start.Offsets = c.Start
	return start, err
}

// checkFiles reads the first lines, to warn at once of files that are absent or in another form.
func checkFiles(ctx context.Context, obj *catalog.Object, env Env) ([]*sql.Error, error) {
	for _, c := range obj.Columns {
		if c.Include != "" && c.Include != "partition" && c.Include != "offset" {
			return nil, sql.Unsupported("INCLUDE %s on a file", c.Include)
		}
	}
	if obj.Connector.Encode == "avro" || transactionTopic(obj) != "" {
		return nil, sql.Unsupported("Avro or %s on a file", decode.OptionTransactions)
	}
	end, err := End(ctx, obj, env)
	if err != nil {
		return nil, err
	}
	if len(end.Files) == 0 {
		return []*sql.Error{sql.Errorf(sql.Warning, "no file matches path %q yet", obj.Connector.Options["path"]).
			WithHint("Paths are relative to the folder that --files names.")}, nil
	}
	r, err := Open(obj, ReadOptions{Until: &end, Files: env.Files, Decoders: 1, QueueBytes: 1})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	warnings, err := sample(ctx, r)
	return append(r.Status().Warnings, warnings...), err
}

// sample warns of a dead letter among a reader's first messages.
func sample(statement context.Context, r *Reader) ([]*sql.Error, error) {
	ctx, cancel := context.WithTimeout(statement, sampleTime)
	defer cancel()
	for {
		c, err := r.Next(ctx)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, context.DeadlineExceeded):
			return nil, context.Cause(statement)
		case err != nil:
			return nil, err
		case c.failure != nil:
			return []*sql.Error{{Code: sql.Warning, Message: c.failure.Message, Hint: c.failure.Hint}}, nil
		case len(c.DeadLetters) > 0:
			return []*sql.Error{sql.Errorf(sql.Warning, "a message cannot be decoded: %s", c.DeadLetters[0].Error).
				WithHint("Such messages go to weir.dead_letters.")}, nil
		case c.Rows.Len() > 0:
			return nil, nil
		}
	}
}

const sampleTime = 2 * time.Second

func openFeed(obj *catalog.Object, spec *decode.Spec, files *os.Root, want feed.Range) (feed.Feed, error) {
	if kind(obj) == "file" {
		return file.Open(files, obj.Connector.Options, want, spec.Framing())
	}
	start, err := startOf(obj.Connector)
	if err != nil {
		return nil, err
	}
	return kafka.Open(obj.Connector.Options, files, &start, want)
}

// End returns the position after all that obj's connector holds now, without reading it.
func End(ctx context.Context, obj *catalog.Object, env Env) (Position, error) {
	if kind(obj) == "file" {
		spec, err := decode.NewSpec(obj, nil)
		if err != nil {
			return Position{}, err
		}
		files, err := openFeed(obj, spec, env.Files, feed.Range{})
		if err != nil {
			return Position{}, err
		}
		defer files.Close()
		return files.End(ctx)
	}
	topic, err := kafka.Dial(obj.Connector.Options, env.Files)
	if err != nil {
		return Position{}, err
	}
	defer topic.Close()
	return topic.End(ctx)
}

// Lost tells of the messages that a source has read up to a position, or would start with, and that are gone.
func Lost(ctx context.Context, obj *catalog.Object, read Position, env Env) (lost []*sql.Error, err error) {
	if kind(obj) == "file" {
		end, err := End(ctx, obj, env)
		for _, name := range slices.Sorted(maps.Keys(read.Files)) {
			if _, exists := end.Files[name]; !exists && read.Files[name].Bytes > 0 {
				lost = append(lost, sql.Errorf(sql.Warning, "file %q has been deleted", name))
			}
		}
		return lost, err
	}
	topic, err := kafka.Dial(obj.Connector.Options, env.Files)
	if err != nil {
		return nil, err
	}
	defer topic.Close()
	start, err := startOf(obj.Connector)
	if err != nil {
		return nil, err
	}
	return topic.Lost(ctx, start, read)
}

// OffsetsRead returns how far a position is past the source's start, summed over its partitions.
func OffsetsRead(obj *catalog.Object, read Position) (offsets int64) {
	for partition, offset := range read.Offsets {
		offsets += max(0, offset-obj.Connector.Start[partition])
	}
	return offsets
}

// Unread describes the input that a source is leaving out now, such as a file that it cannot
// read to the end. The reader is the source's own, or nil if it is not running.
func Unread(ctx context.Context, obj *catalog.Object, r *Reader, env Env) (problems []string) {
	if kind(obj) != "file" {
		return nil
	}
	var end Position
	var err error
	if r == nil {
		end, err = End(ctx, obj, env)
	} else {
		end, err = r.End(ctx)
		for _, warning := range r.Status().Warnings {
			problems = append(problems, warning.Message)
		}
	}
	if err == nil && len(end.Files) == 0 {
		err = sql.Errorf(sql.Warning, "no file matches path %q", obj.Connector.Options["path"])
	}
	if err != nil {
		problems = append(problems, err.Error())
	}
	return problems
}
