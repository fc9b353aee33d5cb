// Package upgrade_test opens a data folder of every format that there has been.
//
// A fixture is a zip of a folder as a crash left it, with the source's file,
// the statements that made it and the ones to go on with. It is never remade
// once its format has been released. make_test.go makes that of a new format.
package upgrade_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/tests/rig/server"
)

// A fixture's rounds each add a file for the source and run some statements.
// The checkpoint holds the first, and the journal the second.
const storedRounds, rounds = 2, 4

var newest = fmt.Sprintf("testdata/format-%d.zip", storage.FormatVersion)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func unpack(t *testing.T, fixture string) (dir string) {
	archive, err := zip.OpenReader(fixture)
	if err != nil {
		t.Fatalf("%v; go test ./tests/system/upgrade -run TestMakeFixture -make makes the fixture of a new format", err)
	}
	dir = t.TempDir()
	check(t, errors.Join(os.CopyFS(dir, archive), archive.Close()))
	return dir
}

func read(t *testing.T, path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(data)
}

// A database plays a fixture's rounds, with a clock that moves by an hour in each.
type database struct {
	*server.Server
	t       *testing.T
	fixture string
	round   *atomic.Int64
	// standsForFormat1 says that the database is to be compared with one that format 1 began.
	standsForFormat1 bool
}

func open(t *testing.T, fixture string, round int, options engine.Options) database {
	d := database{t: t, fixture: fixture, round: new(atomic.Int64)}
	d.round.Store(int64(round))
	options.Now = func() time.Time { return time.Date(2024, 1, 1, int(d.round.Load()), 30, 0, 0, time.UTC) }
	d.Server = server.Start(t, options)
	return d
}

func (d database) play(round int) {
	d.round.Store(int64(round))
	events := fmt.Sprintf("%d.jsonl", round)
	check(d.t, os.WriteFile(filepath.Join(d.Options.Files, events), []byte(read(d.t, d.fixture, "rounds", events)), 0o600))
	if round > 0 {
		d.Exec("FLUSH") // so that a lookup meets the same rows each time
	}
	for statement := range strings.SplitSeq(read(d.t, d.fixture, "rounds", fmt.Sprintf("%d.sql", round)), ";\n") {
		d.Exec(statement)
	}
	d.Exec("FLUSH")
}

// contents returns the rows of every table and view, and what has been rejected.
func (d database) contents() map[string][]string {
	all := map[string][]string{}
	queries := d.Rows(`SELECT 'TABLE ' || table_name FROM information_schema.tables WHERE table_schema = 'public' AND table_name <> 'events'
		UNION SELECT 'TABLE ' || name FROM weir.views`)
	for _, query := range append(queries, "SELECT view, sqlstate, message, rows FROM weir.view_errors", "SELECT source, payload FROM weir.dead_letters",
		lateSinceStored, "SELECT name, status FROM weir.sinks") {
		asked := query
		if d.standsForFormat1 && query == "TABLE hopping" {
			asked = hoppingInFormat1
		}
		all[query] = slices.Sorted(slices.Values(d.Rows(asked)))
	}
	return all
}

// Format 1 left a late row out of every view, and named none in the log.
const lateSinceStored = "SELECT source, view, event_time FROM weir.late_rows WHERE event_time >= '2023-12-31 02:00'"

// Under allowed_lateness = '0', format 1 also left out the row of minute 54, whose windows were open.
const hoppingInFormat1 = `SELECT window_end, count - (SELECT count(*) FROM (VALUES (timestamp '2023-12-31 00:54'), ('2023-12-31 01:54')) v (at)
	WHERE at < window_end AND at >= window_end - INTERVAL '1 hour') FROM hopping`

// dropLateEvents removes from a fixture's script the events that format 1 had left out of everything.
func dropLateEvents(t *testing.T, fixture string) {
	for round := range storedRounds {
		path := filepath.Join(fixture, "rounds", fmt.Sprintf("%d.jsonl", round))
		timely := slices.DeleteFunc(slices.Collect(strings.Lines(read(t, path))), func(line string) bool { return strings.Contains(line, ":20:00") })
		check(t, os.WriteFile(path, []byte(strings.Join(timely, "")), 0o600))
	}
}

// Each folder must go on as one does that this release has made from the same statements.
func TestOldFoldersGoOnUpdatingTheirViews(t *testing.T) {
	for format := 1; format <= storage.FormatVersion; format++ {
		t.Run(fmt.Sprint("format=", format), func(t *testing.T) {
			fixture := unpack(t, fmt.Sprintf("testdata/format-%d.zip", format))
			if format == 1 {
				dropLateEvents(t, fixture)
			}
			fresh := open(t, fixture, 0, engine.Options{})
			fresh.standsForFormat1 = format == 1
			for round := range storedRounds {
				fresh.play(round)
			}
			old := open(t, fixture, storedRounds-1, engine.Options{Dir: filepath.Join(fixture, "data"), Files: filepath.Join(fixture, "files")})
			first := compare(t, old, fresh)
			last := first
			for round := storedRounds; round < rounds; round++ {
				old.play(round)
				fresh.play(round)
				last = compare(t, old, fresh)
			}
			if kept := old.Rows("SELECT source, event_time FROM weir.late_rows WHERE view IS NULL"); format == 1 && len(kept) != storedRounds {
				t.Errorf("the late rows of format 1 are now %q", kept)
			}
			for _, view := range old.Rows("SELECT 'TABLE ' || name FROM weir.views") {
				if slices.Equal(first[view], last[view]) {
					t.Errorf("%s never changes, so it shows nothing", view)
				}
			}
		})
	}
}

