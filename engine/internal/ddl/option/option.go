// Package option checks and stores the WITH options that are the engine's and not a connector's.
//
// Read it in this order:
//
//	option.go  the table of options, and Set, which applies a list of them to an object
//	values.go  the checks of single values
//	time.go    the options that depend on a relation's watermark and columns
//	flink.go   the options of a view on Flink
package option

import (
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

// A rule says which objects take one of the engine's options, and which values it may have.
type rule struct {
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

var rules = map[string]rule{
	"on_error": {flows, oneOf("fail", "skip"), true},

	policy.IdleTimeout:       {inputs, positiveDuration, true},
	policy.AdvanceWhenIdle:   {inputs, boolean, true},
	policy.MaxFutureSkew:     {inputs, duration, false},
	policy.LateRows:          {inputs, oneOf("keep", "drop"), true},
	policy.AllowedLateness:   {flows, duration, false},
	policy.TTL:               {stores, positiveDuration, false},
	policy.TTLColumn:         {stores, anyValue, false},
	policy.TTLRetract:        {stores, boolean, false},
	policy.RetainHistory:     {stores, duration, true},
	policy.History:           {flows, oneOf("whole", policy.HistoryAvailable, policy.HistoryKeep), true},
	policy.KeepState:         {views, boolean, false},
	catalog.OptionShareJoins: {flows, boolean, false},
	catalog.OptionCheck:      {[]catalog.Kind{catalog.View}, oneOf("local", "cascaded"), false},
	jobs.OptionEngine:        {views, oneOf("local", "flink"), false},
	jobs.OptionParallelism:   {views, parallelism, true},
	jobs.OptionInterval:      {views, checkpointInterval, false},
	policy.MaxBacklog:        {flows, size, true},
	policy.Snapshot:          {sinks, boolean, false},
}

// storageHints lists PostgreSQL's parameters of tables and indexes that tune its own storage, and have no effect here.
var storageHints = []string{
	"autosummarize", "autovacuum_analyze_scale_factor", "autovacuum_analyze_threshold", "autovacuum_enabled", "autovacuum_freeze_max_age",
	"autovacuum_freeze_min_age", "autovacuum_freeze_table_age", "autovacuum_multixact_freeze_max_age", "autovacuum_multixact_freeze_min_age",
	"autovacuum_multixact_freeze_table_age", "autovacuum_vacuum_cost_delay", "autovacuum_vacuum_cost_limit",
	"autovacuum_vacuum_insert_scale_factor", "autovacuum_vacuum_insert_threshold", "autovacuum_vacuum_scale_factor",
	"autovacuum_vacuum_threshold", "deduplicate_items", "fillfactor", "log_autovacuum_min_duration", "pages_per_range", "parallel_workers",
	"toast.autovacuum_enabled", "toast_tuple_target", "vacuum_index_cleanup", "vacuum_truncate",
}

func init() {
	for _, name := range storageHints {
		rules[name] = rule{heaps, anyValue, true}
	}
}

// Names returns the engine's options for a kind of object.
func Names(kind catalog.Kind) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(rules)), func(name string) bool {
		return !slices.Contains(rules[name].kinds, kind)
	})
}

// Alterable reports whether ALTER may change one of the engine's options.
func Alterable(name string) bool { return rules[name].alterable }

// Map returns the values of a list of options by name. It refuses a name that is given twice, and SECRET in an option whose value may be shown.
func Map(list []parser.Option) (map[string]string, error) {
	m := map[string]string{}
	for _, o := range list {
		if _, again := m[o.Name]; again {
			return nil, sql.Errorf(sql.InvalidParameterValue, "option %q is given more than once", o.Name).At(o.Pos)
		}
		if o.Secret != nil && !connector.IsSecret(o.Name) {
			return nil, sql.Errorf(sql.InvalidParameterValue, "option %q cannot come from a secret, since its value may be shown", o.Name).At(o.Pos).
				WithHint("The options that can are: %s.", strings.Join(connector.SecretOptions(), ", "))
		}
		m[o.Name] = o.Value
	}
	return m, nil
}

// Set checks and stores the engine's options among list. The rest go to o's connector, if it has one.
func Set(o *catalog.Object, list []parser.Option) error {
	rest, err := Map(list)
	if err != nil {
		return err
	}
	for _, name := range Names(o.Kind) {
		value, given := rest[name]
		if !given {
			continue
		}
		if o.Options == nil {
			o.Options = map[string]string{}
		}
		if o.Options[name], err = rules[name].check(name, value); err != nil {
			return err
		}
		delete(rest, name)
	}
	if o.Options[policy.History] == policy.HistoryKeep && (o.Kind == catalog.Sink || OnFlink(o)) {
		return sql.Errorf(sql.InvalidParameterValue, "history = 'keep' is only for a materialized view that this server computes")
	}
	if err := checkEngineOptions(o); err != nil {
		return err
	}
	if o.Connector == nil || o.Job != "" {
		return connector.CheckOptions(rest, Names(o.Kind)...)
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
