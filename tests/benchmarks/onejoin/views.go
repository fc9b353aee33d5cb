package onejoin

import (
	"fmt"
	"slices"
)

// A View is one aggregate over the join.
type View struct {
	Name, Query string
	// Rows is its result after the changes, as sorted text with "|" between the values.
	Rows []string
}

// The views are each grouping with each measure. No measure is a minimum or a maximum,
// which would keep every value for itself, whatever the views share beneath it.
var (
	groupings = []string{"region", "segment", "tier", "country", "age", "status", "channel", "placed", "product", "store"}
	measures  = []struct {
		aggregate string
		summand   func(order, customer row) int
	}{
		{"sum(amount)", func(o, _ row) int { return o["amount"] }},
		{"sum(quantity)", func(o, _ row) int { return o["quantity"] }},
		{"sum(amount * quantity)", func(o, _ row) int { return o["amount"] * o["quantity"] }},
		{"sum(amount * discount)", func(o, c row) int { return o["amount"] * c["discount"] }},
		{"count(*) FILTER (WHERE quantity > discount)", func(o, c row) int {
			if o["quantity"] > c["discount"] {
				return 1
			}
			return 0
		}},
	}
)

func views(orders, customers *table) (all []View) {
	for _, grouping := range groupings {
		for i, totals := range totalsBy(grouping, orders, customers) {
			view := View{
				Name:  fmt.Sprint("by_", grouping, i),
				Query: fmt.Sprintf("SELECT %s, %s FROM orders JOIN customers ON customers.id = orders.customer GROUP BY %[1]s", grouping, measures[i].aggregate),
			}
			for group, total := range totals {
				view.Rows = append(view.Rows, fmt.Sprintf("%d|%d", group, total))
			}
			slices.Sort(view.Rows)
			all = append(all, view)
		}
	}
	return all
}

// totalsBy returns, for each measure, its total in each group. The grouping is a column of either table.
func totalsBy(grouping string, orders, customers *table) []map[int]int {
	totals := make([]map[int]int, len(measures))
	for i := range totals {
		totals[i] = map[int]int{}
	}
	for _, order := range orders.rows {
		customer := customers.rows[order["customer"]]
		group, ofOrder := order[grouping]
		if !ofOrder {
			group = customer[grouping]
		}
		for i, measure := range measures {
			totals[i][group] += measure.summand(order, customer)
		}
	}
	return totals
}
