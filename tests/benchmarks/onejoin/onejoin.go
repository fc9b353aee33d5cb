// Package onejoin is a workload of 50 different aggregates over one join of orders
// with their customers. It keeps a model of both tables, and works out each answer in plain Go.
//
//	onejoin.go  the tables and their changes
//	views.go    the aggregates
package onejoin

import (
	"fmt"
	"strings"
)

const (
	ordersPerCustomer = 10
	// A round of changes touches a 500th of the orders with each statement.
	rounds         = 25
	statementShare = 500
	// MinOrders is the smallest size at which every statement changes a row.
	MinOrders = statementShare * ordersPerCustomer
)

// A row has the value of each column but its id.
type row map[string]int

// A column's first values are scattered over some distinct ones, from zero up, by a multiplier of its own.
type column struct {
	name                 string
	distinct, multiplier int
}

const prime = 1_000_003

func (c column) value(id int) int { return id * c.multiplier % prime % c.distinct }

func (c column) expression() string {
	return fmt.Sprintf("id::bigint * %d %% %d %% %d", c.multiplier, prime, c.distinct)
}

// A table is the model of one, with its rows by id.
type table struct {
	name    string
	columns []column
	rows    map[int]row
}

func (t *table) create() string {
	definitions := []string{"id int PRIMARY KEY"}
	for _, c := range t.columns {
		definitions = append(definitions, c.name+" int")
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", t.name, strings.Join(definitions, ", "))
}

// insert adds some rows from an id on, and returns the statement that does the same. So do increment and delete.
func (t *table) insert(first, count int) string {
	values := []string{"id"}
	for _, c := range t.columns {
		values = append(values, c.expression())
	}
	for id := first; id < first+count; id++ {
		t.rows[id] = row{}
		for _, c := range t.columns {
			t.rows[id][c.name] = c.value(id)
		}
	}
	return fmt.Sprintf("INSERT INTO %s SELECT %s FROM generate_series(%d, %d) id", t.name, strings.Join(values, ", "), first, first+count-1)
}

// increment adds one to some columns.
func (t *table) increment(first, count int, columns ...string) string {
	var assignments []string
	for _, name := range columns {
		assignments = append(assignments, name+" = "+name+" + 1")
		for id := first; id < first+count; id++ {
			t.rows[id][name]++
		}
	}
	return fmt.Sprintf("UPDATE %s SET %s WHERE %s", t.name, strings.Join(assignments, ", "), ids(first, count))
}

func (t *table) delete(first, count int) string {
	for id := first; id < first+count; id++ {
		delete(t.rows, id)
	}
	return fmt.Sprintf("DELETE FROM %s WHERE %s", t.name, ids(first, count))
}

func ids(first, count int) string { return fmt.Sprintf("id BETWEEN %d AND %d", first, first+count-1) }

// A Workload is the statements of a run, and the views with their rows at its end.
type Workload struct {
	// Setup creates and fills the tables. Changes follows it, once the views have been made.
	Setup, Changes []string
	Views          []View
}

// New returns the workload over a number of orders, which is at least MinOrders.
func New(size int) *Workload {
	customerCount := size / ordersPerCustomer
	customers := &table{"customers", []column{
		{"region", 20, 7919}, {"segment", 5, 104_729}, {"tier", 3, 611_953}, {"country", 200, 350_377}, {"age", 80, 224_737}, {"discount", 30, 479_909},
	}, map[int]row{}}
	orders := &table{"orders", []column{
		{"customer", customerCount, 746_773}, {"status", 6, 882_377}, {"channel", 4, 15_485}, {"placed", 365, 287_117},
		{"product", 1000, 414_977}, {"store", 100, 545_747}, {"quantity", 20, 679_277}, {"amount", 100_000, 814_279},
	}, map[int]row{}}
	w := &Workload{Setup: []string{customers.create(), orders.create(), customers.insert(0, customerCount), orders.insert(0, size)}}

	// Each statement changes about as many rows of the join, and so of the first view, as the others.
	count := size / statementShare
	for round := range rounds {
		first := round * (size / rounds)
		w.Changes = append(w.Changes,
			orders.insert(size+round*count, count),
			orders.increment(first, count, "quantity", "amount"),
			orders.delete(first+count, count),
			customers.increment(first/ordersPerCustomer, count/ordersPerCustomer, "region", "discount"),
		)
	}
	w.Views = views(orders, customers)
	return w
}
