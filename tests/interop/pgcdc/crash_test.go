package pgcdc

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

// Every transaction keeps the sum of the three tables at zero.
const (
	bank = `
		CREATE TABLE checking (id int PRIMARY KEY, balance numeric(14,2), memo text);
		CREATE TABLE savings (id int PRIMARY KEY, balance bigint) PARTITION BY HASH (id);
		CREATE TABLE even PARTITION OF savings FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE odd PARTITION OF savings FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		CREATE TABLE ledger (id int PRIMARY KEY, amount int, note text);
		INSERT INTO checking SELECT g, 0, CASE WHEN g < 10 THEN ` + large + ` END FROM generate_series(0, 100) g;
		INSERT INTO savings SELECT g, 0 FROM generate_series(1, 100) g;`
	books = `SELECT ((SELECT sum(balance) FROM checking) + (SELECT sum(balance) FROM savings) + (SELECT coalesce(sum(amount), 0) FROM ledger))::bigint AS total`
	// balanced follows a change of the ledger.
	balanced = `; UPDATE checking SET balance = -(SELECT coalesce(sum(amount), 0) FROM ledger) WHERE id = 0`

	memoryMiB = 512
)

// A storm is a Weir and a PostgreSQL that are killed while they are written and read.
type storm struct {
	t        *testing.T
	random   *rand.Rand
	postgres *database.Postgres

	binary, data string
	log          bytes.Buffer
	weir         *process.Server
	url          atomic.Pointer[string]
	peak         int64
	// lastCopy is when a copy was last seen under way.
	lastCopy time.Time

	transfers, reads atomic.Int64
}

func TestNoTotalIsTornThroughCrashes(t *testing.T) {
	rows := 1_000_000
	if testing.Short() {
		rows = 200_000
	}
	s := newStorm(t)
	s.up(bank + kindsTable + fmt.Sprintf(kindsRows, 10))
	s.up(fmt.Sprintf(`INSERT INTO ledger SELECT g, g %% 7, md5(g::text) FROM generate_series(1, %d) g`+balanced, rows/2))
	s.query(fmt.Sprintf(`CREATE SOURCE bank WITH (connector = 'postgres-cdc', hostname = '127.0.0.1', port = '%s', username = 'postgres', database.name = 'postgres')`,
		s.postgres.Port))
	s.query(`IMPORT FOREIGN SCHEMA public EXCEPT (ledger) FROM SERVER bank INTO public`)
	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	clients.Go(func() { s.transfer(ctx) })

	// A table is added, and its snapshot is cut short from each side.
	clients.Go(func() { _, _ = s.try(s.weirURL(), `CREATE TABLE ledger (*) FROM bank TABLE 'ledger'`) })
	s.duringCopy(s.killWeir)
	s.duringCopy(s.killPostgres)
	s.query(`CREATE MATERIALIZED VIEW books AS ` + books)
	clients.Go(func() { s.audit(ctx) })
	s.query(`FLUSH`)

	for round, change := range []string{
		fmt.Sprintf(`INSERT INTO ledger SELECT -g, 1, md5(g::text) FROM generate_series(1, %d) g`+balanced, rows),
		fmt.Sprintf(`DELETE FROM ledger WHERE id > %d OR id < -%d`+balanced, rows/10, rows/10),
		`ALTER TABLE ledger ADD extra int DEFAULT 1; UPDATE ledger SET amount = amount + extra, id = id + 10000000 WHERE id % 3 = 0` + balanced,
		`ALTER TABLE ledger ALTER amount TYPE int USING amount * 2` + balanced,
		`TRUNCATE ledger; INSERT INTO ledger VALUES (1, 5)` + balanced,
	} {
		s.up(change)
		s.up(fmt.Sprintf(kindsRows+`UPDATE kinds SET small = %[1]d`, 20+10*round))
		s.kill(round)
		for i := range 3 {
			s.up(s.alteration(3*round + i))
			s.kill(s.random.IntN(3))
		}
		s.query(`FLUSH`)
		const digest = `SELECT count(*), sum(id::bigint * amount), sum(ascii(note)) FROM ledger`
		sameRows(t, digest, s.query(digest), s.up(digest))
	}
	stop()
	clients.Wait()
	s.compare()
}

func newStorm(t *testing.T) *storm {
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	s := &storm{t: t, random: rand.New(rand.NewPCG(seed, 0)), postgres: startPostgres(t), data: t.TempDir()}
	var err error
	s.binary, err = process.Build(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() {
		s.weir.Kill()
		if t.Failed() {
			t.Logf("Weir's log ends:\n%s", s.log.Bytes()[max(0, s.log.Len()-6000):])
		}
	})
	s.startWeir()
	return s
}

func (s *storm) startWeir() {
	var err error
	s.weir, err = process.Serve(s.t.Context(), s.binary, &s.log,
		"--data", s.data, "--memory", fmt.Sprint(memoryMiB, "MiB"), "--workers", strconv.Itoa(1+s.random.IntN(3)))
	must(s.t, err)
	s.url.Store(&s.weir.URL)
}

func (s *storm) weirURL() string { return *s.url.Load() }

func (s *storm) killWeir() {
	// A process's peak, as its parent is told of it, starts from that of the parent.
	usage, err := s.weir.Usage()
	must(s.t, err)
	s.peak = max(s.peak, usage.PeakBytes)
	s.weir.Kill()
	s.startWeir()
}

