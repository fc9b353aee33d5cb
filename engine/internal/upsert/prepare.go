package upsert

import (
	"sort"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/keyed"
	"github.com/weirdb/weir/engine/internal/spread"
)

// A preparedChunk is a chunk with its keys and rows in their stored form.
type preparedChunk struct {
	*connector.Chunk
	// rows has the columns that no message supplies too.
	rows *changelog.Batch
	keys changelog.Keys
	// encoded has each row.
	encoded [][]byte
	// edits, unless nil, has the edit of each row's key.
	edits []*keyed.Edit
}

// workerChunks is the least number of chunks that are worth another worker.
const workerChunks = 4

// prepareTogether prepares some chunks, and reads the stored rows of all their keys.
func (f *Step) prepareTogether(chunks []*queuedChunk) error {
	all, rows := make([]*preparedChunk, len(chunks)), 0
	for i, c := range chunks {
		all[i], rows = f.complete(c), rows+c.Rows.Len()
	}
	// Encoding cannot fail.
	_ = spread.Over(len(all), workerChunks, f.workers, func(from, to int) error {
		for _, p := range all[from:to] {
			p.encode(f.table.Object.Key)
		}
		return nil
	})
	f.edits.Reserve(rows)
	for _, p := range all {
		p.edits = f.edits.WantAll(&p.keys, p.rows.Len())
	}
	return f.edits.Load()
}

// prepareAlone returns a chunk's prepared form. A chunk that has waited gets it only now, since most such wait on.
func (f *Step) prepareAlone(c *queuedChunk) *preparedChunk {
	if f.prepared[c] == nil {
		f.complete(c).encode(f.table.Object.Key)
	}
	return f.prepared[c]
}

func (f *Step) complete(c *queuedChunk) *preparedChunk {
	p := &preparedChunk{Chunk: c.Chunk, rows: c.Rows}
	if c.Rows.Len() > 0 {
		p.rows = f.source.Complete(c.Rows, f.now)
	}
	f.prepared[c] = p
	return p
}

func (p *preparedChunk) encode(key []int) {
	if p.rows.Len() == 0 {
		return
	}
	p.keys.Encode(p.rows, key)
	p.encoded = keyed.EncodeAll(p.rows)
}

func (p *preparedChunk) deletes(row int) bool {
	return len(p.Commands) > 0 && p.Commands[row] == connector.Delete
}

// A commandReader gives the commands of a chunk in order.
type commandReader struct {
	chunk *preparedChunk
	row   int
	// These are the rest of the chunk's lists, from that row on.
	cells  []connector.Cell
	links  []connector.Link
	places []connector.WALPlace
	last   command
}

func (p *preparedChunk) commandsFrom(row int) *commandReader {
	return &commandReader{
		chunk: p, row: row, places: p.WALPlaces,
		cells: p.Unchanged[sort.Search(len(p.Unchanged), func(i int) bool { return int(p.Unchanged[i].Row) >= row }):],
		links: p.Links[sort.Search(len(p.Links), func(i int) bool { return int(p.Links[i].Row) >= row }):],
	}
}

// next returns the next command, which is valid until the following call.
func (r *commandReader) next() *command {
	p, row, c := r.chunk, r.row, &r.last
	r.row++
	own := 0
	for own < len(r.cells) && int(r.cells[own].Row) == row {
		own++
	}
	*c = command{key: p.keys.At(row), rows: p.rows, row: row, encoded: p.encoded[row], isDelete: p.deletes(row), unchanged: r.cells[:own]}
	r.cells = r.cells[own:]
	if p.edits != nil {
		c.edit = p.edits[row]
	}
	if len(r.links) > 0 && int(r.links[0].Row) == row {
		c.link, r.links = r.links[0], r.links[1:]
	}
	// A place belongs to a message, which may give any number of rows.
	for len(r.places) > 0 && r.places[0].Offset < p.Offsets[row] {
		r.places = r.places[1:]
	}
	if len(r.places) > 0 && r.places[0].Offset == p.Offsets[row] {
		c.place = &r.places[0]
	}
	return c
}
