package flinksql

// checkSnapshots stops the job at a new whole snapshot, by which Weir replaces the table's rows.
//
// A snapshot is new if the same upstream table has had another, or an event that came before it. Flink reads the
// partitions in any order, so that is judged by the events' own times and positions, as Weir does.
//
// State: one row for each partition and upstream table.
func (t *translator) checkSnapshots(s *table) {
	var inPartition, overall []string
	for _, a := range []struct{ name, function, column, filter string }{
		{"first_snapshot", "MIN", "position", "`whole`"},
		{"snapshot_position", "MAX", "position", "`whole`"},
		{"snapshot_sent", "MAX", "sent", "`whole`"},
		{"snapshot_changed", "MAX", "changed", "`whole`"},
		{"event_position", "MIN", "position", "NOT `whole`"},
		{"event_sent", "MIN", "sent", "NOT `whole`"},
		{"event_changed", "MIN", "changed", "NOT `whole`"},
	} {
		name := quoteName(a.name)
		inPartition = append(inPartition, a.function+"("+quoteName(a.column)+") FILTER (WHERE "+a.filter+") AS "+name)
		overall = append(overall, a.function+"("+name+") AS "+name)
	}
	// The first step seldom changes its result, which spares the one subtask of the second from seeing every event.
	partitions := t.add(newRelation(), "SELECT `origin`, %s FROM %s GROUP BY `origin`, `partition`", list(inPartition), t.places(s).name)
	origins := t.add(newRelation(), "SELECT %s FROM %s GROUP BY `origin`", list(overall), partitions.name)
	// In PostgreSQL, a transaction that commits after a snapshot may have begun at a lower position.
	follows := boolType.of("CASE WHEN `event_sent` <> `snapshot_sent` THEN `event_sent` < `snapshot_sent`"+
		" ELSE `event_position` < `snapshot_position` OR `event_changed` < `snapshot_changed` - %d END", s.input.ClockSlack)
	t.stopAt(s, origins, boolType.of("(`first_snapshot` <> `snapshot_position` OR %s)", follows),
		"a new snapshot replaces the table's rows, which Flink cannot follow, at the position", textType.of("REGEXP_REPLACE(`snapshot_position`, '\\b0+\\B|~', '')"))
}

// places returns where each event lies in its database's log. The column "whole" says that it is a row of a snapshot
// that can delete rows. Those of Oracle, which has none of these positions, and of Debezium 1.x cannot.
func (t *translator) places(s *table) *relation {
	st := newStages(s.prefix + "p")
	op, sent, source := s.envelope(st)
	number := func(v value) value { return st.let(bigintType.of("NULLIF(TRY_CAST(%s AS BIGINT), 0)", v)) }
	padded := func(v value) value { return textType.of("LPAD(%s, 20, '0')", v) }
	commit, change, lsn, file := source("commit_lsn"), source("change_lsn"), source("lsn"), source("file")

	// Positions of one connector sort as text. A snapshot of SQL Server or Db2 has all of its commit.
	position := textType.of("CASE WHEN %s IS NOT NULL THEN CONCAT(LOWER(%[1]s), ' ', COALESCE(LOWER(%s), '~')) WHEN %s IS NOT NULL THEN %s ELSE CONCAT(%s, ' ', %s) END",
		commit, change, number(lsn), padded(lsn), padded(extract(file, `(\d*)\z`)), padded(source("pos")))
	position = st.let(when(boolType.of("(%s IS DISTINCT FROM 'incremental')", source("snapshot")), position))
	// A blocking snapshot keeps the position of the stream. PostgreSQL's sequence then begins with that of the last commit.
	streaming := boolType.of("CASE WHEN %s IS NOT NULL THEN %s IS NOT NULL WHEN %s IS NOT NULL THEN %s ELSE %s IS NOT NULL END",
		commit, change, lsn, matches(source("sequence"), `^[\["\s]*0*[1-9]`), number(source("server_id")))
	marked := boolType.of("(%s IN ('true', 'first', 'first_in_data_collection', 'last_in_data_collection', 'last'))", source("snapshot"))
	whole := st.let(boolType.of("((%s = 'r' AND %s AND %s IS NOT NULL AND %s IS NOT TRUE AND STARTSWITH(%s, '1.') IS NOT TRUE) IS TRUE)",
		op, marked, position, streaming, source("version")))
	origin := st.let(textType.of("CONCAT_WS(%s, %s, %s, %s, %s)", nul, source("name"), source("db"), source("schema"), source("table")))
	sent, changed := number(sent), number(source("ts_ms"))

	from := t.barrier(s, t.addStages(st, quoteName(s.name)), whole)
	return t.add(newRelation(), "SELECT %s AS `origin`, %s AS `partition`, %s AS `whole`, %s AS `position`, %s AS `sent`, %s AS `changed` FROM %s WHERE %s IN ('r', 'c', 'u', 'd')",
		origin.sql, s.metadata("partition"), whole.sql, position.sql, sent.sql, changed.sql, from, op.sql)
}

// avroSource declares the members of an event's "source" that are read. Those that a connector lacks are NULL.
var avroSource = []string{
	"`version` STRING", "`name` STRING", "`db` STRING", "`schema` STRING", "`table` STRING", "`snapshot` STRING", "`ts_ms` BIGINT",
	"`lsn` BIGINT", "`sequence` STRING", // PostgreSQL
	"`file` STRING", "`pos` BIGINT", "`server_id` BIGINT", // MySQL and MariaDB
	"`commit_lsn` STRING", "`change_lsn` STRING", // SQL Server and Db2
}

// envelope returns the text of an event's "op" and "ts_ms", and a function that gives that of a member of its "source".
func (s *table) envelope(st *stages) (op, sent value, source func(member string) value) {
	if !s.isJSON() {
		s.extras = append(s.extras, "`ts_ms` BIGINT", "`source` ROW<"+list(avroSource)+">")
		return textType.of("`op`"), textType.of("CAST(`ts_ms` AS STRING)"), func(member string) value {
			return st.let(textType.of("CAST(`source`.%s AS STRING)", quoteName(member)))
		}
	}
	payload, _ := st.unwrap(st.let(trimmed(s.message())))
	envelope := object{st, st.let(when(isObject(payload), payload))}
	members := object{st, envelope.exact("source")}
	return st.let(tokenText(envelope.exact("op"))), tokenText(envelope.exact("ts_ms")), func(member string) value {
		return st.let(tokenText(members.exact(member)))
	}
}
