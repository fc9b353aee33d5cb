package connector_test

import (
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/storage"
)

// A row has a value of each of these types, in this spelling.
var (
	allKinds  = []sql.Kind{sql.Int8, sql.Bool, sql.Float4, sql.Float8, sql.Text, sql.Bytea, sql.Date, sql.Time, sql.Timestamp, sql.Timestamptz, sql.Interval, sql.UUID, sql.JSONB, sql.Numeric}
	allValues = `1|t|1.1|NaN|é,"x|\x00ff|1969-12-31|01:02:03.5|2024-02-29 01:02:03.000004|2024-02-29 01:02:03+00|1 mon 02:00:00|` +
		`a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{"a": "b"}|1234|-1.50|{"\\x01",NULL}`
	allNull = "2" + strings.Repeat("|NULL", 15)
)

// asSink makes a source's connector that of a sink with a column of each type, keyed by the first.
func asSink(obj *catalog.Object, format, encode string) *catalog.Object {
	obj.Kind, obj.Connector.Format, obj.Connector.Encode, obj.Columns = catalog.Sink, format, encode, nil
	obj.Key, obj.Unique, obj.AppendOnly = []int{0}, true, format == "plain"
	obj.ID = 1 // It is in a catalog, so the output that a check finds is its own.
	for _, k := range allKinds {
		obj.Columns = append(obj.Columns, catalog.Column{Name: "c" + string(rune('z'-len(obj.Columns))), Type: k.Type()})
	}
	decimal, _ := sql.Numeric.Type().WithModifiers(6, 2)
	obj.Columns = append(obj.Columns, catalog.Column{Name: "price", Type: decimal}, catalog.Column{Name: "list", Type: sql.Bytea.Type().ArrayOf()})
	return obj
}

// write writes an epoch of rows, each retracted if it starts with a minus.
func write(t *testing.T, w *connector.Writer, obj *catalog.Object, epoch changelog.Epoch, rows ...string) {
	t.Helper()
	must(t, w.Write(t.Context(), epoch, scanOf(t, obj, rows...)))
}

func scanOf(t *testing.T, obj *catalog.Object, rows ...string) connector.Scan {
	t.Helper()
	b := changelog.NewBatch(obj.Types(), 0)
	for _, row := range rows {
		row, retracted := strings.CutPrefix(row, "-")
		for i, text := range strings.Split(row, "|") {
			if text == "NULL" {
				b.Columns[i].AppendNull()
			} else {
				must(t, codec.ParseInto(b.Columns[i], []byte(text), time.UTC))
			}
		}
		b.Weights = append(b.Weights, map[bool]int64{true: -1, false: 1}[retracted])
	}
	return func(yield func(*changelog.Batch) error) error { return yield(b) }
}

func openWriter(t *testing.T, obj *catalog.Object, env connector.Env) *connector.Writer {
	t.Helper()
	state := connector.SinkState{Identity: "one"}
	state.BeginSession("first")
	return openFrom(t, obj, env, state)
}

// openFrom opens a writer in the last of a state's sessions.
func openFrom(t *testing.T, obj *catalog.Object, env connector.Env, state connector.SinkState) *connector.Writer {
	t.Helper()
	_, err := connector.Check(t.Context(), obj, env)
	must(t, err)
	_, err = connector.Provision(t.Context(), obj, env)
	must(t, err)
	w, err := connector.OpenWriter(t.Context(), obj, connector.WriteOptions{
		Files: env.Files, State: state, Session: state.Sessions[len(state.Sessions)-1].Name, Scratch: storage.Scratch, MaxBytes: 1 << 20,
	})
	must(t, err)
	t.Cleanup(w.Close)
	return w
}

