package benchmarks

import (
	"fmt"
	"testing"
)

// keyCopies is how many working copies of a key the manual says to allow for.
const keyCopies = 64

// BenchmarkWideKeys is BenchmarkWideRows for values that serve as keys. They differ only at their ends, which is the worst case.
func BenchmarkWideKeys(b *testing.B) {
	forEachWidth(b, func(rows *wideRows) {
		w := wideKeys{rows}
		w.allowance = keyCopies * w.width
		w.phase("primary", w.primary)
		w.phase("distinct", w.view("SELECT DISTINCT body FROM documents"))
		w.phase("grouped", w.view("SELECT body, max(id) FROM documents GROUP BY body"))
		w.phase("top", w.view("SELECT id, body FROM documents ORDER BY id LIMIT 2"))
		w.phase("outer", w.view("SELECT a.id, a.body, b.id AS next FROM documents a LEFT JOIN documents b ON b.id = a.id + 1"))
		w.phase("queries", w.queries)
	})
}

// wideKeys is one case of BenchmarkWideKeys.
type wideKeys struct{ *wideRows }

// key returns an expression of the case's width that differs for each id.
func (w wideKeys) key(id string) string {
	return fmt.Sprintf("repeat('x', %d) || md5(%s::text)", w.width-32, id)
}

// primary fills a table whose primary key is wide, 10 MB to a statement.
func (w wideKeys) primary(d *database) {
	d.query("CREATE TABLE documents (id int, body text PRIMARY KEY)")
	step := 10_000_000 / w.width
	for first := 1; first <= w.rows; first += step {
		d.query("INSERT INTO documents SELECT id, %s FROM generate_series(%d, %d) id", w.key("id"), first, first+step-1)
	}
	d.expect("SELECT id FROM documents WHERE body = "+w.key("7"), "7")
}

// view builds a view, changes its input, and compares it with its query.
func (w wideKeys) view(query string) func(*database) {
	return func(d *database) {
		d.query("CREATE MATERIALIZED VIEW v AS %s", query)
		d.query("UPDATE documents SET body = %s WHERE id = 1", w.key("body"))
		const digest = "SELECT count(*), min(md5(body)), max(md5(body)), sum(ascii(md5(body))) FROM (%s) v"
		d.expect(fmt.Sprintf(digest, "TABLE v"), d.query(digest, query)[0])
		d.query("DROP MATERIALIZED VIEW v")
	}
}

func (w wideKeys) queries(d *database) {
	d.expect("SELECT count(DISTINCT body) FROM documents", fmt.Sprint(w.rows))
	d.expect("SELECT count(*) FROM documents a JOIN documents b ON upper(a.body) = upper(b.body)", fmt.Sprint(w.rows))
	d.expect("SELECT count(*) FROM (SELECT body FROM documents ORDER BY upper(body) OFFSET 1) sorted", fmt.Sprint(w.rows-1))
}
