package cdc_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/rig/debezium"
	"github.com/weirdb/weir/tests/rig/process"
)

// walkThrough returns the blocks of the first section of docs/cdc.md, with pairs of old and new text replaced.
func walkThrough(t *testing.T, pairs ...string) (blocks []string) {
	page, err := os.ReadFile("../../../docs/cdc.md")
	must(t, err)
	for _, match := range regexp.MustCompile("(?s)```\\w+\n(.*?)\n```").FindAllSubmatch(page, 6) {
		blocks = append(blocks, strings.NewReplacer(pairs...).Replace(string(match[1])))
	}
	return blocks
}

func TestWalkThrough(t *testing.T) {
	p, port := onPostgres(t)
	blocks := walkThrough(t, "port=5432", "port="+port, "127.0.0.1:9092", p.broker.Addr)
	p.upstream(blocks[0])
	debezium.Connect(t, p.broker, "postgres", blocks[1])
	p.weir = process.StartVictim(t)
	p.broker.AwaitPartitions(t, "bank.public.accounts", 1)
	p.weir.Rows(strings.Split(blocks[2], "\n\n")...)
	p.upstream(blocks[3])
	p.agree("SELECT '"+blocks[5]+"'", blocks[4], func() {})

	// The same connector gives what Debezium's defaults would lose.
	const columns = postgresTypes + `, note text DEFAULT 'none', samples float8[]`
	p.upstream(`CREATE TABLE kinds (` + columns + `); ALTER TABLE kinds REPLICA IDENTITY FULL;` + fmt.Sprintf(postgresRows, 10) + `
		INSERT INTO kinds (id, note, span, free, samples) VALUES (1, NULL, '1 mon 2 days', 1.500, ARRAY(SELECT sqrt(g) FROM generate_series(1, 2000) g));
		INSERT INTO kinds (id, price, free) VALUES (2, 'NaN', 'NaN');
		UPDATE kinds SET small = 7`)
	p.broker.AwaitPartitions(t, "bank.public.kinds", 1)
	p.weir.Rows(`CREATE TABLE kinds (` + postgresTypes + `, note text, samples float8[]) WITH (` + p.broker.Options("bank.public.kinds") + `) FORMAT DEBEZIUM ENCODE JSON`)
	const kinds = `SELECT * FROM kinds ORDER BY id`
	p.agree(kinds, kinds, func() {})
	p.upstream(`TRUNCATE accounts`)
	p.agree(`TABLE accounts`, `TABLE accounts`, func() {})
}

// The compose example differs from the walk-through only in its hosts, so TestWalkThrough runs it too.
func TestComposeExampleIsTheWalkThrough(t *testing.T) {
	blocks := walkThrough(t, "127.0.0.1:9092", "kafka:9092", "hostname=127.0.0.1", "hostname=postgres", "name=bank\n", "")
	read := func(name string) []byte {
		text, err := os.ReadFile("../../../examples/debezium/" + name)
		must(t, err)
		return text
	}
	for name, want := range map[string]string{"postgres.sql": blocks[0], "weir.sql": blocks[2], "transfer.sql": blocks[3]} {
		if got := string(read(name)); got != want+"\n" {
			t.Errorf("%s has\n%s\nbut the walk-through has\n%s", name, got, want)
		}
	}
	got, want := map[string]string{}, map[string]string{}
	must(t, json.Unmarshal(read("connector.json"), &got))
	for _, line := range strings.Fields(blocks[1]) {
		key, value, _ := strings.Cut(line, "=")
		want[key] = value
	}
	if !maps.Equal(got, want) {
		t.Errorf("connector.json has %v, but the walk-through has %v", got, want)
	}
}
