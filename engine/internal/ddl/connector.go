package ddl

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// newConnector returns a connector with its format and no options yet.
func newConnector(format parser.Format) (*catalog.Connector, error) {
	encodeOptions, err := option.Map(format.Options)
	return &catalog.Connector{Format: format.Format, Encode: format.Encode, EncodeOptions: encodeOptions}, err
}

// checkConnector tries o's connector out, which may take seconds. It changes nothing at the other end.
func checkConnector(ctx context.Context, r *Runner, o *catalog.Object) error {
	if err := r.Names.CheckSuperuser("use a connector"); err != nil || r.rehearsal {
		return err
	}
	if r.Draft.IsNew(o) && o.Kind == catalog.Sink {
		o = o.Clone()
		o.ID = 0 // That is how a driver knows a new sink.
	}
	warnings, err := connector.Check(ctx, o, connector.Env{Files: r.Files}, option.Names(o.Kind)...)
	r.warn(warnings)
	return err
}

// namesSchemaFile reports whether a change sets or resets the option that names a connector's schema file.
func namesSchemaFile(change parser.Change) bool {
	return slices.ContainsFunc(optionsIn(change), func(o parser.Option) bool { return o.Name == connector.OptionSchemaLocation })
}

// optionsIn returns the options that a change sets or resets.
func optionsIn(change parser.Change) []parser.Option {
	switch c := change.(type) {
	case parser.SetOptions:
		return c.Options
	case parser.ResetOptions:
		return c.Options
	default:
		return nil
	}
}

// upstreamOf returns what an object's definition names, and what those name in turn.
func upstreamOf(c *catalog.Catalog, o *catalog.Object) (found []*catalog.Object) {
	seen := map[catalog.ID]bool{}
	for queue := slices.Clone(o.Depends); len(queue) > 0; queue = queue[1:] {
		if input := c.Get(queue[0]); input != nil && !seen[input.ID] {
			seen[input.ID] = true
			found, queue = append(found, input), append(queue, input.Depends...)
		}
	}
	return found
}

// checkNotOwnInput refuses a sink whose files one of its own inputs would read. Its rows would go round for ever, or it would overwrite that input.
func checkNotOwnInput(r *Runner, sink *catalog.Object) error {
	for _, input := range upstreamOf(r.Names.Catalog, sink) {
		if connector.ReadsOutputOf(input, sink, connector.Env{Files: r.Files}) {
			return sql.Errorf(sql.InvalidObjectDefinition, "sink %q would write files that its own input %q reads", sink.Name, input.Name).
				WithHint("Write to a folder that is outside what %q reads, or whose name starts with an underscore.", input.Name)
		}
	}
	return nil
}
