package flink

import (
	"encoding/base64"
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/tests/rig/kafka"
)

func sampleSchema(t *testing.T, broker *kafka.Broker) string {
	return `CREATE SOURCE samples (id int NOT NULL, k smallint, n bigint, price numeric(10,2), ratio float8, flag bool, "the ` + "`s`" + `" text, s varchar(40),
		u uuid, d date, coarse timestamp(3), at timestamptz, ms bigint, derived timestamptz AS to_timestamp(ms / 1000.0),
		WATERMARK FOR at AS at - INTERVAL '1 hour') INCLUDE offset AS pos
		WITH (` + broker.CreateTopic(t, "samples", 1) + `, on_error = 'skip', idle_timeout = '5 seconds', timestamp.unit = 'milliseconds') FORMAT PLAIN ENCODE JSON;`
}

// samples has the values over which Flink's own functions and Weir's differ, and messages that are dead letters.
var samples = []string{
	`{"id":1,"k":1,"n":7,"price":10.5,"ratio":0.1,"flag":true,"the ` + "`s`" + `":"x","s":"ÄbC a/b//c","u":"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11","d":"2024-02-29",` +
		`"coarse":"1969-12-31 23:59:59.9994","at":"2024-03-10T01:02:03.000004Z","ms":-1500}`,
	`{"id":2,"k":1,"n":-7,"price":"-0.125","ratio":-2.5e10,"flag":false,"s":"it's 100%\n\\_x","d":"1969-12-31",` +
		`"coarse":"2024-12-31T23:59:59.9995","at":"2024-03-10 06:32:05.1234567+05:30","ms":1700000000123}`,
	`{"id":3,"at":"2024-03-09T17:02:09-08"}`,
	`not JSON`,
	`{"id":4,"k":2,"n":9007199254740993,"price":99999999.99,"ratio":3,"s":"","d":"2021-01-03","coarse":1700000000123,"at":1710032531000,"ms":0}`,
	`{"k":2,"s":"no id","at":"2024-03-10T01:02:12Z"}`,
	`{"id":5.5,"k":2,"at":"2024-03-10T01:02:12Z"}`,
	`{"id":"5","k":2.0,"n":0,"price":0,"flag":true,"s":"  😀id=42&x=ab ","coarse":"2020-06-01","at":"2024-03-10T01:02:19.999Z"}`,
	`{"id":6,"k":-3,"n":7,"price":2.50,"s":"ab","at":"2024-03-10T01:02:20Z"}`,
	`{"id":6,"k":-3,"n":7,"price":2.50,"s":"ab","at":"2024-03-10T01:02:20Z"}`,
	`{"id":7,"k":2}`,
	`{"id":8,"k":1,"n":1,"s":"last","at":"2024-03-11T00:00:00Z"}`,
}

