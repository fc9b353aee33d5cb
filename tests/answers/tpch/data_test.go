package tpch_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	regions          = 2
	nations          = 4
	suppliers        = 12
	customers        = 48
	parts            = 30
	suppliersPerPart = 3
)

// A warehouse makes up rows, as the text of a VALUES list.
type warehouse struct {
	*rand.Rand
	orders int
}

func (w *warehouse) oneOf(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *warehouse) money(limit int) string {
	return fmt.Sprintf("%d.%02d", w.IntN(limit), w.IntN(100))
}

func day(n int) string { return fmt.Sprintf("date '1995-01-01' + %d", n) }

func supplierOf(part, nth int) int { return (part + 5*nth) % suppliers }

// A dimension is a table whose rows are made by id.
type dimension struct {
	table, key string
	count      int
	row        func(w *warehouse, id int) string
}

var dimensions = []dimension{
	{"region", "id", regions, func(_ *warehouse, id int) string { return fmt.Sprintf("(%d, 'region %[1]d')", id) }},
	{"nation", "id", nations, func(_ *warehouse, id int) string { return fmt.Sprintf("(%d, 'nation %[1]d', %d)", id, id%regions) }},
	{"supplier", "id", suppliers, func(w *warehouse, id int) string {
		return fmt.Sprintf("(%d, 'supplier %[1]d', %d, %s, '%s')", id, id%nations, w.money(9000),
			w.oneOf("fine", "slow", "cheap", "some customer made complaints"))
	}},
	{"customer", "id", customers, func(w *warehouse, id int) string {
		return fmt.Sprintf("(%d, 'customer %[1]d', %d, '1%[2]d-%d', %s - 900, '%s')", id, w.IntN(nations), w.IntN(1000), w.money(9000),
			w.oneOf("homes", "cars", "tools"))
	}},
	{"part", "id", parts, func(w *warehouse, id int) string {
		return fmt.Sprintf("(%d, '%s %s', 'brand %d', '%s %s', %d, '%s')", id, w.oneOf("green", "red"), w.oneOf("green", "blue", "tan"),
			w.IntN(3), w.oneOf("promo", "plain"), w.oneOf("tin", "brass"), 1+w.IntN(10), w.oneOf("bag", "case", "crate"))
	}},
	{"stock", "part", parts, func(w *warehouse, part int) string {
		return list(suppliersPerPart, func(nth int) string {
			return fmt.Sprintf("(%d, %d, %d, %s)", part, supplierOf(part, nth), w.IntN(200), w.money(100))
		})
	}},
}

func list(n int, item func(int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

// fill returns the statement that fills a dimension.
func (w *warehouse) fill(d dimension) string {
	return "INSERT INTO " + d.table + " VALUES " + list(d.count, func(id int) string { return d.row(w, id) })
}

// replace returns statements that delete every other id of a dimension and make those anew.
func (w *warehouse) replace(d dimension) []string {
	rest := w.IntN(2)
	return []string{
		fmt.Sprintf("DELETE FROM %s WHERE %s %% 2 = %d", d.table, d.key, rest),
		"INSERT INTO " + d.table + " VALUES " + list(d.count/2, func(i int) string { return d.row(w, 2*i+rest) }),
	}
}

// sell returns statements that add n orders and their lines. A third of the customers never order.
func (w *warehouse) sell(n int) []string {
	var lines []string
	orders := list(n, func(int) string {
		w.orders++
		placed := w.IntN(640)
		lines = append(lines, list(1+w.IntN(6), func(number int) string { return w.line(number, placed) }))
		return fmt.Sprintf("(%d, %d, '%s', %s, %s, '%s', '%s')", w.orders, w.IntN(customers*2/3), w.oneOf("F", "O"), w.money(90000),
			day(placed), w.oneOf("urgent", "high", "low"), w.oneOf("plain", "rush", "has special packing requests"))
	})
	return []string{"INSERT INTO orders VALUES " + orders, "INSERT INTO line VALUES " + strings.Join(lines, ", ")}
}

func (w *warehouse) line(number, placed int) string {
	part, shipped := w.IntN(parts), placed+1+w.IntN(90)
	return fmt.Sprintf("(%d, %d, %d, %d, %d, 1%s, 0.0%d, 0.0%d, '%s', '%s', %s, %s, %s, '%s')", w.orders, number,
		part, supplierOf(part, w.IntN(suppliersPerPart)), 1+w.IntN(50), w.money(9000), w.IntN(10), w.IntN(9), w.oneOf("R", "A", "N"), w.oneOf("F", "O"),
		day(shipped), day(placed+30+w.IntN(60)), day(shipped+1+w.IntN(30)), w.oneOf("air", "mail", "ship", "rail"))
}

// cancel returns statements that delete about a seventh of the orders, and their lines.
func (w *warehouse) cancel() []string {
	rest := w.IntN(7)
	return []string{fmt.Sprintf("DELETE FROM line WHERE orders %% 7 = %d", rest), fmt.Sprintf("DELETE FROM orders WHERE id %% 7 = %d", rest)}
}
