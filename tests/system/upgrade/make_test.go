package upgrade_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage/simdisk"
)

var remake = flag.Bool("make", false, "write the fixture of the present format")

func TestMakeFixture(t *testing.T) {
	if !*remake {
		t.Skip("runs with -make")
	}
	recordSystemRelations(t)
	dir, disk := t.TempDir(), simdisk.New(0)
	write := func(name, text string) {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for round := range rounds {
		write(fmt.Sprintf("rounds/%d.sql", round), statements(t, round))
		write(fmt.Sprintf("rounds/%d.jsonl", round), events(round))
	}
	write("functions.txt", functionNames())
	files := filepath.Join(dir, "files")
	check(t, os.Mkdir(files, 0o700))
	d := open(t, dir, 0, engine.Options{Dir: "/data", FS: disk, Files: files, Tuning: engine.Tuning{Workers: 3, CheckpointInterval: time.Hour}})
	d.play(0)
	d.Restart()
	d.play(1)
	store, err := disk.OpenDir("/data/store")
	check(t, err)
	check(t, errors.Join(store.Sync(), store.Close())) // or the files that Pebble has deleted would come back
	survivor := disk.Crash()
	check(t, d.Stop())
	copyOut(t, survivor, "/data", write)

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	check(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), os.WriteFile(newest, packed.Bytes(), 0o600)))
}

func copyOut(t *testing.T, disk *simdisk.Disk, path string, write func(name, text string)) {
	if names, err := disk.List(path); err == nil {
		for _, name := range names {
			copyOut(t, disk, disk.PathJoin(path, name), write)
		}
		return
	}
	f, err := disk.Open(path)
	check(t, err)
	data, err := io.ReadAll(f)
	check(t, errors.Join(err, f.Close()))
	write(path, string(data))
}

func functionNames() string {
	var ids []string
	for _, f := range function.All() {
		ids = append(ids, f.ID)
	}
	for _, f := range aggregate.All() {
		ids = append(ids, f.ID)
	}
	return strings.Join(ids, "\n")
}

// events returns a round's messages: some in order, one tardy, one late and one that cannot be decoded.
func events(round int) string {
	var lines strings.Builder
	for i, minute := range []int{0, 3, 4, 11, 12, 25, 40, 41, 55, 58, 54, 20} {
		fmt.Fprintf(&lines, `{"k": %d, "v": %d, "at": "2023-12-31 %02d:%02d:00"}`+"\n", i%4, (i+1)*(round+2)%11+round, round, minute)
	}
	return lines.String() + fmt.Sprintf("round %d\n", round)
}

// statements returns a round's script. Each is changes.sql with the round for $round, and the first defines everything.
func statements(t *testing.T, round int) string {
	changes := strings.ReplaceAll(read(t, "testdata", "changes.sql"), "$round", fmt.Sprint(round))
	var values []string
	for _, c := range columnTypes() {
		values = append(values, sample(c, round))
	}
	changes += fmt.Sprintf("INSERT INTO every_type VALUES (%d, %s);\nINSERT INTO every_type (id) VALUES (%d);\nDELETE FROM every_type WHERE id IN (%d, %d);\n",
		round, strings.Join(values, ", "), 10+round, round-3, 10+round-2)
	if round > 0 {
		return changes
	}
	return read(t, "testdata", "schema.sql") + typeDefinitions() + changes + read(t, "testdata", "replace.sql")
}

// typeDefinitions makes a table with a column of each type, and views that group by them and sum them up.
func typeDefinitions() string {
	var columns, keys, calls []string
	for _, c := range columnTypes() {
		if columns = append(columns, "c_"+c.Name()+" "+typeName(c)); function.Comparable(c) {
			keys = append(keys, "c_"+c.Name())
		}
	}
	for i, f := range accumulated() {
		args := []string{"*"}
		for at, p := range f.Params {
			if args = append(args[:at], "c_"+p.Type.Name()); p.Type.Kind == function.Any {
				args[at] = "c_text"
			}
		}
		calls = append(calls, fmt.Sprintf("%s(%s) AS f%d", f.Name, strings.Join(args, ", "), i))
	}
	return fmt.Sprintf(`CREATE TABLE every_type (id int PRIMARY KEY, %s);
CREATE MATERIALIZED VIEW every_key AS SELECT %[2]s, count(*) FROM every_type GROUP BY %[2]s;
CREATE MATERIALIZED VIEW every_sum AS SELECT %s FROM every_type;
`, strings.Join(columns, ", "), strings.Join(keys, ", "), strings.Join(calls, ", "))
}

// columnTypes lists the types that a column can have.
func columnTypes() []sql.Type {
	return slices.DeleteFunc(sql.Types(), func(t sql.Type) bool { return t.Kind == sql.Unknown || t.Kind == sql.Record || t.Kind == sql.Void })
}

// accumulated lists the aggregates that each have a stored state of their own.
func accumulated() []*aggregate.Signature {
	return slices.DeleteFunc(aggregate.All(), func(f *aggregate.Signature) bool { return f.Class != aggregate.Accumulated })
}

func typeName(t sql.Type) string {
	if t.Array {
		return typeName(t.Elem()) + "[]"
	}
	return `pg_catalog."` + t.Name() + `"`
}

// samples has two values of each kind for which a small number will not do.
var samples = map[sql.Kind][2]string{
	sql.Bool: {"t", "f"}, sql.Bytea: {`\x000102ff`, ""}, sql.Text: {"é\x01", ""}, sql.Character: {"a  ", "a"},
	sql.Int8: {"-9007199254740993", "77"}, sql.Float4: {"-0", "1.5"}, sql.Float8: {"1e-7", "-2.25"}, sql.Numeric: {"-123456789012345678901234.50", "0.001"},
	sql.Date: {"1969-12-31", "infinity"}, sql.Time: {"00:00:00.000001", "23:59"}, sql.Interval: {"1 mon -2 days 3 s", "30 days"},
	sql.Timestamp: {"1900-01-01 01:02:03.456", "-infinity"}, sql.Timestamptz: {"2024-03-31 02:30+02", "2000-01-01"},
	sql.UUID: {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000000"},
	sql.JSON: {`{"b": 1,  "a": [2]}`, "null"}, sql.JSONB: {`{"b": 1.50, "a": [true, null, "x"]}`, `"s"`},
	sql.Timetz: {"00:00:00.000001+05:45", "24:00-08"}, sql.Bit: {"0110", ""}, sql.Varbit: {"1", "000000001"},
	sql.Inet: {"10.1.2.3/8", "::ffff:1.2.3.4"}, sql.CIDR: {"10.1/16", "2001:db8::/32"},
	sql.MACAddr: {"08:00:2b:01:02:03", "00:00:00:00:00:00"}, sql.MACAddr8: {"08:00:2b:01:02:03:04:05", "ff:ff:ff:ff:ff:ff:ff:ff"},
	sql.JSONPath: {`strict $.a[*] ? (@ > 1)`, `(1 * 2).abs() + 3`},
}

func sample(t sql.Type, round int) string {
	if t.Array {
		return fmt.Sprintf("ARRAY[%s, NULL]", sample(t.Elem(), round))
	}
	texts, ok := samples[t.Kind]
	if !ok {
		texts = [2]string{"1", "7"}
	}
	return "'" + texts[round%2] + "'::" + typeName(t)
}
