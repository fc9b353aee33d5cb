package catalog

import (
	"maps"
	"slices"
)

// ConnectionOptions holds what a connection gives to the connectors that name it. It is replaced, never changed.
type ConnectionOptions struct {
	// Family says which connectors can use the connection, such as "kafka".
	Family string `json:"family"`
	// Options has the present value of each option, also of those that Secrets lists.
	Options map[string]string `json:"options"`
	// Secrets gives the secret that an option comes from.
	Secrets map[string]ID `json:"secrets,omitempty"`
}

// References says which of a connector's options come from other objects. The options
// themselves always hold the present values. Its map and slice are replaced, never changed.
type References struct {
	// Secrets gives the secret that an option comes from.
	Secrets map[string]ID `json:"secrets,omitempty"`
	// Connection, unless zero, gives the options that Inherited lists.
	Connection ID       `json:"connection,omitempty"`
	Inherited  []string `json:"inherited,omitempty"`
}

func (r References) ids() []ID {
	ids := slices.Sorted(maps.Values(r.Secrets))
	if r.Connection != 0 {
		ids = append(ids, r.Connection)
	}
	return ids
}

// Uses returns the secrets and connections that the object's options name.
func (o *Object) Uses() []ID {
	switch {
	case o.Connection != nil:
		return References{Secrets: o.Connection.Secrets}.ids()
	case o.Connector != nil:
		return slices.Concat(o.Connector.References.ids(), o.Connector.EncodeReferences.ids())
	default:
		return nil
	}
}

// HasOwnNames reports whether objects of the kind are no relations, and so may share a name with one.
func (k Kind) HasOwnNames() bool { return k.HoldsCredentials() || k == Function || k.IsType() }

// HoldsCredentials reports whether the kind is that of secrets or of connections.
func (k Kind) HoldsCredentials() bool { return k == Secret || k == Connection }

// FindOfKind returns the object with the given UniqueName, among those of a kind that HasOwnNames, or nil.
func (c *Catalog) FindOfKind(kind Kind, schema, object string) *Object {
	return c.named(name{kind.space(), schema, object})
}

// SecretsAndConnections returns those, in order of id.
func (c *Catalog) SecretsAndConnections() []*Object {
	return c.where(func(o *Object) bool { return o.Kind.HoldsCredentials() })
}

// Everything returns all that users have made, in order of id: the relations, and the objects that have their own names.
func (c *Catalog) Everything() []*Object {
	return c.where(func(o *Object) bool { return o.Kind != Arrangement })
}
