package benchmarks

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/benchmarks/report"
	"github.com/weirdb/weir/tests/rig/server"
)

var catalogObjects = flag.Int("definitions", 0, "objects on the larger server of Definitions; the smaller has a tenth (default 3,000, or 300 with -short)")

// A definition makes one object of a pipeline, whose number takes the place of each #.
type definition struct {
	weir string
	// postgres, unless empty, makes the nearest thing that PostgreSQL has.
	postgres string
	// rare says that Weir too has that in nine pipelines of ten.
	rare bool
}

// on returns the statements that make the object on a server, in the pipeline with a number.
func (object definition) on(d *database, number int) string {
	if d.isPeer || object.rare && number%10 != 0 {
		return numbered(cmp.Or(object.postgres, object.weir), number)
	}
	return numbered(object.weir, number)
}

// pipeline is ten objects. A server is filled with copies of it.
var pipeline = []definition{
	{weir: `CREATE TABLE customers# (id bigint PRIMARY KEY, name text NOT NULL, region int);
		INSERT INTO customers# SELECT i, 'customer ' || i, i % 3 FROM generate_series(0, 9) i`},
	{weir: `CREATE TABLE orders# (id bigint PRIMARY KEY, customer bigint, amount numeric(12, 2), placed timestamptz DEFAULT now());
		INSERT INTO orders# SELECT i, i % 10, i FROM generate_series(1, 100) i`},
	{
		weir: `CREATE SOURCE clicks# (customer bigint, url text, at timestamptz, WATERMARK FOR at AS at - INTERVAL '5 seconds')
			WITH (connector = 'file', path = 'clicks') FORMAT PLAIN ENCODE JSON`,
		postgres: `CREATE TABLE clicks# (customer bigint, url text, at timestamptz);
			INSERT INTO clicks# VALUES (1, '/', now())`,
		rare: true,
	},
	{weir: "CREATE INDEX ON orders# (placed)"},
	{weir: "CREATE VIEW large# AS SELECT * FROM orders# WHERE amount > 50"},
	{weir: "CREATE MATERIALIZED VIEW spent# AS SELECT customer, count(*) AS n, sum(amount) AS total FROM large# GROUP BY customer"},
	{weir: `CREATE MATERIALIZED VIEW regions# AS
		SELECT region, sum(amount) AS total FROM orders# o JOIN customers# c ON c.id = o.customer GROUP BY region`},
	{weir: "CREATE MATERIALIZED VIEW visits# AS SELECT customer, count(*) AS n FROM clicks# GROUP BY customer"},
	{weir: "CREATE VIEW best# AS SELECT customer, total FROM spent# ORDER BY total DESC LIMIT 10"},
	{
		weir:     "CREATE SINK export# FROM regions# WITH (connector = 'blackhole')",
		postgres: "CREATE VIEW export# AS SELECT * FROM regions#",
	},
}

// A timedDefinition is a statement of each round, in which # stands for the number of a pipeline.
type timedDefinition struct {
	name, statement string
	// query, unless empty, must give want afterwards.
	query, want string
}

// timedDefinitions leave a server as they found it.
var timedDefinitions = []timedDefinition{
	{"CREATE TABLE", "CREATE TABLE new_table (id bigint PRIMARY KEY, note text)", "SELECT count(*) FROM new_table", "0"},
	{"CREATE VIEW", "CREATE VIEW new_view AS SELECT id FROM orders# WHERE amount > 90", "SELECT count(*) FROM new_view", "10"},
	{"CREATE INDEX", "CREATE INDEX new_index ON orders# (amount)", "SELECT count(*) FROM pg_indexes WHERE indexname = 'new_index'", "1"},
	{
		"CREATE MATERIALIZED VIEW", "CREATE MATERIALIZED VIEW new_totals AS SELECT customer, max(id) AS last FROM orders# GROUP BY customer",
		"SELECT count(*), sum(last) FROM new_totals", "10|955",
	},
	{name: "DROP MATERIALIZED VIEW", statement: "DROP MATERIALIZED VIEW new_totals"},
	{name: "DROP INDEX", statement: "DROP INDEX new_index"},
	{name: "DROP VIEW", statement: "DROP VIEW new_view"},
	{name: "DROP TABLE", statement: "DROP TABLE new_table"},
}

// A filledServer has some pipelines. Its times are reported under a measure.
type filledServer struct {
	*database
	pipelines int
	measure   report.Measure
}

