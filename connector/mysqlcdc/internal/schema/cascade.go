package schema

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// A Cascade says which changes of a table may change a replicated one through foreign keys, directly or by way of others.
// InnoDB makes those further changes itself, and they are not logged.
type Cascade struct {
	// Table has a folded name. It may be the replicated table itself.
	Table upstream.Name `json:"table"`
	// Deletes says that deleting a row is such a change.
	Deletes bool `json:"deletes,omitempty"`
	// Columns names, in lower case and in order, those whose update is one.
	Columns []string `json:"columns,omitempty"`
}

func (c Cascade) equal(other Cascade) bool {
	return c.Table == other.Table && c.Deletes == other.Deletes && slices.Equal(c.Columns, other.Columns)
}

// constraints are the keys of one table.
type constraints struct {
	key []string
	// foreign has only those that change rows.
	foreign []foreignKey
	// hidden, unless nil, says why the table's keys cannot be seen.
	hidden *sql.Error
}

// A foreignKey has the names of its columns in lower case.
type foreignKey struct {
	columns, parentColumns []string
	parent                 upstream.Name
	onDelete, onUpdate     string
}

func changesRows(rule string) bool { return rule != "RESTRICT" && rule != "NO ACTION" }

// constraints returns those of some tables, and of all whose changes may be passed on to them, by the folded name of each.
func (c dictionary) constraints(ctx context.Context, names []upstream.Name) (map[upstream.Name]constraints, error) {
	all := map[upstream.Name]constraints{}
	for areParents := false; len(names) > 0; areParents = true {
		keyColumns, err := c.read(ctx, "key_column_usage",
			"constraint_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name", "ordinal_position", names)
		if err != nil {
			return nil, err
		}
		rules, err := c.read(ctx, "referential_constraints", "constraint_name, delete_rule, update_rule", "constraint_name", names)
		if err != nil {
			return nil, err
		}
		parents := map[upstream.Name]bool{}
		for _, name := range names {
			name = c.folding.Fold(name)
			table := c.constraintsOf(keyColumns[name], rules[name])
			if areParents && len(keyColumns[name]) == 0 {
				table.hidden, err = c.whyHidden(ctx, name)
				if err != nil {
					return nil, err
				}
			}
			all[name] = table
			for _, key := range table.foreign {
				parents[key.parent] = true
			}
		}
		for name := range all {
			delete(parents, name)
		}
		names = slices.Collect(maps.Keys(parents))
	}
	return all, nil
}

// whyHidden returns the fault of a table that may not be read. One that is not there has none, and no keys.
func (c dictionary) whyHidden(ctx context.Context, name upstream.Name) (*sql.Error, error) {
	fault, err := open(ctx, c.conn, name)
	if fault == nil || fault.Code != sql.InsufficientPrivilege {
		return nil, err
	}
	return fault, nil
}

// constraintsOf reads one table's rows of the two views.
func (c dictionary) constraintsOf(keyColumns, rules [][]string) (table constraints) {
	for _, row := range keyColumns {
		if row[0] == "PRIMARY" {
			table.key = append(table.key, row[1])
		}
	}
	for _, rule := range rules {
		key := foreignKey{onDelete: rule[1], onUpdate: rule[2]}
		for _, row := range keyColumns {
			// A unique key may have the same name, and has no parent.
			if row[0] == rule[0] && row[3] != "" {
				key.parent = c.folding.Fold(upstream.Name{Schema: row[2], Table: row[3]})
				key.columns = append(key.columns, strings.ToLower(row[1]))
				key.parentColumns = append(key.parentColumns, strings.ToLower(row[4]))
			}
		}
		if len(key.columns) > 0 && (changesRows(key.onDelete) || changesRows(key.onUpdate)) {
			table.foreign = append(table.foreign, key)
		}
	}
	return table
}

// cascadesInto returns the cascades that reach a table, in order of name.
func cascadesInto(table upstream.Name, all map[upstream.Name]constraints) []Cascade {
	found := map[upstream.Name]Cascade{}
	// follow is given the changes of a table that matter, and finds the changes of its parents that cause them.
	var follow func(child Cascade, anyColumn bool)
	follow = func(child Cascade, anyColumn bool) {
		for _, key := range all[child.Table].foreign {
			keyMatters := anyColumn || slices.ContainsFunc(key.columns, func(name string) bool { return slices.Contains(child.Columns, name) })
			before := found[key.parent]
			before.Table = key.parent
			parent := before
			if key.onDelete == "CASCADE" {
				parent.Deletes = parent.Deletes || child.Deletes
			} else if changesRows(key.onDelete) {
				parent.Deletes = parent.Deletes || keyMatters
			}
			if changesRows(key.onUpdate) && keyMatters {
				parent.Columns = slices.Concat(parent.Columns, key.parentColumns)
				slices.Sort(parent.Columns)
				parent.Columns = slices.Compact(parent.Columns)
			}
			if !parent.equal(before) {
				found[key.parent] = parent
				follow(parent, false)
			}
		}
	}
	follow(Cascade{Table: table, Deletes: true}, true)
	return slices.SortedFunc(maps.Values(found), func(a, b Cascade) int { return strings.Compare(a.Table.String(), b.Table.String()) })
}

// refuseHidden refuses a table whose cascades are not all known.
func refuseHidden(name upstream.Name, cascades []Cascade, all map[upstream.Name]constraints) *sql.Error {
	for _, cascade := range cascades {
		if hidden := all[cascade.Table].hidden; hidden != nil {
			return sql.Errorf(hidden.Code, "foreign keys pass changes on to table %s from %s, which the source's user cannot see", name, cascade.Table).
				WithHint("%s", hidden.Hint)
		}
	}
	return nil
}
