package decode_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/scaled"
	"github.com/weirdb/weir/sql"
)

// A delivery is a way in which Debezium's events arrive.
type delivery struct {
	name                string
	topic, transactions bool
}

var deliveries = []delivery{{name: "file"}, {name: "topic", topic: true}, {name: "transactions", topic: true, transactions: true}}

func (v delivery) relation() *catalog.Object {
	obj := relation(column("id", sql.Int8), column("customer", sql.Int4), column("status", sql.Text), column("amount", sql.Numeric, 12, 2),
		column("placed", sql.Timestamp, 6), column("note", sql.Text))
	obj.Kind, obj.Key, obj.Connector.Format = catalog.Table, []int{0}, "debezium"
	obj.Connector.Options["decimal.handling.mode"] = "precise"
	if v.transactions {
		obj.Connector.Options["transaction.topic"] = "shop.transaction"
		obj.Connector.Options["transaction.collection"] = "public.orders"
	}
	return obj
}

func randomOrder(r *rand.Rand, id int) string {
	amount := base64.StdEncoding.EncodeToString([]byte{byte(r.IntN(128)), byte(r.IntN(256))})
	return fmt.Sprintf(`{"id":%d,"customer":%d,"status":"%s","amount":"%s","placed":%d,"note":"%s"}`,
		id, r.IntN(50000), []string{"new", "paid", "shipped"}[r.IntN(3)], amount, 1735689600000000+r.Int64N(1e12), strings.Repeat("n", r.IntN(30)))
}

// events returns creates, updates and deletes as Debezium writes them for PostgreSQL.
func (v delivery) events(r *rand.Rand) *feed.Block {
	b := &feed.Block{}
	for i := range 800 {
		id, lsn, ms := r.IntN(500000), 24023128+200*i, 1735689600000+i
		op, before, after := "u", randomOrder(r, id), randomOrder(r, id)
		if n := r.IntN(20); n < 5 {
			op, before = "c", "null"
		} else if n == 5 {
			op, after = "d", "null"
		}
		transaction := "null"
		if v.transactions {
			transaction = fmt.Sprintf(`{"id":"%d:%d","total_order":%d,"data_collection_order":%[3]d}`, 700+i/10, lsn, 1+i%10)
		}
		source := fmt.Sprintf(`{"version":"3.0.8.Final","connector":"postgresql","name":"shop","ts_ms":%d,"snapshot":"false","db":"shop",`+
			`"sequence":"[\"%d\",\"%d\"]","schema":"public","table":"orders","txId":%d,"lsn":%[3]d,"xmin":null}`, ms, lsn-100, lsn, 700+i/10)
		value := fmt.Sprintf(`{"before":%s,"after":%s,"source":%s,"transaction":%s,"op":"%s","ts_ms":%d}`, before, after, source, transaction, op, ms+3)
		b.Messages = append(b.Messages, feed.Message{Value: []byte(value), Offset: int64(i)})
		if v.topic {
			b.Meta = append(b.Meta, feed.Meta{Key: fmt.Appendf(nil, `{"id":%d}`, id), Timestamp: int64(ms) * 1000})
		}
	}
	return b
}

func TestDecodingEventsDoesNotAllocate(t *testing.T) {
	for _, v := range deliveries {
		d, block := newDecoder(t, v.relation(), nil), v.events(rand.New(rand.NewPCG(1, 1)))
		var out decode.Output
		d.Decode(t.Context(), block, &out)
		if n := testing.AllocsPerRun(5, func() { d.Decode(t.Context(), block, &out) }); n > 0 || out.Rows.Len() != len(block.Messages) {
			t.Errorf("%s: %v allocations for %d rows", v.name, n, out.Rows.Len())
		}
	}
}

func BenchmarkDebezium(b *testing.B) {
	for _, v := range deliveries {
		b.Run(v.name, func(b *testing.B) { benchmarkBlocks(b, newDecoder(b, v.relation(), nil), v.events) })
	}
}

func TestEventsWithVeryManyMembers(t *testing.T) {
	filler := strings.Repeat(`"x":0,`, 5000)
	expect(t, people("debezium"), records(
		`^{"op":"u",`+filler+`"before":{`+filler+`"id":1},"after":{"name":"a",`+filler+`"id":2},`+filler+`"ts_ms":1}`,
		`^{"op":"c","after":{"id":3},"after":{"id":4,"name":"the last wins"}}`,
		`^{"op":"c","after":{"id":5},"after":null}`,
		`^{"op":"c","after":{"id":6,`+filler+`}}`),
		"-1|NULL", "+2|a", "+4|the last wins", `!has no "after"`, "!invalid JSON")
}

// A small decimal takes a shorter way than its digits do, and must come to the same bytes.
func TestBase64DecimalsEqualTheirDigits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		integer, scale := make([]byte, 1+r.IntN(9)), r.IntN(22)
		for i := range integer {
			integer[i] = byte(r.IntN(256) * r.IntN(2))
		}
		digits, _ := scaled.AppendText(nil, integer, scale)
		for _, c := range []catalog.Column{column("n", sql.Numeric), column("n", sql.Numeric, 12, 2)} {
			block := records(fmt.Sprintf(`1^{"n":{"scale":%d,"value":"%s"}}`, scale, base64.StdEncoding.EncodeToString(integer)), fmt.Sprintf(`2^{"n":%s}`, digits))
			var out decode.Output
			newDecoder(t, keyed("upsert", column("id", sql.Int4), c), nil).Decode(t.Context(), block, &out)
			if dead := out.DeadLetters; len(dead) == 2 && dead[0].Error == dead[1].Error {
				continue
			}
			if v := out.Rows.Columns[1]; v.Len() != 2 || !bytes.Equal(v.Bytes(0), v.Bytes(1)) {
				t.Fatalf("%s as %s gives\n%s", digits, c.Type, show(&out))
			}
		}
	}
}
