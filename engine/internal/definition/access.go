package definition

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
)

// initial is what an empty server has.
var initial = catalog.New()

// roles makes the roles, without their passwords, and then their memberships.
func (d *dump) roles() {
	names := slices.Sorted(maps.Keys(d.catalog.Roles))
	for _, name := range names {
		if initial.Roles[name] != nil {
			continue
		}
		text := "CREATE ROLE " + identifier(name)
		if d.catalog.Roles[name].Login {
			text += " LOGIN"
		}
		if d.catalog.Roles[name].Superuser {
			text += " SUPERUSER"
		}
		d.add(name, text)
	}
	for _, name := range names {
		for _, group := range slices.Sorted(slices.Values(d.catalog.Roles[name].MemberOf)) {
			d.add(name, "GRANT "+identifier(group)+" TO "+identifier(name))
		}
	}
}

// access gives the database, the schemas and the objects their owners and grants.
func (d *dump) access() {
	d.grants(catalog.Database, "DATABASE "+catalog.Database, initial.Database.Grants, d.catalog.Database.Grants)
	for _, name := range d.lastingSchemas() {
		schema, target := d.catalog.Schemas[name], "SCHEMA "+identifier(name)
		var before []catalog.Grant
		if first := initial.Schemas[name]; first != nil {
			before = first.Grants
		}
		d.owner(name, target, schema.Owner)
		d.grants(name, target, before, schema.Grants)
	}
	for _, o := range d.made {
		if o.On == 0 || o.Kind == catalog.Sequence && !IsPart(d.catalog, o) {
			d.owner(fullName(o), keyword(o)+" "+d.reference(o), o.Owner)
		}
		if o.Kind == catalog.Function {
			d.grants(fullName(o), "FUNCTION "+d.reference(o), catalog.InitialFunctionGrants(), o.Grants)
			continue
		}
		target := o.SQLName()
		if o.Kind == catalog.Sequence {
			target = "SEQUENCE " + target
		} else {
			target = "TABLE " + target
		}
		d.grants(fullName(o), target, nil, o.Grants)
	}
}

// defaultPrivileges comes last in a dump, so that it does not reach the objects which the dump makes.
func (d *dump) defaultPrivileges() {
	for _, creator := range slices.Sorted(maps.Keys(d.catalog.Roles)) {
		d.defaultsOf(creator, "", d.catalog.Roles[creator].Defaults)
		for _, schema := range d.lastingSchemas() {
			d.defaultsOf(creator, " IN SCHEMA "+identifier(schema), d.catalog.Schemas[schema].Defaults)
		}
	}
}

func (d *dump) defaultsOf(creator, place string, defaults []catalog.DefaultGrant) {
	for _, on := range []catalog.GrantTarget{catalog.OnSchemas, catalog.OnSequences, catalog.OnTables} {
		for role, privileges := range byRole(catalog.DefaultsOf(defaults, creator, on), nil) {
			d.add(creator, "ALTER DEFAULT PRIVILEGES FOR ROLE "+identifier(creator)+place+" GRANT "+privileges+" ON "+strings.ToUpper(string(on))+" TO "+role)
		}
	}
}

func (d *dump) owner(name, target, owner string) {
	if owner != catalog.Superuser {
		d.add(name, "ALTER "+target+" OWNER TO "+identifier(owner))
	}
}

// grants takes a target from one set of grants to another.
func (d *dump) grants(name, target string, before, after []catalog.Grant) {
	for role, privileges := range byRole(before, after) {
		d.add(name, "REVOKE "+privileges+" ON "+target+" FROM "+role)
	}
	for role, privileges := range byRole(after, before) {
		d.add(name, "GRANT "+privileges+" ON "+target+" TO "+role)
	}
}

// byRole yields, as SQL and in order, each role and its privileges among those grants that are not excepted.
func byRole(grants, except []catalog.Grant) iter.Seq2[string, string] {
	held := map[string][]string{}
	for _, g := range grants {
		if !slices.Contains(except, g) {
			held[g.Role] = append(held[g.Role], strings.ToUpper(string(g.Privilege)))
		}
	}
	return func(yield func(role, privileges string) bool) {
		for _, role := range slices.Sorted(maps.Keys(held)) {
			grantee := identifier(role)
			if role == catalog.Everyone {
				grantee = "PUBLIC"
			}
			slices.Sort(held[role])
			if !yield(grantee, strings.Join(held[role], ", ")) {
				return
			}
		}
	}
}
