package txn

import (
	"context"
	"sort"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// blockBytes is the size at which a block is full. It is small, because
// reading one row from the disk decodes the row's whole block.
const blockBytes = 128 << 10

// A RowList is a list of weighted rows that may be larger than memory. A row's
// position is the number of rows before it.
//
// The rows are kept in blocks. The first blocks are in a temporary file, if
// the Workspace has spilled them, and the rest are in memory.
type RowList struct {
	workspace *Workspace
	types     []sql.Type
	blocks    []block
	// spilled is the number of blocks in the file, which is nil until it is needed.
	spilled  int
	file     *storage.TempFile
	inMemory footprint
	// cached is the block that was last read from the file. It has no rows if there is none.
	cached block
}

// A block holds the rows at the positions from first up to, but not including, end.
type block struct {
	first, end int
	// rows is nil once the block is at extent in the file.
	rows   *changelog.Batch
	extent storage.Extent
}

// Len returns the number of rows.
func (l *RowList) Len() int {
	if len(l.blocks) == 0 {
		return 0
	}
	return l.blocks[len(l.blocks)-1].end
}

// Append adds a copy of b's rows, with their weights.
func (l *RowList) Append(b *changelog.Batch) error { return l.appendRange(b, 0, b.Len(), 0) }

// appendRange adds some of b's rows. They take the given weight, unless it is zero.
func (l *RowList) appendRange(b *changelog.Batch, from, to int, weight int64) error {
	for from < to {
		last := l.openBlock()
		rows, bytes := last.rows.Len(), last.rows.Size()
		count := rowsThatFill(b, from, min(to-from, changelog.BatchRows-rows), blockBytes-bytes)
		last.rows.AppendRange(b, from, from+count)
		if weight != 0 {
			for i := range count {
				last.rows.Weights[rows+i] = weight
			}
		}
		last.end += count
		from += count
		l.account(count, last.rows.Size()-bytes)
		if err := l.workspace.relieve(); err != nil {
			return err
		}
	}
	return nil
}

// openBlock returns the last block, after starting a new one if that is full or spilled.
func (l *RowList) openBlock() *block {
	capacity := 0
	if n := len(l.blocks); n > 0 {
		last := &l.blocks[n-1]
		if last.rows != nil && last.rows.Len() < changelog.BatchRows && last.rows.Size() < blockBytes {
			return last
		}
		capacity = last.end - last.first
	}
	rows := changelog.NewBatch(l.types, capacity)
	l.account(0, rows.Size())
	l.blocks = append(l.blocks, block{first: l.Len(), end: l.Len(), rows: rows})
	return &l.blocks[len(l.blocks)-1]
}

// rowsThatFill returns how many of b's rows, starting at from, it takes to
// fill the given number of bytes. The result is at least one and at most limit.
func rowsThatFill(b *changelog.Batch, from, limit, bytes int) int {
	return 1 + sort.Search(limit-1, func(i int) bool { return rangeBytes(b, from, from+i+1) >= bytes })
}

// rangeBytes estimates the size of some of b's rows.
func rangeBytes(b *changelog.Batch, from, to int) int {
	const wordBytes = 8
	bytes := wordBytes * (to - from) * (1 + len(b.Columns))
	for _, v := range b.Columns {
		if !v.IsWord() {
			bytes += int(v.Offsets[to] - v.Offsets[from])
		}
	}
	return bytes
}

// account notes a change of what the list has in memory.
func (l *RowList) account(rows, bytes int) {
	l.inMemory.add(rows, bytes)
	l.workspace.inMemory.add(rows, bytes)
}

// spill moves the blocks in memory to the file. If it fails, no row is lost.
func (l *RowList) spill() error {
	defer l.workspace.shrinkClaim()
	if l.file == nil {
		l.file = l.workspace.Store.NewTempFile()
	}
	for ; l.spilled < len(l.blocks); l.spilled++ {
		next := &l.blocks[l.spilled]
		extent, err := l.file.Append(next.rows)
		if err != nil {
			return err
		}
		l.account(-next.rows.Len(), -next.rows.Size())
		next.rows, next.extent = nil, extent
	}
	return nil
}

// Spilled reports whether some of the rows are on disk.
func (l *RowList) Spilled() bool { return l.spilled > 0 }

// Each passes all rows to yield in order. Yield must neither change nor keep a batch.
func (l *RowList) Each(ctx context.Context, yield func(*changelog.Batch) error) error {
	for i := range l.blocks {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		rows, err := l.read(i)
		if err != nil {
			return err
		}
		if err := yield(rows); err != nil {
			return err
		}
	}
	return nil
}

// eachRow visits the rows at the positions from up to, but not including, to.
func (l *RowList) eachRow(ctx context.Context, from, to int, visit func(b *changelog.Batch, row, position int) error) error {
	for from < to {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		holder, err := l.blockAt(from)
		if err != nil {
			return err
		}
		for ; from < min(to, holder.end); from++ {
			if err := visit(holder.rows, from-holder.first, from); err != nil {
				return err
			}
		}
	}
	return nil
}

// BlockAt returns some consecutive rows, among them the one at a position, and the position of the first. They must not be changed or kept.
func (l *RowList) BlockAt(ctx context.Context, position int) (rows *changelog.Batch, first int, _ error) {
	if ctx.Err() != nil {
		return nil, 0, context.Cause(ctx)
	}
	found, err := l.blockAt(position)
	return found.rows, found.first, err
}

// blockAt returns the block that holds a position, with its rows.
func (l *RowList) blockAt(position int) (block, error) {
	if l.cached.first <= position && position < l.cached.end {
		return l.cached, nil
	}
	i := sort.Search(len(l.blocks), func(i int) bool { return position < l.blocks[i].end })
	found := l.blocks[i]
	if found.rows != nil {
		return found, nil
	}
	var err error
	found.rows, err = l.read(i)
	// No claim covers the cache, so a block with a huge row stays out of it.
	if err == nil && found.rows.Size() <= 2*blockBytes {
		l.cached = found
	}
	return found, err
}

// read returns the rows of the block with the given number. Those of a spilled block are a copy.
func (l *RowList) read(number int) (*changelog.Batch, error) {
	b := l.blocks[number]
	if b.rows != nil {
		return b.rows, nil
	}
	rows, err := l.file.Read(b.extent)
	if err != nil {
		return nil, err
	}
	// The file still has the rows that truncate has cut off.
	rows.Truncate(b.end - b.first)
	return rows, nil
}

// truncate keeps the first n rows.
func (l *RowList) truncate(n int) {
	for l.Len() > n {
		last := &l.blocks[len(l.blocks)-1]
		if last.rows != nil {
			l.account(-last.rows.Len(), -last.rows.Size())
		}
		if last.first >= n {
			*last = block{}
			l.blocks = l.blocks[:len(l.blocks)-1]
			continue
		}
		last.end = n
		if last.rows != nil {
			last.rows.Truncate(n - last.first)
			l.account(last.rows.Len(), last.rows.Size())
		}
	}
	l.spilled, l.cached = min(l.spilled, len(l.blocks)), block{}
	if l.spilled == 0 && l.file != nil {
		l.file.Remove()
		l.file = nil
	}
	l.workspace.shrinkClaim()
}

// Close frees the list's memory and deletes its file. The list may be nil.
func (l *RowList) Close() {
	if l != nil {
		l.truncate(0)
		l.workspace.forget(l)
	}
}
