package sql_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/tests/rig/postgres"
)

func TestModifiersPrintAsWritten(t *testing.T) {
	for _, c := range []struct {
		name string
		args []int32
		want string
	}{
		{"numeric", []int32{10, 2}, "numeric(10,2)"},
		{"numeric", []int32{3, -2}, "numeric(3,-2)"},
		{"numeric", []int32{1001}, "NUMERIC precision 1001 must be between 1 and 1000"},
		{"_varchar", []int32{5}, "character varying(5)[]"},
		{"bpchar", []int32{0}, "length for type char must be at least 1"},
		{"timestamptz", []int32{0}, "timestamp(0) with time zone"},
		{"time", []int32{9}, "time(6) without time zone"},
		{"interval", []int32{int32(sql.MinuteField | sql.SecondField), 2}, "interval minute to second(2)"},
		{"int4", []int32{1}, `type modifier is not allowed for type "int4"`},
		{"money", nil, "type money is not supported"},
		{"nothing", nil, `type "nothing" does not exist`},
	} {
		typ, err := sql.LookupType(c.name)
		if err == nil {
			typ, err = typ.WithModifiers(c.args...)
		}
		got := typ.String()
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s %v: got %s, want %s", c.name, c.args, got, c.want)
		}
	}
}

func TestTypesEqualPostgres(t *testing.T) {
	conn := postgres.Connect(t)
	for _, typ := range sql.Types() {
		var want string
		err := conn.QueryRow(t.Context(), `SELECT concat_ws(' ', typname, format_type(oid, NULL), typlen, typcategory,
			typispreferred::text) FROM pg_type WHERE oid = $1`, typ.OID()).Scan(&want)
		got := fmt.Sprintf("%s %s %d %c %t", typ.Name(), typ, typ.Size(), typ.Category(), typ.Preferred())
		if err != nil || got != want {
			t.Errorf("got %s, want %s (%v)", got, want, err)
		}
	}
}

func TestUserTypesAreEqualAfterStorage(t *testing.T) {
	mood := sql.NewEnum(20000, "Mood", "sad", "<ok>")
	code := sql.NewDomain(20001, "code", sql.Domain{Base: sql.Varchar.Type().WithTypmod(9)})
	codes := sql.NewDomain(20002, "codes", sql.Domain{Base: code.ArrayOf()})
	nested := sql.Struct(sql.Field{Name: "user", Type: mood.ArrayOf()}, sql.Field{Name: "c", Type: codes})
	for want, typ := range map[string]sql.Type{
		`"Mood"`: mood, "code[]": code.ArrayOf(), "codes": codes, "code": codes.Elem(), "character varying(5)[]": codes.Underlying(),
		"character varying": code.Base(), `struct<"user" "Mood"[], c codes>[]`: nested.ArrayOf(),
	} {
		stored, err := json.Marshal(typ)
		if err != nil {
			t.Fatal(err)
		}
		var read sql.Type
		if err := json.Unmarshal(stored, &read); err != nil || read != typ || read.String() != want {
			t.Errorf("%s was read as %s, with error %v", want, read, err)
		}
	}
	if mood == sql.NewEnum(20000, "Mood", "sad") {
		t.Error("two versions of a type are equal")
	}
}

func TestEnumValuesSortAsTheirLabelsStand(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var d sql.Definition
		for i := range 300 {
			places := []int{0, i, i / 2, random.IntN(i + 1)}
			d.InsertLabel(places[seed%4], fmt.Sprint(random.Int(), " x"))
		}
		for i := 1; i < len(d.Labels); i++ {
			below, above := d.Labels[i-1].Value().Bytes, d.Labels[i].Value().Bytes
			if bytes.Compare(below, above) >= 0 || d.Labels[i-1].Order >= d.Labels[i].Order || string(sql.EnumLabel(above)) != d.Labels[i].Name {
				t.Fatalf("seed %d: %q stands before %q", seed, below, above)
			}
		}
	}
}
