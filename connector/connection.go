package connector

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/registry"
	"github.com/weirdb/weir/sql"
)

// A Connection describes the connections that a driver can use.
type Connection struct {
	// Family is the connection's option "type", for which the driver's name is accepted too. Several drivers may share a family.
	Family string
	// Options names the driver's options that such a connection may hold.
	Options []string
	// Synonyms gives the driver's name for each option that another driver of the family calls otherwise, such as "host" for "hostname".
	Synonyms map[string]string
	// Check, unless nil, refuses values that a connection must not hold. Any option may be absent.
	Check func(options map[string]string) error
}

// RegistryConnection describes the connections that the options after ENCODE can name.
var RegistryConnection = Connection{Family: "schema_registry", Options: registry.Options}

// ConnectionOf describes the connections that a connector's WITH options can name.
func ConnectionOf(c *catalog.Connector) Connection { return driverOf(c).Connection }

// NameOf returns the driver's name for an option.
func (c Connection) NameOf(option string) string { return cmp.Or(c.Synonyms[option], option) }

// Take returns those of a connection's options that the driver has, under the driver's names.
func (c Connection) Take(options map[string]string) map[string]string {
	taken := map[string]string{}
	for name, value := range options {
		if own := c.NameOf(name); slices.Contains(c.Options, own) {
			taken[own] = value
		}
	}
	return taken
}

// connections returns the description of each user of connections.
func connections() []Connection {
	all := []Connection{RegistryConnection}
	for _, d := range drivers {
		if d.Connection.Family != "" {
			all = append(all, d.Connection)
		}
	}
	return all
}

// ConnectionFamily returns the family that a connection's option "type" names.
func ConnectionFamily(kind string) (string, error) {
	kind = strings.ToLower(kind)
	var families []string
	for _, c := range connections() {
		families = append(families, c.Family)
	}
	if slices.Contains(families, kind) {
		return kind, nil
	}
	for _, d := range drivers {
		if d.Name == kind && d.Connection.Family != "" {
			return d.Connection.Family, nil
		}
	}
	slices.Sort(families)
	return "", sql.Unsupported("a connection of type %q", kind).WithHint("The types are: %s.", strings.Join(slices.Compact(families), ", "))
}

// CheckConnection refuses an option that a connection of a family cannot hold, and one that is given under two names.
func CheckConnection(family string, options map[string]string) error {
	var known []string
	for _, c := range connections() {
		if c.Family != family {
			continue
		}
		known = slices.AppendSeq(append(known, c.Options...), maps.Keys(c.Synonyms))
		if c.Check != nil {
			if err := c.Check(options); err != nil {
				return err
			}
		}
		givenAs := map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(options)) {
			if other, again := givenAs[c.NameOf(name)]; again {
				return sql.Errorf(sql.InvalidParameterValue, "options %q and %q mean the same, so only one may be given", other, name)
			}
			givenAs[c.NameOf(name)] = name
		}
	}
	slices.Sort(known)
	return CheckOptions(options, slices.Compact(known)...)
}
