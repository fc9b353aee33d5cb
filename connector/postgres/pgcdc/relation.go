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
	// announced is the server's last description. The fields below are nil until it has been matched.
	announced *pglogrepl.RelationMessage
	// fields gives the place in a tuple of each of the table's columns, or -1. keyFields gives those of its key, if it has one.
	fields, keyFields []int
	// identifies marks the columns by which a row is found: those of the key, or else all.
	identifies []bool
}

// skips reports whether the table wants nothing of the transaction that commits at a position.
func (r *relation) skips(commit pglogrepl.LSN) bool {
	return r.table.SkipOld && commit < r.definition.AsOf
}

// match finds the table's columns among those that are announced. It reports false if the definition does not account for those.
func (r *relation) match(commit pglogrepl.LSN) bool {
	if r.announced == nil {
		return false
	}
	t, announced := r.definition, r.announced.Columns
	for _, c := range announced {
		if t.column(c.Name) == nil && commit >= t.Dropped[c.Name] {
			return false
		}
	}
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
	}
	r.fields, r.keyFields, r.identifies = fields, keyFields, identifies
	return len(keyFields) == len(t.Key)
}

// inReplicaIdentity is the flag of a column that the old row of a change has.
const inReplicaIdentity = 1