var sampleQueries = map[string]string{
	"scalars": `SELECT id, pos, "the ` + "`s`" + `", u, u::text AS ut, d, coarse, at, derived, ratio, flag,
		n / 2 AS n1, n % 3 AS n2, n / k AS n3, -n + k * id AS n4, abs(k) AS n5, n::text || s AS n6, greatest(n, k, 2) AS n7, least(n, k) AS n8, nullif(n, 7) AS n9,
		price * 0.908 AS p1, price - n AS p2, round(price, 1) AS p3, round(price) AS p4, floor(price) AS p5, ceil(price) AS p6, price::int AS p7,
		price::numeric(9,0) AS p8, price / 3 AS p9, price::float8 AS p10, ratio * 3 + n AS f1, ratio > 0.1 AS f2, flag::text AS b1, flag > false AS b2,
		k IN (1, 2, NULL) AS b3, n IS DISTINCT FROM 7 AS b4, CASE WHEN flag THEN 'y' WHEN NOT flag THEN 'no' END AS b5, coalesce(s, 'none') AS b6,
		lower(s) AS s1, upper(s) AS s2, length(s) AS s3, trim(s) AS s4, substr(s, 3, 2) AS s5, substr(s, 4) AS s6, left(s, 3) AS s7, strpos(s, 'id') AS s8,
		replace(s, '', 'x') AS s9, replace(s, 'b', '$1\') AS s10, split_part(s, '/', 3) AS s11, split_part(s, '/', 4) AS s12, concat(s, k, E'''\n\\') AS s13,
		md5(s) AS s14, starts_with(s, '') AS s15, s < 'ab ' AS s16, s LIKE '%\%_\\\_x' AS r1, s ILIKE 'äbc%' AS r2, s ILIKE '_BC%' AS r3, s ~ '%.\\_x$' AS r4,
		substring(s FROM 'id=(\d+)') AS r5, (regexp_match(s, '(&|^)x=([^&]*)'))[2] AS r6, s LIKE '___id%' AS r7,
		s ~ '^(?:[a-z]{1})+$' AS r8, s ~ '^ab(?:\d+)?$' AS r9,
		at + INTERVAL '1 day 1 microsecond' AS t1, d + 1 AS t2, d - DATE '2020-01-01' AS t3, coarse::date AS t4, d::text AS t5, at::timestamp(1) AS t6,
		to_char(coarse, 'YYYY-MM-DD HH24:MI:SS.MS') AS t7, extract(hour FROM coarse) AS t8, extract(second FROM at) AS t9, extract(epoch FROM coarse) AS t10,
		extract(dow FROM d) AS t11, extract(isodow FROM d) AS t12, extract(year FROM coarse) AS t13, date_part('doy', coarse) AS t14,
		date_trunc('minute', coarse) AS t15, date_trunc('week', coarse) AS t16, date_trunc('month', coarse) AS t17, date_trunc('year', at) AS t18
		FROM samples`,
	"aggregates": `SELECT k, count(id) AS rows, count(DISTINCT n) AS ns, sum(n) AS total, sum(k) AS ks, avg(price) AS mean, round(avg(n), 2) AS near,
		min(s) AS least, max(at) AS last, bool_and(flag) AS every, sum(100 / n) FILTER (WHERE n <> 0) AS guarded FROM samples GROUP BY k`,
	"scales": `SELECT k, sum(CASE WHEN flag THEN price ELSE 0 END) AS flagged, coalesce(sum(price), 0) * 2 AS doubled, min(coalesce(price, -1.5)) AS least,
		max(greatest(price, 3)) AS most, count(id) FROM samples GROUP BY k UNION ALL SELECT k, price, n, 1.000, 1, id FROM samples`,
	"rollup":       "SELECT k, count(id) AS rows, max(n) AS most FROM samples GROUP BY ROLLUP (k)",
	"no_rows":      "SELECT count(*) AS rows, sum(n) AS total, 100 / nullif(count(*), 0) AS share FROM samples WHERE id > 100",
	"nulls_high":   "SELECT * FROM (SELECT k, n, row_number() OVER (PARTITION BY k ORDER BY n DESC) AS place FROM samples WHERE id > 0) t WHERE place <= 2",
	"first_of_key": "SELECT DISTINCT ON (k) k, id FROM samples ORDER BY k, id DESC",
	"nulls_last":   "SELECT id, price FROM samples ORDER BY price, id LIMIT 4 OFFSET 2",
	"sets": `SELECT k FROM (SELECT k FROM samples WHERE id < 4 INTERSECT SELECT k FROM samples WHERE id > 2) a
		UNION ALL SELECT n FROM (SELECT n FROM samples WHERE id > 0 EXCEPT SELECT n FROM samples WHERE id IN (1, 3)) b`,
	"subqueries": `SELECT id FROM samples a WHERE EXISTS (SELECT FROM samples b WHERE b.k = a.k AND b.id <> a.id)
		AND NOT EXISTS (SELECT FROM samples c WHERE c.id = a.id + 4) AND id < (SELECT max(id) FROM samples)`,
	"interval_join": "SELECT a.id, b.id AS other FROM samples a JOIN samples b ON a.k = b.k AND b.at BETWEEN a.at AND a.at + INTERVAL '8.999 seconds'",
	"open_windows": `SELECT window_start, window_end, count(id) FROM HOP(samples, at, INTERVAL '4 seconds', INTERVAL '10 seconds', INTERVAL '1 second') GROUP BY 1, 2
		UNION ALL SELECT window_start, window_end, count(id) FROM CUMULATE(samples, at, INTERVAL '5 seconds', INTERVAL '15 seconds') GROUP BY 1, 2
		UNION ALL SELECT window_start, window_end, count(id) FROM TUMBLE(samples, coarse, INTERVAL '1 day') GROUP BY 1, 2`,
	"closed_windows": `SELECT window_end, count(id) FROM HOP(samples, at, INTERVAL '2.5 seconds', INTERVAL '10 seconds', INTERVAL '1 second') GROUP BY 1
		UNION ALL SELECT window_end, count(id) FROM CUMULATE(samples, at, INTERVAL '5 seconds', INTERVAL '15 seconds') GROUP BY 1 EMIT ON WINDOW CLOSE`,
	"window_top": `SELECT window_end, id FROM (SELECT *, row_number() OVER (PARTITION BY window_start, window_end ORDER BY id DESC) AS place
		FROM TUMBLE(samples, at, INTERVAL '10 seconds')) t WHERE place = 1 EMIT ON WINDOW CLOSE`,
}

