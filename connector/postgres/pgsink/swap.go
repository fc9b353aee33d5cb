package pgsink

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/connector/internal/encode"
)

// deleteReachesOthers asks whether deleting from a table, or from a partition of it, changes the rows that refer to it.
const deleteReachesOthers = `
	SELECT EXISTS (
		SELECT FROM pg_catalog.pg_constraint
		WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd')
			AND (confrelid = $1::regclass OR confrelid IN (SELECT relid FROM pg_partition_tree($1::regclass))))`

// rollBackForSwap undoes a merge that has collided with a unique index, and returns a statement to run in place of its updates.
//
// PostgreSQL checks such an index at each row, so no order of updates lets two rows swap their values. The statement
// deletes all the rows that change, and then inserts them again with what they had in the table's other columns.
func (m *merge) rollBackForSwap(ctx context.Context, shapes []keyShape, collision error) (string, error) {
	if len(shapes) == 0 {
		return "", collision
	}
	if err := m.run(ctx, "ROLLBACK TO changes"); err != nil {
		return "", err
	}
	reaches, err := m.ask(ctx, deleteReachesOthers, m.table)
	if err != nil {
		return "", err
	}
	if reaches {
		return "", m.refusal(collision, "If rows swap their values, make the constraint DEFERRABLE and run ALTER SINK ... RESUME. "+
			"They cannot be deleted and inserted again, since a foreign key has an ON DELETE action.")
	}
	return m.reinsertRows(shapes), nil
}

func (m *merge) reinsertRows(shapes []keyShape) string {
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
	var deletes, selects []string
	for i, shape := range shapes {
		deletes = append(deletes, fmt.Sprintf("deleted%d (place, %s) AS (DELETE FROM %s AS t USING %s WHERE %s AND %s RETURNING s.place, %s)",
			i, strings.Join(aliases, ", "), m.table, m.changes(shape, false), m.sameKey(shape), m.differs(), strings.Join(values, ", ")))
		selects = append(selects, fmt.Sprint("SELECT * FROM deleted", i))
	}
	// The sort takes in every deleted row before it gives out the first.
	return fmt.Sprintf("WITH %s INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM (%s OFFSET 0) AS deleted ORDER BY place",
		strings.Join(deletes, ", "), m.table, strings.Join(names, ", "), strings.Join(aliases, ", "), strings.Join(selects, " UNION ALL "))
}
