package sinks_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the test with two servers")
	moves = flag.Int("moves", 50, "how many moves that test makes")
)

// A twin is one of two servers that were made from one backup.
type twin struct {
	data    string
	server  *process.Server // nil while it is down
	conn    *pgx.Conn
	resumed bool
}

// A duel runs two twins against the same sinks.
type duel struct {
	*rand.Rand
	t             *testing.T
	broker        *kafka.Broker
	binary, files string
	twins         [2]*twin
	// owner was resumed last.
	owner *twin
	// produced holds the source's rows.
	produced []string
}

func TestTwoServersFromOneBackup(t *testing.T) {
	binary, err := process.Build(t.Context(), t.TempDir())
	must(t, err)
	kafka.Each(t, func(t *testing.T, b *kafka.Broker) {
		t.Logf("seed %d", *seed)
		d := &duel{Rand: rand.New(rand.NewPCG(*seed, 0)), t: t, broker: b, binary: binary}
		d.setUp()
		for range *moves {
			d.move(d.twins[d.IntN(2)])
		}
		for _, w := range d.twins {
			d.resume(w)
			d.produce()
			d.verify()
		}
	})
}

func (d *duel) setUp() {
	t, b := d.t, d.broker
	s := server.Start(t, engine.Options{})
	s.Exec(`CREATE SOURCE events (k int, v int) WITH (` + b.CreateTopic(t, "in", 3) + `) FORMAT PLAIN ENCODE JSON;
		CREATE TABLE own (k int, v int);
		CREATE MATERIALIZED VIEW sums AS SELECT k, sum(v) AS v FROM (TABLE events UNION ALL TABLE own) u GROUP BY k HAVING count(*) % 5 > 0;
		CREATE SINK plain FROM events WITH (` + b.CreateTopic(t, "plain", 3) + `) FORMAT PLAIN ENCODE JSON;
		CREATE SINK upsert FROM sums WITH (` + b.CreateTopic(t, "upsert", 3) + `) FORMAT UPSERT ENCODE JSON;
		CREATE SINK debezium FROM sums WITH (` + b.CreateTopic(t, "debezium", 2) + `) FORMAT DEBEZIUM ENCODE JSON;
		CREATE SINK plain_files FROM events WITH (connector = 'file', path = 'plain', commit.interval.ms = '20') FORMAT PLAIN ENCODE JSON;
		CREATE SINK debezium_files FROM sums WITH (connector = 'file', path = 'debezium', commit.interval.ms = '20') FORMAT DEBEZIUM ENCODE JSON`)
	d.produce()
	s.Exec("BACKUP TO 'b'")
	d.produce()
	s.Exec("FLUSH")
	must(t, s.Stop())
	d.files = s.Options.Files
	for i := range d.twins {
		w := &twin{data: t.TempDir()}
		must(t, engine.Restore(filepath.Join(d.files, "b"), w.data, nil))
		d.twins[i] = w
		t.Cleanup(func() { d.stop(w, true) })
	}
}

func (d *duel) move(w *twin) {
	switch d.IntN(10) {
	case 0:
		d.stop(w, false)
	case 1:
		d.produce()
		time.Sleep(time.Duration(d.IntN(60)) * time.Millisecond)
		d.stop(w, true)
	case 2:
		d.start(w)
	case 3, 4:
		d.resume(w)
	case 5:
		// The other server never has these keys, or has other values for them.
		d.rows(w, fmt.Sprintf("DELETE FROM own WHERE k = %d; INSERT INTO own VALUES (%d, %d)", 25+d.IntN(10), 25+d.IntN(10), d.IntN(100)))
	case 6:
		d.verify()
	default:
		d.produce()
	}
}

// produce writes messages, many of which are equal to earlier ones.
func (d *duel) produce() {
	values := make([]string, 1+d.IntN(300))
	for i := range values {
		r := row{d.Int64N(30), d.Int64N(50)}
		values[i], d.produced = fmt.Sprintf(`{"k": %d, "v": %d}`, r.K, r.V), append(d.produced, r.String())
	}
	d.broker.Produce(d.t, "in", d.Int32N(3), values...)
}

func (d *duel) start(w *twin) {
	if w.server != nil {
		return
	}
	log := io.Discard
	if testing.Verbose() {
		log = os.Stderr
	}
	var err error
	w.server, err = process.Serve(d.t.Context(), d.binary, log, "--data", w.data, "--files", d.files, "--workers", strconv.Itoa(1+d.IntN(3)))
	must(d.t, err)
	w.conn, err = pgx.Connect(d.t.Context(), w.server.URL)
	must(d.t, err)
}

func (d *duel) stop(w *twin, kill bool) {
	switch {
	case w.server == nil:
		return
	case kill:
		w.server.Kill()
	default:
		must(d.t, w.server.Stop())
	}
	_ = w.conn.Close(context.Background()) // Its server is gone.
	w.server = nil
}

func (d *duel) rows(w *twin, statements string) []string {
	d.t.Helper()
	d.start(w)
	rows, err := server.Query(d.t.Context(), w.conn, statements)
	if err != nil {
		d.t.Fatalf("%s\n%v", statements, err)
	}
	return rows
}

func (d *duel) resume(w *twin) {
	if d.IntN(2) == 0 {
		d.rows(w, "ALTER SYSTEM RESUME")
	} else {
		for _, name := range d.rows(w, "SELECT DISTINCT name FROM weir.sinks ORDER BY 1") {
			d.rows(w, "ALTER SINK "+name+" RESUME")
		}
	}
	d.owner, w.resumed = w, true
}

// verify checks that every other end is exact by the owner's rows, and that the other server says why it is not delivering.
func (d *duel) verify() {
	t := d.t
	if d.owner == nil {
		return
	}
	sums := d.rows(d.owner, "FLUSH; TABLE sums")
	for format, want := range map[string][]string{"plain": d.produced, "upsert": sums, "debezium": sums} {
		wantRows(t, fold(t, format, readTopic(t, d.broker, format)), want...)
		if format != "upsert" {
			wantRows(t, fold(t, format, readFolder(t, filepath.Join(d.files, format))), want...)
		}
	}
	for _, w := range d.twins {
		switch {
		case w.server == nil:
		case w == d.owner:
			awaitStatus(t, w.conn, "running", "")
		case w.resumed:
			awaitStatus(t, w.conn, "failed", "fenced")
		default:
			awaitStatus(t, w.conn, "paused", "restored")
		}
	}
}
