package pgcdc

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

func (d *database) Revise(ctx context.Context, tables []upstream.Table) error {
	if len(tables) == 0 {
		return nil
	}
	_, err := d.revise(ctx, tables)
	return err
}

// revise returns the present definitions of some tables, or an *upstream.Altered if any differs from its shape in a way that matters.
//
// The log has no DDL, and no change for the rows that a statement of that kind rewrites, fills, attaches or detaches.
// So the catalogs are compared, and any sign of such a statement has the table copied again.
func (d *database) revise(ctx context.Context, tables []upstream.Table) (present []*definition, err error) {
	err = d.query(ctx, func(ctx context.Context, s *session) error {
		if err := d.state.Server.check(s.identity); err != nil {
			return err
		}
		if present, err = d.inspect(ctx, s, namesOf(tables)...); err != nil {
			return err
		}
		altered := new(upstream.Altered)
		for i := range tables {
			revision, err := d.revisionOf(ctx, s, &tables[i], present[i])
			if err != nil {
				return err
			}
			if revision != nil {
				revision.Table = i
				altered.Revisions = append(altered.Revisions, *revision)
			}
		}
		if altered.Revisions == nil {
			return nil
		}
		return altered
	})
	return present, err
}

func namesOf(tables []upstream.Table) []upstream.Name {
	names := make([]upstream.Name, len(tables))
	for i := range tables {
		names[i] = tables[i].Name
	}
	return names
}

// revisionOf returns what has become of a table, or nil.
func (d *database) revisionOf(ctx context.Context, s *session, table *upstream.Table, now *definition) (*upstream.Revision, error) {
	was, err := definitionOf(table)
	if err != nil {
		return nil, err
	}
	if now != nil && now.Publication == nil {
		return nil, d.lostPublication()
	}
	c := comparison{table: table, was: was, now: now}
	if why := c.refusal(); why != nil {
		return &upstream.Revision{Refusal: why}, nil
	}
	if why := d.checkPublished(now); why != nil {
		return &upstream.Revision{Refusal: why}, nil
	}
	if err := c.compareLeaves(ctx, s); err != nil {
		return nil, err
	}
	c.compareColumns()
	// For a while the table may not have been published, or its key not have been unique.
	if now.Publication.Stamp != was.stamp() || now.KeyOID != was.KeyOID {
		c.note(upstream.AllValues)
	}
	if !c.differs {
		return nil, nil
	}
	if c.doubt == upstream.AllValues {
		now.Added, now.Dropped = nil, nil
	}
	return &upstream.Revision{Shape: now.shape(), Doubt: c.doubt}, nil
}

func (t *definition) stamp() string {
	if t.Publication == nil {
		return ""
	}
	return t.Publication.Stamp
}

// A comparison is that of a table's stored definition with its present one.
type comparison struct {
	table    *upstream.Table
	was, now *definition
	// rewritten says that some rows are in another file.
	rewritten bool
	differs   bool
	doubt     upstream.Doubt
}

func (c *comparison) note(doubt upstream.Doubt) {
	c.differs, c.doubt = true, max(c.doubt, doubt)
}

func (c *comparison) wants(name string) bool {
	return slices.ContainsFunc(c.table.Columns, func(wanted upstream.Column) bool { return wanted.Name == name })
}

// refusal says why the table cannot be followed, if it cannot.
func (c *comparison) refusal() *sql.Error {
	switch {
	case c.now == nil:
		return sql.Errorf(sql.UndefinedTable, "the upstream table has been dropped or renamed")
	case c.now.OID != c.was.OID:
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "another upstream table has taken its name")
	}
	for _, now := range c.now.Columns {
		i := slices.IndexFunc(c.was.Columns, func(was column) bool { return was.Number == now.Number })
		if i >= 0 && c.was.Columns[i].Name != now.Name && c.wants(c.was.Columns[i].Name) {
			return sql.Errorf(sql.ObjectNotInPrerequisiteState, "column %q has been renamed to %q", c.was.Columns[i].Name, now.Name)
		}
	}
	return c.now.check()
}

