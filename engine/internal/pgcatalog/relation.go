// Package pgcatalog shows the catalog as PostgreSQL's clients expect it: as the
// relations of pg_catalog and information_schema, and through the functions
// that describe objects.
//
// Read it in this order:
//
//	relation.go   how a relation is declared
//	model.go      the objects as PostgreSQL would list them, with their OIDs
//	portable.go   the objects as PostgreSQL could make them, which pg_dump is shown
//	describer.go  what the functions ask
//
// The other files each declare some relations.
package pgcatalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
)

// Relations returns the relations of pg_catalog and information_schema. Those
// that have a fixed OID in PostgreSQL have it here; the others' ids are from
// 12100 and from 13100.
func Relations() []system.Relation {
	return slices.Concat(classRelations(), dependencyRelations(), foreignRelations(), typeRelations(), accessRelations(), summaryRelations(),
		absentRelations(), informationRelations(), userTypeRelations(), zoneRelations())
}

// A row holds values by column, as Go's own types. It leaves out the columns
// that have their default.
type row map[string]any

// A scan is one reading of a relation.
type scan struct {
	*system.Context
	*model
	add func(row)
}

// declare defines a relation of pg_catalog. A column is written "name type",
// then perhaps "=default". Without one it is false, zero, or else NULL; the
// default "null" is NULL too. Names with commas between them share the rest.
func declare(id catalog.ID, name, columns string, rows func(s scan)) system.Relation {
	return declareOver(sessionModel, id, name, columns, rows)
}

// declareOver is declare with a choice of model.
func declareOver(modelOf func(*system.Context) *model, id catalog.ID, name, columns string, rows func(s scan)) system.Relation {
	r := system.Relation{ID: id, Schema: catalog.PostgresSchema, Name: name}
	var defaults []sql.Value
	for group := range strings.SplitSeq(columns, ";") {
		names, t, value := parseColumns(group)
		for _, name := range names {
			r.Columns, defaults = append(r.Columns, catalog.Column{Name: name, Type: t}), append(defaults, value)
		}
	}
	positions := map[string]int{}
	for i, c := range r.Columns {
		positions[c.Name] = i
	}
	r.Rows = func(_ context.Context, c *system.Context, add system.Add) error {
		values := make([]sql.Value, len(defaults))
		rows(scan{c, modelOf(c), func(given row) {
			copy(values, defaults)
			for column, x := range given {
				i, ok := positions[column]
				if !ok {
					panic(name + " has no column " + column)
				}
				values[i] = valueOf(r.Columns[i].Type, x)
			}
			add(values...)
		}})
		return nil
	}
	return r
}

func parseColumns(group string) (names []string, t sql.Type, value sql.Value) {
	group, text, hasDefault := strings.Cut(strings.TrimSpace(group), "=")
	words := strings.Fields(strings.ReplaceAll(group, ",", " "))
	t, err := sql.LookupType(words[len(words)-1])
	if err == nil && hasDefault && text != "null" {
		value, err = codec.ParseText(t, []byte(text), nil)
	} else {
		value.Null = hasDefault || !t.IsWord() || t.Is(sql.Timestamptz)
	}
	if err != nil {
		panic(fmt.Sprintf("columns %q: %v", group, err))
	}
	return words[:len(words)-1], t, value
}

func valueOf(t sql.Type, x any) sql.Value {
	switch x := x.(type) {
	case nil:
		return sql.Null
	case string:
		return sql.TextValue(x)
	case bool:
		return sql.BoolValue(x)
	case int:
		return sql.WordValue(int64(x))
	case int64:
		return sql.WordValue(x)
	case uint32:
		return sql.WordValue(int64(x))
	case catalog.ID:
		return sql.WordValue(int64(x))
	case float64:
		return sql.FloatValue(x)
	case []int:
		if !t.Array {
			return sql.TextValue(strings.Trim(fmt.Sprint(x), "[]"))
		}
		return arrayOf(t, x)
	case []string:
		return arrayOf(t, x)
	default:
		panic(fmt.Sprintf("a system relation cannot hold a %T", x))
	}
}

// arrayOf returns an array, or NULL if there are no items.
func arrayOf[T any](t sql.Type, items []T) sql.Value {
	if len(items) == 0 {
		return sql.Null
	}
	var values []sql.Value
	for _, item := range items {
		values = append(values, valueOf(t.Elem(), item))
	}
	return sql.Value{Bytes: array.Build(nil, t.Elem(), values...)}
}

// when returns x if the condition holds, and otherwise NULL.
func when(condition bool, x any) any {
	if condition {
		return x
	}
	return nil
}

// orNull returns s, or NULL if it is empty.
func orNull(s string) any { return when(s != "", s) }
