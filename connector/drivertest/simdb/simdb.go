// Package simdb is a database in memory for tests of replication, and its driver. The driver fails at random,
// cuts its log at random, and says of some chunks that they are large, so that small transactions go through the disk.
//
//	simdb.go   the tables, their log, and random transactions
//	driver.go  the driver, its snapshots and its streams
package simdb

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
)

// The tables. Each has the columns id, n and body, and only Keyed has a key. Each transaction keeps the sum of n over both at zero.
const (
	Keyed = "keyed"
	Bag   = "bag"
)

type row struct {
	id, n int64
	body  string
}

// A change removes a row, writes one, or does both. One that does neither truncates its table.
type change struct {
	table    string
	old, new *row
}

// A Database is safe for concurrent use.
type Database struct {
	mu     sync.Mutex
	random *rand.Rand
	tables map[string][]row
	log    [][]change
	// grown is closed when the log has grown.
	grown chan struct{}
	// confirmed counts the transactions that have been discarded. deaf says that no more are.
	confirmed int
	deaf      bool
}

var (
	databasesMu sync.Mutex
	databases   []*Database
)

// New returns an empty database, and the options of a source that reads it.
func New(seed uint64) (_ *Database, options string) {
	d := &Database{random: rand.New(rand.NewPCG(seed, 0)), tables: map[string][]row{}, grown: make(chan struct{})}
	databasesMu.Lock()
	defer databasesMu.Unlock()
	databases = append(databases, d)
	return d, fmt.Sprintf("connector = 'simdb', number = '%d'", len(databases)-1)
}

// Deafen has the database ignore confirmations, or heed them again. A server whose disk has lost power must not be heard.
func (d *Database) Deafen(deaf bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.deaf = deaf
}

// Commit commits a random transaction.
func (d *Database) Commit() {
	d.mu.Lock()
	defer d.mu.Unlock()
	var changes []change
	for range 1 + d.random.IntN(1<<d.random.IntN(7)) {
		changes = append(changes, d.apply(d.randomChange()))
	}
	var sum int64
	for rows := range maps.Values(d.tables) {
		for _, r := range rows {
			sum += r.n
		}
	}
	changes = append(changes, d.apply(change{table: Bag, new: &row{n: -sum}}))
	d.log = append(d.log, changes)
	close(d.grown)
	d.grown = make(chan struct{})
}

func (d *Database) randomChange() change {
	r := d.random
	c := change{table: []string{Keyed, Bag}[r.IntN(2)]}
	if r.IntN(300) == 0 {
		return c
	}
	rows := d.tables[c.table]
	c.new = &row{id: r.Int64N(40), n: r.Int64N(3), body: fmt.Sprint("body ", r.IntN(3))}
	taken := slices.IndexFunc(rows, func(other row) bool { return c.table == Keyed && other.id == c.new.id })
	switch {
	case taken >= 0:
		c.old = new(rows[taken])
	case len(rows) > 0 && r.IntN(3) > 0:
		c.old = new(rows[r.IntN(len(rows))])
	}
	if c.old != nil && r.IntN(3) == 0 {
		c.new = nil
	}
	return c
}

func (d *Database) apply(c change) change {
	rows := d.tables[c.table]
	if c.old != nil {
		i := slices.Index(rows, *c.old)
		rows = slices.Delete(rows, i, i+1)
	}
	if c.new != nil {
		rows = append(rows, *c.new)
	}
	if c.old == nil && c.new == nil {
		rows = nil
	}
	d.tables[c.table] = rows
	return c
}

// Rows returns those of a table as id|n|body, sorted as text.
func (d *Database) Rows(table string) (lines []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.tables[table] {
		lines = append(lines, fmt.Sprintf("%d|%d|%s", r.id, r.n, r.body))
	}
	slices.Sort(lines)
	return lines
}
