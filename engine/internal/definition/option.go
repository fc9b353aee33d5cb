package definition

import (
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql/parser"
)

var (
	plainOption   = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}(\.[a-z_][a-z0-9_]{0,62})*$`)
	notInVariable = regexp.MustCompile(`[^a-z0-9_]`)
)

// Placeholder returns the name of the psql variable that stands for the secret value of one of an object's options.
// For the value of a secret, option is empty.
//
//	the option password of the source shop                 shop_password
//	properties.sasl.password of the connection ops.kafka   ops_kafka_properties_sasl_password
//	the secret pw                                          pw_value
func Placeholder(o *catalog.Object, option string) string {
	name := o.Name
	if o.Schema != catalog.PublicSchema {
		name = o.Schema + "_" + name
	}
	if notInVariable.MatchString(name) {
		// The checksum tells apart the names that differ only in what a variable cannot have.
		name = fmt.Sprintf("%s_%08x", name, crc32.ChecksumIEEE([]byte(name)))
	}
	if option == "" {
		option = "value"
	}
	return notInVariable.ReplaceAllString(strings.ToLower(name+"_"+option), "_")
}

// Secrets returns the values that Create leaves out of an object's statement, by their placeholders.
func Secrets(c *catalog.Catalog, o *catalog.Object) map[string]string {
	w := writer{catalog: c, hidden: map[string]string{}}
	switch o.Kind {
	case catalog.Secret:
		w.secret(o, "", o.Secret)
	case catalog.Connection:
		w.connectionOptions(o)
	default:
		w.options(o)
		w.format(o)
	}
	return w.hidden
}

// secret writes a value that must not be shown.
func (w writer) secret(o *catalog.Object, option, value string) string {
	if w.withSecrets {
		return literal(value)
	}
	if w.hidden != nil {
		w.hidden[Placeholder(o, option)] = value
	}
	return ":'" + Placeholder(o, option) + "'"
}

// written returns a set of options with their values as SQL. Those that a connection gives are left to it.
func (w writer) written(o *catalog.Object, options map[string]string, references catalog.References) map[string]string {
	values := map[string]string{}
	for name, value := range options {
		switch secret, fromSecret := references.Secrets[name]; {
		case slices.Contains(references.Inherited, name):
		case fromSecret:
			values[name] = "SECRET " + w.catalog.Get(secret).SQLName()
		case connector.HoldsSecret(name, value) || catalog.IsLocked(value):
			values[name] = w.secret(o, name, value)
		default:
			values[name] = literal(value)
		}
	}
	if references.Connection != 0 {
		values[parser.OptionConnection] = w.catalog.Get(references.Connection).SQLName()
	}
	return values
}

// entries returns name = value for each option: the leading ones, and then the rest in order of name.
func entries(values map[string]string, leading ...string) []string {
	rest := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool { return slices.Contains(leading, name) })
	var list []string
	for _, name := range slices.Concat(leading, rest) {
		value, given := values[name]
		if !given {
			continue
		}
		if !plainOption.MatchString(name) {
			name = literal(name)
		}
		list = append(list, name+" = "+value)
	}
	return list
}

// options returns the entries of a relation's WITH: the connector's and the engine's.
func (w writer) options(o *catalog.Object) []string {
	values := map[string]string{}
	// The connector of a view on Flink is the server's own affair.
	if o.Connector != nil && o.Job == "" {
		values = w.written(o, o.Connector.Options, o.Connector.References)
	}
	for name, value := range o.Options {
		values[name] = literal(value)
	}
	if i := policy.Of(o).TTLColumn; i >= 0 && o.Options[policy.TTL] != "" {
		values[policy.TTLColumn] = literal(o.Columns[i].Name)
	}
	return entries(values, connector.OptionDriver, parser.OptionConnection)
}

func (w writer) connectionOptions(o *catalog.Object) []string {
	values := w.written(o, o.Connection.Options, catalog.References{Secrets: o.Connection.Secrets})
	values["type"] = literal(o.Connection.Family)
	return entries(values, "type")
}

// format returns FORMAT and ENCODE with a space before them, or nothing if the object has none.
func (w writer) format(o *catalog.Object) string {
	c := o.Connector
	if c == nil || c.Format == "" || o.Job != "" {
		return ""
	}
	text := " FORMAT " + strings.ToUpper(c.Format) + " ENCODE " + strings.ToUpper(c.Encode)
	if options := entries(w.written(o, c.EncodeOptions, c.EncodeReferences), parser.OptionConnection); len(options) > 0 {
		text += " " + block(options)
	}
	return text
}
