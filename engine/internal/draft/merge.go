package draft

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
)

// A Conflict says that another transaction has committed a change which a draft cannot follow.
type Conflict struct{ Cause *sql.Error }

func (c Conflict) Error() string { return c.Cause.Error() }

// Unwrap returns what the client is told.
func (c Conflict) Unwrap() error { return c.Cause }

func changedMeanwhile(kind, name string) error {
	return Conflict{sql.Errorf(sql.SerializationFailure, "could not serialize access due to a concurrent change of %s %s", kind, name)}
}

func objectChanged(o *catalog.Object) error { return changedMeanwhile(string(o.Kind), o.Name) }

// Rebased returns the draft's changes on top of a newer committed catalog.
func (d Draft) Rebased(newest *catalog.Catalog) (Draft, error) {
	if d.Empty() || d.Base == newest {
		return d, nil
	}
	merged := newest.Clone()
	if err := d.ApplyTo(merged); err != nil {
		return d, err
	}
	d.Base = newest
	return d.With(newest, merged), nil
}

// ApplyTo makes the draft's changes in a copy of a committed catalog. Its error is a Conflict.
func (d Draft) ApplyTo(next *catalog.Catalog) error {
	m := merge{Draft: d, next: next, mine: d.changedIDs(), theirs: next.Changed(d.Base)}
	for _, step := range []func() error{m.access, m.objects, m.checkMine, m.checkTheirs} {
		if err := step(); err != nil {
			return err
		}
	}
	next.NextID = max(next.NextID, d.Catalog.NextID)
	for _, leftover := range d.Catalog.Leftovers {
		if !slices.Contains(d.Base.Leftovers, leftover) {
			next.Leftovers = append(slices.Clip(next.Leftovers), leftover)
		}
	}
	return nil
}

// A merge is one run of ApplyTo.
type merge struct {
	Draft
	next *catalog.Catalog
	// mine and theirs list, in order, the objects that the draft has changed, and that other transactions have.
	mine, theirs []catalog.ID
}

func listed(sorted []catalog.ID, id catalog.ID) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
}

// access merges the schemas, the roles and the privileges on the database.
func (m merge) access() error {
	if !reflect.DeepEqual(m.Base.Database, m.Catalog.Database) {
		if !reflect.DeepEqual(m.Base.Database, m.next.Database) {
			return changedMeanwhile("database", catalog.Database)
		}
		m.next.Database = m.Catalog.Database
	}
	if err := mergeEntries("schema", m.Base.Schemas, m.Catalog.Schemas, m.next.Schemas); err != nil {
		return err
	}
	if err := mergeEntries("role", m.Base.Roles, m.Catalog.Roles, m.next.Roles); err != nil {
		return err
	}
	for _, schema := range m.next.Schemas {
		if err := m.checkRoles(schema.Access); err != nil {
			return err
		}
		if err := m.checkDefaults(schema.Defaults); err != nil {
			return err
		}
	}
	for _, role := range m.next.Roles {
		if err := m.checkDefaults(role.Defaults); err != nil {
			return err
		}
	}
	return m.checkRoles(m.next.Database)
}

func mergeEntries[V any](kind string, base, mine, next map[string]*V) error {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(base)), slices.Collect(maps.Keys(mine))) {
		switch {
		case mine[name] == base[name] || mine[name] == next[name]:
		case next[name] != base[name]:
			return changedMeanwhile(kind, name)
		case mine[name] == nil:
			delete(next, name)
		default:
			next[name] = mine[name]
		}
	}
	return nil
}

// objects removes all that the draft changes before it adds any, since two may trade names.
func (m merge) objects() error {
	var added []*catalog.Object
	for _, id := range m.mine {
		was, mine, now := m.Base.Get(id), m.Catalog.Get(id), m.next.Get(id)
		if now != was {
			if mine = withAccessOf(was, mine, now); mine == nil {
				return objectChanged(was)
			}
		}
		m.next.Remove(id)
		if mine != nil {
			added = append(added, mine)
		}
	}
	for _, o := range added {
		if err := m.checkNameFree(o); err != nil {
			return err
		}
		m.next.Put(o)
	}
	return nil
}

// withAccessOf lets a view that is being replaced take the grants, comment and pause that it has been given meanwhile.
// It returns nil if anything else has changed, or if the draft has changed those too.
func withAccessOf(was, mine, now *catalog.Object) *catalog.Object {
	if mine == nil || now == nil || mine.Home == was.Home || mine.Comment != was.Comment || !reflect.DeepEqual(mine.Access, was.Access) {
		return nil
	}
	rest := *now
	rest.Paused = was.Paused
	if !was.SameDefinition(&rest) {
		return nil
	}
	merged := *mine
	merged.Access, merged.Comment = now.Access, now.Comment
	merged.Paused = now.Paused && now.Kind == catalog.Sink
	return &merged
}

func (m merge) checkNameFree(o *catalog.Object) error {
	switch {
	case o.Kind.HasOwnNames() && m.next.FindOfKind(o.Kind, o.Schema, o.UniqueName()) != nil:
		return Conflict{sql.Errorf(sql.DuplicateObject, "%s %q already exists", o.Kind, o.Name)}
	case !o.Kind.HasOwnNames() && m.next.Find(o.Schema, o.Name) != nil:
		return Conflict{sql.Errorf(sql.DuplicateTable, "relation %q already exists", o.Name)}
	default:
		return nil
	}
}