func (c *comparison) compareLeaves(ctx context.Context, s *session) error {
	former := map[uint32]leaf{}
	for _, l := range c.was.Leaves {
		former[l.OID] = l
	}
	var attached []uint32
	for _, l := range c.now.Leaves {
		was, known := former[l.OID]
		delete(former, l.OID)
		switch {
		case !known:
			attached = append(attached, l.OID)
			// A table's first file has its own number.
			c.rewritten = c.rewritten || l.File != l.OID
		case was.Links != l.Links:
			c.note(upstream.AllValues)
		case was.File != l.File:
			c.rewritten = true
		}
	}
	// A publication by the root leaves out the TRUNCATE of a partition. One that does not list a table lets it be unlogged for a while.
	if len(former) > 0 || c.rewritten && (c.now.isPartitioned() || !c.now.Publication.Listed) {
		c.note(upstream.AllValues)
	}
	if attached == nil {
		return nil
	}
	var empty bool
	if err := s.QueryRow(ctx, `SELECT coalesce(max(pg_relation_size(oid)), 0) = 0 FROM unnest($1::oid[]) oid`, attached).Scan(&empty); err != nil {
		return err
	}
	if empty {
		c.note(upstream.NoValues)
	} else {
		c.note(upstream.AllValues)
	}
	return nil
}

// compareColumns also tells the present definition which columns the log may still differ in.
func (c *comparison) compareColumns() {
	was, now := c.was, c.now
	now.Added, now.Dropped = map[string]pglogrepl.LSN{}, map[string]pglogrepl.LSN{}
	maps.Copy(now.Added, was.Added)
	maps.Copy(now.Dropped, was.Dropped)
	for _, old := range was.Columns {
		if !old.Generated && now.column(old.Name) == nil {
			now.Dropped[old.Name] = now.AsOf
			c.note(upstream.NoValues)
		}
	}
	numbered := 0
	for i := range now.Columns {
		if now.Columns[i].Number > was.LastNumber {
			numbered++
		}
	}
	// A column that has come and gone unseen may have had the name of one that is there now.
	unseen := numbered < now.LastNumber-was.LastNumber
	for i := range now.Columns {
		present := &now.Columns[i]
		switch old := was.column(present.Name); {
		case present.Generated:
		case old == nil:
			c.compareAdded(present, unseen)
		default:
			c.compareKept(old, present)
		}
	}
}

func (c *comparison) compareAdded(added *column, unseen bool) {
	c.now.Added[added.Name] = c.now.AsOf
	_, reused := c.was.Dropped[added.Name]
	switch {
	case unseen || reused || added.Number <= c.was.LastNumber:
		c.note(upstream.AllValues)
	case added.Prefilled || c.rewritten:
		c.note(upstream.AddedValues)
	default:
		c.note(upstream.NoValues)
	}
}

func (c *comparison) compareKept(was, now *column) {
	if was.Number != now.Number {
		c.note(upstream.AllValues)
		return
	}
	sameAttributes := maps.Equal(was.Attributes, now.Attributes)
	if was.Native != now.Native || was.Type != now.Type || !maps.Equal(was.Labels, now.Labels) || !sameAttributes {
		c.note(upstream.NoValues)
	}
	if !c.wants(now.Name) {
		return
	}
	// A USING clause may have given it any values, even with the same type.
	if c.rewritten && was.Version != now.Version {
		c.note(upstream.AllValues)
	}
	for id, label := range was.Labels {
		if now.Labels[id] != label {
			c.note(upstream.AllValues)
		}
	}
	// A new label may have been renamed since the log spelled it, and the labels within a larger value are not checked.
	if !now.Enum && len(now.Labels) != len(was.Labels) {
		c.note(upstream.AllValues)
	}
	// An attribute that is added or dropped changes the text of every value, and no row.
	if !sameAttributes {
		c.note(upstream.AllValues)
	}
	// Two types that both arrive as text may spell one stored value differently.
	if _, same := now.mapped(); !same && was.Type != now.Type {
		c.note(upstream.AllValues)
	}
}
