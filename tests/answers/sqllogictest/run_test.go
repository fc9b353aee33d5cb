// Package sqllogictest runs SQLite's sqllogictest files, which are not part of
// this repository, from the folder sqllogictest under WEIR_CORPORA.
//
// Each query runs as a SELECT. Some also run as materialized views that are
// made over empty tables, filled, changed and changed back. By default a share
// of each file runs, and with -all every query does:
//
//	go test ./tests/answers/sqllogictest -all -v -timeout 1h
package sqllogictest

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

var (
	all     = flag.Bool("all", false, "run every query as a SELECT, and not a share of each file")
	selects = flag.Int("selects", 2000, "how many queries of each file to run, without -all")
	views   = flag.Int("views", 60, "how many queries of each file to run as views too")
)

// maxReports bounds the failures of one file that are printed.
const maxReports = 10

// A tally counts the queries that ran and those that gave the right answer.
type tally struct{ selects, goodSelects, views, goodViews int }

func (c tally) String() string {
	return fmt.Sprintf("%d of %d SELECTs, %d of %d views", c.goodSelects, c.selects, c.goodViews, c.views)
}

func TestFiles(t *testing.T) {
	root := filepath.Join(os.Getenv("WEIR_CORPORA"), "sqllogictest")
	var paths []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".test") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		if os.Getenv("CI") == "true" {
			t.Fatalf("no sqllogictest files under WEIR_CORPORA: %v", err)
		}
		t.Skip("set WEIR_CORPORA to a folder that holds sqllogictest/")
	}
	var total tally
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(root, path))
			if err != nil {
				t.Fatal(err)
			}
			s := server.Start(t, engine.Options{Dir: "data", FS: vfs.NewMem()})
			r := &runner{T: t, conn: s.Conn.PgConn(), tally: &total}
			r.run(parse(string(text)))
		})
	}
	t.Log(total)
}

type runner struct {
	*testing.T
	*tally
	conn    *pgconn.PgConn
	reports int
	tables  []string
	// waiting holds the queries to run as views before the tables next change.
	waiting []*view
}

// share picks n of total things, evenly spread.
func share(i, n, total int) bool { return (i+1)*n/total > i*n/total }

func (r *runner) run(records []record) {
	queries := len(slices.DeleteFunc(slices.Clone(records), func(rec record) bool { return rec.types == "" }))
	i := 0
	for _, rec := range records {
		if rec.types == "" {
			r.runViews()
			if _, err := r.query(rec.sql); (err != nil) != rec.fails {
				r.report(rec, "statement gave error %v", err)
			} else if err == nil {
				r.noteTable(rec.sql)
			}
			continue
		}
		if asView := share(i, *views, queries); asView || *all || share(i, *selects, queries) {
			if rows, ok := r.runSelect(rec); ok && asView {
				r.waiting = append(r.waiting, &view{record: rec, rows: sorted(rows)})
			}
		}
		if i++; len(r.waiting) == viewsAtOnce {
			r.runViews()
		}
	}
	r.runViews()
}

func (r *runner) runSelect(rec record) ([][]string, bool) {
	r.selects++
	rows, err := r.formatted(rec.sql, rec.types)
	if got := rec.answer(rows); err != nil || !slices.Equal(got, rec.want) {
		r.report(rec, "got %q, error %v; want %q", got, err, rec.want)
		return nil, false
	}
	r.goodSelects++
	return rows, true
}

func (r *runner) report(rec record, message string, args ...any) {
	if r.reports++; r.reports <= maxReports {
		r.Errorf("line %d: %s\n%s", rec.line, rec.sql, fmt.Sprintf(message, args...))
	}
}

// query returns the result of the last of some statements.
func (r *runner) query(statements string) (*pgconn.Result, error) {
	results, err := r.conn.Exec(r.Context(), statements).ReadAll()
	if err != nil {
		return nil, err
	}
	return results[len(results)-1], nil
}

func (r *runner) must(statements string) *pgconn.Result {
	result, err := r.query(statements)
	if err != nil {
		r.Fatalf("%s: %v", statements, err)
	}
	return result
}

func (r *runner) formatted(query, types string) ([][]string, error) {
	result, err := r.query(query)
	if err != nil {
		return nil, err
	}
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		if len(row) != len(types) {
			return nil, fmt.Errorf("%d columns for types %s", len(row), types)
		}
		for j, value := range row {
			rows[i] = append(rows[i], format(value, types[j]))
		}
	}
	return rows, nil
}
