package connector

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/avro"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/file"
	"github.com/weirdb/weir/connector/internal/kafka"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

const optionLinger = "commit.interval.ms"

// A sinkKind is what one connector can write.
type sinkKind struct {
	options []string
	// formats lists each format with its encoding.
	formats []string
	linger  time.Duration
}

var sinkKinds = map[string]sinkKind{
	"kafka": {kafka.SinkOptions, []string{"PLAIN ENCODE JSON", "PLAIN ENCODE AVRO", "UPSERT ENCODE JSON", "UPSERT ENCODE AVRO",
		"DEBEZIUM ENCODE JSON", "DEBEZIUM ENCODE AVRO"}, 20 * time.Millisecond},
	"file": {file.Options, []string{"PLAIN ENCODE JSON", "PLAIN ENCODE CSV", "PLAIN ENCODE PARQUET", "DEBEZIUM ENCODE JSON"}, 10 * time.Second},
}

var encodeOptions = map[string][]string{"avro": avro.Options, "csv": {decode.OptionDelimiter, decode.OptionNoHeader}}

func checkSink(ctx context.Context, obj *catalog.Object, env Env, engineOptions []string) ([]*sql.Error, error) {
	if err := checkSinkOptions(obj, engineOptions); err != nil || kind(obj) == "blackhole" {
		return nil, err
	}
	spec, err := encode.NewSpec(obj)
	if err != nil {
		return nil, err
	}
	if _, err := lingerOf(obj); err != nil {
		return nil, err
	}
	if kind(obj) == "kafka" {
		err = kafka.CheckSink(obj.Connector.Options)
	} else {
		_, err = fileFormat(obj, spec)
	}
	if err != nil || obj.Restored {
		// The rest makes topics, schemas and folders, which a restored sink may not until it is resumed.
		return spec.Warnings(obj), err
	}
	if kind(obj) == "kafka" {
		warnings, err := kafka.PrepareSink(ctx, obj.Connector.Options, env.Files)
		if err == nil {
			_, err = messagesOf(ctx, obj, spec)
		}
		return append(spec.Warnings(obj), warnings...), err
	}
	root, err := file.MakeFolder(env.Files, obj.Connector.Options)
	if err != nil {
		return nil, err
	}
	return spec.Warnings(obj), root.Close()
}

func checkSinkOptions(obj *catalog.Object, engineOptions []string) error {
	c, known := obj.Connector, append(slices.Clone(engineOptions), optionConnector)
	if _, err := option.Set(c.Options).Required(optionConnector); err != nil {
		return err
	}
	if kind(obj) == "blackhole" {
		if c.Format != "" {
			return sql.Errorf(sql.InvalidObjectDefinition, "a blackhole sink has no format")
		}
		return CheckOptions(c.Options, known...)
	}
	k, ok := sinkKinds[kind(obj)]
	if !ok {
		return sql.Unsupported("connector %q", c.Options[optionConnector]).WithHint("A sink's connector is 'kafka', 'file' or 'blackhole'.")
	}
	if format := strings.ToUpper(c.Format + " ENCODE " + c.Encode); !slices.Contains(k.formats, format) {
		err := sql.Unsupported("FORMAT %s on a %s sink", format, kind(obj))
		if c.Format == "" {
			err = sql.Errorf(sql.InvalidObjectDefinition, "sink %q needs a format", obj.Name)
		}
		return err.WithHint("Use FORMAT %s.", strings.Join(k.formats, ", or "))
	}
	return cmp.Or(CheckOptions(c.Options, slices.Concat(known, k.options, encodeOptions[c.Encode], []string{encode.OptionKey, optionLinger})...),
		CheckOptions(c.EncodeOptions, encodeOptions[c.Encode]...))
}

func lingerOf(obj *catalog.Object) (time.Duration, error) {
	const longest = 24 * time.Hour
	ms, err := option.Set(obj.Connector.Options).Count(optionLinger, sinkKinds[kind(obj)].linger.Milliseconds())
	return time.Duration(min(ms, longest.Milliseconds())) * time.Millisecond, err
}

func messagesOf(ctx context.Context, obj *catalog.Object, spec *encode.Spec) (*encode.Messages, error) {
	if obj.Connector.Encode == "json" {
		return spec.JSON(), nil
	}
	registry, err := avro.NewRegistry(decode.Merged(obj.Connector))
	if err != nil {
		return nil, err
	}
	return spec.Avro(ctx, registry, obj.Connector.Options["topic"])
}

func fileFormat(obj *catalog.Object, spec *encode.Spec) (encode.FileFormat, error) {
	switch obj.Connector.Encode {
	case "parquet":
		return spec.Parquet(), nil
	case "csv":
		options := decode.Merged(obj.Connector)
		delimiter, err1 := decode.Delimiter(options)
		headless, err2 := options.Bool(decode.OptionNoHeader, false)
		return spec.CSV(delimiter, !headless), cmp.Or(err1, err2)
	default:
		return spec.JSONLines(), nil
	}
}
