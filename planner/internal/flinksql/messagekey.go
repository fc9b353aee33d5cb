package flinksql

import (
	"fmt"
	"strings"
)

// A foreign key of a message is one that is not its row's primary key, such as the upstream table's id where
// Weir's table is keyed by email. Weir stores which row was written under such a key, and a delete, a tombstone
// or an update with no old row acts on that row. A script knows rows only by their primary key.

// checkForeignKeys stops the job at an event whose foreign key may stand for another row than the event names.
//
// State: the last event of each foreign key, and of each primary key that was written under one.
func (t *translator) checkForeignKeys(s *table) {
	if s.input.KeyIsRecord {
		return
	}
	key, arrival, row := s.messageKey(), s.arrival(), textType.of("`row`")
	byKey := t.add(newRelation(), "SELECT *, LAG(`op`) OVER `w` AS `key_op`, LAG(`row`) OVER `w` AS `key_row` FROM %s WINDOW `w` AS (PARTITION BY %s ORDER BY %s)",
		t.foreignEvents(s).name, key.sql, arrival)
	const moved = "`key_op` IN ('r', 'c', 'u') AND `key_row` <> `row`"
	passes := s.failIf(boolType.of("(`op` = 'tombstone' AND `key_op` IN ('r', 'c', 'u'))"), "a tombstone follows no delete, and its key is not the primary key", key)
	if !s.isJSON() {
		// withoutTombstoned would delete every row that has the key.
		passes = s.failIf(boolType.of("("+moved+")"), "a message's key has stood for another primary key than", row)
	}
	byRow := t.add(newRelation(), "SELECT *, LAG(`op`) OVER `w` AS `row_op`, LAG(%s) OVER `w` AS `row_key`, LAG(`partition`) OVER `w` AS `row_partition` FROM %s"+
		" WHERE CASE WHEN %s THEN `op` <> 'tombstone' END WINDOW `w` AS (PARTITION BY `row` ORDER BY %s)", key.sql, byKey.name, passes.sql, arrival)
	const stored = "`row_op` IN ('r', 'c', 'u')"
	cause := firstOf([]string{
		arm(boolType.of("%s AND `op` = 'u' AND NOT `has_before` AND (%s) IS NOT TRUE", moved, stored), "an update moves a message's key to another primary key", row),
		arm(boolType.of("%s AND `op` = 'd' AND (%s AND `row_key` = %s) IS NOT TRUE", moved, stored, key), "a delete names another primary key than its message's key stands for", row),
		arm(boolType.of("`row_partition` <> `partition`"), "several partitions, which Flink reads in any order, have events of the primary key", row),
	})
	t.stopAt(s, byRow, boolType.of("(%s IS NOT NULL)", cause), "the messages' keys are not the primary key", cause)
}

// foreignEvents returns the events and tombstones whose keys may be foreign. The column "row" has the text of their primary key.
func (t *translator) foreignEvents(s *table) *relation {
	messages := t.add(newRelation(), "SELECT * FROM %s WHERE %s", quoteName(s.name), s.mayBeForeign().sql)
	r := newReading(s)
	var parts []string
	for _, i := range s.Key {
		parts = append(parts, textType.of("COALESCE(%s, %s)", r.eventField(i).text, nul).sql)
	}
	op := r.event.op
	if s.isJSON() {
		op = r.let(textType.of("CASE WHEN %s THEN 'tombstone' ELSE %s END", r.event.tombstone, op))
	}
	row, hasBefore := r.let(textType.of("CONCAT_WS(U&'\\001F', %s)", list(parts))), r.let(r.event.hasBefore)
	from := t.barrier(s, t.addStages(r.stages, messages.name), op)
	return t.add(newRelation(), "SELECT %s, %s, %s AS `partition`, %s AS `op`, %s AS `row`, %s AS `has_before` FROM %s WHERE %[4]s IN ('r', 'c', 'u', 'd', 'tombstone')",
		s.messageKey().sql, s.arrival(), s.metadata("partition"), op.sql, row.sql, hasBefore.sql, from)
}

// mayBeForeign is true of a message that has a key, unless that is JSON from which the script reads the primary key.
func (s *table) mayBeForeign() value {
	key := s.messageKey()
	if !s.isJSON() {
		return boolType.of("(%s IS NOT NULL)", key)
	}
	const wrapper = `(?s)^\s*+(?:\{.*"payload"\s*:\s*+)?`
	var members strings.Builder
	for _, i := range s.Key {
		name := `"` + loosePattern(s.Columns[i].Name) + `"`
		fmt.Fprintf(&members, `(?=\{(?:\s*+(?!%s)%s\s*+:\s*+(?:%s)\s*+,)*+\s*+%[1]s)`, name, stringPattern, tokenPattern)
	}
	named := members.String()
	if len(s.Key) == 1 {
		named += "|" + s.bareKeyPattern()
	}
	return boolType.of("(NOT %s)", matches(key, wrapper+"(?:"+named+")"))
}
