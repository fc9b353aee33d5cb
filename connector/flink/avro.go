package flink

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/avro"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
)

// avroFields matches a relation's columns to the fields of its topic's newest schema.
func avroFields(obj *catalog.Object) (map[string]planner.FlinkField, error) {
	registry, err := avro.NewRegistry(decode.Merged(obj.Connector))
	if err != nil {
		return nil, err
	}
	subject := obj.Connector.Options["topic"] + "-value"
	record, err := registry.Latest(context.Background(), subject)
	if err != nil {
		return nil, err
	}
	if record != nil && obj.Connector.Format == "debezium" {
		if err := checkAvroKey(registry, obj); err != nil {
			return nil, err
		}
		record = record.Field("after")
	}
	if record == nil {
		return nil, sql.Errorf(sql.ObjectNotInPrerequisiteState, "the subject %q has no schema for the rows of %q yet, and Flink needs one", subject, obj.Name)
	}
	fields := map[string]planner.FlinkField{}
	for _, c := range obj.Columns {
		if f, found := fieldFor(obj, c.Name, record); found {
			fields[c.Name] = planner.FlinkField{Name: f.Name, Type: f.Type.FlinkType(), Unit: decode.TimeUnit(f.Type), Renamed: len(f.Aliases) > 0}
		}
	}
	if len(fields) == 0 {
		return nil, sql.Errorf(sql.ObjectNotInPrerequisiteState, "no field of the subject %q matches a column of %q", subject, obj.Name)
	}
	return fields, nil
}

// fieldReading describes how a column is read. One that has no field is looked for under its own name.
func fieldReading(column string, f planner.FlinkField) string {
	if f.Unit == 0 {
		return strconv.Quote(cmp.Or(f.Name, column))
	}
	return fmt.Sprintf("%q in units of %s", f.Name, f.Unit)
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
// does, which would read NULL or a wrong time for it. It returns the empty string if there is none.
func ChangedField(job *catalog.Job, input *catalog.Object) (string, error) {
	fields, err := avroFields(input)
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
		taken := slices.ContainsFunc(obj.Columns, func(other catalog.Column) bool { return decode.Closeness(other.Name, f.Name) > closeness })
		aliased := slices.ContainsFunc(f.Aliases, func(alias string) bool { return decode.Closeness(column, alias) > 0 })
		if !taken && (closeness > best || aliased && !found) {
			field, found, best = f, true, closeness
		}
	}
	return field, found
}

// checkAvroKey refuses a topic whose messages' keys do not tell its rows apart, since a tombstone deletes the rows that have its key.
func checkAvroKey(registry *avro.Registry, obj *catalog.Object) error {
	key, err := registry.Latest(context.Background(), obj.Connector.Options["topic"]+"-key")
	if err != nil || key == nil || len(key.Required().Fields) == 0 {
		return err
	}
	for _, i := range obj.Key {
		if _, found := fieldFor(obj, obj.Columns[i].Name, key); !found {
			return sql.Unsupported("reading %q, whose Avro messages' keys lack its primary key, with engine = 'flink'", obj.Name)
		}
	}
	return nil
}
