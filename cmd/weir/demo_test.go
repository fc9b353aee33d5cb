package main

import (
	"bufio"
	"context"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/connector/demo"
	"github.com/weirdb/weir/tests/rig/server"
)

// startDemo runs the command until the test ends, and finds its addresses in what it prints.
func startDemo(t *testing.T) (conn *pgx.Conn, broker string) {
	t.Helper()
	printed, out := io.Pipe()
	root, ended := newRoot(), make(chan error, 1)
	root.SetArgs([]string{"demo", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--broker-port=0", "--files", t.TempDir()})
	root.SetOut(out)
	go func() {
		err := root.ExecuteContext(t.Context())
		out.CloseWithError(err)
		ended <- err
	}()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	var text string
	for lines := bufio.NewScanner(printed); !strings.Contains(text, "Ctrl-C"); text += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("the demo printed:\n%s", text)
		}
	}
	psql := regexp.MustCompile(`psql -h (\S+) -p (\d+)`).FindStringSubmatch(text)
	conn, err := pgx.Connect(t.Context(), "postgres://root@"+psql[1]+":"+psql[2]+"/dev")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn, regexp.MustCompile(`Kafka broker\D+([\d.]+:\d+)`).FindStringSubmatch(text)[1]
}

func TestDemoTellsItsStoryFromTheStart(t *testing.T) {
	conn, _ := startDemo(t)
	ask := func(query string) string {
		t.Helper()
		rows, err := server.Query(t.Context(), conn, query)
		if err != nil || len(rows) == 0 {
			t.Fatalf("%s gave no rows, with error %v", query, err)
		}
		return strings.Join(rows, "\n")
	}
	for line := range strings.Lines(demo.Suggestions) {
		query, _, _ := strings.Cut(line, `\watch`)
		ask(query)
	}
	expect(t, ask(`SELECT count(*) FROM top_products`), "5")
	expect(t, ask(`SELECT count(*) >= 12 FROM revenue`), "t")
	expect(t, ask(`SELECT (SELECT sum(revenue) FROM revenue) + (SELECT sum((data->>'amount')::numeric) FROM weir.late_rows WHERE view = 'revenue')
		= (SELECT sum(revenue) FROM product_sales)`), "t")
	expect(t, ask(`SELECT tier FROM revenue_by_tier ORDER BY 1`), "basic\ngold\nsilver")
	expect(t, ask(`SELECT status, rows > 0 FROM weir.sinks`), "running|t")
	const orders = `SELECT sum(orders) FROM revenue`
	for first := ask(orders); ask(orders) == first; {
		time.Sleep(20 * time.Millisecond)
	}
}
