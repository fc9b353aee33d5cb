package flinksql

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
)

// An event is one of Debezium's messages, taken apart.
type event struct {
	// op is "d" for a tombstone too.
	op value
	// hasBefore says that the event has an old row.
	hasBefore value
	// The rest belong to JSON. bareKey is the token of a message's key that may be the primary key itself.
	before, after, key                    object
	bareKey, schema, keySchema, tombstone value
}

func (r *reading) openEvent() {
	e := &event{op: textType.of("`op`"), hasBefore: boolType.of("(`before` IS NOT NULL)")}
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
	key, keySchema := r.unwrap(r.let(trimmed(r.messageKey())))
	envelope := object{r.stages, r.let(when(isObject(payload), payload))}
	e := &event{schema: schema, keySchema: keySchema, tombstone: r.let(boolType.of("(NOT %s OR %s IS NOT DISTINCT FROM 'null')", r.present(text), payload))}
	e.op = r.let(textType.of("CASE WHEN %s THEN 'd' ELSE %s END", e.tombstone, tokenText(envelope.exact("op"))))
	before, after := envelope.exact("before"), envelope.exact("after")
	stores := boolType.of("(%s IN ('r', 'c', 'u'))", e.op)
	e.before = object{r.stages, r.let(when(isObject(before), before))}
	e.hasBefore = boolType.of("(%s IS NOT NULL)", e.before.text)
	e.after = object{r.stages, r.let(when(boolType.of("(%s AND %s)", stores, isObject(after)), after))}
	e.key = object{r.stages, r.let(when(isObject(key), key))}
	e.bareKey = r.let(when(boolType.of("(%s AND %s)", matches(key, `^`+r.bareKeyPattern()), r.present(key)), key))
	r.stopIf(boolType.of("(%s AND %s IS NULL)", stores, e.after.text), `an event's "after" is not an object`, after)
	r.checkAnyMember(e.after)

	// A tombstone whose key does not name a row is left to checkForeignKeys.
	var unnamed []string
	for _, i := range r.Key {
		unnamed = append(unnamed, r.keyToken(e, i).sql+" IS NULL")
	}
	r.ignored = append(r.ignored, fmt.Sprintf("(%s AND (%s))", e.tombstone.sql, strings.Join(unnamed, " OR ")))
	return e
}

// checkAnyMember stops the job at a row that has none of the table's columns. Weir does not store its key alone.
func (r *reading) checkAnyMember(row object) {
	var names []string
	for _, c := range r.Columns {
		if c.IsField() {
			names = append(names, loosePattern(c.Name))
		}
	}
	if len(names) > len(r.Key) {
		matched := matches(row.names(), `(?:^|\x00)(?:`+strings.Join(names, "|")+`)(?:\x00|\z)`)
		r.stopIf(boolType.of("(%s IS NOT NULL AND %s IS NOT TRUE)", row.text, matched), `no member of an event's "after" matches a column`, row.text)
	}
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
	c, isKey := r.Columns[i], slices.Contains(r.Key, i)
	switch {
	case isKey && r.isJSON():
		w = r.jsonKeyField(i)
	case isKey:
		w = r.avroKeyField(i)
	case r.isJSON():
		w.token, w.schema = r.token(r.event.after, c.Name), r.let(fieldSchema(r.event.schema, c.Name))
		w.text = r.let(tokenText(w.token))
	default:
		w.text = r.avroField("after", i)
	}
	isText := c.Type.Is(sql.Text) || c.Type.Is(sql.Varchar)
	if r.isJSON() && (isText || c.Type.Is(sql.Date) || c.Type.Is(sql.Timestamp) || c.Type.Is(sql.Timestamptz)) {
		counts := boolType.of("(%s IS NOT NULL AND NOT %s AND %s)", w.text, isString(w.token), matches(w.schema, otherUnits))
		r.stopIf(counts, fmt.Sprintf("on Flink, column %q cannot take the value", c.Name), w.text)
	}
	if isText || c.Type.Is(sql.UUID) {
		r.stopIf(matches(w.text, r.placeholderPattern()), "the upstream table needs REPLICA IDENTITY FULL, since a value came as", w.text)
	}
	return w
}

