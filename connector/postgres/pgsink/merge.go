package pgsink

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/sql"
)

// staging is the session's temporary table. It has a row for each change of the open transaction:
//
//	place    counts the changes
//	epoch    is that of the change
//	deleted  says that the row has only a key, which is to be deleted
//	c0, c1…  are the sink's columns, by their index
const staging = "pg_temp.weir_changes"

// A merge applies the changes of an upsert sink's commit to its table: first the deletes, then the updates, then the inserts.
// In that order a unique value is free before a new row takes it. They are the steps of one statement, at whose end
// PostgreSQL checks foreign keys, so rows that refer to each other may change in any way. The steps call the table t, and the changes s.
//
// INSERT ... ON CONFLICT would be shorter, but it draws from the sequences of the table's other
// columns for each update, fires insert triggers for them, and never finds a key that has a NULL.
type merge struct {
	*session
	stored *definition
	// inKey says of each of the sink's columns whether it is in the key.
	inKey []bool
	// shape is the memory in which a change's is worked out.
	shape []byte
	staged
}

// staged sums up the changes of the open transaction.
type staged struct {
	deletes, upserts      int64
	firstEpoch, lastEpoch changelog.Epoch
	shapes                map[keyShape]bool
	// replaces says that the changes are all the sink's rows.
	replaces bool
}

// A keyShape has a byte for each column of the key, which is 1 where the value is NULL. Each shape gets statements
// of its own, with = and IS NULL, since IS NOT DISTINCT FROM can use neither an index nor a hash table.
type keyShape string

func newMerge(s *session, stored *definition) *merge {
	m := &merge{session: s, stored: stored, staged: staged{shapes: map[keyShape]bool{}}}
	for _, c := range s.Columns {
		m.inKey = append(m.inKey, slices.Contains(s.KeyColumns, c))
	}
	return m
}

func stagedName(c encode.Column) string { return "c" + strconv.Itoa(c.Index) }

func stagedValue(c encode.Column) string { return "s." + stagedName(c) }

// createStaging gives the changes the types of the table's columns, without their domains, which might refuse a delete's NULLs.
func (m *merge) createStaging() string {
	columns := list(m.Columns, func(c encode.Column) string { return stagedName(c) + " " + m.stored.column(c.Name).BaseType })
	return fmt.Sprintf("CREATE TEMPORARY TABLE %s (place bigint, epoch bigint, deleted boolean, %s) ON COMMIT DELETE ROWS", staging, columns)
}

// add adds the fields of a change's row in the staging table.
func (m *merge) add(rows *copyBuffer, change encode.Change) {
	place := m.deletes + m.upserts
	if place == 0 {
		m.firstEpoch = change.Epoch
	}
	m.lastEpoch = change.Epoch
	row, deleted := change.After, !change.After.Exists()
	if deleted {
		row = change.Before
		m.deletes++
	} else {
		m.upserts++
	}
	m.noteShape(row)
	rows.addNumber(place)
	rows.addNumber(int64(change.Epoch))
	rows.addBool(deleted)
	for i, c := range m.Columns {
		if deleted && !m.inKey[i] {
			rows.addNull()
		} else {
			rows.addValue(c, row)
		}
	}
}

func (m *merge) noteShape(row encode.Row) {
	m.shape = m.shape[:0]
	for _, c := range m.KeyColumns {
		if row.Value(c).Null {
			m.shape = append(m.shape, 1)
		} else {
			m.shape = append(m.shape, 0)
		}
	}
	if !m.shapes[keyShape(m.shape)] {
		m.shapes[keyShape(m.shape)] = true
	}
}

// applyAndCommit ends the open transaction, whose changes have all been sent.
func (m *merge) applyAndCommit(ctx context.Context) error {
	if len(m.shapes) == 0 && !m.replaces {
		return m.run(ctx, "COMMIT")
	}
	shapes := slices.Sorted(maps.Keys(m.shapes))
	// Without triggers there is nothing to verify, and the commit needs no round trip of its own.
	commit := []string{"COMMIT"}
	if m.stored.hasTriggers {
		commit = nil
	}
	err := m.run(ctx, slices.Concat(m.dropSuperseded(), []string{"SAVEPOINT changes"}, m.apply(shapes, m.updateRows(shapes)), commit)...)
	collided := codeOf(err) == sql.UniqueViolation || codeOf(err) == exclusionViolation
	// A constraint that fails in the COMMIT was deferred, and has ended the transaction.
	if collided && m.conn.PgConn().TxStatus() == 'E' {
		if err = m.rollBackForSwap(ctx, shapes, err); err == nil {
			err = m.run(ctx, slices.Concat(m.apply(shapes, m.reinsertRows(shapes)), commit)...)
		}
	}
	if err == nil && m.stored.hasTriggers {
		err = m.verifyAndCommit(ctx, shapes)
	}
	m.staged = staged{shapes: map[keyShape]bool{}}
	return err
}

// A step is a DELETE, an UPDATE or an INSERT in the WITH clause of a merge's statement.
type step struct {
	// name is set if a later step reads this one's rows. The statement then has a RETURNING clause of its own.
	name      string
	statement string
}

// apply returns the statements that make the changes, given the steps for the rows that are updated.
//
// PostgreSQL runs a step when its rows are first read, so the query reads them in order. No step sees
// what another has done, which does no harm, since each key has one change.
func (m *merge) apply(shapes []keyShape, updates []step) []string {
	var clauses, reads []string
	for i, s := range slices.Concat(m.deleteRows(shapes), updates, m.insertRows(shapes)) {
		if s.name == "" {
			s = step{name: fmt.Sprint("step", i), statement: s.statement + " RETURNING 1"}
		}
		clauses = append(clauses, fmt.Sprintf("%s AS (%s)", s.name, s.statement))
		reads = append(reads, "SELECT count(*) FROM "+s.name)
	}
	statement := "WITH " + strings.Join(clauses, ", ") + " " + strings.Join(reads, " UNION ALL ")
	if !m.replaces {
		return []string{statement}
	}
	// The planner takes keys with NULLs for rare, and left to itself would read through all of those for each row of the table.
	return []string{"SET LOCAL enable_nestloop = off", statement, "SET LOCAL enable_nestloop TO DEFAULT"}
}