func (s *storm) killPostgres() {
	s.postgres.Crash()
	s.postgres.Start()
}

// kill kills Weir, PostgreSQL or neither, after a moment.
func (s *storm) kill(choice int) {
	time.Sleep(time.Duration(s.random.IntN(600)) * time.Millisecond)
	switch choice % 3 {
	case 0:
		s.killWeir()
	case 1:
		s.killPostgres()
	}
}

// duringCopy calls a function as soon as another copy of the ledger has sent some rows.
func (s *storm) duringCopy(do func()) {
	conn := s.postgres.Connect(s.t, "postgres")
	eventually(s.t, "the ledger is being copied", func() bool {
		var copying bool
		must(s.t, conn.QueryRow(s.t.Context(), `SELECT EXISTS (SELECT FROM pg_stat_progress_copy JOIN pg_stat_activity USING (pid)
			WHERE tuples_processed > 0 AND query_start > $1)`, s.lastCopy).Scan(&copying))
		// A busy machine may let the whole copy pass unseen.
		if !copying && len(s.query(`SELECT name FROM weir.sources WHERE name = 'ledger' AND status = 'running'`)) > 0 {
			go func() { _, _ = s.try(s.weirURL(), `ALTER TABLE ledger RESYNC`) }()
		}
		return copying
	})
	s.lastCopy = time.Now()
	do()
}

// alteration returns DDL among changes of rows. Each third adds a column, and the next two do something to that.
func (s *storm) alteration(n int) string {
	choices := [][]string{
		{`ADD c%d int2`, `ADD c%d int2 DEFAULT 3`, `ADD c%d int2 DEFAULT random() * 100`},
		{`ALTER c%d TYPE int4`, `ALTER c%d TYPE int8`, `ALTER c%d TYPE numeric`},
		{`DROP c%d`, `ALTER c%d SET DEFAULT 1`},
	}[n%3]
	return fmt.Sprintf(`UPDATE checking SET id = id WHERE id = 0; ALTER TABLE checking `+choices[s.random.IntN(len(choices))], n/3)
}

// transfer moves money, and now and then an account to another key, whenever PostgreSQL is up.
func (s *storm) transfer(ctx context.Context) {
	s.keepDoing(ctx, func() string { return s.postgres.URL("postgres") }, func(conn *pgx.Conn) error {
		_, err := conn.Exec(context.Background(), fmt.Sprintf(`UPDATE checking SET balance = balance - %d, id = id * %d WHERE abs(id) = %d;
			UPDATE savings SET balance = balance + %[1]d, id = -id WHERE abs(id) = %[4]d`, rand.IntN(100), 1-2*rand.IntN(2), 1+rand.IntN(100), 1+rand.IntN(100)))
		if err == nil {
			s.transfers.Add(1)
		}
		return err
	})
}

// audit reads the total whenever Weir is up.
func (s *storm) audit(ctx context.Context) {
	s.keepDoing(ctx, s.weirURL, func(conn *pgx.Conn) error {
		const accounts = `SELECT (SELECT sum(balance) FROM checking WHERE id <> 0)::bigint + (SELECT sum(balance) FROM savings)`
		rows, err := server.Query(context.Background(), conn, `TABLE books UNION ALL `+accounts)
		switch code := server.Code(err); {
		case err == nil && !slices.Equal(rows, []string{"0", "0"}):
			s.t.Errorf("the totals are %q", rows)
		case err == nil:
			s.reads.Add(1)
		case code != "" && code != "55000": // The ledger has yet to be copied.
			s.t.Error(err)
		}
		return err
	})
}

func (s *storm) keepDoing(ctx context.Context, url func() string, do func(*pgx.Conn) error) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		conn, err := pgx.Connect(ctx, url())
		if err != nil {
			continue
		}
		for ctx.Err() == nil && !s.t.Failed() && do(conn) == nil {
			time.Sleep(3 * time.Millisecond)
		}
		_ = conn.Close(context.Background())
	}
}

func (s *storm) try(url, statements string) ([]string, error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	return server.Query(ctx, conn, statements)
}

func (s *storm) up(statements string) []string {
	s.t.Helper()
	rows, err := s.try(s.postgres.URL("postgres"), statements)
	if server.Code(err) == "40P01" { // A deadlock with a transfer.
		return s.up(statements)
	}
	must(s.t, err)
	return rows
}

func (s *storm) query(statements string) []string {
	s.t.Helper()
	rows, err := s.try(s.weirURL(), statements)
	must(s.t, err)
	return rows
}

func (s *storm) compare() {
	s.query(`FLUSH`)
	for _, table := range []string{"checking", "savings", "ledger", "kinds"} {
		query := `SELECT * FROM ` + table + ` ORDER BY id`
		sameRows(s.t, query, s.query(query), s.up(query))
	}
	s.killWeir()
	s.checkMemory()
	s.t.Logf("%d transfers, %d reads", s.transfers.Load(), s.reads.Load())
	if s.transfers.Load() < 100 || s.reads.Load() < 100 {
		s.t.Error("there was too little work")
	}
}

// checkMemory judges the servers that have been killed.
func (s *storm) checkMemory() {
	s.t.Logf("memory peaked at %d MiB", s.peak>>20)
	// Go's collector, which keeps the limit, can fall a little behind on a busy machine.
	if s.peak > memoryMiB<<20*11/10 {
		s.t.Errorf("the limit is %d MiB", memoryMiB)
	}
}
