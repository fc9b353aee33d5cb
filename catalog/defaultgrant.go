package catalog

import "slices"

// A GrantTarget is a class of objects that default privileges apply to, as ALTER DEFAULT PRIVILEGES names it.
type GrantTarget string

// The targets. OnTables covers every relation but sequences and indexes.
const (
	OnTables    GrantTarget = "tables"
	OnSequences GrantTarget = "sequences"
	OnSchemas   GrantTarget = "schemas"
)

// A DefaultGrant is a grant that each new object of a class gets, if Creator is its first owner.
type DefaultGrant struct {
	Creator string      `json:"creator"`
	On      GrantTarget `json:"on"`
	Grant
}

// GrantTarget returns the class of a kind of object. It is empty if default privileges do not apply.
func (k Kind) GrantTarget() GrantTarget {
	switch k {
	case Table, Source, View, MaterializedView, Sink:
		return OnTables
	case Sequence:
		return OnSequences
	default:
		return ""
	}
}

// DefaultsOf returns the grants that a list has for one creator and one class of objects.
func DefaultsOf(list []DefaultGrant, creator string, on GrantTarget) (grants []Grant) {
	for _, d := range list {
		if d.Creator == creator && d.On == on {
			grants = append(grants, d.Grant)
		}
	}
	return grants
}

// NewAccess returns the access that a new object starts with. The name of the schema is empty for an object that is in none.
func (c *Catalog) NewAccess(owner, schema string, on GrantTarget) Access {
	var defaults []DefaultGrant
	if r := c.Roles[owner]; r != nil {
		defaults = r.Defaults
	}
	if s := c.Schemas[schema]; s != nil {
		defaults = slices.Concat(defaults, s.Defaults)
	}
	access := Access{Owner: owner}
	for _, g := range DefaultsOf(defaults, owner, on) {
		if g.Role != owner && !slices.Contains(access.Grants, g) {
			access.Grants = append(access.Grants, g)
		}
	}
	return access
}