// BenchmarkDefinitions times each kind of CREATE and DROP on a server with few objects, and on one with ten times as many.
// The servers take turns, so that a slow moment of the machine falls on all. Last, it times making all of the objects in one transaction.
func BenchmarkDefinitions(b *testing.B) {
	many := cmp.Or(*catalogObjects, sized(3000, 300))
	if many < 10*len(pipeline) {
		b.Fatalf("expected at least %d objects", 10*len(pipeline))
	}
	files := b.TempDir()
	check(b, os.Mkdir(filepath.Join(files, "clicks"), 0o750))
	check(b, os.WriteFile(filepath.Join(files, "clicks", "1.json"), []byte(`{"customer": 1, "url": "/", "at": "2026-09-30T12:00:00Z"}`+"\n"), 0o600))
	servers := []filledServer{
		fillServer(startWeir(b, "--files", files), many/10, report.AmongFew),
		fillServer(startWeir(b, "--files", files), many, report.AmongMany),
	}
	if !*alone {
		servers = append(servers, fillServer(startPostgres(b), many/10, report.PeerAmongFew), fillServer(startPostgres(b), many, report.PeerAmongMany))
	}

	results := make([]report.Result, len(timedDefinitions))
	for round := range *repeats * sized(100, 10) {
		for _, s := range servers {
			for i, d := range timedDefinitions {
				results[i].Add(s.measure, 1000*s.timed(numbered(d.statement, round%s.pipelines)))
				if d.query != "" && round == 0 {
					s.expect(d.query, d.want)
				}
			}
		}
	}
	for _, s := range servers {
		for number := range s.pipelines {
			s.expect(numbered("SELECT sum(total)::int, (SELECT n FROM visits#) FROM regions#", number), "5050|1")
		}
	}
	for i, d := range timedDefinitions {
		measure(b, d.name, func(_ *testing.B, r *report.Result) { r.Runs = results[i].Runs })
	}
	for _, s := range servers {
		s.stop()
	}
	measure(b, "APPLY", func(b *testing.B, r *report.Result) {
		for range *repeats {
			r.Add(report.AmongFew, defineAtOnce(startWeir(b, "--files", files), many/10))
			r.Add(report.AmongMany, defineAtOnce(startWeir(b, "--files", files), many))
			if !*alone {
				r.Add(report.PeerAmongFew, defineAtOnce(startPostgres(b), many/10))
				r.Add(report.PeerAmongMany, defineAtOnce(startPostgres(b), many))
			}
		}
	})
}

// defineAtOnce gives an empty server some objects in one transaction, and stops it. It returns the milliseconds for each object.
// Weir gets the statements as the file of an APPLY. Such a file holds no rows, so the tables are empty.
func defineAtOnce(d *database, objects int) float64 {
	defer d.stop()
	pipelines := objects / len(pipeline)
	var script strings.Builder
	for number := range pipelines {
		for _, object := range pipeline {
			create, _, _ := strings.Cut(object.on(d, number), ";")
			script.WriteString(create + ";\n")
		}
	}
	statement := "APPLY " + server.Files(map[string]string{"pipelines.sql": script.String()})
	if d.isPeer {
		statement = "BEGIN; " + script.String() + "COMMIT"
	}
	seconds := d.timed(statement)
	d.expect("SELECT count(*) FROM pg_matviews", strconv.Itoa(3*pipelines))
	d.query("%s", numbered("INSERT INTO orders# (id, customer, amount) VALUES (1, 1, 60)", pipelines-1))
	d.query("%s", numbered("REFRESH MATERIALIZED VIEW spent#", pipelines-1))
	d.expect(numbered("SELECT total::int FROM best#", pipelines-1), "60")
	return 1000 * seconds / float64(pipelines*len(pipeline))
}

// fillServer gives a server some objects, and lets it come to rest.
func fillServer(d *database, objects int, measure report.Measure) filledServer {
	s := filledServer{database: d, pipelines: objects / len(pipeline), measure: measure}
	for number := range s.pipelines {
		for _, object := range pipeline {
			d.query("%s", object.on(d, number))
		}
	}
	d.query("CHECKPOINT")
	return s
}

func numbered(statement string, pipeline int) string {
	return strings.ReplaceAll(statement, "#", strconv.Itoa(pipeline))
}