func shopSchema(t *testing.T, broker *kafka.Broker) string {
	return `CREATE TABLE customers (id int PRIMARY KEY, town text) WITH (` + broker.CreateTopic(t, "customers", 2) + `) FORMAT DEBEZIUM ENCODE JSON;
		CREATE TABLE orders (id bigint PRIMARY KEY, customer int, amount numeric(12,2), placed timestamp(6))
		WITH (` + broker.CreateTopic(t, "orders", 2) + `, decimal.handling.mode = 'precise') FORMAT DEBEZIUM ENCODE JSON;`
}

var shopQueries = map[string]string{
	// This has duplicates and no key.
	"joined": "SELECT c.town, o.amount, o.placed FROM orders o JOIN customers c ON c.id = o.customer",
	"towns":  "SELECT c.town, count(o.id), sum(o.amount), max(o.amount) FROM customers c FULL JOIN orders o ON c.id = o.customer GROUP BY c.town",
}

// A shop writes Debezium's events: customers' in Kafka Connect's wrapper, and updates with no "before", as PostgreSQL's are.
type shop struct {
	t      *testing.T
	client *kgo.Client
	random *rand.Rand
}

func newShop(t *testing.T, broker *kafka.Broker) *shop {
	return &shop{t, broker.Client(t), rand.New(rand.NewPCG(1, 2))}
}

func (s *shop) change(count int) {
	var records []*kgo.Record
	for range count {
		topic, id := "orders", s.random.IntN(150)
		amount := []int64{0, 5, -5, 127, 128, -129, 40000, -999_999_999_999}[s.random.IntN(8)]
		row := fmt.Sprintf(`{"id":%d,"customer":%d,"amount":%q,"placed":%d}`, id, s.random.IntN(25), connectDecimal(amount), 1_700_000_000_000_001+amount)
		if s.random.IntN(4) == 0 {
			topic, id = "customers", s.random.IntN(20)
			row = fmt.Sprintf(`{"id":%d,"town":%s}`, id, []string{`"Ely"`, `"Wells"`, `"Ripon"`, "null"}[s.random.IntN(4)])
		}
		key, deleted := fmt.Appendf(nil, `{"id":%d}`, id), s.random.IntN(5) == 0
		event := fmt.Sprintf(`{"before":null,"after":%s,"op":"%c"}`, row, "cur"[s.random.IntN(3)])
		if deleted {
			event = fmt.Sprintf(`{"before":%s,"after":null,"op":"d"}`, key)
		}
		if deleted && s.random.IntN(3) == 0 {
			// Compaction has left only the tombstone.
			records = append(records, &kgo.Record{Topic: topic, Key: key})
			continue
		}
		if topic == "customers" {
			event = `{"schema":{"type":"struct","fields":[]},"payload":` + event + "}"
		}
		if records = append(records, &kgo.Record{Topic: topic, Key: key, Value: []byte(event)}); deleted {
			records = append(records, &kgo.Record{Topic: topic, Key: key})
		}
	}
	if err := s.client.ProduceSync(s.t.Context(), records...).FirstErr(); err != nil {
		s.t.Fatal(err)
	}
}

// connectDecimal returns base64 of a number's shortest two's complement.
func connectDecimal(unscaled int64) string {
	size := big.NewInt(max(unscaled, ^unscaled)).BitLen()/8 + 1
	octets := make([]byte, size)
	for i := range octets {
		octets[i] = byte(unscaled >> (8 * (size - 1 - i)))
	}
	return base64.StdEncoding.EncodeToString(octets)
}
