package memory

import (
	"crypto/rand"
	"slices"
	"sync"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// An Entry is one change of a row.
type Entry struct {
	Command connector.Command
	// Values has a value for each of the table's first columns. The others are NULL.
	Values []sql.Value
	// Unchanged lists the columns that keep their stored values.
	Unchanged []int
}

// A Log is a list of entries. Its methods may be called concurrently.
type Log struct {
	Name string

	mu sync.Mutex
	// entries holds those from the offset first on. The ones before have been acknowledged.
	first   int64
	entries []Entry
	// changed is closed and replaced when there may be more to read.
	changed chan struct{}
}

// logs holds each open Log by its name.
var logs sync.Map

// NewLog returns an empty log, which connectors can name until it is closed.
func NewLog() *Log {
	l := &Log{Name: rand.Text(), changed: make(chan struct{})}
	logs.Store(l.Name, l)
	return l
}

// Close lets go of the log's name.
func (l *Log) Close() { logs.Delete(l.Name) }

func findLog(options option.Set) (*Log, error) {
	name, err := options.Required(OptionLog)
	if err != nil {
		return nil, err
	}
	l, exists := logs.Load(name)
	if !exists {
		return nil, sql.Errorf(sql.UndefinedObject, "log %q does not exist", name)
	}
	return l.(*Log), nil
}

// Append adds entries to the end.
func (l *Log) Append(entries ...Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, entries...)
	l.announce()
}

// announce wakes the feeds that wait. The caller holds l.mu.
func (l *Log) announce() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// Entries returns those that have not been acknowledged.
func (l *Log) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}

// Acknowledged returns how many entries the log has been told to forget.
func (l *Log) Acknowledged() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.first
}

func (l *Log) acknowledge(offset int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if offset > l.first {
		l.entries, l.first = l.entries[offset-l.first:], offset
	}
}

func (l *Log) end() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.first + int64(len(l.entries))
}

// from returns the entries from an offset on, and a channel that is closed when there may be more.
func (l *Log) from(offset int64) ([]Entry, <-chan struct{}, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if offset < l.first {
		return nil, nil, feed.Lost("offset %d of log %q, which is next to be read, has been acknowledged", offset, l.Name)
	}
	return l.entries[offset-l.first:], l.changed, nil
}
