package flinksql

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql/expr"
)

func (t *translator) scan(n *logical.Scan) *relation {
	if n.Changes {
		panic(refusal("changes()"))
	}
	s, r := newReading(t.table(n.Object)), newRelation()
	r.appendOnly = s.AppendOnly
	var read []int
	var keys []string
	for i, c := range n.Cols {
		isKey := !s.AppendOnly && slices.Contains(s.Key, i)
		if isKey {
			if s.debezium && !s.Columns[i].IsField() {
				panic(refusal("a primary key that is not among the fields of %q", s.Name))
			}
			keys = append(keys, asKey(value{columnName(c.ID), typeOf(c.Type)}).sql)
		}
		if isKey || t.used[c.ID] {
			read = append(read, i)
			s.column(i)
		}
	}
	if w := s.Watermark; w != nil && (t.timed || t.windowed) && t.used[n.Cols[w.Columns[0]].ID] {
		r.clock = t.newClock(s, n.Cols[w.Columns[0]].ID)
	}
	computed := s.checkUnread()
	accepted, deadLetter := s.verdict()
	for _, v := range computed {
		// The comparison is never true, and only has the value computed.
		accepted = s.let(boolType.of("CASE WHEN %s THEN (CHAR_LENGTH(%s) < 0) IS NOT TRUE END", accepted, v.cast(textType)))
	}

	// Each value depends on the verdict, so that no condition on it can be tried first and hide a bad message.
	var items []string
	for _, i := range read {
		items = append(items, r.define(n.Cols[i].ID, once(when(accepted, s.column(i)))))
	}
	from := t.addStages(s.stages, quoteName(s.name))
	t.reportOnce(s, from, deadLetter)
	from = t.barrier(s.table, from, accepted) + " WHERE " + accepted.sql
	switch {
	case !s.AppendOnly:
		return t.lastOfEachKey(s, r, items, keys, from)
	case r.clock != nil:
		return t.withWatermarks(s, r, items, from)
	default:
		return t.add(r, "SELECT %s FROM %s", selectList(items), from)
	}
}

// barrier returns a relation's rows through an operator that Flink's estimates do not see past.
// They would substitute each stage into the next, which takes exponential time.
func (t *translator) barrier(s *table, from string, column value) string {
	if t.correlated {
		return t.add(newRelation(), "SELECT * FROM TABLE(TUMBLE(TABLE %s, DESCRIPTOR(%s), INTERVAL '1' DAY))", from, s.arrival()).name
	}
	// An UNNEST that read no column would be a join, and keep every row.
	return t.add(newRelation(), "SELECT %s.* FROM %[1]s CROSS JOIN UNNEST(ARRAY[%s IS NULL]) AS `once` (`one`)", from, column.sql).name
}

// reportOnce adds what the script does for a table's messages as a whole, however often it scans them.
func (t *translator) reportOnce(s *reading, from string, deadLetter value) {
	if s.scanned {
		return
	}
	s.scanned = true
	if s.skip {
		cause := member{"error", base64(textType.of("CONCAT(%s, %s)", Quote(fmt.Sprintf("%s %q: ", s.Kind, s.Name)), deadLetter))}
		t.reports = append(t.reports, fmt.Sprintf("SELECT %s AS `report` FROM %s WHERE %s IS NOT NULL", s.report(s.content(), cause).sql, from, deadLetter.sql))
	}
	if s.debezium {
		t.checkForeignKeys(s.table)
		t.checkSnapshots(s.table)
	}
}

// stopAt stops the job at a row of a relation for which bad is true.
func (t *translator) stopAt(s *table, from *relation, bad value, message string, subject value) {
	// No row passes. The query is among the reports so that the job runs it.
	t.reports = append(t.reports, fmt.Sprintf("SELECT %s AS `report` FROM %s WHERE NOT %s", subject.sql, from.name, s.failIf(bad, message, subject).sql))
}

// failIf is TRUE, or fails the job with a message that names the table.
func (s *table) failIf(bad value, message string, subject value) value {
	return failIf(bad, fmt.Sprintf("%s %q: %s", s.Kind, s.Name, message), subject)
}

// lastOfEachKey makes a key's row its last message's, as in Weir. Flink's
// debezium-json would retract "before", which may be partial or repeated.
func (t *translator) lastOfEachKey(s *reading, r *relation, items, keys []string, from string) *relation {
	op, avroEvents := constant(expr.Literal("c")), s.debezium && !s.isJSON()
	if s.debezium {
		op = s.event.op
	}
	if avroEvents {
		items = append(items, s.messageKey().sql, s.metadata("partition"), s.metadata("offset"))
	}
	events := t.add(newRelation(), "SELECT %s, %s AS `op`, %s AS `arrival` FROM %s", list(items), op.sql, s.arrival(), from)
	last := t.add(newRelation(), "SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY `arrival` DESC) AS `place` FROM %s) WHERE `place` = 1",
		list(keys), events.name)
	if avroEvents {
		last = t.withoutTombstoned(s.table, last)
	}
	return t.add(r, "SELECT %s FROM %s WHERE `op` <> 'd'", list(r.names()), last.name)
}
