package ddl

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/jobs"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// An option is a WITH option that is the engine's and not a connector's.
type option struct {
	kinds []catalog.Kind
	// check returns the value as it is stored.
	check func(name, value string) (string, error)
	// alterable says that ALTER may change the option.
	alterable bool
}

var (
	inputs = []catalog.Kind{catalog.Source, catalog.Table}
	stores = []catalog.Kind{catalog.Table, catalog.MaterializedView}
	views  = []catalog.Kind{catalog.MaterializedView}
	sinks  = []catalog.Kind{catalog.Sink}
	flows  = []catalog.Kind{catalog.MaterializedView, catalog.Sink}
	heaps  = []catalog.Kind{catalog.Table, catalog.MaterializedView, catalog.Index}
)

var options = map[string]option{
	"on_error": {flows, oneOf("fail", "skip"), true},

	policy.IdleTimeout:     {inputs, positiveDuration, true},
	policy.AdvanceWhenIdle: {inputs, boolean, true},
	policy.MaxFutureSkew:   {inputs, duration, false},
	policy.LateRows:        {inputs, oneOf("keep", "drop"), true},
	policy.AllowedLateness: {flows, duration, false},
	policy.TTL:             {stores, positiveDuration, false},
	policy.TTLColumn:       {stores, anyValue, false},
	policy.TTLRetract:      {stores, boolean, false},
	policy.RetainHistory:   {stores, duration, true},
	historyOption:          {[]catalog.Kind{catalog.MaterializedView}, oneOf("whole", "available"), true},
	keepOption:             {[]catalog.Kind{catalog.MaterializedView}, boolean, false},
	jobs.OptionEngine:      {views, oneOf("local", "flink"), false},
	jobs.OptionParallelism: {views, parallelism, true},
	jobs.OptionInterval:    {views, checkpointInterval, false},
	policy.MaxBacklog:      {flows, size, true},
	policy.Snapshot:        {sinks, boolean, false},

	// PostgreSQL's storage hints have no effect.
	"fillfactor":         {heaps, anyValue, true},
	"autovacuum_enabled": {heaps, anyValue, true},
	"parallel_workers":   {heaps, anyValue, true},
	"toast_tuple_target": {heaps, anyValue, true},
}

func anyValue(_, value string) (string, error) { return value, nil }

func oneOf(choices ...string) func(name, value string) (string, error) {
	return func(name, value string) (string, error) {
		if lower := strings.ToLower(value); slices.Contains(choices, lower) {
			return lower, nil
		}
		return "", invalidOption(name, value, "one of "+strings.Join(choices, ", "))
	}
}

func invalidOption(name, value, want string) error {
	return sql.Errorf(sql.InvalidParameterValue, "invalid value %q for option %q: expected %s", value, name, want)
}

// optionNames returns the engine's options for a kind of object.
func optionNames(kind catalog.Kind) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(options)), func(name string) bool {
		return !slices.Contains(options[name].kinds, kind)
	})
}

func optionMap(list []parser.Option) (map[string]string, error) {
	m := map[string]string{}
	for _, o := range list {
		if _, again := m[o.Name]; again {
			return nil, sql.Errorf(sql.InvalidParameterValue, "option %q is given more than once", o.Name).At(o.Pos)
		}
		m[o.Name] = o.Value
	}
	return m, nil
}

// setOptions checks and stores the engine's options among list. The rest go to o's connector, if it has one.
func setOptions(o *catalog.Object, list []parser.Option) error {
	rest, err := optionMap(list)
	if err != nil {
		return err
	}
	for _, name := range optionNames(o.Kind) {
		value, given := rest[name]
		if !given {
			continue
		}
		if o.Options == nil {
			o.Options = map[string]string{}
		}
		if o.Options[name], err = options[name].check(name, value); err != nil {
			return err
		}
		delete(rest, name)
	}
	if err := checkEngineOptions(o); err != nil {
		return err
	}
	if o.Connector == nil || o.Job != "" {
		return connector.CheckOptions(rest, optionNames(o.Kind)...)
	}
	if name, given := rest[connector.OptionDriver]; given {
		rest[connector.OptionDriver] = strings.ToLower(name)
	}
	changed := *o.Connector
	changed.Options = rest
	for name, value := range o.Connector.Options {
		if _, given := rest[name]; !given {
			rest[name] = value
		}
	}
	o.Connector = &changed
	return nil
}

// newConnector returns a connector with its format and no options yet.
func newConnector(format parser.Format) (*catalog.Connector, error) {
	encodeOptions, err := optionMap(format.Options)
	return &catalog.Connector{Format: format.Format, Encode: format.Encode, EncodeOptions: encodeOptions}, err
}

// checkConnector tries o's connector out, which may take seconds.
func (r *Runner) checkConnector(ctx context.Context, o *catalog.Object) error {
	if err := r.Names.CheckSuperuser("use a connector"); err != nil {
		return err
	}
	warnings, err := connector.Check(ctx, o, connector.Env{Files: r.Files}, optionNames(o.Kind)...)
	r.warn(warnings)
	return err
}

// hidden stands for a secret.
const hidden = "'********'"

// Redact returns a statement's text with its passwords and keys hidden.
func Redact(statement parser.Statement) string {
	if s, ok := statement.(*parser.DefineRole); ok && slices.ContainsFunc(s.Options, isSecret) {
		// The grammar does not say how the password was written, so none of the text is kept.
		return either(s.Alter, "ALTER", "CREATE") + " ROLE " + s.Name + " PASSWORD " + hidden
	}
	text := statement.Text()
	for _, o := range optionsOf(statement) {
		if isSecret(o) && o.ValueText != "" {
			text = strings.ReplaceAll(text, o.ValueText, hidden)
		}
	}
	return text
}

func optionsOf(statement parser.Statement) (list []parser.Option) {
	switch s := statement.(type) {
	case *parser.CreateTable:
		return slices.Concat(s.Options, s.Format.Options)
	case *parser.CreateSink:
		return slices.Concat(s.Options, s.Format.Options)
	case *parser.Explain:
		return optionsOf(s.Statement)
	case *parser.Alter:
		for _, change := range s.Changes {
			if set, ok := change.(parser.SetOptions); ok {
				list = append(list, set.Options...)
			}
		}
	}
	return list
}

func isSecret(o parser.Option) bool {
	hasLogin := strings.Contains(o.Value, "://") && strings.Contains(o.Value, "@")
	// The words also catch a secret under a misspelt name.
	return hasLogin || connector.IsSecret(o.Name) || slices.ContainsFunc([]string{"password", "secret", "token", "key.pem"}, func(word string) bool {
		return strings.Contains(o.Name, word)
	})
}
