package deploy

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

func (p *planner) roleEntry(name string) *entry {
	return p.entry("role", function.QuoteIdentifier(name))
}

// roles makes and changes the files' roles, and then the memberships of all. No role is ever dropped.
func (p *planner) roles(ctx context.Context) {
	for _, name := range slices.Sorted(maps.Keys(p.desired.roles)) {
		e, d := p.roleEntry(name), p.desired.roles[name]
		declared := d.Statement.(*parser.DefineRole)
		old := p.live.Roles[name]
		if old == nil {
			e.action = create
			p.do(ctx, step{statement: declared, from: d, about: e})
		} else if details := compareRoles(old, p.desired.catalog.Roles[name], declared); len(details) > 0 {
			e.changed(details...)
			p.do(ctx, step{statement: redefineRole(declared), from: d, about: e})
		}
	}
	// Roles leave before any joins, or two that trade places would be members of each other.
	for _, revoke := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(p.desired.catalog.Roles)) {
			var old []string
			if role := p.live.Roles[name]; role != nil {
				old = role.MemberOf
			}
			for _, group := range toChange(old, p.desired.catalog.Roles[name].MemberOf, revoke) {
				e := p.roleEntry(name)
				e.changed(either(revoke, "Leaves", "Joins") + " the role " + group + ".")
				p.do(ctx, step{statement: &parser.GrantRole{Revoke: revoke, Granted: []string{group}, Members: []string{name}}, about: e})
			}
		}
	}
}

// toChange returns what only old has if revoke is set, and otherwise what only next has.
func toChange[T comparable](old, next []T, revoke bool) []T {
	if revoke {
		old, next = next, old
	}
	return slices.DeleteFunc(slices.Clone(next), func(x T) bool { return slices.Contains(old, x) })
}

func compareRoles(old, next *catalog.Role, declared *parser.DefineRole) (details []string) {
	if old.Login != next.Login {
		details = append(details, either(next.Login, "It can now log in.", "It can no longer log in."))
	}
	if old.Superuser != next.Superuser {
		details = append(details, either(next.Superuser, "It becomes a superuser.", "It ceases to be a superuser."))
	}
	for _, o := range declared.Options {
		if o.Name == "password" && !samePassword(old.Password, next.Password, o.Value) {
			details = append(details, "Its password changes.")
		}
	}
	return details
}

// samePassword is given the new password as it was written too, since each verifier of a plain one has another salt.
func samePassword(old, next *catalog.Verifier, written string) bool {
	if old == nil || next == nil {
		return old == next
	}
	return bytes.Equal(old.StoredKey, next.StoredKey) || old.Accepts(written)
}

