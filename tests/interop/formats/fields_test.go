package formats_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

func TestColumnsAreReadFromTheirFields(t *testing.T) {
	r := newRig(t)
	const columns = "k int FIELD 'id' PRIMARY KEY, amount int FIELD 'Amt', amt AS amount * 2, id text FIELD 'amount'"
	r.table(t, columns, "PLAIN").send(`^{"id":1,"amt":5,"amount":"a","k":9}`, `^{"id":2,"amt":"x"}`).has("1|5|10|a").rejected(`column "amount"`)
	r.table(t, columns, "UPSERT").send(`{"id":1}^{"amt":5}`, `{"id":2}^{"amt":6}`, `{"id":1}^`).has("2|6|12|NULL")
	r.table(t, columns, "DEBEZIUM").send(
		`{"id":1}^`+pg("c", "", `{"id":1,"amt":5,"amount":"a"}`), `{"id":2}^`+pg("c", "", `{"id":2,"amt":6}`), `{"id":2}^`+pg("d", `{"id":2}`, ""),
	).has("1|5|10|a")
	r.table(t, columns, "MAXWELL").send(`^{"database":"d","table":"t","type":"insert","data":{"id":1,"amt":5}}`).has("1|5|10|NULL")
	r.table(t, columns, "CANAL").send(`^{"database":"d","table":"t","type":"INSERT","data":[{"id":"1","amt":"5"}]}`).has("1|5|10|NULL")
}

func TestRenamedColumnsKeepTheirFields(t *testing.T) {
	x := newRig(t).table(t, "a int PRIMARY KEY, b text", "UPSERT").send(`{"a":1}^{"b":"one"}`).has("1|one")
	x.Exec("CREATE MATERIALIZED VIEW v AS SELECT count(b) AS n FROM t1")
	for _, rename := range []string{"a TO swapping", "b TO a", "swapping TO b"} {
		x.Exec("ALTER TABLE t1 RENAME " + rename)
	}
	x.send(`{"a":2}^{"b":"two"}`).has("1|one", "2|two")
	x.Restart()
	x.Exec("ALTER TABLE t1 ADD c int FIELD 'see', ADD d int")
	x.send(`{"a":3}^{"b":"three","c":1,"see":2,"d":3}`, `{"a":1}^`).has("2|two|NULL|NULL", "3|three|2|3")
	if got := x.Rows("SELECT b, a, n FROM t1, v WHERE b = 3"); !slices.Equal(got, []string{"3|three|2"}) {
		t.Errorf("got %q", got)
	}
}

func TestFilesAreReadByFields(t *testing.T) {
	s := server.Start(t, engine.Options{})
	folder := filepath.Join(s.Options.Files, "day=7")
	must(t, os.Mkdir(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, "a.csv"), []byte("\ufeffamount,amt\r\n1,2\r\n"), 0o600))
	type row struct {
		Amount int32 `parquet:"amount"`
		Amt    int32 `parquet:"amt"`
	}
	must(t, parquet.WriteFile(filepath.Join(folder, "a.parquet"), []row{{1, 2}}))
	for _, encode := range []string{"csv", "parquet"} {
		s.Exec("CREATE SOURCE s (day AS amount + 1, amount int FIELD 'amt', d int FIELD 'day') WITH (connector = 'file', path = '*/*." + encode + "') FORMAT PLAIN ENCODE " + encode)
		s.Exec("ALTER SOURCE s RENAME amount TO total")
		if got := s.Rows("SELECT day, total, d FROM s"); !slices.Equal(got, []string{"3|2|7"}) {
			t.Errorf("%s gives %q", encode, got)
		}
		s.Exec("DROP SOURCE s")
	}
}

func TestFieldsThatAreRefused(t *testing.T) {
	s := server.Start(t, engine.Options{})
	const with = " WITH (connector = 'file', path = 'a') FORMAT PLAIN ENCODE JSON"
	s.Exec("CREATE SOURCE s (a int, field text)" + with)
	s.Exec("ALTER SOURCE s RENAME a TO b")
	for statement, code := range map[string]string{
		"CREATE TABLE t (a int FIELD 'b')":                         "42P16",
		"CREATE TABLE t (a int, b int FIELD 'c' AS a + 1)" + with:  "42P16",
		"CREATE TABLE t (a int, b int FIELD 'a')" + with:           "42701",
		"CREATE TABLE t (a int FIELD 'b', b int)" + with:           "42701",
		"CREATE TABLE t (a int FIELD '')" + with:                   "42602",
		"CREATE TABLE t (a int FIELD 'b' FIELD 'c')" + with:        "42601",
		"CREATE TABLE t (a int, PRIMARY KEY (a) FIELD 'b')" + with: "42601",
		"ALTER SOURCE s ADD a int":                                 "42701",
		"ALTER SOURCE s DROP b FIELD 'a'":                          "42601",
	} {
		if _, err := server.Query(t.Context(), s.Conn, statement); server.Code(err) != code {
			t.Errorf("%s gives %v, want %s", statement, err, code)
		}
	}
	s.Exec("ALTER SOURCE s ADD a int FIELD 'c'")
}
