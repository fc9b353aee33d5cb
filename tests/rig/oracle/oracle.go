// Package oracle runs the same statements on Weir and on PostgreSQL, where a
// materialized view is a plain one, and compares what they answer.
package oracle

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// StartWeir runs a server in memory, with the options that must change no answer drawn from r.
func StartWeir(t testing.TB, r *rand.Rand) *server.Server {
	t.Helper()
	return server.Start(t, engine.Options{Dir: "data", FS: vfs.NewMem(), Tuning: RandomTuning(r)})
}

// RandomTuning draws the options that must change no answer.
func RandomTuning(r *rand.Rand) engine.Tuning {
	return engine.Tuning{
		Workers:            1 + r.IntN(4),
		BatchRows:          1 << r.IntN(11),
		CacheBytes:         []int64{-1, 4 << 10, 64 << 20}[r.IntN(3)],
		CheckpointInterval: []time.Duration{time.Nanosecond, time.Millisecond, time.Hour}[r.IntN(3)],
		StepTime:           RandomStepTime(r),
	}
}

// RandomStepTime draws the time after which a view lags: at every step, now and then, or hardly ever.
func RandomStepTime(r *rand.Rand) time.Duration {
	return []time.Duration{time.Nanosecond, 100 * time.Microsecond, 0, 0}[r.IntN(4)]
}

// twoDialects matches /*weir*/ Weir's words /*postgres: PostgreSQL's words */.
var twoDialects = regexp.MustCompile(`/\*weir\*/.*?/\*postgres: (.*?) \*/`)

// ForPostgres returns a statement as PostgreSQL is to run it.
func ForPostgres(statement string) string {
	statement = twoDialects.ReplaceAllString(statement, "$1")
	return strings.NewReplacer("MATERIALIZED VIEW", "VIEW", " APPEND ONLY", "").Replace(statement)
}

// An Answer is what a statement gave.
type Answer struct {
	// Rows is sorted, unless the statement ends in ORDER BY.
	Rows []string
	Err  error
}

// Ask runs a statement.
func Ask(t testing.TB, conn *pgx.Conn, statement string) Answer {
	t.Helper()
	rows, err := server.Query(t.Context(), conn, statement)
	if err != nil && (server.Code(err) == "" || conn.IsClosed()) {
		t.Fatalf("%s\n%v", statement, err)
	}
	if !isOrdered(statement) {
		slices.Sort(rows)
	}
	return Answer{rows, err}
}

var innermost = regexp.MustCompile(`\([^()]*\)`)

func isOrdered(statement string) bool {
	for innermost.MatchString(statement) {
		statement = innermost.ReplaceAllString(statement, "")
	}
	return strings.Contains(statement, "ORDER BY") || strings.HasPrefix(statement, "EXPLAIN")
}

// Lines returns the rows, or the error's SQLSTATE.
func (a Answer) Lines() []string {
	if a.Err != nil {
		return []string{"ERROR " + server.Code(a.Err)}
	}
	return a.Rows
}

// Equal reports whether both have the same rows or the same SQLSTATE.
func (a Answer) Equal(b Answer) bool { return slices.Equal(a.Lines(), b.Lines()) }

func (a Answer) String() string {
	const shown = 40
	if a.Err != nil {
		return "  " + a.Err.Error()
	}
	return fmt.Sprintf("  %s\n  (%d rows)", strings.Join(a.Rows[:min(shown, len(a.Rows))], "\n  "), len(a.Rows))
}

// A Pair is a Weir and a PostgreSQL database that hold the same.
type Pair struct {
	Weir     *server.Server
	Postgres *pgx.Conn

	t     testing.TB
	views []string
}

// NewPair pairs two empty databases.
func NewPair(t testing.TB, weir *server.Server, postgres *pgx.Conn) *Pair {
	return &Pair{Weir: weir, Postgres: postgres, t: t}
}

// Ask runs a statement on both.
func (p *Pair) Ask(statement string) (weir, postgres Answer) {
	p.t.Helper()
	return Ask(p.t, p.Weir.Conn, statement), Ask(p.t, p.Postgres, ForPostgres(statement))
}

var createsView = regexp.MustCompile(`^CREATE MATERIALIZED VIEW (\w+)`)

// Run runs a statement on both, and ends the test unless they agree. It returns their answer.
func (p *Pair) Run(statement string) Answer {
	p.t.Helper()
	got, want := p.Ask(statement)
	if !got.Equal(want) {
		p.t.Fatalf("%s\nWeir (%+v):\n%s\nPostgreSQL:\n%s", statement, p.Weir.Options.Tuning, got, want)
	}
	if m := createsView.FindStringSubmatch(statement); m != nil && want.Err == nil {
		p.views = append(p.views, m[1])
	}
	return want
}

// Exec is Run for a statement that has to succeed.
func (p *Pair) Exec(statement string) Answer {
	p.t.Helper()
	answer := p.Run(statement)
	if answer.Err != nil {
		p.t.Fatalf("%s\n%v", statement, answer.Err)
	}
	return answer
}

// CheckViews ends the test unless both agree on every materialized view that Run has made.
func (p *Pair) CheckViews() {
	p.t.Helper()
	for _, view := range p.views {
		p.Run("SELECT * FROM " + view)
	}
}

// ReadFile returns a file's text.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Statements returns those of a file in which each ends a line with a semicolon.
func Statements(t testing.TB, path string) []string {
	t.Helper()
	var statements []string
	for s := range strings.SplitSeq(comment.ReplaceAllString(ReadFile(t, path), ""), ";\n") {
		if s = strings.TrimSpace(s); s != "" {
			statements = append(statements, s)
		}
	}
	return statements
}

var comment = regexp.MustCompile(`(?m)^--.*\n`)
