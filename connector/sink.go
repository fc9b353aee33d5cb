package connector

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/formats"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

const optionLinger = "commit.interval.ms"

// An output is a sink with its driver.
type output struct {
	Output
	sink   *Sink
	linger time.Duration
}

// newOutput resolves a sink's driver, and checks its format against its rows.
func newOutput(obj *catalog.Object, env Env) (*output, error) {
	c := obj.Connector
	sink, err := sinkOf(c)
	if err != nil {
		return nil, err
	}
	if err := CheckUnlocked(c); err != nil {
		return nil, err
	}
	if sink.Discards {
		return nil, sql.Errorf(sql.InternalError, "a %s sink has no output", c.Name())
	}
	spec, err := encode.NewSpec(obj, sink.insertsOnly(c), formats.Envelope(c).Debezium)
	if err != nil {
		return nil, err
	}
	const longest = 24 * time.Hour
	ms, err := option.Set(c.Options).Count(optionLinger, sink.Linger.Milliseconds())
	if err != nil {
		return nil, err
	}
	linger := time.Duration(min(ms, longest.Milliseconds())) * time.Millisecond
	return &output{Output: Output{Env: env, Object: obj, Options: c.Options, Spec: spec}, sink: sink, linger: linger}, nil
}

func checkSink(ctx context.Context, obj *catalog.Object, env Env, engineOptions []string) ([]*sql.Error, error) {
	if err := checkSinkOptions(obj, engineOptions); err != nil || TraitsOf(obj).Discards {
		return nil, err
	}
	out, err := newOutput(obj, env)
	if err != nil {
		return nil, err
	}
	if err := out.sink.Validate(out.Output); err != nil {
		return nil, err
	}
	warnings := out.Spec.Warnings(obj)
	if obj.Restored {
		// Its other end may be out of reach of a copy of the server, until the sink is resumed.
		return warnings, nil
	}
	more, err := out.sink.Check(ctx, out.Output)
	return append(warnings, more...), err
}

func checkSinkOptions(obj *catalog.Object, engineOptions []string) error {
	c := obj.Connector
	sink, err := sinkOf(c)
	if err != nil {
		return err
	}
	if err := checkSinkFormat(obj, sink); err != nil {
		return err
	}
	encoding := formats.Format(c).WriteOptions
	known := slices.Concat(engineOptions, []string{OptionDriver}, sink.Options, encoding)
	if !sink.Discards {
		known = append(known, encode.OptionKey, optionLinger)
	}
	return cmp.Or(CheckOptions(c.Options, known...), CheckOptions(c.EncodeOptions, encoding...))
}

func checkSinkFormat(obj *catalog.Object, sink *Sink) error {
	c := obj.Connector
	format := strings.ToUpper(c.Format + " ENCODE " + c.Encode)
	hint := strings.Join(sink.Formats, ", or ")
	switch {
	case len(sink.Formats) == 0 && c.Format == "", slices.Contains(sink.Formats, format):
		return nil
	case len(sink.Formats) == 0:
		return sql.Errorf(sql.InvalidObjectDefinition, "a %s sink has no format", c.Name())
	case c.Format == "":
		return sql.Errorf(sql.InvalidObjectDefinition, "sink %q needs a format", obj.Name).WithHint("Use FORMAT %s.", hint)
	default:
		return sql.Unsupported("FORMAT %s on a %s sink", format, c.Name()).WithHint("Use FORMAT %s.", hint)
	}
}
