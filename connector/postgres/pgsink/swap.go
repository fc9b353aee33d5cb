package pgsink

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/connector/internal/encode"
)

// deleteReachesOthers asks whether deleting from a table, or from a partition of it, changes the rows that refer to it,
// or is refused for them even though the row is inserted again.
const deleteReachesOthers = `
	SELECT EXISTS (
		SELECT FROM pg_catalog.pg_constraint
		WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd', 'r')
			AND (confrelid = $1::regclass OR confrelid IN (SELECT relid FROM pg_partition_tree($1::regclass))))`

// rollBackForSwap undoes a merge that has collided with a unique index, and fails unless reinsertRows can take the place of its updates.
func (m *merge) rollBackForSwap(ctx context.Context, shapes []keyShape, collision error) error {
	if len(shapes) == 0 {
		return collision
	}
	if err := m.run(ctx, "ROLLBACK TO changes"); err != nil {
		return err
	}
	reaches, err := m.ask(ctx, deleteReachesOthers, m.table)
	if err != nil {
		return err
	}
	if reaches {
		return m.refusal(collision, "If rows swap their values, make the constraint DEFERRABLE and run ALTER SINK ... RESUME. "+
			"They cannot be deleted and inserted again, since a foreign key has an ON DELETE action.")
	}
	return nil
}

// reinsertRows deletes all the rows that change, and then inserts them again with what they had in the table's other columns.
// PostgreSQL checks a unique index at each row, so no order of updates lets two rows swap their values.
func (m *merge) reinsertRows(shapes []keyShape) (steps []step) {
	var names, values, aliases []string
	for _, stored := range m.stored.columns {
		i := slices.IndexFunc(m.Columns, func(c encode.Column) bool { return c.Name == stored.Name })
		switch {
		case stored.Generated:
			continue
		case i >= 0:
			values = append(values, stagedValue(m.Columns[i]))
		default:
			values = append(values, "t."+quote(stored.Name))
		}
		names = append(names, quote(stored.Name))
		aliases = append(aliases, fmt.Sprint("v", len(aliases)))
	}
	for i, alias := range aliases {
		values[i] += " AS " + alias
	}
	var selects []string
	for i, shape := range shapes {
		name := fmt.Sprint("deleted", i)
		remove := fmt.Sprintf("DELETE FROM %s AS t USING %s WHERE %s AND %s RETURNING s.place, %s",
			m.stored.ownRows, m.changes(shape, false), m.sameKey(shape), m.differs(), strings.Join(values, ", "))
		steps = append(steps, step{name: name, statement: remove})
		selects = append(selects, "SELECT * FROM "+name)
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM (%s) AS deleted ORDER BY place",
		m.table, strings.Join(names, ", "), strings.Join(aliases, ", "), strings.Join(selects, " UNION ALL "))
	return append(steps, step{statement: insert})
}
