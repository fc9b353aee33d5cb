package oracle_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/answers/oracle/internal/generate"
	"github.com/weirdb/weir/tests/rig/oracle"
	"github.com/weirdb/weir/tests/rig/postgres"
)

var queries = flag.Uint64("queries", 300, "how many random queries to compare")

const (
	queriesPerSeed = 10
	roundsPerSeed  = 6
)

// A tally counts what a run has compared.
type tally struct {
	queries, withRows int
	// excused counts the answers that were not compared, because PostgreSQL's
	// was an error: whether a row fails depends on the plan.
	answers, excused int
}

// Each query is kept as a view through rounds of changes, and also asked ad hoc.
func TestRandomQueries(t *testing.T) {
	conn := postgres.Connect(t)
	var total tally
	for seed := *firstSeed; seed < *firstSeed+*queries/queriesPerSeed; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			if reset := oracle.Ask(t, conn, "DROP SCHEMA public CASCADE; CREATE SCHEMA public;"+generate.ExactSynopses); reset.Err != nil {
				t.Fatal(reset.Err)
			}
			r := rand.New(rand.NewPCG(seed, 1))
			tr := &trial{t: t, pair: oracle.NewPair(t, oracle.StartWeir(t, r), conn), generator: generate.New(r), total: &total}
			tr.indexes = generate.New(rand.New(rand.NewPCG(seed, 2))).ComputedIndexes()
			tr.run()
		})
	}
	t.Logf("%d queries, of which %d had rows; %d answers compared, and %d not because PostgreSQL failed",
		total.queries, total.withRows, total.answers, total.excused)
	if total.withRows < total.queries/2 || total.excused > total.answers/20 {
		t.Errorf("the generator's queries test too little: %+v", total)
	}
}

// A trial is one seed's queries and changes.
type trial struct {
	t         *testing.T
	pair      *oracle.Pair
	generator *generate.Generator
	total     *tally
	indexes   []string
	history   []string
}

type subject struct {
	view, query     string
	hadRows, failed bool
}

func (tr *trial) run() {
	for _, statement := range slices.Concat(generate.Schema(), generate.Functions()) {
		tr.pair.Exec(statement)
	}
	tr.change(tr.generator.Fill())
	tr.change(generate.Indexes())
	tr.change(tr.indexes)
	subjects := make([]*subject, queriesPerSeed)
	for i := range subjects {
		s := &subject{view: fmt.Sprint("v", i), query: tr.generator.Query()}
		subjects[i] = s
		got, want := tr.pair.Ask("CREATE MATERIALIZED VIEW " + s.view + " AS " + s.query)
		if got.Err != nil || want.Err != nil {
			tr.fail(s, "CREATE", got, want)
		}
	}
	for round := range roundsPerSeed {
		for i, s := range subjects {
			tr.compare(s, round == i%roundsPerSeed)
		}
		if round < roundsPerSeed-1 {
			tr.change([]string{tr.generator.Change(), tr.generator.Change(), tr.generator.Change()})
		}
	}
	for _, s := range subjects {
		tr.total.queries++
		if s.hadRows {
			tr.total.withRows++
		}
	}
}

func (tr *trial) change(statements []string) {
	for _, statement := range statements {
		tr.history = append(tr.history, statement+";")
		tr.pair.Run(statement)
	}
}

func (tr *trial) compare(s *subject, adHocToo bool) {
	if s.failed {
		return
	}
	got, want := tr.pair.Ask("SELECT * FROM " + s.view)
	if want.Err != nil {
		tr.total.excused++
		return
	}
	tr.total.answers++
	s.hadRows = s.hadRows || len(want.Rows) > 0
	if !got.Equal(want) {
		tr.fail(s, "view", got, want)
		return
	}
	if adHocToo {
		tr.total.answers++
		if got = oracle.Ask(tr.t, tr.pair.Weir.Conn, "SELECT * FROM ("+s.query+") whole"); !got.Equal(want) {
			tr.fail(s, "ad hoc", got, want)
		}
	}
}

func (tr *trial) fail(s *subject, form string, got, want oracle.Answer) {
	s.failed = true
	tr.t.Errorf("%s: %s\nWeir (%+v):\n%s\nPostgreSQL:\n%s\nafter:\n%s",
		form, s.query, tr.pair.Weir.Options.Tuning, got, want, strings.Join(tr.history, "\n"))
}
