package pgcdc

import (
	"context"
	_ "embed"
	"encoding/json"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

//go:embed inspect.sql
var inspectQuery string

// A definition is what the catalogs say of a table. It is also the State of the table's shape, and so is stored as JSON.
type definition struct {
	name upstream.Name
	// AsOf is where the log ended when the definition was read.
	AsOf pglogrepl.LSN `json:"asOf"`
	OID  uint32        `json:"oid"`
	// Kind and Identity are pg_class's relkind and relreplident.
	Kind     string `json:"kind"`
	Identity string `json:"identity"`
	// LastNumber is that of the last column that has been added, even if it has been dropped.
	LastNumber int `json:"lastNumber"`
	// Guarded says that row-level security applies to the role.
	Guarded bool `json:"guarded,omitempty"`
	// Leaves has the table itself, or else the partitions that hold its rows.
	Leaves  []leaf   `json:"leaves"`
	Columns []column `json:"columns"`
	Key     []string `json:"key"`
	// KeyOID is that of the key's constraint, or else of its index.
	KeyOID uint32 `json:"keyOID,omitempty"`
	// Publication is nil if that does not exist.
	Publication *membership `json:"publication"`

	// Added and Dropped name the columns that the log may lack, or still have, up to a position. They come from revisions.
	Added   map[string]pglogrepl.LSN `json:"added,omitempty"`
	Dropped map[string]pglogrepl.LSN `json:"dropped,omitempty"`
}

type leaf struct {
	OID uint32 `json:"oid"`
	// File changes when the table is truncated or rewritten.
	File   uint32 `json:"file"`
	Logged bool   `json:"logged"`
	// Links changes when a partition, or one above it, is attached anew.
	Links string `json:"links,omitempty"`
	// Indexed names the columns of the index that is the Identity, if one is.
	Identity string   `json:"identity"`
	Indexed  []string `json:"indexed,omitempty"`
}

type column struct {
	Name   string `json:"name"`
	Number int    `json:"number"`
	// Version changes whenever the column is altered in any way.
	Version string `json:"version"`
	Native  string `json:"native"`
	// Type and Modifier are those of the base type, if the column's is a domain.
	Type     uint32 `json:"type"`
	Modifier int32  `json:"modifier"`
	// Enum says that the base type is itself an enum.
	Enum      bool `json:"enum,omitempty"`
	Generated bool `json:"generated,omitempty"`
	Readable  bool `json:"readable,omitempty"`
	// Prefilled says that the rows which are older than the column read its default.
	Prefilled bool `json:"prefilled,omitempty"`
	// Labels has those of the enums that a value is or holds, by their ids.
	Labels map[string]string `json:"labels,omitempty"`
	// Attributes has the type of each attribute of the composite types that a value is or holds. That of a dropped one is zero.
	Attributes map[string]uint32 `json:"attributes,omitempty"`
}

// The replica identities.
const (
	identityDefault = "d"
	identityFull    = "f"
	identityIndex   = "i"
)

func (t *definition) isPartitioned() bool { return t.Kind == "p" }

// column returns one that the log carries, or nil.
func (t *definition) column(name string) *column {
	i := slices.IndexFunc(t.Columns, func(c column) bool { return c.Name == name && !c.Generated })
	if i < 0 {
		return nil
	}
	return &t.Columns[i]
}

// inspect returns the definitions of some tables. That of one which does not exist is nil.
func (d *database) inspect(ctx context.Context, s *session, names ...upstream.Name) ([]*definition, error) {
	var schemas, tables []string
	for _, name := range names {
		schemas, tables = append(schemas, name.Schema), append(tables, name.Table)
	}
	rows, err := s.Query(ctx, inspectQuery, schemas, tables, d.state.Publication, d.state.mark())
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	found := make([]*definition, len(names))
	for rows.Next() {
		var place int
		t := new(definition)
		if err := rows.Scan(&place, t); err != nil {
			return nil, err
		}
		t.name, found[place-1] = names[place-1], t
	}
	return found, rows.Err()
}

// inspectFit returns the definitions of some tables, if they can all be replicated.
func (d *database) inspectFit(ctx context.Context, s *session, names ...upstream.Name) ([]*definition, error) {
	found, err := d.inspect(ctx, s, names...)
	if err != nil {
		return nil, err
	}
	for i, t := range found {
		if t == nil {
			return nil, sql.Errorf(sql.UndefinedTable, "the upstream database has no table %s", quoteTable(names[i])).
				WithHint("The name is taken as it is written, with its case.")
		}
		if why := t.check(); why != nil {
			return nil, why
		}
		if !t.isReadable() || t.Guarded {
			return nil, d.unreadable(t)
		}
	}
	return found, nil
}

func (t *definition) isReadable() bool {
	return slices.ContainsFunc(t.Columns, func(c column) bool { return c.Readable })
}

// unreadable says why the role may not read all of a table.
func (d *database) unreadable(t *definition) *sql.Error {
	role := quote(d.config.User)
	if t.isReadable() && t.Guarded {
		return sql.Errorf(sql.InsufficientPrivilege, "row-level security would hide rows of %s from role %s", t.name, role).
			WithHint("Upstream, run: ALTER ROLE %s BYPASSRLS;", role)
	}
	return sql.Errorf(sql.InsufficientPrivilege, "role %s may not read %s", role, t.name).
		WithHint("Upstream, run: GRANT USAGE ON SCHEMA %s TO %s; GRANT SELECT ON %s TO %[2]s;", quote(t.name.Schema), role, quoteTable(t.name))
}

// check says why the log cannot tell what happens to the table's rows.
func (t *definition) check() *sql.Error {
	if t.Kind != "r" && !t.isPartitioned() {
		return sql.Errorf(sql.WrongObjectType, "%s is not a table, so the log has no changes of it", t.name)
	}
	if slices.ContainsFunc(t.Leaves, func(l leaf) bool { return !l.Logged }) {
		return sql.Errorf(sql.WrongObjectType, "%s, or a partition of it, is unlogged or foreign, so the log has no changes of it", t.name)
	}
	if !t.identifies(leaf{Identity: t.Identity, Indexed: t.Key}) || slices.ContainsFunc(t.Leaves, func(l leaf) bool { return !t.identifies(l) }) {
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s has no replica identity, so the log would not say which of its rows have changed", t.name).
			WithHint("Upstream, give it a primary key that is not deferrable, or run for it and each of its partitions: ALTER TABLE %s REPLICA IDENTITY FULL;",
				quoteTable(t.name))
	}
	if slices.ContainsFunc(t.Key, func(name string) bool { return t.column(name) == nil }) {
		return sql.Unsupported("replicating %s, whose key has a generated column,", t.name)
	}
	return nil
}

// identifies reports whether the changes of a leaf come with the table's key, or with whole rows.
func (t *definition) identifies(l leaf) bool {
	switch l.Identity {
	case identityDefault:
		return t.Key != nil && t.Identity != identityIndex
	case identityIndex:
		return t.Key != nil && slices.Equal(slices.Sorted(slices.Values(l.Indexed)), slices.Sorted(slices.Values(t.Key)))
	default:
		return l.Identity == identityFull
	}
}

func (t *definition) shape() catalog.Shape {
	shape := catalog.Shape{Key: t.Key}
	for _, c := range t.Columns {
		if !c.Generated {
			mapped, _ := c.mapped()
			shape.Columns = append(shape.Columns, catalog.ShapeColumn{Name: c.Name, Number: c.Number, Type: mapped, Native: c.Native})
		}
	}
	shape.State, _ = json.Marshal(t) // It has nothing that JSON lacks.
	return shape
}

// definitionOf returns the definition that a table's shape was made from.
func definitionOf(table *upstream.Table) (*definition, error) {
	t := &definition{name: table.Name}
	return t, json.Unmarshal(table.Shape.State, t)
}

func (d *database) Describe(ctx context.Context, name upstream.Name) (_ catalog.Shape, warnings []*sql.Error, _ error) {
	var found []*definition
	err := d.query(ctx, func(ctx context.Context, s *session) (err error) {
		found, err = d.inspectFit(ctx, s, name)
		return err
	})
	if err != nil {
		return catalog.Shape{}, nil, err
	}
	t := found[0]
	for _, c := range t.Columns {
		if c.Generated {
			warnings = append(warnings, sql.Errorf(sql.Warning, "column %q of %s is generated, so the log does not carry it and it is left out", c.Name, name).
				WithHint("Compute it in a view."))
		}
	}
	return t.shape(), warnings, nil
}
