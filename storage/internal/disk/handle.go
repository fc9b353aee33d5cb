package disk

import (
	"io"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
)

// No field or method of this package's exported types leads to Pebble's database, snapshot or iterator.
// Go compiles all the generic code that such a type reaches again for each package that uses it,
// directly or not. That would be a thousand functions in every package of the engine.

// A handle is an open database, and the options of the table files that it ingests.
type handle struct {
	pebble *pebble.DB
	tables sstable.WriterOptions
}

func pebbleOf(d *DB) *pebble.DB { return d.handle.(*handle).pebble }

// An iterator is a *pebble.Iterator.
type iterator interface {
	SetBounds(lower, upper []byte)
	First() bool
	Last() bool
	Next() bool
	Prev() bool
	SeekGE(key []byte) bool
	SeekLT(key []byte) bool
	SeekPrefixGE(key []byte) bool
	Key() []byte
	ValueAndErr() ([]byte, error)
	Stats() pebble.IteratorStats
	ResetStats()
	Error() error
	Close() error
}

// newIterator opens one on a database or a snapshot. It is nil if that fails.
func newIterator(reader io.Closer, options *pebble.IterOptions) (iterator, error) {
	iter, err := reader.(pebble.Reader).NewIter(options)
	if err != nil {
		return nil, err
	}
	return iter, nil
}
