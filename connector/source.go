package connector

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/envelope/debezium"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/formats"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// An input is a relation with its driver and the way in which its messages are decoded.
type input struct {
	Input
	source *Source
	// spec is the plain one of specs.
	spec  *decode.Spec
	specs *specs
}

// newInput resolves a relation's driver and format. Of its columns, used are wanted; nil means all.
func newInput(obj *catalog.Object, env Env, used []bool) (*input, error) {
	if err := CheckUnlocked(obj.Connector); err != nil {
		return nil, err
	}
	obj = asChangelog(obj)
	source, err := sourceOf(obj.Connector)
	if err != nil {
		return nil, err
	}
	layout, err := layoutOf(obj, source)
	if err != nil {
		return nil, err
	}
	spec, err := decode.NewSpec(obj, used, layout)
	if err != nil {
		return nil, err
	}
	in := &input{Input: Input{Env: env, Object: obj, Options: obj.Connector.Options}, source: source, spec: spec}
	in.specs = &specs{obj: obj, used: used, plain: spec}
	if source.Delivers == Files {
		if spec.Framing == nil {
			return nil, sql.Unsupported("ENCODE %s on a file", strings.ToUpper(obj.Connector.Encode))
		}
		in.Framing = in.specs.framing
	}
	return in, nil
}

func layoutOf(obj *catalog.Object, source *Source) (decode.Layout, error) {
	c := obj.Connector
	if source.Delivers != Rows {
		layout, err := formats.LayoutOf(obj)
		layout.Stream, layout.Files = streamOf(c), source.Delivers == Files
		return layout, err
	}
	if c.Format != "" {
		return decode.Layout{}, sql.Errorf(sql.InvalidObjectDefinition, "a %s source has no format", c.Name())
	}
	return decode.Layout{Envelope: decode.TypedEnvelope(obj), Options: option.Set(c.Options), Stream: streamOf(c)}, nil
}

func checkSource(ctx context.Context, obj *catalog.Object, env Env, engineOptions []string) ([]*sql.Error, error) {
	if err := checkSourceOptions(asChangelog(obj), engineOptions); err != nil {
		return nil, err
	}
	in, err := newInput(obj, env, nil)
	if err != nil {
		return nil, err
	}
	if err := in.checkRelation(); err != nil {
		return nil, err
	}
	if in.spec.Check != nil {
		if err := in.spec.Check(ctx); err != nil {
			return nil, err
		}
	}
	warnings, err := in.source.Check(ctx, in.Input)
	if err != nil {
		return nil, err
	}
	if in.source.Delivers == Files && len(warnings) == 0 {
		return in.sampleFiles(ctx)
	}
	more, err := checkTransactions(ctx, in)
	return append(warnings, more...), err
}

func checkSourceOptions(obj *catalog.Object, engineOptions []string) error {
	c := obj.Connector
	source, err := sourceOf(c)
	if err != nil {
		return err
	}
	layout, err := layoutOf(obj, source)
	if err != nil {
		return err
	}
	// These may be given in WITH or after ENCODE.
	decoding := []string{decode.OptionOnError}
	if layout.Format != nil {
		decoding = slices.Concat(decoding, decode.ValueOptions, layout.Envelope.Options, layout.Format.Options)
	}
	if err := CheckOptions(c.Options, slices.Concat(source.Options, decoding, engineOptions, []string{OptionDriver})...); err != nil {
		return err
	}
	return CheckOptions(c.EncodeOptions, decoding...)
}

// checkRelation refuses a relation that asks for what its driver cannot give.
func (in *input) checkRelation() error {
	obj, source := in.Object, in.source
	name := obj.Connector.Name()
	switch {
	case len(obj.Visible()) == 0:
		return sql.Errorf(sql.InvalidObjectDefinition, "columns must be declared with ENCODE %s", strings.ToUpper(obj.Connector.Encode))
	case len(obj.Checks) > 0:
		return sql.Unsupported("a CHECK constraint on a relation with a connector")
	case !source.Replayable && obj.Kind == catalog.Source:
		return sql.Errorf(sql.InvalidObjectDefinition, "connector %q cannot be read again, and so feeds only tables", name).
			WithHint("Use CREATE TABLE, which keeps the rows.")
	case source.Topics == nil && FollowsTransactions(obj):
		return sql.Unsupported("%s with connector %q", debezium.OptionTransactions, name)
	}
	if err := checkIncludes(obj, source, name); err != nil {
		return err
	}
	_, err := in.spec.NewDecoder()
	return err
}

// includedBy lists the deliveries that have each part of a message, unless all have it.
var includedBy = map[string][]Delivery{
	"key": {Messages}, "timestamp": {Messages}, "header": {Messages}, "payload": {Messages, Files}, "file": {Files},
}

