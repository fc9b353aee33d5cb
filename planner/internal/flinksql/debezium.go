package flinksql

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
)

// An event is one of Debezium's messages, taken apart.
type event struct {
	// op is "d" for a tombstone too.
	op value
	// The rest belong to JSON. bareKey is the token of a message's key that may be the primary key itself.
	before, after, key         object
	bareKey, schema, tombstone value
}

func (r *reading) openEvent() {
	e := &event{op: textType.of("`op`")}
	if r.isJSON() {
		e = r.openJSONEvent()
	}
	r.event, r.ignored = e, append(r.ignored, e.op.sql+" = 'm'")
	const unknown = "only inserts, updates and deletes can be followed, but an event's op is"
	r.stopIf(boolType.of("(%s = 't')", e.op), unknown, e.op)
	r.check(boolType.of("(%s IN ('r', 'c', 'u', 'd') IS NOT TRUE)", e.op), unknown, e.op)
}

func (r *reading) openJSONEvent() *event {
	document, text := r.openMessage()
	payload, schema := r.unwrap(document)
	key, _ := r.unwrap(r.let(trimmed(r.messageKey())))
	envelope := object{r.stages, r.let(when(isObject(payload), payload))}
	e := &event{schema: schema, tombstone: r.let(boolType.of("(NOT %s OR %s IS NOT DISTINCT FROM 'null')", r.present(text), payload))}
	e.op = r.let(textType.of("CASE WHEN %s THEN 'd' ELSE %s END", e.tombstone, tokenText(envelope.exact("op"))))
	before, after := envelope.exact("before"), envelope.exact("after")
	stores := boolType.of("(%s IN ('r', 'c', 'u'))", e.op)
	e.before = object{r.stages, r.let(when(isObject(before), before))}
	e.after = object{r.stages, r.let(when(boolType.of("(%s AND %s)", stores, isObject(after)), after))}
	e.key = object{r.stages, r.let(when(isObject(key), key))}
	e.bareKey = r.let(when(boolType.of("(%s AND %s)", matches(key, `^`+r.bareKeyPattern()), r.present(key)), key))
	r.stopIf(boolType.of("(%s AND %s IS NULL)", stores, e.after.text), `an event's "after" is not an object`, after)

	// A tombstone whose key does not name a row is left to checkForeignTombstones.
	var unnamed []string
	for _, i := range r.Key {
		unnamed = append(unnamed, r.keyToken(e, i).sql+" IS NULL")
	}
	r.ignored = append(r.ignored, fmt.Sprintf("(%s AND (%s))", e.tombstone.sql, strings.Join(unnamed, " OR ")))
	return e
}

// bareKeyPattern matches the start of a message's key that is taken for the value of a primary key of one column.
func (s *table) bareKeyPattern() string {
	if isInteger(typeOf(s.Columns[s.Key[0]].Type)) {
		return `"?-?\d+"?\s*(?:[,}]|\z)`
	}
	return `(?!"?Struct\{)[^\s{]`
}

// keyToken returns the token that a message's key has for a column of the primary key.
func (r *reading) keyToken(e *event, column int) value {
	token := r.token(e.key, r.Columns[column].Name)
	if len(r.Key) > 1 {
		return token
	}
	return r.let(textType.of("COALESCE(%s, %s)", token, e.bareKey))
}