// otherUnits matches a field's schema that gives Weir a unit and is not among schemaUnits: that of a span of time, or one with Avro's name.
const otherUnits = `"name"\s*:\s*"(?:(?:io\.debezium\.time|org\.apache\.kafka\.connect\.data)\.\w*(?:Time|Duration)|(?:local-)?(?:date|time(?:stamp)?-\w+))"`

// The causes of a stop at an event's primary key. Weir may find the row by the message's key.
const (
	changedKey = "an update changes the primary key to"
	missingKey = "an event does not name its row's primary key, and its op is"
)

func (r *reading) jsonKeyField(i int) (w written) {
	c, e := r.Columns[i], r.event
	after, before, key := r.token(e.after, c.Name), r.token(e.before, c.Name), r.keyToken(e, i)
	w.token = r.let(textType.of("COALESCE(%s, %s, %s)", after, before, key))
	w.text = r.let(tokenText(w.token))
	w.schema = r.let(fieldSchema(textType.of("CASE WHEN COALESCE(%s, %s) IS NULL THEN %s ELSE %s END", after, before, e.keySchema, e.schema), c.Name))
	r.checkKeyField(c, w.text, boolType.of("(%s IS NOT NULL)", w.token), tokenText(before), boolType.of("(%s IS NOT NULL)", before))
	// Its tombstone would delete another row.
	differs := boolType.of("(%s IS NOT NULL AND %s IS DISTINCT FROM %s)", key, tokenText(key), w.text)
	r.stopIf(differs, fmt.Sprintf("a message's key is not its row's primary key, and gives column %q the value", c.Name), key)
	return w
}

func (r *reading) avroKeyField(i int) written {
	c := r.Columns[i]
	if _, inSchema := r.input.Fields[c.Name]; !inSchema {
		panic(refusal("a primary key that is not among the fields of %q", r.Name))
	}
	row := func(image string) value { return boolType.of("(%s IS NOT NULL)", quoteName(image)) }
	either := func(before, after value) value {
		return r.let(after.of("CASE WHEN %s = 'd' THEN %s ELSE %s END", r.event.op, before, after))
	}
	before := r.avroField("before", i)
	text := either(before, r.avroField("after", i))
	r.checkKeyField(c, text, either(row("before"), row("after")), before, row("before"))
	return written{text: text}
}

// checkKeyField checks the text of a column of the primary key against that in the old row. given and wasGiven say that they are there, if only as null.
func (r *reading) checkKeyField(c catalog.Column, text, given, was, wasGiven value) {
	if c.NotNull {
		// Debezium sends null for what it does not know of the old row.
		given = boolType.of("(%s AND (%s IS NOT NULL OR %s <> 'd'))", given, text, r.event.op)
		wasGiven = boolType.of("(%s IS NOT NULL)", was)
	}
	r.stopIf(boolType.of("(NOT %s AND %s IN ('r', 'c', 'u', 'd'))", given, r.event.op), missingKey, r.event.op)
	r.stopIf(boolType.of("(%s AND %s IS DISTINCT FROM %s)", wasGiven, was, text), changedKey, text)
}

// avroField returns the text of a column's field in "before" or "after".
func (r *reading) avroField(image string, i int) value {
	r.fields[i] = true
	return textType.of("CAST(%s.%s AS STRING)", quoteName(image), quoteName(r.field(i).Name))
}

// placeholderPattern matches what Debezium sends for a large value that has not changed. That has the shape of the
// upstream column's type: text, bytes, a UUID, an array of one of those or of its bytes, or an hstore.
func (s *table) placeholderPattern() string {
	spellings := strings.ToValidUTF8(quotedNames(s.input.PlaceholderSpellings), "\ufffd")
	var numbers []string
	for _, number := range s.input.PlaceholderNumbers {
		numbers = append(numbers, `\s*"?`+number+`"?\s*`)
	}
	return fmt.Sprintf(`^(?:%s|[\[{](?:\s*"(?:%[1]s)"\s*:?){1,2}[\]}]|\[%s\])\z`, spellings, strings.Join(numbers, ","))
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
