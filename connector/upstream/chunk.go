package upstream

import "github.com/weirdb/weir/changelog"

// A Chunk is a stretch of a log. It may have any number of transactions, and begin or end within one.
type Chunk struct {
	// Parts has each table's changes in order.
	Parts []*Part
	// Position is that after the chunk. It is empty if the chunk ends within a transaction.
	Position Position
	// Size is about the bytes of the parts.
	Size int
}

// A Part is a run of one table's changes, which apply in order.
type Part struct {
	// Table is an index into the stream's tables.
	Table int
	// Truncates says that every row is removed first.
	Truncates bool
	// Rows has a weight of +1 for a row that is written, and of -1 for one that is removed.
	//
	// In a table with a key, a row that is written takes the place of any with its key, and
	// one that is removed needs only its key. So an update needs both only if it changes the key.
	// In a table with no key, an update removes the whole old row and writes the new one.
	Rows *changelog.Batch
	// Unchanged lists, in row order, the cells of written rows that keep the value which they had. They are NULL in Rows.
	// After a change of key, that is the value in the row which was removed just before.
	Unchanged []Cell
	// After is set if the table is Copying. The part then belongs to one transaction, and
	// After covers the position of a snapshot exactly if that snapshot lacks the transaction.
	After Position
}

// A Cell names one value of a batch.
type Cell struct{ Row, Column int32 }

// ChunkBytes is the size at which a chunk is full.
const ChunkBytes = 512 << 10

// A Builder collects the changes that a driver decodes.
type Builder struct {
	tables []Table
	chunk  Chunk
	// open has, for each table, the part that takes its next row, or nil.
	open []*Part
	// lengths has the length of each table's last part, by which the next is sized.
	lengths []int
	// copying says that some table is Copying.
	copying bool
	after   Position
}

// NewBuilder returns a builder for a stream's tables.
func NewBuilder(tables []Table) *Builder {
	b := &Builder{tables: tables, open: make([]*Part, len(tables)), lengths: make([]int, len(tables))}
	for _, t := range tables {
		b.copying = b.copying || t.Copying
	}
	return b
}

// Begin comes before each transaction. It calls after, which gives the After of its parts, only if that is needed.
func (b *Builder) Begin(after func() Position) {
	if !b.copying {
		return
	}
	b.after = after()
	for i := range b.tables {
		if b.tables[i].Copying {
			b.close(i)
		}
	}
}

// Row begins a row with a weight, and counts some bytes for it. The caller appends a value to each column of the part's Rows.
func (b *Builder) Row(table int, weight int64, bytes int) *Part {
	p := b.open[table]
	if p == nil {
		p = b.add(table)
	}
	p.Rows.Weights = append(p.Rows.Weights, weight)
	b.chunk.Size += bytes + wordBytes*(len(p.Rows.Columns)+1)
	return p
}

const (
	wordBytes = 8
	// vectorBytes is about the size of a column that has no values.
	vectorBytes = 160
)

// Truncate removes every row of a table.
func (b *Builder) Truncate(table int) {
	b.close(table)
	b.add(table).Truncates = true
}

func (b *Builder) add(table int) *Part {
	t := &b.tables[table]
	p := &Part{Table: table, Rows: changelog.NewBatch(t.Types(), b.lengths[table])}
	if t.Copying {
		p.After = b.after
	}
	b.open[table], b.chunk.Parts = p, append(b.chunk.Parts, p)
	b.chunk.Size += vectorBytes * len(t.Columns)
	b.lengths[table] = 0
	return p
}

func (b *Builder) close(table int) {
	if p := b.open[table]; p != nil {
		b.open[table], b.lengths[table] = nil, p.Rows.Len()
	}
}

// Full reports whether the chunk should end with its present transaction.
func (b *Builder) Full() bool { return b.chunk.Size >= ChunkBytes }

// Overfull reports whether the chunk should end even within a transaction, though not between the two rows of an update.
func (b *Builder) Overfull() bool { return b.chunk.Size >= 2*ChunkBytes }

// Take returns the chunk, and begins another. The position is empty within a transaction.
func (b *Builder) Take(position Position) *Chunk {
	c := b.chunk
	c.Position, b.chunk = position, Chunk{}
	for _, p := range c.Parts {
		b.close(p.Table)
	}
	return &c
}
