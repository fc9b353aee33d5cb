package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A difference is how an object of the server differs from the files' object of its name and kind.
type difference struct {
	// details says what changes, in sentences. It is empty if nothing does.
	details []string
	// losses says what stored data the change loses.
	losses []string
	// obstacles says what no statement can change.
	obstacles []string
	// statements make the change.
	statements []parser.Statement
	// refills says that a column is new to a table whose topic has values for it.
	refills bool
}

func (d *difference) note(format string, args ...any) {
	d.details = append(d.details, fmt.Sprintf(format, args...))
}

func (d *difference) lose(format string, args ...any) {
	d.losses = append(d.losses, fmt.Sprintf(format, args...))
}

func (d *difference) refuse(format string, args ...any) {
	d.obstacles = append(d.obstacles, fmt.Sprintf(format, args...))
}

func (d difference) empty() bool { return len(d.details)+len(d.obstacles) == 0 }

// A comparison works out a difference. It looks only at definitions: not at state such as a pause or a position, nor at grants and comments.
type comparison struct {
	difference
	old, new version
	// declared is the statement that makes new.
	declared parser.Statement
}

// compare returns the difference between two versions of an object, for which mustRecreate is false.
func compare(old, next version, declared parser.Statement) difference {
	c := &comparison{old: old, new: next, declared: declared}
	switch old.Kind {
	case catalog.Secret:
		c.secret()
	case catalog.Connection, catalog.Index:
		c.alterOptions()
	case catalog.Type, catalog.Domain:
		c.userType()
	case catalog.Sequence:
		c.sequence()
	case catalog.Function:
		c.function()
	case catalog.Table, catalog.Source:
		c.table()
	default:
		c.flow()
	}
	return c.difference
}

// mustRecreate reports whether an object has to make way for a new one of its name.
func mustRecreate(old, next version) bool {
	switch {
	case old.Kind != next.Kind:
		return true
	case old.Kind == catalog.Function:
		// One that returns a relation's rows is written with the columns that it gives, once the relation has others.
		return !canReplaceFunction(old, next) && !sameStatement(old, next)
	case old.Kind == catalog.Connection:
		return old.Connection.Family != next.Connection.Family
	case old.Kind == catalog.Index:
		oldOn, nextOn := old.catalog.Get(old.On), next.catalog.Get(next.On)
		return keyOf(oldOn) != keyOf(nextOn) || oldOn.Kind != nextOn.Kind || old.Unique != next.Unique || old.Constraint != next.Constraint ||
			old.NullsNotDistinct != next.NullsNotDistinct || !slices.Equal(indexTexts(old), indexTexts(next)) || !slices.Equal(inlinedIn(old), inlinedIn(next))
	default:
		return false
	}
}

// indexTexts returns the parts of an index's key, and then its predicate.
func indexTexts(index version) []string {
	restated, _ := definition.RestatedIndex(index.catalog, index.Object) // One that cannot be is compared as it was written.
	return append(indexing.KeyTexts(restated), indexing.PredicateText(restated))
}

func (c *comparison) secret() {
	if c.old.Secret != c.new.Secret {
		c.note("Its value changes.")
		c.statements = append(c.statements, alter(c.old.Object, parser.SecretValue{Value: c.new.Secret}))
	}
}

func (c *comparison) sequence() {
	old, next := c.old.Counter, c.new.Counter
	switch {
	case old.Type != next.Type:
		c.note("Its type changes from %s to %s.", old.Type, next.Type)
	case !sameCounter(old, next):
		c.note("Its parameters change, and it goes on from where it is.")
	default:
		return
	}
	c.statements = append(c.statements, alter(c.old.Object, parser.SetSequence{Options: append(definition.CounterParameters(next), asType(next.Type))}))
}

// asType returns the option that gives a sequence a type.
func asType(t sql.Type) parser.Option { return parser.Option{Name: "as", Value: t.Name(), Pos: -1} }

func sameCounter(a, b *catalog.Counter) bool {
	parameters := func(c catalog.Counter) catalog.Counter {
		c.Begin, c.Used, c.Column = nil, 0, 0
		return c
	}
	return parameters(*a) == parameters(*b)
}

// flow compares views and sinks.
func (c *comparison) flow() {
	if !sameQuery(c.old, c.new) {
		c.note("Its query changes.")
	} else if !sameResult(c.old.Object, c.new.Object) {
		c.note("Its columns change with those that it reads.")
	}
	c.timeZone()
	c.format()
	unalterable := func(name string) bool { return !option.Alterable(name) }
	if c.empty() && !slices.ContainsFunc(differing(optionsOf(c.old), optionsOf(c.new)), unalterable) {
		c.alterOptions()
		return
	}
	c.noteOptions(optionsOf(c.old), optionsOf(c.new))
	c.replace()
}

func (c *comparison) replace() {
	c.statements = append(c.statements, creation(c.declared, true))
}

