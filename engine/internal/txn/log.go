package txn

import (
	"iter"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
)

const (
	// entryBytes is roughly what one key costs a chain, and checkBytes the commit that checks it.
	entryBytes = 64
	checkBytes = 160
	// commitCopies is how many times a commit holds its rows: here, as batches and for the journal.
	commitCopies = 3
)

// A Log lists a transaction's changes to one table, in order: each row removed
// with weight -1, each row added with +1.
//
// It only grows, but for rollbacks, so a prefix is the state that an earlier
// statement or an open cursor sees.
type Log struct {
	Table *catalog.Object
	// Read is the epoch that the first statement to change the table read.
	Read changelog.Epoch
	// Unreadable says that a role has written which may not read the table, so errors must not show its values.
	Unreadable bool

	rows   *changelog.Batch
	chains []*chain
	// removes says that some row has been removed.
	removes bool
}

// A chain finds the entries that share a key. It is built when first asked,
// so that a transaction which only inserts pays nothing.
type chain struct {
	columns []int
	last    map[string]int32
	// before gives, for each entry, the previous one with its key, or -1.
	before []int32
	key    []byte
}

// Append records the given rows of b, which has the table's columns, with one weight.
func (l *Log) Append(b *changelog.Batch, from, to int, weight int64) {
	start := l.rows.Len()
	l.rows.AppendRange(b, from, to)
	l.removes = l.removes || weight < 0
	for i := start; i < l.rows.Len(); i++ {
		l.rows.Weights[i] = weight
	}
}

// All returns every change so far.
func (l *Log) All() Changes { return Changes{l, l.rows.Len()} }

// Len returns the number of changes.
func (l *Log) Len() int { return l.rows.Len() }

// batches returns a copy of the changes, in batches of the usual size.
func (l *Log) batches() []*changelog.Batch {
	var batches []*changelog.Batch
	for from := 0; from < l.Len(); from += changelog.BatchRows {
		to := min(from+changelog.BatchRows, l.Len())
		b := l.rows.Empty(to - from)
		b.AppendRange(l.rows, from, to)
		batches = append(batches, b)
	}
	return batches
}

// Check refuses to go on with a log whose table has another definition now.
func (l *Log) Check(table *catalog.Object) error {
	if l.Table != table {
		return sql.Errorf(sql.SerializationFailure, "could not serialize access due to a concurrent change of table %q", table.Name)
	}
	return nil
}

func (l *Log) size() int64 {
	size := commitCopies * l.rows.Size()
	if key := l.Table.Key; l.removes || len(key) > 0 && !l.Table.Columns[key[0]].RowID {
		size += checkBytes * l.rows.Len()
	}
	for _, c := range l.chains {
		size += entryBytes * len(c.before)
	}
	return int64(size)
}

// chain returns the up-to-date chain over the given columns.
func (l *Log) chain(columns []int) *chain {
	i := slices.IndexFunc(l.chains, func(c *chain) bool { return slices.Equal(c.columns, columns) })
	if i < 0 {
		i = len(l.chains)
		l.chains = append(l.chains, &chain{columns: columns, last: map[string]int32{}})
	}
	c := l.chains[i]
	for row := len(c.before); row < l.rows.Len(); row++ {
		key := c.keyOf(l.rows, row)
		c.before = append(c.before, c.latest(key, row))
		c.last[string(key)] = int32(row)
	}
	return c
}

func (l *Log) truncate(n int) {
	for _, c := range l.chains {
		for row := len(c.before) - 1; row >= n; row-- {
			c.last[string(c.keyOf(l.rows, row))] = c.before[row]
			c.before = c.before[:row]
		}
	}
	l.rows.Truncate(n)
}

// keyOf returns a row's key, which is valid until the next call.
func (c *chain) keyOf(b *changelog.Batch, row int) []byte {
	c.key = changelog.AppendKey(c.key[:0], b, c.columns, row)
	return c.key
}

// latest returns the last entry below end that has the given key, or -1.
func (c *chain) latest(key []byte, end int) int32 {
	at, ok := c.last[string(key)]
	if !ok {
		return -1
	}
	for int(at) >= end {
		at = c.before[at]
	}
	return at
}

// Changes is a prefix of a Log.
type Changes struct {
	*Log
	end int
}

// Rows returns the batch that Added and Find give positions in.
func (c Changes) Rows() *changelog.Batch { return c.rows }

// Hides reports whether the changes have removed or replaced a stored row.
// The batch must hold the table's key columns.
func (c Changes) Hides(b *changelog.Batch, row int) bool {
	primary := c.chain(c.Table.Key)
	return primary.latest(primary.keyOf(b, row), c.end) >= 0
}

// Added yields the rows that the changes have added and not removed again.
func (c Changes) Added() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for row := range int32(c.end) {
			if c.live(row) && !yield(row) {
				return
			}
		}
	}
}

// Find is Added for the rows that have the given key over the given columns.
func (c Changes) Find(columns []int, key []byte) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		chain := c.chain(columns)
		primary := slices.Equal(columns, c.Table.Key)
		for row := chain.latest(key, c.end); row >= 0; row = chain.before[row] {
			if c.live(row) && !yield(row) || primary {
				return
			}
		}
	}
}

func (c Changes) live(row int32) bool {
	if c.rows.Weights[row] < 0 {
		return false
	}
	primary := c.chain(c.Table.Key)
	return primary.latest(primary.keyOf(c.rows, int(row)), c.end) == row
}
