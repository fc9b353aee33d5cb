package reshape

import (
	"testing"

	"github.com/weirdb/weir/sql"
)

func TestWhichTypesTakeTheValuesOfWhich(t *testing.T) {
	of := func(kind sql.Kind, modifiers ...int32) sql.Type {
		typ := kind.Type()
		if modifiers == nil {
			return typ
		}
		typ, err := typ.WithModifiers(modifiers...)
		if err != nil {
			t.Fatal(err)
		}
		return typ
	}
	// Each answer implies those before it.
	const rounds, refuses, asText, wider, inPlace = 0, 1, 2, 3, 4
	for _, c := range []struct {
		upstream, column sql.Type
		want             int
	}{
		{of(sql.Int4), of(sql.Int8), inPlace},
		{of(sql.Int8), of(sql.Int4), refuses},
		{of(sql.Int4), of(sql.Numeric), wider},
		{of(sql.Int4), of(sql.Numeric, 12, 2), wider},
		{of(sql.Int4), of(sql.Numeric, 11, 2), refuses},
		{of(sql.Int4), of(sql.Numeric, 12, -2), rounds},
		{of(sql.Int8), of(sql.Float8), rounds},
		{of(sql.Int4), of(sql.Text), asText},
		{of(sql.Numeric, 5, 1), of(sql.Numeric, 9, 1), inPlace},
		{of(sql.Numeric, 5, 1), of(sql.Numeric, 9, 3), wider},
		{of(sql.Numeric, 9, 3), of(sql.Numeric, 20, 1), rounds},
		{of(sql.Numeric, 20), of(sql.Int8), refuses},
		{of(sql.Numeric), of(sql.Numeric, 30, 10), rounds},
		{of(sql.Float4), of(sql.Float8), inPlace},
		{of(sql.Float8), of(sql.Float4), rounds},
		{of(sql.Varchar, 5), of(sql.Text), inPlace},
		{of(sql.Text), of(sql.Varchar, 5), refuses},
		{of(sql.Character, 3), of(sql.Character, 5), wider},
		{of(sql.Character, 5), of(sql.Character, 3), rounds},
		{of(sql.Text), of(sql.Character, 5), rounds},
		{of(sql.Timestamp, 3), of(sql.Timestamp), inPlace},
		{of(sql.Timestamp), of(sql.Timestamp, 6), wider},
		{of(sql.Timestamp), of(sql.Timestamp, 3), rounds},
		{of(sql.Timestamp), of(sql.Timestamptz), rounds},
		{of(sql.Int4).ArrayOf(), of(sql.Int8).ArrayOf(), wider},
		{of(sql.Int4).ArrayOf(), of(sql.Int8), rounds},
	} {
		got := rounds
		for _, holds := range []bool{neverRounds(c.column, c.upstream), holds(c.column, c.upstream), IsWider(c.column, c.upstream), Widens(c.upstream, c.column)} {
			if holds {
				got++
			}
		}
		if got != c.want {
			t.Errorf("%s into %s: got %d, want %d", c.upstream, c.column, got, c.want)
		}
	}
}
