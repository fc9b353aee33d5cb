// Package cdc generates a load of change data capture: Debezium's events for a
// PostgreSQL table of orders. It also works out, in plain Go, what they add up to.
//
//	cdc.go       the files, the query and the digests that check its result
//	upstream.go  the table and its transactions
//	debezium.go  the messages
//
// The same count of events always gives the same bytes.
package cdc

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/weirdb/weir/tests/benchmarks/dataset"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
)

// The files of a Data have one message to a line.
const (
	EventsFile       = "orders.jsonl"
	TransactionsFile = "transactions.jsonl"
	manifestFile     = "manifest.json"
)

// Totals is the aggregate that is kept over the table orders.
const Totals = "SELECT customer_id, count(*) AS orders, sum(quantity) AS units, sum(amount) AS total FROM orders GROUP BY customer_id"

// These are the summands of the digests. The remainder makes them depend on which values share a row.
// TotalsSummand is valid in Flink SQL too.
const (
	TotalsSummand = "mod(customer_id * (1009 * orders + 7 * units + CAST(total * 100 AS bigint)), 1000003)"
	OrdersSummand = `mod(id * (customer_id + 3 * length(status) + 5 * quantity + CAST(amount * 100 AS bigint)
		+ length(note) * ascii(note) + CAST(extract(microseconds FROM updated_at) AS bigint)), 1000003)`
	modulus = 1_000_003
)

// Data describes a folder of generated events.
type Data struct {
	Dir    string `json:"-"`
	Events int    `json:"events"`
	// Orders and Totals are the digests of the table and of the aggregate after the last event.
	Orders workload.Digest `json:"orders"`
	Totals workload.Digest `json:"totals"`
}

// Cached returns a load of some number of events, which it generates under the user's cache folder if it is not there.
func Cached(events int) (*Data, error) {
	dir, err := dataset.Cached(fmt.Sprint("cdc-", events), func(dir string) error {
		_, err := Generate(dir, events)
		return err
	})
	if err != nil {
		return nil, err
	}
	manifest, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return nil, err
	}
	data := &Data{Dir: dir}
	return data, json.Unmarshal(manifest, data)
}

// Generate writes a load of some number of events to a folder.
func Generate(dir string, events int) (data *Data, err error) {
	var files [2]*bufio.Writer
	for i, name := range []string{EventsFile, TransactionsFile} {
		file, failure := os.Create(filepath.Join(dir, name))
		if failure != nil {
			return nil, failure
		}
		files[i] = bufio.NewWriterSize(file, 1<<20)
		defer func() { err = errors.Join(err, files[i].Flush(), file.Close()) }()
	}
	table := newUpstream(events)
	debezium := &connector{events: files[0], transactions: files[1]}
	for table.eventsLeft > 0 {
		debezium.send(table.transaction())
	}
	data = &Data{Dir: dir, Events: events, Orders: digestOfOrders(table.rows), Totals: digestOfTotals(table.rows)}
	manifest, err := json.Marshal(data)
	if err != nil {
		return nil, err
	}
	return data, os.WriteFile(filepath.Join(dir, manifestFile), manifest, 0o600)
}

// WarmUp returns a load of a fifth of the size, for runs that are not timed.
func (d *Data) WarmUp() (*Data, error) { return Cached(max(d.Events/5, 100)) }

// File returns the path of one of the load's files.
func (d *Data) File(name string) string { return filepath.Join(d.Dir, name) }

// Topic returns the name that Debezium gives the topic of the table's events.
func (d *Data) Topic() string { return fmt.Sprintf("shop%d.public.orders", d.Events) }

// TransactionTopic returns the name of the topic of the transactions' BEGINs and ENDs.
func (d *Data) TransactionTopic() string { return fmt.Sprintf("shop%d.transaction", d.Events) }

func digestOfOrders(rows []*order) workload.Digest {
	digest := workload.Digest{Rows: len(rows)}
	for _, o := range rows {
		microsOfMinute := int(o.updatedAt.UnixMicro() % 60_000_000)
		values := o.customer + 3*len(o.status) + 5*o.quantity + o.cents + len(o.note)*int(o.note[0]) + microsOfMinute
		digest.Sum += o.id * values % modulus
	}
	return digest
}

func digestOfTotals(rows []*order) workload.Digest {
	valuesOf := map[int]int{}
	for _, o := range rows {
		valuesOf[o.customer] += 1009 + 7*o.quantity + o.cents
	}
	digest := workload.Digest{Rows: len(valuesOf)}
	for customer, values := range valuesOf {
		digest.Sum += customer * values % modulus
	}
	return digest
}