// checkMine refuses the draft's objects if what they were made from has changed.
func (m merge) checkMine() error {
	for _, id := range m.mine {
		o := m.next.Get(id)
		if o == nil {
			continue
		}
		if err := m.checkReferences(o, m.theirs); err != nil {
			return err
		}
		if len(m.theirs) > 0 && m.next.DependsOn(o, id) {
			return Conflict{sql.Errorf(sql.InvalidObjectDefinition, "the new definition of %q reads the view itself", o.Name)}
		}
	}
	return nil
}

// checkTheirs refuses the draft if it changes what another transaction has made an object from.
func (m merge) checkTheirs() error {
	for _, id := range m.theirs {
		o := m.next.Get(id)
		if o == nil || o.Kind == catalog.Arrangement || listed(m.mine, id) {
			continue
		}
		// The draft was checked, and its rows were converted, without such an index.
		if o.Kind == catalog.Index && listed(m.mine, o.On) && m.Base.Get(id) == nil {
			return objectChanged(m.Base.Get(o.On))
		}
		if err := m.checkReferences(o, m.mine); err != nil {
			return err
		}
	}
	return nil
}

// checkReferences refuses an object that names one of some others, if that is no longer as it was in Base.
func (m merge) checkReferences(o *catalog.Object, changed []catalog.ID) error {
	if m.next.Schemas[o.Schema] == nil && m.Base.Schemas[o.Schema] != nil {
		return Conflict{sql.Errorf(sql.InvalidSchemaName, "schema %q does not exist", o.Schema)}
	}
	if err := m.checkRoles(o.Access); err != nil {
		return err
	}
	for _, id := range m.references(o) {
		was, now := m.Base.Get(id), m.next.Get(id)
		switch {
		case was == nil || !listed(changed, id):
		case now == nil && listed(m.mine, id):
			return Conflict{sql.Errorf(sql.DependentObjectsStillExist, "cannot drop %s %s because %s %s has been made from it meanwhile", was.Kind, was.Name, o.Kind, o.Name)}
		case now == nil:
			return Conflict{sql.Errorf(sql.UndefinedTable, "%s %q was dropped while %q was being built", was.Kind, was.Name, o.Name)}
		case was.Kind == catalog.Function && was.SameDefinition(now):
		case was.Kind.HasOwnNames() || !readsAlike(was, now) || m.wasSwapped(was, now) || id == o.On && (now.Schema != o.Schema || now.Owner != o.Owner):
			return Conflict{sql.Errorf(sql.SerializationFailure, "%s %q was altered while %q was being built", now.Kind, now.Name, o.Name)}
		}
	}
	return nil
}

// references lists the objects that one was made from. A plain view or a function is expanded where it is used, so what that reads counts too.
func (m merge) references(o *catalog.Object) []catalog.ID {
	all := slices.Concat([]catalog.ID{o.On}, o.Depends, o.Uses(), o.Mentions(), o.Calls())
	for i := 0; i < len(all); i++ {
		view := m.next.Get(all[i])
		if view == nil || !view.Kind.IsExpanded() {
			continue
		}
		for _, id := range view.Depends {
			if !slices.Contains(all, id) {
				all = append(all, id)
			}
		}
	}
	return all
}

// wasSwapped reports whether a relation has taken the name that another had.
func (m merge) wasSwapped(was, now *catalog.Object) bool {
	return was.Name != now.Name && m.Base.Find(now.Schema, now.Name) != nil
}

func (m merge) checkRoles(a catalog.Access) error {
	dropped := func(role string) bool { return m.next.Roles[role] == nil && m.Base.Roles[role] != nil }
	if dropped(a.Owner) {
		return changedMeanwhile("role", a.Owner)
	}
	for _, grant := range a.Grants {
		if dropped(grant.Role) {
			return changedMeanwhile("role", grant.Role)
		}
	}
	return nil
}

// checkDefaults is checkRoles for default privileges.
func (m merge) checkDefaults(defaults []catalog.DefaultGrant) error {
	for _, d := range defaults {
		if err := m.checkRoles(catalog.Access{Owner: d.Creator, Grants: []catalog.Grant{d.Grant}}); err != nil {
			return err
		}
	}
	return nil
}

// readsAlike reports whether a query that was planned over one version of a relation is right for another.
func readsAlike(was, now *catalog.Object) bool {
	// A new query may have put another column in the same place.
	requeried := was.Home != now.Home || was.Query != now.Query
	same := func(a, b catalog.Column) bool {
		return ColumnReadsAlike(a, b) && (!requeried || a.Name == b.Name)
	}
	return slices.EqualFunc(was.Columns, now.Columns, same) && reflect.DeepEqual(was.Watermark, now.Watermark) &&
		was.AppendOnly == now.AppendOnly && was.Unique == now.Unique && slices.Equal(was.Key, now.Key) &&
		was.RetractsExpired() == now.RetractsExpired() && (was.Kind != catalog.View || was.Query == now.Query && was.TimeZone == now.TimeZone && bytes.Equal(was.Plan, now.Plan))
}

// ColumnReadsAlike reports whether a query that was planned over one version of a column is right for another.
func ColumnReadsAlike(was, now catalog.Column) bool {
	return was.Type.SameAs(now.Type) && was.Hidden == now.Hidden && (now.NotNull || !was.NotNull)
}