// sameQuery is false also if the old query can no longer be written, because something that it reads is gone.
func sameQuery(old, next version) bool {
	var texts [2]string
	for i, v := range []version{old, next} {
		text, err := definition.Query(v.catalog, v.Object)
		if err == nil {
			texts[i], err = parser.Canonical(text)
		}
		if err != nil {
			return false
		}
	}
	return texts[0] == texts[1]
}

// sameResult compares the names of two queries' columns. Their types follow those of their inputs by themselves.
func sameResult(old, next *catalog.Object) bool {
	return slices.Equal(old.ColumnNames(old.Visible()), next.ColumnNames(next.Visible()))
}

func zoneOf(v version) string { return cmp.Or(v.TimeZone, "UTC") }

func (c *comparison) timeZone() {
	if old, next := zoneOf(c.old), zoneOf(c.new); old != next {
		c.note("Its time zone changes from %s to %s.", old, next)
	}
}

// ownConnector returns the connector that an object's statement gives it. That of a view on Flink is the server's affair.
func ownConnector(v version) *catalog.Connector {
	if v.Kind == catalog.MaterializedView {
		return nil
	}
	return v.Connector
}

func (c *comparison) format() {
	old, next := ownConnector(c.old), ownConnector(c.new)
	if old == nil || next == nil {
		return
	}
	if old.Format != next.Format || old.Encode != next.Encode {
		c.note("Its format changes to %s.", strings.ToUpper(next.Format+" encode "+next.Encode))
	}
	c.noteOptions(ownOptions(c.old.catalog, old.EncodeOptions, old.EncodeReferences), ownOptions(c.new.catalog, next.EncodeOptions, next.EncodeReferences))
}

// An optionValue is what a statement gives an option.
type optionValue struct {
	text string
	// isName says that text is the name of a secret or a connection.
	isName bool
}

// optionsOf returns the options in an object's WITH.
func optionsOf(v version) map[string]optionValue {
	if v.Connection != nil {
		return ownOptions(v.catalog, v.Connection.Options, catalog.References{Secrets: v.Connection.Secrets})
	}
	options := ownOptions(v.catalog, v.Options, catalog.References{})
	if c := ownConnector(v); c != nil {
		maps.Copy(options, ownOptions(v.catalog, c.Options, c.References))
	}
	// The option has the name that the column had then.
	if i := policy.Of(v.Object).TTLColumn; i >= 0 && v.Options[policy.TTL] != "" {
		options[policy.TTLColumn] = optionValue{text: v.Columns[i].Name}
	}
	return options
}

// ownOptions leaves out the values that come from secrets and connections, which are compared by themselves.
func ownOptions(c *catalog.Catalog, values map[string]string, references catalog.References) map[string]optionValue {
	options := map[string]optionValue{}
	for name, value := range values {
		if !slices.Contains(references.Inherited, name) {
			options[name] = optionValue{text: value}
		}
	}
	for name, secret := range references.Secrets {
		if !slices.Contains(references.Inherited, name) {
			options[name] = optionValue{"SECRET " + c.Get(secret).SQLName(), true}
		}
	}
	if references.Connection != 0 {
		options[parser.OptionConnection] = optionValue{c.Get(references.Connection).SQLName(), true}
	}
	return options
}

// differing returns, in order, the names of the options that two sets do not agree on.
func differing(old, next map[string]optionValue) []string {
	all := maps.Clone(old)
	maps.Copy(all, next)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		before, had := old[name]
		after, has := next[name]
		return had == has && before == after
	})
}

func (c *comparison) noteOptions(old, next map[string]optionValue) {
	for _, name := range differing(old, next) {
		switch value, has := next[name]; {
		case !has:
			c.note("The option %s is taken away.", name)
		case value.isName:
			c.note("The option %s becomes %s.", name, value.text)
		case connector.HoldsSecret(name, value.text):
			c.note("The option %s gets another value.", name)
		default:
			c.note("The option %s becomes '%s'.", name, value.text)
		}
	}
}

// alterOptions changes options by SET and RESET.
func (c *comparison) alterOptions() {
	old, next := optionsOf(c.old), optionsOf(c.new)
	c.noteOptions(old, next)
	written := writtenOptions(c.declared)
	var set, reset []parser.Option
	for _, name := range differing(old, next) {
		if i := slices.IndexFunc(written, func(o parser.Option) bool { return o.Name == name }); i >= 0 {
			set = append(set, written[i])
		} else {
			reset = append(reset, parser.Option{Name: name, Pos: -1})
		}
	}
	var changes []parser.Change
	if len(reset) > 0 {
		changes = append(changes, parser.ResetOptions{Options: reset})
	}
	if len(set) > 0 {
		changes = append(changes, parser.SetOptions{Options: set})
	}
	if len(changes) > 0 {
		c.statements = append(c.statements, alter(c.old.Object, changes...))
	}
}

func writtenOptions(statement parser.Statement) []parser.Option {
	switch s := statement.(type) {
	case *parser.CreateTable:
		return s.Options
	case *parser.CreateView:
		return s.Options
	case *parser.CreateSink:
		return s.Options
	case *parser.CreateIndex:
		return s.Options
	case *parser.CreateConnection:
		return s.Options
	default:
		return nil
	}
}
