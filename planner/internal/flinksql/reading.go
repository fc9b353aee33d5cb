package flinksql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A reading gathers one scan's columns, and what can be wrong with a message.
//
// A message is decoded to Weir's values, or is one that Weir could not decode
// either, or else stops the job. Only the second kind may be skipped.
type reading struct {
	*table
	// stages is nil for the reading of a watermark's column, which must be one expression.
	*stages
	values map[int]value
	// row is a JSON message's object of fields, and event is nil unless the format is Debezium's.
	row   object
	event *event
	// ignored holds the conditions under which a message means nothing.
	ignored []string
	// bad and unsupported hold arms of a CASE, which give the error for each of the other two kinds.
	bad, unsupported []string
}

func newReading(s *table) *reading {
	r := &reading{table: s, stages: newStages(s.prefix + "v"), values: map[int]value{}}
	switch {
	case s.debezium:
		r.openEvent()
	case s.isJSON():
		r.openRow()
	}
	return r
}

func arm(cond value, message string, subject value) string {
	return fmt.Sprintf("WHEN %s THEN CONCAT(%s, COALESCE(%s, 'NULL'))", cond.sql, Quote(message+": "), subject.widen(textType).sql)
}

// check adds a condition under which Weir cannot decode a message.
func (r *reading) check(bad value, message string, subject value) {
	r.bad = append(r.bad, arm(bad, message, subject))
}

// stopIf adds one under which Weir may apply a message and Flink cannot, so that skipping it would be wrong.
func (r *reading) stopIf(bad value, message string, subject value) {
	r.unsupported = append(r.unsupported, arm(bad, message, subject))
}

func firstOf(arms []string) value {
	if len(arms) == 0 {
		return null(textType)
	}
	return textType.of("CASE %s END", strings.Join(arms, " "))
}

// verdict returns whether a message gives a row, which fails the job if it must, and the error of a dead letter.
func (r *reading) verdict() (accepted, deadLetter value) {
	ignored := boolType.of("(%s)", strings.Join(append(r.ignored, "FALSE"), " OR "))
	unless := func(arms []string) value {
		return r.let(when(boolType.of("(%s IS NOT TRUE)", ignored), firstOf(arms)))
	}
	deadLetter, fatal := null(textType), unless(slices.Concat(r.unsupported, r.bad))
	if r.skip {
		deadLetter, fatal = unless(r.bad), unless(r.unsupported)
	}
	passes := failIf(boolType.of("(%s IS NOT NULL)", fatal), fmt.Sprintf("%s %q", r.Kind, r.Name), fatal)
	return r.let(boolType.of("CASE WHEN %s THEN %s IS NOT TRUE AND %s IS NULL END", passes, ignored, deadLetter)), deadLetter
}

// beyondOneObject matches all that Weir may read of what is not a JSON object: a registry's frame, a number
// that is not finite, an empty array, an object in an array or after another line, and one that more follows.
var beyondOneObject = `^[\x00\x1e,]|[:,\[]\s*-?(NaN|Infinity)|^\[\s*\]|^\[[^{]*\{|\n\{|^` + nestedPattern + `(?!\z)`

// openMessage returns a JSON message's text if it is one object, and all of its text.
func (r *reading) openMessage() (document, text value) {
	text = r.let(trimmed(r.message()))
	valid := r.let(boolType.of("(%s IS JSON OBJECT)", text))
	r.check(boolType.of("(NOT %s AND %s)", valid, r.present(text)), "the message is not a JSON object", text)
	r.stopIf(boolType.of("(NOT %s AND %s)", valid, matches(text, beyondOneObject)),
		"the message is a batch of events, or has NaN, Infinity or a registry's frame", text)
	r.stopIf(r.exceedsParser(r.let(when(boolType.of("(NOT %s)", valid), text))),
		"the message has a number, name or string that is too long for Flink, or is nested too deeply", text)
	whole := matches(text, `^`+nestedPattern+`\z`)
	r.stopIf(boolType.of("(%s AND NOT %s)", valid, whole), fmt.Sprintf("the message is not one object, nested at most %d deep", maxNesting), text)
	// Java puts U+FFFD in the place of bytes that are not UTF-8.
	r.stopIf(boolType.of("(%s AND REPLACE(%s, '{', '{') <> %[2]s)", valid, r.message()), "the message is not UTF-8", text)
	r.stopIf(boolType.of("(%s AND %s)", valid, matches(text, `\\u0000`+charactersPattern+`"\s*:`)), "a member's name has the character U+0000", text)
	return r.let(when(valid, text)), text
}

