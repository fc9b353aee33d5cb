package pgcdc

import (
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/weirdb/weir/connector/upstream"
)

// A relation is one of a stream's tables, with the columns that its changes have at this point of the log.
type relation struct {
	index      int
	table      *upstream.Table
	definition *definition
	// checked is where the log ended just before the definition was last found to be the present one.
	checked pglogrepl.LSN
	// announced is the server's last description, and partition, unless zero, the id of the one that it was given for.
	announced *pglogrepl.RelationMessage
	partition uint32

	// The fields below are nil until the description has been matched.
	// fields gives the place in a tuple of each of the table's columns, or -1. keyFields gives those of its key, if it has one.
	fields, keyFields []int
	// identifies marks the columns by which a row is found: those of the key, or else all.
	identifies []bool
	// enums has the labels of each column that is an enum.
	enums []enum
}

type enum struct {
	field  int
	labels map[string]bool
}

// knowsLabels reports whether each enum of a tuple has one of its definition's labels. The log spells a label as it was at the time.
func (r *relation) knowsLabels(t tuple) bool {
	for _, e := range r.enums {
		if e.field < len(t) && t[e.field].kind == 't' && !e.labels[string(t[e.field].text)] {
			return false
		}
	}
	return true
}

// skips reports whether the table wants nothing of the transaction that commits at a position.
func (r *relation) skips(commit pglogrepl.LSN) bool {
	return r.table.SkipOld && commit < r.definition.AsOf
}

// match finds the table's columns among those that are announced. It reports false if the definition does not account for those.
func (r *relation) match(commit pglogrepl.LSN) bool {
	if r.announced == nil || !r.accountsFor(commit) {
		return false
	}
	t, announced := r.definition, r.announced.Columns
	r.enums = nil
	fields, identifies := make([]int, len(r.table.Columns)), make([]bool, len(r.table.Columns))
	var keyFields []int
	for i, wanted := range r.table.Columns {
		at := slices.IndexFunc(announced, func(c *pglogrepl.RelationMessageColumn) bool { return c.Name == wanted.Name })
		fields[i], identifies[i] = at, t.Key == nil || slices.Contains(t.Key, wanted.Name)
		switch {
		case at < 0 && wanted.Name != "" && commit >= t.Added[wanted.Name]:
			return false
		case at >= 0 && identifies[i] && announced[at].Flags&inReplicaIdentity == 0:
			return false
		case at >= 0 && identifies[i] && t.Key != nil:
			keyFields = append(keyFields, at)
		}
		if c := t.column(wanted.Name); at >= 0 && c.Enum {
			r.enums = append(r.enums, enum{field: at, labels: setOf(c.Labels)})
		}
	}
	r.fields, r.keyFields, r.identifies = fields, keyFields, identifies
	return len(keyFields) == len(t.Key)
}

// accountsFor reports whether the definition has the partition that is announced, and begins with the columns that are, but for dropped ones.
func (r *relation) accountsFor(commit pglogrepl.LSN) bool {
	t := r.definition
	if r.partition != 0 && !slices.ContainsFunc(t.Leaves, func(l leaf) bool { return l.OID == r.partition }) {
		return false
	}
	rest := slices.DeleteFunc(slices.Clone(t.Columns), func(c column) bool { return c.Generated })
	for _, c := range r.announced.Columns {
		if len(rest) > 0 && rest[0].Name == c.Name {
			rest = rest[1:]
		} else if commit >= t.Dropped[c.Name] {
			return false
		}
	}
	return true
}

func setOf(labels map[string]string) map[string]bool {
	set := map[string]bool{}
	for _, label := range labels {
		set[label] = true
	}
	return set
}

// inReplicaIdentity is the flag of a column that the old row of a change has.
const inReplicaIdentity = 1