// eventField returns a column's field in an event's new row or, for the key of a delete, in its old row or its message's key.
func (r *reading) eventField(i int) (w written) {
	c, e, isKey := r.Columns[i], r.event, slices.Contains(r.Key, i)
	var before value
	if r.isJSON() {
		w.token, w.schema = r.token(e.after, c.Name), r.let(fieldSchema(e.schema, c.Name))
		if isKey {
			old := r.token(e.before, c.Name)
			before, w.token = r.let(tokenText(old)), r.let(textType.of("COALESCE(%s, %s, %s)", w.token, old, r.keyToken(e, i)))
		}
		w.text = r.let(tokenText(w.token))
	} else {
		r.fields[i] = true
		name := quoteName(r.field(i).Name)
		w.text, before = textType.of("CAST(`after`.%s AS STRING)", name), textType.of("CAST(`before`.%s AS STRING)", name)
		if isKey {
			w.text = textType.of("COALESCE(%s, %s)", w.text, before)
		}
	}
	if isKey {
		r.stopIf(boolType.of("(%s <> %s)", before, w.text), "an update changes the primary key to", w.text)
	} else if c.Type.Is(sql.Text) || c.Type.Is(sql.Varchar) {
		placeholder := Quote(cmp.Or(r.input.Decoding["unavailable.value.placeholder"], "__debezium_unavailable_value"))
		r.stopIf(boolType.of("(%s = %s)", w.text, placeholder), "the upstream table needs REPLICA IDENTITY FULL, since a value came as", w.text)
	}
	if isKey && r.isJSON() && len(r.Key) == 1 {
		// Its tombstone would delete another row.
		r.stopIf(boolType.of("(%s <> %s)", tokenText(e.bareKey), w.text), "a message's key is a bare value and not the primary key", e.bareKey)
	}
	return w
}

// checkForeignTombstones stops the job at a tombstone that does not name its row by the primary
// key, unless it follows the row's delete. Only messages with such keys are remembered.
func (t *translator) checkForeignTombstones(s *table) {
	key, message := s.messageKey(), s.message()
	var named []string
	for _, i := range s.Key {
		named = append(named, matches(key, `"`+loosePattern(s.Columns[i].Name)+`"\s*:`).sql)
	}
	foreign := "NOT (" + strings.Join(named, " AND ") + ")"
	if len(s.Key) == 1 {
		foreign += " AND NOT " + matches(key, `^\s*+(?:\{.*"payload"\s*:\s*+)?`+s.bareKeyPattern()).sql
	}
	kind := textType.of("CASE WHEN %s IS NULL THEN 'tombstone' WHEN %s THEN 'delete' ELSE 'row' END", message, matches(message, `"op"\s*:\s*"d"`))
	kinds := t.add(newRelation(), "SELECT %s, %s, %s AS `kind` FROM %s WHERE %s", key.sql, s.arrival(), kind.cast(textType).sql, quoteName(s.name), foreign)
	pairs := t.add(newRelation(), "SELECT *, LAG(`kind`) OVER (PARTITION BY %s ORDER BY %s) AS `previous` FROM %s", key.sql, s.arrival(), kinds.name)
	lone := boolType.of("(`kind` = 'tombstone' AND `previous` = 'row')")
	passes := failIf(lone, fmt.Sprintf("%s %q: a tombstone follows no delete, and its key is not the primary key", s.Kind, s.Name), key)
	t.reports = append(t.reports, fmt.Sprintf("SELECT `kind` AS `report` FROM %s WHERE NOT %s", pairs.name, passes.sql))
}

// withoutTombstoned returns the rows of an Avro table whose message's key has had no tombstone since.
// Flink's Avro format drops tombstones, so the topic is read a second time for them.
func (t *translator) withoutTombstoned(s *table, rows *relation) *relation {
	bare := &table{Object: s.Clone(), name: fmt.Sprintf("%s_tombstones_%d", s.name, len(t.with)), prefix: s.prefix}
	bare.ID, bare.Connector = 0, new(*s.Connector)
	bare.Connector.Encode, bare.input.Options = "json", maps.Clone(s.input.Options)
	maps.DeleteFunc(bare.input.Options, func(name, _ string) bool { return strings.HasPrefix(name, "avro-confluent.") })
	bare.input.Options["format"] = "raw"
	t.extraTables = append(t.extraTables, bare)
	key, partition, offset := bare.messageKey().sql, bare.metadata("partition"), bare.metadata("offset")
	last := t.add(newRelation(), "SELECT %s AS `gone_key`, %s AS `gone_partition`, MAX(%s) AS `gone_at` FROM %s WHERE %s IS NULL GROUP BY %[1]s, %[2]s",
		key, partition, offset, quoteName(bare.name), bare.message().sql)
	return t.add(newRelation(), "SELECT * FROM %s LEFT JOIN %s ON %s = `gone_key` AND %s = `gone_partition` WHERE `gone_at` IS NULL OR `gone_at` < %s",
		rows.name, last.name, key, partition, offset)
}