// present is false of a tombstone's text.
func (r *reading) present(text value) value {
	if r.debezium {
		return boolType.of("(COALESCE(%s, '') NOT IN ('', 'null'))", text)
	}
	return boolType.of("(COALESCE(%s, 'null') <> 'null')", text)
}

// openRow takes apart a JSON message that is one row.
func (r *reading) openRow() {
	document, text := r.openMessage()
	r.row, r.ignored = object{r.stages, document}, append(r.ignored, "NOT "+r.present(text).sql)
	wrapped := r.row.isWrapper()
	if r.Column("schema") >= 0 || r.Column("payload") >= 0 {
		wrapped = boolType.of("(%s AND %s)", wrapped, matches(r.row.exact("schema"), `^\{\s*"(type|fields)"`))
	}
	r.stopIf(wrapped, "a message is in Kafka Connect's wrapper", text)

	var names []string
	defaults := false
	for _, c := range r.Columns {
		if c.IsField() {
			names, defaults = append(names, looseName(c.Name)), defaults || c.Default != nil
		}
	}
	if len(names) == 0 {
		return
	}
	unmatched := boolType.of("(%s IS NOT NULL AND %s IS NOT TRUE)", document, matches(r.row.looseNames(), `(?:^|\x00)(?:`+quotedNames(names)+`)(?:\x00|\z)`))
	if defaults {
		unmatched = boolType.of("(%s AND NOT %s)", unmatched, matches(document, `^\{\s*\}`))
	}
	r.check(unmatched, "no member of the message matches a column", text)
}

// rivals lists the fields whose names differ from a column's only in their case or in how their words are joined, with its own.
func (r *reading) rivals(column string) (names []string) {
	for _, c := range r.Columns {
		if c.IsField() && looseName(c.Name) == looseName(column) {
			names = append(names, c.Name)
		}
	}
	return names
}

// token returns a column's token in an object.
func (r *reading) token(o object, column string) value {
	rivals := r.rivals(column)
	if len(rivals) == 1 {
		return r.lastToken(o, column, o.member(column), o.looseNames(), looseName(column))
	}
	other := `(?:^|\x00)(?!(?:` + quotedNames(rivals) + `)(?:\x00|\z))(` + loosePattern(column) + `)(?:\x00|\z)`
	r.stopIf(matches(o.names(), other), "several columns could take the member", extract(o.names(), other))
	return r.lastToken(o, column, o.place(o.names(), column), o.names(), column)
}

// lastToken returns the token of the member that a column takes, which is at place. Weir also reads the column's members
// before that one, and a bad value there makes a dead letter. So the job stops unless there is at most one, which is sure to fit.
func (r *reading) lastToken(o object, column string, place, names value, name string) value {
	place = r.let(place)
	token, before := r.let(o.token(place)), r.let(o.placeBefore(place, names, name))
	replaced := o.token(before)
	fits := boolType.of("(%s = %s OR %s)", replaced, token, matches(replaced, sureSpelling(r.Columns[r.Column(column)])))
	r.stopIf(boolType.of("(%s IS NOT NULL AND (NOT %s OR %s IS NOT NULL))", before, fits, o.placeBefore(before, names, name)),
		fmt.Sprintf("column %q has several members in a message, and Flink cannot check the value", column), replaced)
	return token
}

// column returns a column's value over the table's own.
func (r *reading) column(i int) value {
	if v, done := r.values[i]; done {
		return v
	}
	c := r.Columns[i]
	var v value
	switch {
	case c.ProcessingTime || c.RowID:
		panic(refusal("processing time or a row's id, in %q,", r.Name))
	case c.Default != nil:
		panic(refusal("the DEFAULT of column %q", c.Name))
	case c.Computed != nil:
		v = scope{r.column, r.zone()}.value(c.Computed)
	case c.Include == "timestamp":
		v = fromTimestamp("CAST(" + r.metadata(c.Include) + " AS TIMESTAMP(3))")
	case c.Include != "":
		v = value{sql: r.metadata(c.Include)}.cast(typeOf(c.Type))
	default:
		v = r.decoded(i, r.written(i))
	}
	if c.NotNull {
		r.checkNotNull(i, boolType.of("(%s IS NULL)", v))
	}
	r.values[i] = v
	return v
}

