package cdc

import (
	"math/rand/v2"
	"time"
)

const (
	// eventsPerKey is the mean number of events of one order. The first inserts it.
	eventsPerKey = 4
	// One in this many of the other events is a delete, which makes a twentieth of all.
	deleteOneIn = 15
	// One in this many updates gives the order to another customer, and so moves it between groups.
	moveOneIn = 10

	ordersPerCustomer  = 10
	largestTransaction = 19
)

var statuses = []string{"new", "paid", "packed", "shipped", "delivered"}

// An order is one version of a row. It is never changed.
type order struct {
	id, customer, quantity, cents int
	status, note                  string
	updatedAt                     time.Time
}

// A change has no row before an insert, and none after a delete.
type change struct{ before, after *order }

// A transaction is some changes, and the time of their commit.
type transaction struct {
	changes []change
	at      time.Time
}

// An upstream is the table that is captured. Its ids are serial. Updates and deletes
// fall evenly on all of its rows, so that no small cache holds those that change.
type upstream struct {
	random *rand.Rand
	rows   []*order
	now    time.Time

	customers, lastID       int
	eventsLeft, insertsLeft int
}

func newUpstream(events int) *upstream {
	keys := events / eventsPerKey
	return &upstream{
		random:      rand.New(rand.NewPCG(1, 1)),
		now:         time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC),
		customers:   max(1, keys/ordersPerCustomer),
		eventsLeft:  events,
		insertsLeft: keys,
	}
}

// transaction makes the next few changes.
func (u *upstream) transaction() transaction {
	u.now = u.now.Add(time.Duration(1+u.random.IntN(2000)) * time.Microsecond)
	changes := make([]change, min(u.eventsLeft, 1+u.random.IntN(largestTransaction)))
	for i := range changes {
		switch {
		case len(u.rows) == 0 || u.random.IntN(u.eventsLeft) < u.insertsLeft:
			changes[i] = u.insert()
		case u.random.IntN(deleteOneIn) == 0:
			changes[i] = u.delete()
		default:
			changes[i] = u.update()
		}
		u.eventsLeft--
	}
	return transaction{changes, u.now}
}

func (u *upstream) insert() change {
	u.insertsLeft--
	u.lastID++
	note := make([]byte, 10+u.random.IntN(40))
	for i := range note {
		note[i] = byte('a' + u.random.IntN(26))
	}
	after := u.revised(order{id: u.lastID, customer: u.customer(), note: string(note)})
	u.rows = append(u.rows, after)
	return change{after: after}
}

func (u *upstream) update() change {
	i := u.random.IntN(len(u.rows))
	before := u.rows[i]
	after := u.revised(*before)
	if u.random.IntN(moveOneIn) == 0 {
		after.customer = u.customer()
	}
	u.rows[i] = after
	return change{before, after}
}

func (u *upstream) delete() change {
	i, last := u.random.IntN(len(u.rows)), len(u.rows)-1
	before := u.rows[i]
	u.rows[i] = u.rows[last]
	u.rows = u.rows[:last]
	return change{before: before}
}

// revised returns an order with new values in the columns that every update sets.
func (u *upstream) revised(o order) *order {
	o.status = statuses[u.random.IntN(len(statuses))]
	o.quantity = 1 + u.random.IntN(20)
	o.cents = o.quantity * (100 + u.random.IntN(20_000))
	o.updatedAt = u.now
	return &o
}

func (u *upstream) customer() int { return 1 + u.random.IntN(u.customers) }