// dropSuperseded leaves each key's last change. Within an epoch a row beats a delete,
// whose key may be the same but for its spelling, as 1.0 is the same as 1.00.
func (m *merge) dropSuperseded() []string {
	if m.firstEpoch == m.lastEpoch && m.deletes == 0 && !m.repeatsKeys {
		return nil
	}
	partition := ""
	if len(m.KeyColumns) > 0 {
		partition = "PARTITION BY " + list(m.KeyColumns, stagedName)
	}
	return []string{fmt.Sprintf(`
		DELETE FROM %[1]s WHERE ctid IN (
			SELECT address
			FROM (SELECT ctid AS address, row_number() OVER (%[2]s ORDER BY epoch DESC, deleted, place DESC) AS age FROM %[1]s) AS changes
			WHERE age > 1)`, staging, partition)}
}

func (m *merge) deleteRows(shapes []keyShape) (steps []step) {
	if m.replaces {
		return []step{m.deleteOthers(shapes)}
	}
	if m.deletes == 0 {
		return nil
	}
	for _, shape := range shapes {
		remove := fmt.Sprintf("DELETE FROM %s AS t USING %s WHERE %s", m.stored.ownRows, m.changes(shape, true), m.sameKey(shape))
		steps = append(steps, step{statement: remove})
	}
	return steps
}

// deleteOthers deletes the rows whose keys are not among the changes.
func (m *merge) deleteOthers(shapes []keyShape) step {
	conditions := []string{"true"}
	for _, shape := range shapes {
		conditions = append(conditions, fmt.Sprintf("NOT EXISTS (SELECT FROM %s WHERE %s)", m.changes(shape, false), m.sameKey(shape)))
	}
	return step{statement: fmt.Sprintf("DELETE FROM %s AS t WHERE %s", m.stored.ownRows, strings.Join(conditions, " AND "))}
}

func (m *merge) updateRows(shapes []keyShape) (steps []step) {
	if m.upserts == 0 {
		return nil
	}
	assignments := list(m.Columns, func(c encode.Column) string { return quotedName(c) + " = " + stagedValue(c) })
	for _, shape := range shapes {
		update := fmt.Sprintf("UPDATE %s AS t SET %s FROM %s WHERE %s AND %s",
			m.stored.ownRows, assignments, m.changes(shape, false), m.sameKey(shape), m.differs())
		steps = append(steps, step{statement: update})
	}
	return steps
}

// insertRows sorts the new rows, so that all are found before the first is inserted. A plan
// that was made for an empty table would else read the growing table once for each row.
func (m *merge) insertRows(shapes []keyShape) (steps []step) {
	if m.upserts == 0 {
		return nil
	}
	for _, shape := range shapes {
		insert := fmt.Sprintf(`
			INSERT INTO %[1]s (%[2]s)
			SELECT %[3]s FROM (SELECT * FROM %[4]s WHERE NOT EXISTS (SELECT FROM %[6]s AS t WHERE %[5]s) OFFSET 0) AS s ORDER BY place`,
			m.table, list(m.Columns, quotedName), list(m.Columns, stagedValue), m.changes(shape, false), m.sameKey(shape), m.stored.ownRows)
		steps = append(steps, step{statement: insert})
	}
	return steps
}

// changes returns, as s, the deletes or the upserts whose keys have a shape. The limit cuts
// nothing off. It tells the planner, which has no statistics, when there are few enough for an index.
func (m *merge) changes(shape keyShape, deleted bool) string {
	conditions, limit := []string{"NOT deleted"}, m.upserts
	if deleted {
		conditions, limit = []string{"deleted"}, m.deletes
	}
	for i, c := range m.KeyColumns {
		if shape[i] == 1 {
			conditions = append(conditions, stagedName(c)+" IS NULL")
		} else {
			conditions = append(conditions, stagedName(c)+" IS NOT NULL")
		}
	}
	return fmt.Sprintf("(SELECT * FROM %s WHERE %s LIMIT %d) AS s", staging, strings.Join(conditions, " AND "), limit)
}

// sameKey returns the condition that t has the key of s. A view that has at most one row has a key of no columns.
func (m *merge) sameKey(shape keyShape) string {
	conditions := []string{"true"}
	for i, c := range m.KeyColumns {
		if shape[i] == 1 {
			conditions = append(conditions, "t."+quotedName(c)+" IS NULL")
		} else {
			conditions = append(conditions, m.storedValue(c)+" = "+stagedValue(c))
		}
	}
	return strings.Join(conditions, " AND ")
}

// differs returns the condition that t is not yet s. It compares bytes, since json has no equality and 1.0 equals 1.00.
func (m *merge) differs() string {
	return fmt.Sprintf("pg_catalog.record_image_ne(ROW(%s), ROW(%s))", list(m.Columns, m.storedValue), list(m.Columns, stagedValue))
}

// storedValue returns a column of t as the type that it has in s.
func (m *merge) storedValue(c encode.Column) string {
	stored := m.stored.column(c.Name)
	if stored.Type == stored.BaseType {
		return "t." + quotedName(c)
	}
	return "t." + quotedName(c) + "::" + stored.BaseType
}
