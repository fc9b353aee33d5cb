package flink

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/format/avro"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/formats"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
)

// avroFields matches a relation's columns to the fields of its topic's newest schema. keyIsRecord is as checkAvroKey says, for a Debezium table.
func avroFields(obj *catalog.Object) (fields map[string]planner.FlinkField, keyIsRecord bool, err error) {
	if err := connector.CheckUnlocked(obj.Connector); err != nil {
		return nil, false, err
	}
	registry, err := avro.NewRegistry(formats.Options(obj.Connector))
	if err != nil {
		return nil, false, err
	}
	subject := obj.Connector.Options["topic"] + "-value"
	record, err := registry.Latest(context.Background(), subject)
	if err != nil {
		return nil, false, err
	}
	if record != nil && obj.Connector.Format == "debezium" {
		if keyIsRecord, err = checkAvroKey(registry, obj); err != nil {
			return nil, false, err
		}
		record = record.Field("after")
	}
	if record == nil {
		return nil, false, sql.Errorf(sql.ObjectNotInPrerequisiteState, "the subject %q has no schema for the rows of %q yet, and Flink needs one", subject, obj.Name)
	}
	fields = matchFields(obj, record)
	if len(fields) == 0 {
		return nil, false, sql.Errorf(sql.ObjectNotInPrerequisiteState, "no field of the subject %q matches a column of %q", subject, obj.Name)
	}
	return fields, keyIsRecord, nil
}

func matchFields(obj *catalog.Object, record *avro.Type) map[string]planner.FlinkField {
	fields := map[string]planner.FlinkField{}
	for _, c := range obj.Columns {
		if f, found := fieldFor(obj, c.Name, record); found && c.IsField() {
			fields[c.Name] = planner.FlinkField{Name: f.Name, Type: flinkType(c, f.Type.Required()), Unit: f.Type.TimeUnit(), Renamed: len(f.Aliases) > 0}
		}
	}
	return fields
}

// flinkType returns the type as which Flink reads a column's field, or the empty string if that would not give Weir's value.
func flinkType(c catalog.Column, t *avro.Type) string {
	name, isText := t.FlinkType(), c.Type.Is(sql.Text) || c.Type.Is(sql.Varchar)
	switch {
	case strings.HasPrefix(name, "DECIMAL"):
		// Flink reads NULL for a value that exceeds the precision, which another schema may raise.
		return fmt.Sprintf("DECIMAL(38, %d)", t.Scale)
	case isText && name != "STRING" && (name != "BIGINT" || t.Logical != ""):
		// Flink spells booleans and floats in its own way, and leaves times as counts.
		return ""
	default:
		return name
	}
}

// fieldReading describes how a column is read. One that has no field is looked for under its own name.
// Flink takes the unit, the scale and the width of a float from the script, whatever a message's schema says.
func fieldReading(column string, f planner.FlinkField) string {
	switch {
	case f.Unit != 0:
		return fmt.Sprintf("%q in units of %s", f.Name, f.Unit)
	case f.Type == "FLOAT" || strings.HasPrefix(f.Type, "DECIMAL"):
		return fmt.Sprintf("%q as a %s", f.Name, f.Type)
	default:
		return strconv.Quote(cmp.Or(f.Name, column))
	}
}

// checkOlderSchemas refuses a topic whose older messages may fill a column otherwise than the fields of its newest schema say.
func checkOlderSchemas(obj *catalog.Object, newest map[string]planner.FlinkField) error {
	ctx, cancel := context.WithTimeout(context.Background(), askTime)
	defer cancel()
	subject := obj.Connector.Options["topic"] + "-value"
	registry, err := avro.NewRegistry(formats.Options(obj.Connector))
	if err != nil {
		return err
	}
	versions, err := registry.Versions(ctx, subject)
	if err != nil {
		return err
	}
	for _, version := range versions {
		record, err := registry.Schema(ctx, version.ID)
		if err != nil {
			return err
		}
		if obj.Connector.Format == "debezium" {
			record = record.Field("after")
		}
		if record == nil {
			continue
		}
		fields := matchFields(obj, record)
		for _, column := range slices.Sorted(maps.Keys(fields)) {
			if f, found := newest[column]; found && (f.Type == "" || f.Renamed) {
				continue // No script reads it.
			}
			was, now := fieldReading(column, fields[column]), fieldReading(column, newest[column])
			if was != now {
				return sql.Unsupported("reading column %q of %q, whose Avro field has changed, with engine = 'flink'", column, obj.Name).
					WithDetail("Version %d of the subject %q has %s, and the job would read %s.", version.Version, subject, was, now).
					WithHint("Read a source that lacks the column. If the topic has no message of that version any more, delete the version.")
			}
		}
	}
	return nil
}

func noteFields(job *catalog.Job, obj *catalog.Object, fields map[string]planner.FlinkField) {
	if job.Fields == nil {
		job.Fields = map[catalog.ID]map[string]string{}
	}
	job.Fields[obj.ID] = map[string]string{}
	for _, c := range obj.Columns {
		job.Fields[obj.ID][c.Name] = fieldReading(c.Name, fields[c.Name])
	}
}

// ChangedField describes a column of an input that the newest Avro schema fills otherwise than the job
// does, which would read NULL or a wrong value for it. It returns the empty string if there is none.
func ChangedField(job *catalog.Job, input *catalog.Object) (string, error) {
	fields, _, err := avroFields(input.ByFields())
	for _, column := range slices.Sorted(maps.Keys(fields)) {
		was, now := job.Fields[input.ID][column], fieldReading(column, fields[column])
		if was != "" && was != now {
			return fmt.Sprintf("column %q of %q now comes from the Avro field %s, and the job reads %s", column, input.Name, now, was), nil
		}
	}
	return "", err
}

// fieldFor returns the field of a record that fills a column, by its name or else by an alias.
func fieldFor(obj *catalog.Object, column string, record *avro.Type) (field avro.Field, found bool) {
	best := 0
	for _, f := range record.Required().Fields {
		closeness := decode.Closeness(column, f.Name)
		taken := slices.ContainsFunc(obj.Columns, func(other catalog.Column) bool {
			return other.IsField() && decode.Closeness(other.Name, f.Name) > closeness
		})
		aliased := slices.ContainsFunc(f.Aliases, func(alias string) bool { return decode.Closeness(column, alias) > 0 })
		if !taken && (closeness > best || aliased && !found) {
			field, found, best = f, true, closeness
		}
	}
	return field, found
}

// checkAvroKey refuses a topic whose messages' keys do not tell its rows apart, since a tombstone deletes the rows that have its key.
// It reports whether the keys are Avro records.
func checkAvroKey(registry *avro.Registry, obj *catalog.Object) (isRecord bool, err error) {
	key, err := registry.Latest(context.Background(), obj.Connector.Options["topic"]+"-key")
	if err != nil || key == nil || len(key.Required().Fields) == 0 {
		return false, err
	}
	for _, i := range obj.Key {
		if _, found := fieldFor(obj, obj.Columns[i].Name, key); !found {
			return false, sql.Unsupported("reading %q, whose Avro messages' keys lack its primary key, with engine = 'flink'", obj.Name)
		}
	}
	return true, nil
}
