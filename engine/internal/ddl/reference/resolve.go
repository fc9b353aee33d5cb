package reference

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
)

// An optionSet is one of a connector's two sets of options. Its methods replace the fields that it points to.
type optionSet struct {
	options    *map[string]string
	references *catalog.References
	// accepts describes the connections that the set can name, and user says in messages what needs them.
	accepts connector.Connection
	user    string
}

func withOptions(c *catalog.Connector) optionSet {
	return optionSet{&c.Options, &c.References, connector.ConnectionOf(c), fmt.Sprintf("connector %q", c.Name())}
}

func encodeOptions(c *catalog.Connector) optionSet {
	return optionSet{&c.EncodeOptions, &c.EncodeReferences, connector.RegistryConnection, "ENCODE"}
}

// resolve gives the options the values that their secrets and their connection have in a catalog.
func (s optionSet) resolve(c *catalog.Catalog) error {
	options := WithSecrets(c, *s.options, s.references.Secrets)
	for _, name := range s.references.Inherited {
		delete(options, name)
	}
	var offered map[string]string
	if connection := c.Get(s.references.Connection); connection != nil {
		offered = s.accepts.Take(connection.Connection.Options)
		for _, name := range slices.Sorted(maps.Keys(options)) {
			if _, twice := offered[s.accepts.NameOf(name)]; twice {
				return sql.Errorf(sql.InvalidParameterValue, "option %q is also given by connection %q", name, connection.Name).
					WithHint("Give it in only one of the two places.")
			}
		}
	}
	maps.Copy(options, offered)
	*s.options, s.references.Inherited = options, slices.Sorted(maps.Keys(offered))
	return nil
}

// WithSecrets returns a copy of options in which those that come from secrets have their present values.
func WithSecrets(c *catalog.Catalog, options map[string]string, secrets map[string]catalog.ID) map[string]string {
	resolved := map[string]string{}
	maps.Copy(resolved, options)
	for name, id := range secrets {
		resolved[name] = c.Get(id).Secret
	}
	return resolved
}