func compare(t *testing.T, old, fresh database) map[string][]string {
	t.Helper()
	got, want := old.contents(), fresh.contents()
	for _, query := range slices.Sorted(maps.Keys(want)) {
		if !slices.Equal(got[query], want[query]) {
			t.Errorf("after round %d: %s\ngot  %q\nwant %q", old.round.Load(), query, got[query], want[query])
		}
	}
	return got
}

// Operators are sharded by the hash of their keys, and never by the number of workers.
func TestAnyNumberOfWorkersOpensAnyFolder(t *testing.T) {
	fixture := unpack(t, newest)
	steady := open(t, fixture, 0, engine.Options{Tuning: engine.Tuning{Workers: 1}})
	rescaled := open(t, fixture, 0, engine.Options{Tuning: engine.Tuning{Workers: 3, BatchRows: 2}})
	for round, workers := range [rounds]int{1, 7, 2, 16} {
		steady.play(round)
		rescaled.play(round)
		rescaled.Options.Workers = workers
		rescaled.Restart()
		if work := rescaled.Rows("SELECT view, operator FROM weir.operators WHERE rows_in > 0"); len(work) > 0 {
			t.Errorf("a start with %d workers ran rows through %q", workers, work)
		}
		compare(t, rescaled, steady)
	}
}

// A stored plan may name any function of the release that made it.
func TestOldFunctionsKeepTheirNames(t *testing.T) {
	for format := 1; format <= storage.FormatVersion; format++ {
		for id := range strings.Lines(read(t, unpack(t, fmt.Sprintf("testdata/format-%d.zip", format)), "functions.txt")) {
			if id = strings.TrimSpace(id); function.Lookup(id) == nil && aggregate.Lookup(id) == nil {
				t.Errorf("format %d has the function %s, which is gone", format, id)
			}
		}
	}
}

func TestNewerFolderIsRefusedUntouched(t *testing.T) {
	dir := filepath.Join(unpack(t, newest), "data")
	check(t, os.WriteFile(filepath.Join(dir, "FORMAT"), fmt.Appendf(nil, "weir data folder, format %d\n", storage.FormatVersion+1), 0o600))
	files := func() map[string]string {
		all := map[string]string{}
		check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if all[path] = ""; err == nil && !entry.IsDir() {
				all[path] = read(t, path)
			}
			return err
		}))
		return all
	}
	before := files()
	if _, err := engine.Open(engine.Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "from a newer Weir") {
		t.Errorf("opening it gave %v", err)
	}
	if !maps.Equal(before, files()) {
		t.Error("the folder has changed")
	}
}

// storedCatalog returns the catalog in a fixture's checkpoint.
func storedCatalog(t *testing.T, fixture string) *catalog.Catalog {
	store, err := storage.Open(storage.Options{Dir: filepath.Join(fixture, "data"), Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	data, err := store.Meta("catalog")
	check(t, err)
	objects, err := store.MetaUnder("catalog/")
	check(t, errors.Join(err, store.Close()))
	keys, err := catalog.NewKeyring(connector.HoldsSecret, "any key")
	check(t, err)
	c, err := catalog.Decode(data, keys)
	check(t, err)
	for _, data := range objects {
		o, err := catalog.DecodeObject(data, keys)
		check(t, err)
		c.Put(o)
	}
	return c
}

// note adds what a plan uses to a set.
func note(t *testing.T, used map[string]bool, p *plan.Plan) {
	for _, n := range p.Nodes {
		if p.Version != plan.Version || n.Layout != plan.StateVersion {
			t.Fatal("plans or state have a new version, which needs a new storage.FormatVersion and its fixture")
		}
		used[n.Op.Name()] = true
		switch op := n.Op.(type) {
		case *plan.Recursive:
			note(t, used, op.Step)
		case *plan.Join:
			used[string(op.Kind)+" join"] = true
			used["threshold join"] = used["threshold join"] || op.Threshold != nil
			used["timed join"] = used["timed join"] || op.Timed()
		case *plan.Aggregate:
			for _, call := range op.Calls {
				used[call.Func] = true
			}
			for _, key := range n.Types[:len(op.Group)] {
				used["key "+key.Name()] = true
			}
			used["panes"], used["session sums"] = used["panes"] || op.Windows != nil, used["session sums"] || op.Sessions != nil
		}
	}
}

func TestFixtureUsesEveryOperatorAndType(t *testing.T) {
	// Only an ad-hoc query sorts, and no stored plan has a kept leaf.
	used := map[string]bool{new(plan.Sort).Name(): true, new(plan.Kept).Name(): true}
	for _, o := range storedCatalog(t, unpack(t, newest)).All() {
		used[string(o.Kind)], used["kept state"] = true, used["kept state"] || o.Places != nil
		for _, c := range o.Columns {
			used["column "+c.Type.Name()] = true
		}
		if o.Kind == catalog.MaterializedView {
			p, err := plan.Decode(o.Plan)
			check(t, err)
			note(t, used, p)
		}
	}
	wanted := append(plan.Operators(), "inner join", "left join", "full join", "semi join", "anti join", "mark join", "single join",
		"threshold join", "timed join", "panes", "session sums", "kept state", "table", "source", "view", "sink", "index", "sequence")
	for _, c := range columnTypes() {
		if wanted = append(wanted, "column "+c.Name()); function.Comparable(c) {
			wanted = append(wanted, "key "+c.Name())
		}
	}
	for _, f := range accumulated() {
		wanted = append(wanted, f.ID)
	}
	for _, want := range wanted {
		if !used[want] {
			t.Errorf("the fixture has no %s", want)
		}
	}
}