func TestSinksReadBackOnce(t *testing.T) {
	registry := srfake.New()
	t.Cleanup(registry.Close)
	for _, form := range []string{"kafka plain json", "kafka upsert json", "kafka debezium json", "kafka plain avro", "kafka debezium avro",
		"file plain json", "file plain csv", "file debezium json"} {
		t.Run(form, func(t *testing.T) {
			words, env := strings.Fields(form), connector.Env{Files: folder(t)}
			obj := source("connector", "file", "path", "out")
			if words[0] == "kafka" {
				obj = startBroker(t).source()
			}
			if words[2] == "avro" {
				registry.Reset()
				obj.Connector.Options["schema.registry"] = registry.URL()
			}
			first := openWriter(t, asSink(obj, words[1], words[2]), env)
			write(t, first, obj, 1, allValues)
			must(t, first.Commit(t.Context(), 1))
			write(t, first, obj, 2, allNull) // and never committed
			second := openWriter(t, obj, env)
			write(t, second, obj, 1, allValues)
			write(t, second, obj, 2, allNull)
			must(t, second.Commit(t.Context(), 2))
			obj.Kind = catalog.Table
			wantRows(t, sorted(follow(t, obj, connector.ReadOptions{Files: env.Files}).flush()), allValues, allNull)
		})
	}
}

// A second server knows each type's value again in what the first wrote, and sends only the difference.
func TestEveryFormatIsReconciled(t *testing.T) {
	registry := srfake.New()
	t.Cleanup(registry.Close)
	twoLines := strings.Replace(strings.Replace(allValues, "1|", "3|", 1), "é", "a\nb", 1)
	for _, form := range []string{"kafka plain json", "kafka upsert json", "kafka debezium json", "kafka plain avro", "kafka upsert avro",
		"kafka debezium avro", "file plain json", "file plain csv", "file plain parquet", "file debezium json"} {
		t.Run(form, func(t *testing.T) {
			words, env := strings.Fields(form), connector.Env{Files: folder(t)}
			obj := source("connector", "file", "path", "out")
			if words[0] == "kafka" {
				obj = startBroker(t).source()
			}
			if words[2] == "avro" {
				registry.Reset()
				obj.Connector.Options["schema.registry"] = registry.URL()
			}
			first := openWriter(t, asSink(obj, words[1], words[2]), env)
			state := first.State()
			changed := strings.Replace(allValues, "|t|", "|f|", 1)
			write(t, first, obj, 1, changed, twoLines)
			want := []string{allValues, allNull, twoLines}
			wantSent := int64(1)
			if obj.AppendOnly {
				write(t, first, obj, 2, allValues)
				want = append(want, changed)
			} else {
				// Only the first server has this key.
				write(t, first, obj, 2, "-"+changed, allValues, strings.Replace(allValues, "1|", "4|", 1))
				wantSent = 2
			}
			if words[0] == "kafka" && words[1] == "debezium" {
				wantSent++ // a tombstone follows the delete
			}
			must(t, first.Commit(t.Context(), 2))

			state.EndSession(0, 0)
			state.BeginSession("second")
			state.Takeover, state.Snapshot = true, !obj.AppendOnly
			second := openFrom(t, obj, env, state)
			warning, err := second.Reconcile(t.Context(), connector.Backlog{Changes: scanOf(t, obj, want...), Through: 1, Dropped: scanOf(t, obj)})
			must(t, err)
			must(t, second.Settle(t.Context()))
			if sent := second.State().Receipt.Records - first.State().Receipt.Records; sent != wantSent || warning != nil {
				t.Errorf("sent %d records, want %d; the warning is %v", sent, wantSent, warning)
			}
			if err := first.Check(t.Context()); !errors.Is(err, connector.ErrInterrupted) {
				t.Errorf("the first writer's check gave %v", err)
			}
			if words[2] == "parquet" {
				return
			}
			obj.Kind = catalog.Table
			got := follow(t, obj, connector.ReadOptions{Files: env.Files}).flush()
			if !obj.AppendOnly {
				// A deletion is read as its key alone.
				got, want = lastOfEachKey(got), append(want, "4"+strings.Repeat("|NULL", 15))
			}
			wantRows(t, sorted(got), sorted(want)...)
		})
	}
}

