package cdc

import (
	"bufio"
	"bytes"
	"fmt"
	"time"
)

const (
	firstTransaction = 1000
	firstLSN         = 3_000_000_000
	// recordBytes is how far each change and commit moves the position in PostgreSQL's log.
	recordBytes = 248
	// lag is the time from a commit until the connector handles it.
	lag = 312_457_981 * time.Nanosecond
)

// A connector writes messages in the form of Debezium 3.3's connector for PostgreSQL. It is set up
// as docs/cdc.md advises, and with value.converter.schemas.enable=false. The table has REPLICA IDENTITY FULL.
//
// Its writers keep any error, for their owner's Flush to return.
type connector struct {
	events, transactions *bufio.Writer
	// sent counts the transactions so far, and records their changes and commits.
	sent, records int
}

func (c *connector) lsn() int { return firstLSN + recordBytes*c.records }

// send writes a transaction's events, and its BEGIN and END.
func (c *connector) send(t transaction) {
	id, previousCommit := firstTransaction+c.sent, c.lsn()
	fmt.Fprintf(c.transactions, `{"status":"BEGIN","id":"%d:%d","event_count":null,"data_collections":null,"ts_ms":%d}`+"\n",
		id, previousCommit+recordBytes, t.at.UnixMilli())
	handled := t.at.Add(lag)
	for i, change := range t.changes {
		c.records++
		fmt.Fprintf(c.events, `{"before":%s,"after":%s,`, change.before.json(), change.after.json())
		fmt.Fprintf(c.events, `"source":{"version":"3.3.1.Final","connector":"postgresql","name":"shop","ts_ms":%d,"snapshot":"false","db":"postgres",`+
			`"sequence":"[\"%d\",\"%d\"]","ts_us":%d,"ts_ns":%d,"schema":"public","table":"orders","txId":%d,"lsn":%[3]d,"xmin":null},`,
			t.at.UnixMilli(), previousCommit, c.lsn(), t.at.UnixMicro(), t.at.UnixNano(), id)
		fmt.Fprintf(c.events, `"transaction":{"id":"%d:%d","total_order":%d,"data_collection_order":%[3]d},`, id, c.lsn(), i+1)
		fmt.Fprintf(c.events, `"op":"%s","ts_ms":%d,"ts_us":%d,"ts_ns":%d}`+"\n", change.op(), handled.UnixMilli(), handled.UnixMicro(), handled.UnixNano())
	}
	c.records++
	c.sent++
	fmt.Fprintf(c.transactions, `{"status":"END","id":"%d:%d","event_count":%d,"data_collections":[{"data_collection":"public.orders","event_count":%[3]d}],"ts_ms":%d}`+"\n",
		id, c.lsn(), len(t.changes), t.at.UnixMilli())
}

func (c change) op() string {
	switch {
	case c.before == nil:
		return "c"
	case c.after == nil:
		return "d"
	}
	return "u"
}

// json returns a row as an object, or null for no row. No value needs escaping.
func (o *order) json() string {
	if o == nil {
		return "null"
	}
	return fmt.Sprintf(`{"id":%d,"customer_id":%d,"status":"%s","quantity":%d,"amount":"%d.%02d","note":"%s","updated_at":"%s"}`,
		o.id, o.customer, o.status, o.quantity, o.cents/100, o.cents%100, o.note, o.updatedAt.Format("2006-01-02T15:04:05.000000Z"))
}

// Key returns the id of the order that a generated event changes, and whether the event deletes it.
func Key(event []byte) (id int, deleted bool) {
	_, rest, _ := bytes.Cut(event, []byte(`{"id":`))
	for i := 0; i < len(rest) && rest[i] != ','; i++ {
		id = 10*id + int(rest[i]-'0')
	}
	return id, bytes.Contains(event, []byte(`"after":null`))
}