// checkIncludes refuses a column for a part of a message that a source's messages do not have.
func checkIncludes(obj *catalog.Object, source *Source, driver string) error {
	for _, c := range obj.Columns {
		part, _, _ := strings.Cut(c.Include, ":")
		if deliveries, limited := includedBy[part]; limited && !slices.Contains(deliveries, source.Delivers) {
			return sql.Unsupported("INCLUDE %s with connector %q", c.Include, driver)
		}
	}
	return nil
}

// sampleFiles reads the first lines, to warn at once of files that are in another form.
func (in *input) sampleFiles(ctx context.Context) ([]*sql.Error, error) {
	end, err := in.source.Sample(ctx, in.Input)
	if err != nil {
		return nil, err
	}
	// No value is wanted, which spares reading most of a file that is stored by column.
	unused := make([]bool, len(in.Object.Columns))
	r, err := Open(in.Object, ReadOptions{Until: &end, Columns: unused, Files: in.Files, Decoders: 1, QueueBytes: 1})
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

// FindsColumns reports whether Columns works for the format that follows ENCODE.
func FindsColumns(encode string) bool {
	f := formats.Format(&catalog.Connector{Encode: encode})
	return f.Columns != nil || f.FileColumns != nil
}

// Columns returns the columns of a relation that declares none, from its format's newest
// schema. For a changing format it also names those of the primary key.
func Columns(ctx context.Context, c *catalog.Connector, env Env) (columns []catalog.Column, key []string, err error) {
	if !FindsColumns(c.Encode) {
		return nil, nil, sql.Errorf(sql.InvalidObjectDefinition, "columns must be declared with ENCODE %s", strings.ToUpper(c.Encode))
	}
	source, err := sourceOf(c)
	if err != nil {
		return nil, nil, err
	}
	if err := CheckUnlocked(c); err != nil {
		return nil, nil, err
	}
	f := formats.Format(c)
	switch {
	case f.FileColumns != nil && source.Delivers == Files:
		columns, err = source.FileColumns(ctx, Input{Env: env, Options: c.Options}, f.FileColumns)
		return columns, nil, err
	case f.Columns == nil:
		return nil, nil, sql.Unsupported("ENCODE %s with connector %q", strings.ToUpper(c.Encode), c.Name())
	}
	if err := loadSchemaFile(c, env); err != nil {
		return nil, nil, err
	}
	return f.Columns(ctx, decode.Layout{Envelope: formats.Envelope(c), Options: formats.Options(c), SchemaFile: c.SchemaFile, Stream: streamOf(c)})
}

// End returns the position after all that obj's connector holds now, without reading it.
func End(ctx context.Context, obj *catalog.Object, env Env) (Position, error) {
	in, err := newInput(obj, env, nil)
	if err != nil {
		return Position{}, err
	}
	return in.source.End(ctx, in.Input)
}

// Lost tells of the messages that a source has read up to a position, or would start with, and that are gone.
func Lost(ctx context.Context, obj *catalog.Object, read Position, env Env) ([]*sql.Error, error) {
	in, err := newInput(obj, env, nil)
	if err != nil {
		return nil, err
	}
	if !in.source.Replayable {
		return []*sql.Error{sql.Errorf(sql.Warning, "connector %q does not keep what has been read", obj.Connector.Name())}, nil
	}
	return in.source.Lost(ctx, in.Input, read)
}

// OffsetsRead returns how far a position is past the source's start, summed over its partitions.
func OffsetsRead(obj *catalog.Object, read Position) (offsets int64) {
	for partition, offset := range read.Offsets {
		offsets += max(0, offset-obj.Connector.Start[partition])
	}
	return offsets
}

// Unread describes the files that a source is leaving out now, and a path that matches none.
// The reader is the source's own, or nil if it is not running.
func Unread(ctx context.Context, obj *catalog.Object, r *Reader, env Env) (problems []string) {
	if !TraitsOf(obj).WarnsOfUnread {
		return nil
	}
	var empty bool
	var err error
	if r == nil {
		empty, err = hasNoFile(ctx, obj, env)
	} else {
		_, err = r.End(ctx)
		empty = r.feed.State().Empty
		for _, warning := range r.Status().Warnings {
			problems = append(problems, warning.Message)
		}
	}
	if err == nil && empty {
		err = sql.Errorf(sql.Warning, "no file matches %s %q", driverOf(obj.Connector).Stream, streamOf(obj.Connector))
	}
	if err != nil {
		problems = append(problems, err.Error())
	}
	return problems
}

func hasNoFile(ctx context.Context, obj *catalog.Object, env Env) (bool, error) {
	in, err := newInput(obj, env, nil)
	if err != nil {
		return false, err
	}
	first, err := in.source.Sample(ctx, in.Input)
	return first.Splits.Len() == 0, err
}