// alignAccess gives everything the grants, comments and owners that it has in the desired catalog.
func (p *planner) alignAccess(ctx context.Context) {
	next := p.desired.catalog
	for _, o := range next.Everything() {
		if present := (version{o, next}).counterpartIn(p.draft()); present != nil {
			p.alignObject(ctx, present, o)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(next.Schemas)) {
		p.alignSchema(ctx, p.draft().Schemas[name], next.Schemas[name])
	}
	for _, name := range slices.Sorted(maps.Keys(next.Roles)) {
		p.doAll(ctx, defaultEdits(nil, roleDefaults(p.draft(), name), roleDefaults(next, name)), func() *entry { return p.roleEntry(name) })
	}
	database := grantEdits(parser.Database, parser.Name{Name: catalog.Database, Pos: -1}, p.draft().Database.Grants, next.Database.Grants)
	p.doAll(ctx, database, func() *entry { return p.entry("database", catalog.Database) })
}

// An accessEdit is a statement, with the sentence that tells of it.
type accessEdit struct {
	statement parser.Statement
	detail    string
}

// doAll makes some edits. It asks what they are about only if there are any, so that the plan does not list all that the server has.
func (p *planner) doAll(ctx context.Context, edits []accessEdit, about func() *entry) {
	for _, edit := range edits {
		e := about()
		e.changed(edit.detail)
		p.do(ctx, step{statement: edit.statement, about: e})
	}
}

func (p *planner) alignObject(ctx context.Context, present, next *catalog.Object) {
	kind, name := parser.Table, nameOf(present)
	if present.Kind == catalog.Sequence || present.Kind == catalog.Function {
		kind = parser.Kind(present.Kind)
	}
	edits := grantEdits(kind, name, present.Grants, next.Grants)
	if present.Comment != next.Comment {
		edits = append(edits, accessEdit{&parser.Comment{Kind: parser.Kind(present.Kind), Name: name, Comment: next.Comment}, "Its comment changes."})
	}
	for _, i := range next.Visible() {
		// An index has the columns of its relation, comments and all.
		column, position := next.Columns[i], present.Column(next.Columns[i].Name)
		if present.Kind != catalog.Index && position >= 0 && present.Columns[position].Comment != column.Comment {
			comment := &parser.Comment{Name: name, Column: column.Name, Comment: column.Comment}
			edits = append(edits, accessEdit{comment, "The comment on the column " + column.Name + " changes."})
		}
	}
	owner := next.Owner
	if old := keyOf(next).in(p.live); old != nil && !p.desired.ownedObjects[next.ID] {
		owner = old.Owner
	}
	if present.On == 0 && present.Owner != owner {
		edits = append(edits, accessEdit{alter(present, parser.SetOwner{Role: owner}), "Its owner becomes " + owner + "."})
	}
	p.doAll(ctx, edits, func() *entry {
		if present.Kind == catalog.Index && definition.IsPart(p.draft(), present) {
			return p.entryOf(p.draft().Get(present.On))
		}
		return p.entryOf(present)
	})
}

func (p *planner) alignSchema(ctx context.Context, present, next *catalog.Schema) {
	name := parser.Name{Name: next.Name, Pos: -1}
	edits := slices.Concat(grantEdits(parser.Schema, name, present.Grants, next.Grants), defaultEdits([]string{next.Name}, present.Defaults, next.Defaults))
	if present.Comment != next.Comment {
		edits = append(edits, accessEdit{&parser.Comment{Kind: parser.Schema, Name: name, Comment: next.Comment}, "Its comment changes."})
	}
	if present.Owner != next.Owner {
		edits = append(edits, accessEdit{alterSchemaOwner(next.Name, next.Owner), "Its owner becomes " + next.Owner + "."})
	}
	p.doAll(ctx, edits, func() *entry { return p.schemaEntry(next.Name) })
}

func alterSchemaOwner(schema, owner string) *parser.Alter {
	return &parser.Alter{Kind: parser.Schema, Name: parser.Name{Name: schema, Pos: -1}, Changes: []parser.Change{parser.SetOwner{Role: owner}}}
}

// grantEdits returns a REVOKE or a GRANT for each role whose privileges on something differ.
func grantEdits(kind parser.Kind, name parser.Name, old, next []catalog.Grant) (edits []accessEdit) {
	for _, revoke := range []bool{true, false} {
		privileges := map[string][]string{}
		for _, g := range toChange(old, next, revoke) {
			privileges[g.Role] = append(privileges[g.Role], string(g.Privilege))
		}
		for _, role := range slices.Sorted(maps.Keys(privileges)) {
			s := &parser.Grant{Revoke: revoke, Privileges: privileges[role], Kind: kind, Objects: []parser.Name{name}, Roles: []string{role}}
			edits = append(edits, accessEdit{s, describeGrant(s) + "."})
		}
	}
	return edits
}

func describeGrant(s *parser.Grant) string {
	return either(s.Revoke, "Revokes ", "Grants ") + strings.ToUpper(strings.Join(s.Privileges, ", ")) + either(s.Revoke, " from ", " to ") + s.Roles[0]
}

var targetKinds = map[catalog.GrantTarget]parser.Kind{
	catalog.OnTables: parser.Table, catalog.OnSequences: parser.Sequence, catalog.OnSchemas: parser.Schema,
}

// defaultEdits is grantEdits for the default privileges in one schema, or in all if schemas is nil.
func defaultEdits(schemas []string, old, next []catalog.DefaultGrant) (edits []accessEdit) {
	for _, revoke := range []bool{true, false} {
		for _, d := range toChange(old, next, revoke) {
			grant := &parser.Grant{Revoke: revoke, Privileges: []string{string(d.Privilege)}, Kind: targetKinds[d.On], Roles: []string{d.Role}}
			s := &parser.AlterDefaultPrivileges{Creators: []string{d.Creator}, Schemas: schemas, Action: grant}
			edits = append(edits, accessEdit{s, describeGrant(grant) + " on the " + string(d.On) + " that " + d.Creator + " makes from now on."})
		}
	}
	return edits
}

func roleDefaults(c *catalog.Catalog, name string) []catalog.DefaultGrant {
	if role := c.Roles[name]; role != nil {
		return role.Defaults
	}
	return nil
}

func schemaDefaults(c *catalog.Catalog, name string) []catalog.DefaultGrant {
	if schema := c.Schemas[name]; schema != nil {
		return schema.Defaults
	}
	return nil
}
