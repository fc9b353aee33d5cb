package reference

import (
	"errors"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
)

// Follow gives the new values of a secret or connection to all that use it, directly or through a connection.
// It returns the sources, tables and sinks among those. Each has a new Connector, and so starts again from its position.
func Follow(e *edit.Editor, changed catalog.ID) (followers []*catalog.Object, _ error) {
	origins := []catalog.ID{changed}
	for _, o := range e.Catalog.SecretsAndConnections() {
		if slices.Contains(o.Uses(), changed) {
			o = o.Clone()
			o.Connection = new(*o.Connection)
			o.Connection.Options = WithSecrets(e.Catalog, o.Connection.Options, o.Connection.Secrets)
			e.Catalog.Put(o)
			origins = append(origins, o.ID)
		}
	}
	for _, old := range e.Catalog.All() {
		if !slices.ContainsFunc(old.Uses(), func(id catalog.ID) bool { return slices.Contains(origins, id) }) {
			continue
		}
		o, err := refreshed(e.Catalog, old)
		if err != nil {
			return nil, Blame(old, err)
		}
		e.Catalog.Put(o)
		followers = append(followers, o)
	}
	return followers, nil
}

// refreshed returns a copy of an object whose connector has the present values of all that it uses.
func refreshed(c *catalog.Catalog, old *catalog.Object) (*catalog.Object, error) {
	o := old.Clone()
	o.Connector = new(*old.Connector)
	if err := withOptions(o.Connector).resolve(c); err != nil {
		return nil, err
	}
	if err := encodeOptions(o.Connector).resolve(c); err != nil {
		return nil, err
	}
	if changed := FixedOptionsChanged(old, o); len(changed) > 0 {
		return o, sql.Unsupported("changing the option %q", changed[0])
	}
	return o, nil
}

// FixedOptionsChanged lists the options of a connector that cannot be altered in place, and that differ in its next definition.
func FixedOptionsChanged(old, next *catalog.Object) (changed []string) {
	before, after := old.Connector.Options, next.Connector.Options
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if before[name] != after[name] && connector.IsFixed(old, name) {
			changed = append(changed, name)
		}
	}
	return changed
}

// CheckCurrent refuses a new object whose secrets or connections have changed since the catalog that it was made from.
func CheckCurrent(o *catalog.Object, madeFrom, newest *catalog.Catalog) error {
	for _, id := range o.Uses() {
		if used := madeFrom.Get(id); used != newest.Get(id) {
			return sql.Errorf(sql.SerializationFailure, "could not serialize access due to a concurrent change of %s", edit.Describe(used))
		}
	}
	return nil
}

// Blame names in an error the user of a secret or connection that it is about.
func Blame(user *catalog.Object, err error) error {
	cause, ok := errors.AsType[*sql.Error](err)
	if !ok {
		return err
	}
	named := *cause
	named.Message = edit.Describe(user) + ": " + cause.Message
	return &named
}