func lastOfEachKey(rows []string) []string {
	last := map[string]string{}
	for _, row := range rows {
		key, _, _ := strings.Cut(row, "|")
		last[key] = row
	}
	return slices.Collect(maps.Values(last))
}

func TestKeyedSinkWritesNetChanges(t *testing.T) {
	env := connector.Env{Files: folder(t)}
	obj := asSink(source("connector", "file", "path", "."), "debezium", "json")
	obj.Columns = []catalog.Column{{Name: "k", Type: sql.Int4.Type()}, {Name: "v", Type: sql.Text.Type()}}
	w := openWriter(t, obj, env)
	write(t, w, obj, 1, "1|c", "1|b", "-1|a", "-1|b", "-2|same", "2|same", "-3|gone", "4|new")
	must(t, w.Commit(t.Context(), 1))
	names, err := fs.Glob(env.Files.FS(), "part-*")
	must(t, err)
	text, err := env.Files.ReadFile(names[0])
	must(t, err)
	var got []string
	for line := range strings.Lines(string(text)) {
		change, _, _ := strings.Cut(line, `,"source"`)
		got = append(got, strings.ReplaceAll(change, `"`, ""))
	}
	wantRows(t, got, "{before:{k:1,v:a},after:{k:1,v:c}", "{before:null,after:{k:4,v:new}", "{before:{k:3,v:gone},after:null")
}

func TestParquetSink(t *testing.T) {
	env := connector.Env{Files: folder(t)}
	obj := asSink(source("connector", "file", "path", "."), "plain", "parquet")
	w := openWriter(t, obj, env)
	write(t, w, obj, 1, allValues, allNull)
	must(t, w.Commit(t.Context(), 1))
	names, err := fs.Glob(env.Files.FS(), "*.parquet")
	must(t, err)
	type row struct {
		ID   int64   `parquet:"cz,optional"`
		Text *string `parquet:"cv,optional"`
		Day  int32   `parquet:"ct,optional,date"`
	}
	rows, err := parquet.ReadFile[row](env.Files.Name() + "/" + names[0])
	must(t, err)
	if len(rows) != 2 || rows[0].ID != 1 || *rows[0].Text != `é,"x` || rows[0].Day != -1 || rows[1].Text != nil {
		t.Fatalf("got %+v", rows)
	}
}

func TestAvroSchemasEvolveThroughAnOutage(t *testing.T) {
	registry := srfake.New()
	t.Cleanup(registry.Close)
	address, err := url.Parse(registry.URL())
	must(t, err)
	var refusals atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusals.Add(-1) >= 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		httputil.NewSingleHostReverseProxy(address).ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	obj := asSink(startBroker(t).source(), "upsert", "avro")
	obj.Connector.Options["schema.registry"] = proxy.URL
	all := obj.Columns
	for i, row := range []string{"1", "2|t"} {
		obj.Columns = all[:i+1]
		w := openWriter(t, obj, connector.Env{})
		write(t, w, obj, changelog.Epoch(i+1), row)
		must(t, w.Commit(t.Context(), changelog.Epoch(i+1)))
	}
	columns, key, err := connector.Columns(t.Context(), obj.Connector, connector.Env{})
	if must(t, err); !slices.EqualFunc(columns, all[:2], func(a, b catalog.Column) bool { return a.Name == b.Name && a.Type == b.Type }) || !slices.Equal(key, []string{"cz"}) {
		t.Fatalf("got columns %v and key %v", columns, key)
	}
	end, err := connector.End(t.Context(), obj, connector.Env{})
	must(t, err)
	refusals.Store(3)
	rows, err := follow(t, obj, connector.ReadOptions{Until: &end}).rest()
	must(t, err)
	wantRows(t, sorted(rows), "1|NULL", "2|t")
}
