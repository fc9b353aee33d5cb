// Package reference fills in the options that name a secret or a connection, and keeps them current.
//
// An object always holds the present values of its options, so nothing that runs a connector looks anything up.
//
//	reference.go  option = SECRET name and connection = name, in CREATE and ALTER
//	resolve.go    the values that those stand for
//	follow.go     carrying a change of a secret or connection to its users
package reference

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// Bind follows option.Set. It gives o's connector the values of the secrets and connections that
// a statement's options name: those of its WITH or SET, and those after its ENCODE.
func Bind(e *edit.Editor, o *catalog.Object, with, afterEncode []parser.Option) error {
	if o.Connector == nil || o.Job != "" {
		return nil
	}
	c := new(*o.Connector)
	if err := withOptions(c).bind(e, with); err != nil {
		return err
	}
	if err := encodeOptions(c).bind(e, afterEncode); err != nil {
		return err
	}
	o.Connector = c
	return nil
}

func (s optionSet) bind(e *edit.Editor, list []parser.Option) (err error) {
	if len(list) == 0 {
		return nil
	}
	if s.references.Secrets, err = Secrets(e, s.references.Secrets, list); err != nil {
		return err
	}
	given := map[string]bool{}
	for _, o := range list {
		given[o.Name] = true
	}
	// What the statement gives is the object's own, and so conflicts with a connection that has it too.
	s.references.Inherited = slices.DeleteFunc(slices.Clone(s.references.Inherited), func(name string) bool { return given[name] })
	if i := slices.IndexFunc(list, func(o parser.Option) bool { return o.Name == parser.OptionConnection }); i >= 0 {
		connection, err := s.findConnection(e, list[i])
		if err != nil {
			return err
		}
		s.adopt(connection, given)
	}
	return s.resolve(e.Catalog)
}

func (s optionSet) findConnection(e *edit.Editor, o parser.Option) (*catalog.Object, error) {
	name := parser.Name{Name: o.Value, Pos: o.Pos}
	if o.Connection != nil {
		name = *o.Connection
	}
	connection, err := use(e, catalog.Connection, name)
	if err != nil {
		return nil, err
	}
	switch family := connection.Connection.Family; {
	case family == s.accepts.Family:
		return connection, nil
	case family == connector.RegistryConnection.Family:
		return nil, sql.Errorf(sql.WrongObjectType, "connection %q is to a schema registry", connection.Name).At(name.Pos).
			WithHint("Name it in the options after ENCODE.")
	case s.accepts.Family == "":
		return nil, sql.Unsupported("a connection with %s", s.user).At(name.Pos)
	default:
		return nil, sql.Errorf(sql.WrongObjectType, "connection %q has the type '%s', and %s needs '%s'",
			connection.Name, family, s.user, s.accepts.Family).At(name.Pos)
	}
}

// adopt makes a connection the set's. Its options take the place of those that earlier statements gave.
func (s optionSet) adopt(connection *catalog.Object, givenNow map[string]bool) {
	offered := s.accepts.Take(connection.Connection.Options)
	options := maps.Clone(*s.options)
	delete(options, parser.OptionConnection)
	for name := range options {
		if _, replaced := offered[s.accepts.NameOf(name)]; replaced && !givenNow[name] {
			delete(options, name)
			delete(s.references.Secrets, name)
		}
	}
	*s.options, s.references.Connection = options, connection.ID
}

// Secrets returns a new map of the secrets that options come from, after a list of options has been set.
func Secrets(e *edit.Editor, before map[string]catalog.ID, list []parser.Option) (map[string]catalog.ID, error) {
	after := map[string]catalog.ID{}
	maps.Copy(after, before)
	for _, o := range list {
		delete(after, o.Name)
		if o.Secret == nil {
			continue
		}
		secret, err := use(e, catalog.Secret, *o.Secret)
		if err != nil {
			return nil, err
		}
		after[o.Name] = secret.ID
	}
	return after, nil
}

// use finds a secret or connection for an option. Whoever may do that can have its password sent to any address.
func use(e *edit.Editor, kind catalog.Kind, name parser.Name) (*catalog.Object, error) {
	if err := e.CheckSuperuser("use a " + string(kind)); err != nil {
		return nil, err
	}
	return e.ExistingOfKind(kind, name)
}

// Reset comes before RESET removes an option from c, which is a copy with Options of its own.
// It reports whether the option was the connection, which leaves nothing to remove.
func Reset(c *catalog.Connector, o parser.Option) (done bool, _ error) {
	references := &c.References
	switch {
	case o.Name == parser.OptionConnection && references.Connection != 0:
		for _, name := range references.Inherited {
			delete(c.Options, name)
		}
		references.Connection, references.Inherited = 0, nil
		return true, nil
	case slices.Contains(references.Inherited, o.Name):
		return false, sql.Errorf(sql.InvalidParameterValue, "option %q comes from a connection", o.Name).At(o.Pos).WithHint("Use ALTER CONNECTION.")
	}
	references.Secrets = maps.Clone(references.Secrets)
	delete(references.Secrets, o.Name)
	return false, nil
}
