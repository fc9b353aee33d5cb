package ddl

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/ddl/reference"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// optionType is the option that names a connection's family.
const optionType = "type"

func isType(o parser.Option) bool { return o.Name == optionType }

// createConnection runs CREATE CONNECTION. The other end is first tried by a source or sink that uses it.
func createConnection(e *edit.Editor, s *parser.CreateConnection) error {
	if err := e.CheckSuperuser("create a connection"); err != nil {
		return err
	}
	o, err := e.NewObject(catalog.Connection, s.Name, s.IfNotExists)
	if o == nil {
		return err
	}
	i := slices.IndexFunc(s.Options, isType)
	if i < 0 {
		return sql.Errorf(sql.InvalidParameterValue, "option %q is required", optionType)
	}
	family, err := connector.ConnectionFamily(s.Options[i].Value)
	if err != nil {
		return err
	}
	o.Connection, err = withOptionsSet(e, &catalog.ConnectionOptions{Family: family}, slices.DeleteFunc(slices.Clone(s.Options), isType))
	if err != nil {
		return err
	}
	o.ID, o.Definition = e.Catalog.NewID(), Redact(s)
	e.Catalog.Put(o)
	return nil
}

// withOptionsSet returns a connection's options with some more, or other values.
func withOptionsSet(e *edit.Editor, old *catalog.ConnectionOptions, list []parser.Option) (*catalog.ConnectionOptions, error) {
	given, err := option.Map(list)
	if err != nil {
		return nil, err
	}
	secrets, err := reference.Secrets(e, old.Secrets, list)
	if err != nil {
		return nil, err
	}
	options := map[string]string{}
	maps.Copy(options, old.Options)
	maps.Copy(options, given)
	changed := &catalog.ConnectionOptions{Family: old.Family, Options: reference.WithSecrets(e.Catalog, options, secrets), Secrets: secrets}
	return changed, connector.CheckConnection(old.Family, options)
}

// withOptionsReset returns a connection's options without some of them.
func withOptionsReset(old *catalog.ConnectionOptions, list []parser.Option) (*catalog.ConnectionOptions, error) {
	changed := &catalog.ConnectionOptions{Family: old.Family, Options: maps.Clone(old.Options), Secrets: maps.Clone(old.Secrets)}
	for _, o := range list {
		if err := connector.CheckOptions(map[string]string{o.Name: ""}, slices.Sorted(maps.Keys(old.Options))...); err != nil {
			return nil, err
		}
		delete(changed.Options, o.Name)
		delete(changed.Secrets, o.Name)
	}
	return changed, nil
}

// alterConnection runs ALTER CONNECTION. New options are first tried on a draft, by all that use the connection.
func alterConnection(ctx context.Context, r *Runner, s *parser.Alter) error {
	switch s.Changes[0].(type) {
	case parser.SetOptions, parser.ResetOptions:
	default:
		return r.edit(ctx, func(e *edit.Editor) error { return alterNameOrOwner(e, s) })
	}
	followers, err := changeConnection(r.trial(), s)
	if err != nil {
		return err
	}
	for _, o := range followers {
		// One that still lacks another secret cannot be tried, and must not keep this one from being given again.
		if connector.CheckUnlocked(o.Connector) != nil {
			continue
		}
		if err := checkConnector(ctx, r, o); err != nil {
			return reference.Blame(o, err)
		}
	}
	return r.edit(ctx, func(e *edit.Editor) error {
		followers, err := changeConnection(e, s)
		noteFlinkViews(e, followers)
		return err
	})
}

// changeConnection applies SET and RESET to a connection, and returns the objects whose connectors have changed with it.
func changeConnection(e *edit.Editor, s *parser.Alter) ([]*catalog.Object, error) {
	o, err := e.Owned(parser.Connection, s.Name, s.IfExists)
	if o == nil || err != nil {
		return nil, err
	}
	// Another address would be sent the connection's password.
	if err := e.CheckSuperuser("change the options of a connection"); err != nil {
		return nil, err
	}
	o = o.Clone()
	for _, change := range s.Changes {
		if o.Connection, err = changedOptions(e, o.Connection, change); err != nil {
			return nil, err
		}
	}
	e.Catalog.Put(o)
	return reference.Follow(e, o.ID)
}

func changedOptions(e *edit.Editor, old *catalog.ConnectionOptions, change parser.Change) (*catalog.ConnectionOptions, error) {
	if slices.ContainsFunc(optionsIn(change), isType) {
		return nil, sql.Unsupported("changing the option %q", optionType)
	}
	switch c := change.(type) {
	case parser.SetOptions:
		return withOptionsSet(e, old, c.Options)
	case parser.ResetOptions:
		return withOptionsReset(old, c.Options)
	default:
		return nil, sql.Unsupported("changing a connection's options together with anything else")
	}
}