func (r *reading) checkNotNull(i int, missing value) {
	if r.event != nil && !slices.Contains(r.Key, i) {
		missing = boolType.of("(%s AND %s <> 'd')", missing, r.event.op)
	}
	r.check(missing, fmt.Sprintf("column %q is NOT NULL, but its value is", r.Columns[i].Name), null(textType))
}

// A written is a field as its message has it.
type written struct {
	// text is NULL for a field that is null or absent.
	text value
	// token is JSON's, and schema the field's in Kafka Connect's wrapper. Either may be empty.
	token, schema value
}

func (r *reading) written(i int) written {
	name := r.Columns[i].Name
	switch {
	case r.event != nil:
		return r.eventField(i)
	case !r.isJSON():
		r.fields[i] = true
		return written{text: textType.of("CAST(%s AS STRING)", quoteName(r.field(i).Name))}
	case r.stages != nil:
		token := r.token(r.row, name)
		return written{text: r.let(tokenText(token)), token: token}
	case len(r.rivals(name)) > 1:
		return written{text: firstScalar(r.message(), quotedNames([]string{name}))}
	default:
		return written{text: firstScalar(r.message(), loosePattern(name))}
	}
}

// decoded returns the value of a column that a message's field gives.
func (r *reading) decoded(i int, w written) value {
	c := r.Columns[i]
	if r.stages != nil && typeOf(c.Type).kind != sql.Text {
		w.text = r.let(when(boolType.of("(NOT %s)", matches(w.text, `^ *\z`)), w.text)) // A blank string is NULL.
	}
	v, sound, doubtful := r.convert(c, r.field(i), w)
	r.checkValue(c, w, sound, doubtful)
	return v
}

// checkValue refuses a value that is not sound. Weir may be able to read one that is doubtful.
func (r *reading) checkValue(c catalog.Column, w written, sound, doubtful value) {
	unsound := r.let(boolType.of("(%s IS NOT NULL AND %s IS NOT TRUE)", w.text, sound))
	r.stopIf(boolType.of("(%s AND %s)", unsound, doubtful), fmt.Sprintf("on Flink, column %q cannot take the value", c.Name), w.text)
	r.check(unsound, fmt.Sprintf("column %q cannot take the value", c.Name), w.text)
}

// checkUnread checks the columns that the query does not read, since a bad value in one makes a dead letter of its message.
// It returns the computed values that can fail, which must be evaluated for the same reason.
func (r *reading) checkUnread() (computed []value) {
	if policy := r.option("on_error"); policy == "fail" || policy == "" && r.debezium {
		return nil // The source stops at such a message, and so has no answer to differ from.
	}
	for i, c := range r.Columns {
		_, read := r.values[i]
		switch f, inSchema := r.input.Fields[c.Name]; {
		case read || c.Hidden:
		case c.Computed != nil && (c.NotNull || expr.CanFail(c.Computed)):
			computed = append(computed, r.column(i))
		case !c.IsField(), !r.isJSON() && (!inSchema || f.Type == "" || f.Renamed || !isHeld(c.Type)):
			// An Avro schema vouches for the fields that Flink cannot read.
		default:
			r.checkField(i)
		}
	}
	return computed
}

func (r *reading) checkField(i int) {
	c, w := r.Columns[i], r.written(i)
	switch {
	case isHeld(c.Type):
		r.decoded(i, w)
	case r.debezium && (c.Type.Is(sql.JSON) || c.Type.Is(sql.JSONB)):
		r.checkValue(c, w, boolType.of("(%s IS JSON)", w.text), boolType.of("TRUE"))
	default:
		r.checkValue(c, w, matches(w.token, r.plainSpelling(c)), boolType.of("TRUE"))
	}
	switch {
	case c.NotNull && c.Default != nil && r.isJSON():
		r.checkNotNull(i, boolType.of("(%s = 'null')", w.token))
	case c.NotNull:
		r.checkNotNull(i, boolType.of("(%s IS NULL)", w.text))
	}
}
